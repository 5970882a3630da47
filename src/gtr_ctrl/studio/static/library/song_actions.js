// What can be done to a song, both in the library and in the open song's menu.

import { requestJson } from "../core/api_client.js";
import { createMenuItem } from "../core/menus.js";
import { openLibrary, openSong } from "../core/navigation.js";
import { showNotice } from "../core/notices.js";
import { enqueue, updateSong, writeSong } from "../core/song_session.js";
import { state } from "../core/store.js";
import { bindDialogForm, getNamedControls } from "../forms/form_controls.js";

let renamedSongId = "";

const renameDialog = bindDialogForm("rename-dialog", ({ name }) => updateSong(renamedSongId, { name: String(name) }));
const encodingDialog = bindDialogForm("encoding-dialog", ({ encoding }) => writeSong("reimport", () => ({ encoding })));

/** @param {SongSummary} song */
export const toggleStar = (song) => updateSong(song.id, { starred: !song.starred });

/** @param {SongSummary} song */
export const restoreSong = (song) => updateSong(song.id, { trashed: false });

/** @param {SongSummary} song */
async function deleteSong(song) {
  if (song.id === state.song?.id) openLibrary();
  await updateSong(song.id, { trashed: true });
  const action = { label: "Restore", run: () => restoreSong(song) };
  showNotice(`moved “${song.name}” to the trash`, { key: "deleted", action });
}

/** @param {SongSummary} song */
async function duplicateSong(song) {
  /** @type {Song} */
  const copy = await enqueue(() => requestJson("POST", `songs/${song.id}/duplicate`, {}));
  dispatchEvent(new Event("librarychange"));
  if (song.id !== state.song?.id) return;
  await openSong(copy.id);
  showNotice(`this is the copy, “${copy.name}”`);
}

/** @param {SongSummary} song */
function openRenameDialog(song) {
  const [input] = getNamedControls(renameDialog.form);
  renamedSongId = song.id;
  input.value = song.name;
  renameDialog.dialog.showModal();
  /** @type {HTMLInputElement} */ (input).select();
}

function openEncodingDialog() {
  const [select] = getNamedControls(encodingDialog.form);
  const entries = Object.entries(state.choices.encodings);
  select.replaceChildren(...entries.map(([encoding, languages]) => new Option(`${languages} (${encoding})`, encoding)));
  encodingDialog.dialog.showModal();
}

/** @param {SongSummary & Partial<Song>} song */
export function createSongMenuItems(song) {
  return [
    createMenuItem("Rename…", () => openRenameDialog(song)),
    createMenuItem(song.starred ? "Remove the star" : "Star", () => toggleStar(song)),
    createMenuItem("Duplicate", () => duplicateSong(song)),
    ...(song.source?.has_encoding_choice ? [createMenuItem("Text encoding…", openEncodingDialog)] : []),
    song.trashed
      ? createMenuItem("Restore", () => restoreSong(song))
      : createMenuItem("Delete", () => deleteSong(song), { className: "danger" }),
  ];
}
