// Where the request form's values are kept. Those of New belong to the browser, and those of each other action to one
// song, so that no setting reaches a song for which it was not chosen.

import { state } from "../core/store.js";
import { updateView } from "../core/view_settings.js";

const NEW_SONG_STORAGE_KEY = "new-song-form";

/** @type {(action: string) => FormValues | undefined} */
export function loadFormValues(action) {
  if (action !== "generate") return state.view.forms?.[action];
  return JSON.parse(localStorage.getItem(NEW_SONG_STORAGE_KEY) ?? "null") ?? undefined;
}

/** @type {(action: string, values: FormValues) => void} */
export function saveFormValues(action, values) {
  if (action === "generate") localStorage.setItem(NEW_SONG_STORAGE_KEY, JSON.stringify(values));
  else updateView({ forms: { ...state.view.forms, [action]: values } });
}
