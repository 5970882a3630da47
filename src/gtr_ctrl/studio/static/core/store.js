// The page's state. Values are replaced, never mutated, so a change is detected by identity.

/** @typedef {(state: Readonly<State>, previous: Readonly<State>) => unknown} Listener */

/** @type {Readonly<State>} */
export const state = {
  choices: { genres: [], subgenres: {}, tunings: [], encodings: {}, download_formats: {}, limits: {} },
  screen: "loading",
  pane: "score",
  song: null,
  isComparing: false,
  shown: null,
  selection: null,
  cursor: null,
  view: {},
};

/** @type {{keys: (keyof State)[], listener: Listener}[]} */
const subscriptions = [];

/**
 * Calls `listener` whenever the value of one of `keys` has changed.
 * @param {(keyof State)[]} keys
 * @param {Listener} listener
 */
export function subscribe(keys, listener) {
  subscriptions.push({ keys, listener });
}

/** @param {Partial<State>} changes */
export function setState(changes) {
  const previous = { ...state };
  Object.assign(state, changes);
  for (const { keys, listener } of subscriptions) {
    if (!keys.some((key) => key in changes && changes[key] !== previous[key])) continue;
    try {
      listener(state, previous);
    } catch (error) {
      reportError(error); // the other listeners must still see the change
    }
  }
}
