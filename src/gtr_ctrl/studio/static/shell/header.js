// The header: the song's name, undo and redo, and the menus.

import { registerCommand } from "../core/commands.js";
import { createButton, formatVersionSummary, getElement } from "../core/dom.js";
import { attachMenu, createMenuItem } from "../core/menus.js";
import { openLibrary } from "../core/navigation.js";
import { dismissNotice, showNotice } from "../core/notices.js";
import { updateSong, writeSong } from "../core/song_session.js";
import { state, subscribe } from "../core/store.js";
import { createSongMenuItems, restoreSong } from "../library/song_actions.js";
import { createDownloadMenuItems } from "../output/downloads.js";
import { openHistory } from "../takes/history_dialog.js";

const nameInput = getElement("song-name", HTMLInputElement);
/** @param {string} id */
const getButton = (id) => getElement(id, HTMLButtonElement);

const undo = () => writeSong("undo", (song) => (song.can_undo ? {} : null));
const redo = () => writeSong("redo", (song) => (song.can_redo ? {} : null));

function renderHeader() {
  const { screen, song, shown } = state;
  document.body.dataset.screen = screen;
  document.title = song ? `${song.name} · gtr-ctrl studio` : "gtr-ctrl studio";
  if (document.activeElement !== nameInput) nameInput.value = song?.name ?? "New song";
  getElement("song-summary").textContent = shown?.version ? formatVersionSummary(shown.version) : "Writing…";
  getButton("undo").disabled = !song?.can_undo;
  getButton("redo").disabled = !song?.can_redo;
  nameInput.disabled = !song;
  for (const id of ["open-history", "open-downloads", "open-song-menu"]) getButton(id).disabled = !song;
}

function createHeaderMenuItems() {
  const showDownloads = () => getElement("download-menu").showPopover({ source: getElement("open-song-menu") });
  return [
    createMenuItem("History", openHistory, { className: "phone-only" }),
    createMenuItem("Download…", showDownloads, { className: "phone-only" }),
    ...(state.song ? createSongMenuItems(state.song) : []),
  ];
}

subscribe(["screen", "song", "shown"], renderHeader);
subscribe(["song"], ({ song }, previous) => {
  if (song?.id === previous.song?.id && song?.trashed === previous.song?.trashed) return;
  dismissNotice("trashed");
  if (!song?.trashed) return;
  showNotice("this song is in the trash", {
    key: "trashed",
    action: { label: "Restore", run: () => restoreSong(song) },
  });
});

nameInput.onblur = () => {
  const { song } = state;
  const name = nameInput.value.trim();
  if (song && name && name !== song.name) updateSong(song.id, { name });
  else renderHeader();
};
nameInput.onkeydown = ({ key }) => {
  if (key === "Escape") nameInput.value = "";
  if (key === "Enter" || key === "Escape") nameInput.blur();
};
addEventListener("popstate", () => nameInput.blur());
getButton("open-library").onclick = openLibrary;
getButton("undo").onclick = undo;
getButton("redo").onclick = redo;
getButton("open-history").onclick = openHistory;
attachMenu(getButton("open-downloads"), createDownloadMenuItems, getElement("download-menu"));
attachMenu(getButton("open-song-menu"), createHeaderMenuItems, getElement("song-menu"));
for (const dialog of document.querySelectorAll("dialog")) {
  dialog.append(createButton("Close", () => dialog.close(), { icon: "close", className: "quiet dialog-close" }));
}
registerCommand({ label: "Undo", keys: ["Mod+Z"], run: undo });
registerCommand({ label: "Redo", keys: ["Mod+Shift+Z", "Mod+Y"], run: redo });
