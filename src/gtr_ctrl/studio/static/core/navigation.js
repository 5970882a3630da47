// Maps the URL to a screen: the library, or the song whose ID is the `song` parameter.

import { ApiError } from "./api_client.js";
import { showError } from "./notices.js";
import { closeSong, showSong } from "./shown_music.js";
import { enqueue, requestWithRetry } from "./song_session.js";
import { state, subscribe } from "./store.js";

const getUrlSongId = () => new URLSearchParams(location.search).get("song");

/** @param {string | null | undefined} songId */
export const getSongUrl = (songId) => (songId ? `?song=${encodeURIComponent(songId)}` : location.pathname);

/** @param {string} songId */
export function openSong(songId) {
  return enqueue(async () => showSong(await requestWithRetry("GET", `songs/${encodeURIComponent(songId)}`)));
}

export const openLibrary = () => enqueue(() => closeSong({ screen: "library" }));

export async function openCurrentUrl() {
  const songId = getUrlSongId();
  try {
    await (songId ? openSong(songId) : openLibrary());
  } catch (error) {
    if (!(error instanceof ApiError)) throw error;
    showError(error);
    if (error.status === 404) history.replaceState(null, "", getSongUrl(null));
    if (error.status !== 401) await openLibrary();
  }
}

subscribe(["screen", "song"], () => {
  const isStreamingNewSong = state.screen === "song" && !state.song;
  const songId = state.song?.id ?? null;
  if (!isStreamingNewSong && songId !== getUrlSongId()) history.pushState(null, "", getSongUrl(songId));
});
addEventListener("popstate", openCurrentUrl);
