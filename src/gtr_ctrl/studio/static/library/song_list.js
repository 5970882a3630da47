// The list of songs on the library screen. The window's "librarychange" event reloads it.

import { createButton, createElement, formatTimestamp, formatVersionSummary, getElement } from "../core/dom.js";
import { attachMenu } from "../core/menus.js";
import { getSongUrl, openSong } from "../core/navigation.js";
import { enqueue, requestWithRetry } from "../core/song_session.js";
import { state, subscribe } from "../core/store.js";
import { createSongMenuItems, restoreSong, toggleStar } from "./song_actions.js";

/** @type {Record<string, {includes: (song: SongSummary) => boolean, emptyText: string}>} */
const FILTERS = {
  all: { includes: (song) => !song.trashed, emptyText: "All your songs are in the trash." },
  starred: { includes: (song) => song.starred && !song.trashed, emptyText: "Star a song to find it here." },
  trash: { includes: (song) => song.trashed, emptyText: "The trash is empty." },
};

const list = getElement("song-list");
const searchInput = getElement("song-search", HTMLInputElement);
/** @type {SongSummary[]} */
let songs = [];
let songsJson = "";

/** @param {string} text */
const normalizeForSearch = (text) => text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase();

/** @param {SongSummary} song */
function createSongRow(song) {
  const link = createElement(
    "a",
    { href: getSongUrl(song.id) },
    createElement("strong", {}, song.name),
    createElement("small", {}, formatVersionSummary(song.version)),
    createElement("time", { dateTime: song.updated }, formatTimestamp(song.updated)),
  );
  link.onclick = (event) => {
    if (event.ctrlKey || event.metaKey || event.shiftKey) return; // the browser opens another tab
    event.preventDefault();
    openSong(song.id);
  };
  const starProperties = { icon: "star", className: "quiet star", ariaPressed: String(song.starred) };
  const menuButton = createButton(`Menu of ${song.name}`, null, { icon: "more", className: "quiet" });
  return createElement(
    "li",
    { dataset: { songId: song.id } },
    createButton(`Star ${song.name}`, () => toggleStar(song), starProperties),
    link,
    ...(song.trashed ? [createButton("Restore", () => restoreSong(song))] : []),
    menuButton,
    attachMenu(menuButton, () => createSongMenuItems(song)),
  );
}

function renderSongList() {
  const checkedRadio = /** @type {HTMLInputElement} */ (getElement("song-filter").querySelector(":checked"));
  const filter = FILTERS[checkedRadio.value];
  const query = normalizeForSearch(searchInput.value.trim());
  const matches = songs.filter(
    (song) => filter.includes(song) && normalizeForSearch(`${song.name}\n${song.version.title}`).includes(query),
  );
  const focusedElement = list.contains(document.activeElement) ? document.activeElement : null;
  const focusedSongId = focusedElement?.closest("li")?.dataset.songId;
  list.replaceChildren(...matches.map(createSongRow));
  const focusedRow = list.querySelector(`[data-song-id="${focusedSongId}"]`);
  focusedRow?.querySelector(focusedElement?.matches(".star") ? "button" : "a")?.focus();
  getElement("songs").hidden = !songs.length;
  getElement("no-songs").hidden = matches.length > 0;
  getElement("no-songs").textContent = query ? "No song matches." : filter.emptyText;
}

async function loadSongList() {
  if (state.screen !== "library") return;
  const response = await enqueue(() => requestWithRetry("GET", "songs"));
  if (JSON.stringify(response) === songsJson) return; // redrawing would swallow the click that focused the window
  songsJson = JSON.stringify(response);
  songs = response.songs;
  getElement("library-directory").textContent = `Saved as you work, in ${response.directory}`;
  renderSongList();
}

subscribe(["screen"], loadSongList);
addEventListener("librarychange", loadSongList);
addEventListener("focus", loadSongList);
getElement("song-filter").onchange = searchInput.oninput = renderSongList;
