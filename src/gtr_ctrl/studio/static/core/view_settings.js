// Settings that are stored with each song, such as mutes and the selection. They are not part of its history.

import { ApiError, requestJson } from "./api_client.js";
import { setState, state, subscribe } from "./store.js";

const SAVE_DELAY_MS = 300;
const RETRY_DELAY_MS = 3000;
const UNSAVED_STORAGE_KEY = "unsaved-view-settings";

/** @type {Record<string, ViewSettings>} By song ID. Session storage carries them across a reload. */
const unsavedSettings = JSON.parse(sessionStorage.getItem(UNSAVED_STORAGE_KEY) ?? "{}");
let saveTimer = 0;

/** @param {ViewSettings} changes */
export function updateView(changes) {
  if (state.song) queueViewChanges(state.song.id, changes);
  setState({ view: { ...state.view, ...changes } });
}

/** @type {(songId: string, changes: ViewSettings) => void} */
export function queueViewChanges(songId, changes) {
  unsavedSettings[songId] = { ...unsavedSettings[songId], ...changes };
  sessionStorage.setItem(UNSAVED_STORAGE_KEY, JSON.stringify(unsavedSettings));
  scheduleSave(SAVE_DELAY_MS);
}

/** @type {(song: Song) => ViewSettings} */
export const getViewSettings = (song) => ({ ...song.view, ...unsavedSettings[song.id] });

/** @param {number} delayMs */
function scheduleSave(delayMs) {
  clearTimeout(saveTimer);
  saveTimer = setTimeout(saveViewSettings, delayMs);
}

async function saveViewSettings() {
  for (const [songId, view] of Object.entries(unsavedSettings)) {
    try {
      await requestJson("PATCH", `songs/${songId}`, { view }, { keepalive: document.hidden });
    } catch (error) {
      if (!(error instanceof ApiError)) throw error;
      if (error.status === 0) return scheduleSave(RETRY_DELAY_MS);
      if (error.status !== 404) reportError(error);
    }
    if (unsavedSettings[songId] === view) delete unsavedSettings[songId];
    sessionStorage.setItem(UNSAVED_STORAGE_KEY, JSON.stringify(unsavedSettings));
  }
}

subscribe(["selection"], ({ selection, view }) => {
  if (selection !== (view.selection ?? null)) updateView({ selection });
});
document.addEventListener("visibilitychange", () => document.hidden && saveViewSettings());
scheduleSave(SAVE_DELAY_MS);
