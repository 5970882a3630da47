// The ordered queue of this tab's operations on its song. Navigation is queued too, so that a keystroke always
// reaches the song in which it was typed.

import { ApiError, requestJson, SERVER_DOWN_MESSAGE } from "./api_client.js";
import { dismissNotice, showNotice } from "./notices.js";
import { getVisibleVersion, showSong } from "./shown_music.js";
import { state } from "./store.js";

const RETRY_DELAY_MS = 500;
const SERVER_DOWN_NOTICE_KEY = "server-down";

/** @type {Promise<unknown>} */
let queueTail = Promise.resolve();
let pendingWriteCount = 0;

/**
 * Runs `operation` once all earlier ones have finished.
 * @template Result
 * @param {() => Result | Promise<Result>} operation
 */
export function enqueue(operation) {
  const result = queueTail.then(operation);
  queueTail = result.catch(() => {}); // the caller receives the error
  return result;
}

/** Resolves once the queue is empty, including operations that are added meanwhile. */
export async function waitUntilIdle() {
  for (let tail; tail !== queueTail;) {
    tail = queueTail;
    await tail;
    await new Promise((resolve) => setTimeout(resolve));
  }
}

/**
 * Like `requestJson`, but repeats the request until the server responds. It must be idempotent.
 * @param {Parameters<typeof requestJson>} request
 */
export async function requestWithRetry(...request) {
  for (let attempt = 0; ; attempt++) {
    try {
      const response = await requestJson(...request);
      dismissNotice(SERVER_DOWN_NOTICE_KEY);
      return response;
    } catch (error) {
      if (!(error instanceof ApiError) || error.status !== 0) {
        dismissNotice(SERVER_DOWN_NOTICE_KEY);
        throw error;
      }
      const message = `${SERVER_DOWN_MESSAGE}. Keep this tab open, and it will go on where it stopped`;
      if (attempt === 0) showNotice(message, { isError: true, key: SERVER_DOWN_NOTICE_KEY });
      await new Promise((resolve) => setTimeout(resolve, RETRY_DELAY_MS));
    }
  }
}

/**
 * Posts to a route of the open song, and shows the song that results. Resolves to the response, or to null if nothing
 * was written.
 * @param {string} route Such as "undo" or "edits".
 * @param {(song: Song, visibleVersionId: number) => object | null} [buildBody] Called when the write is first in the
 *   queue. It returns null to skip the write.
 */
export async function writeSong(route, buildBody = () => ({})) {
  pendingWriteCount++;
  try {
    return await enqueue(() => sendWrite(route, buildBody));
  } finally {
    pendingWriteCount--;
  }
}

/**
 * @param {string} route
 * @param {(song: Song, visibleVersionId: number) => object | null} buildBody
 */
async function sendWrite(route, buildBody) {
  const { song } = state;
  if (!song) return null;
  const visibleVersionId = getVisibleVersion(song, state.isComparing).id;
  const body = buildBody(song, visibleVersionId);
  if (!body) return null;
  try {
    const response = await requestWithRetry("POST", `songs/${song.id}/${route}`, { base: song.step, ...body });
    /** @type {Song} */
    const result = response.song ?? response;
    // The patch of an undo or redo is between kept versions, which a take under review hides.
    const isPatchValid =
      state.shown?.version?.id === visibleVersionId && (route === "edits" || !(song.batch || result.batch));
    showSong(result, { patch: isPatchValid ? response.patch : null, keepsView: true });
    if (result.notice) showNotice(result.notice, { isError: result.id !== song.id });
    return response;
  } catch (error) {
    if (!(error instanceof ApiError && error.song)) throw error;
    showSong(error.song);
    showNotice(error.message, { isError: true });
    return null;
  }
}

/**
 * Changes a song's name, star or trash state. The song need not be open.
 * @param {string} songId
 * @param {Partial<Pick<Song, "name" | "starred" | "trashed">>} changes
 */
export function updateSong(songId, changes) {
  return enqueue(async () => {
    /** @type {Song} */
    const song = await requestWithRetry("PATCH", `songs/${songId}`, changes);
    if (songId === state.song?.id) showSong(song);
    dispatchEvent(new Event("librarychange"));
  });
}

/** Shows the changes that another tab has made to the open song. */
async function refreshSong() {
  const { song } = state;
  if (!song) return;
  /** @type {Song | null} */
  const latest = await requestJson("GET", `songs/${song.id}`).catch(() => null); // the next write reports a failure
  if (!latest || (latest.step === song.step && latest.name === song.name && latest.trashed === song.trashed)) return;
  showSong(latest);
  if (latest.step !== song.step) showNotice("this song was changed in another tab, and this is its latest version");
}

addEventListener("focus", () => enqueue(refreshSong));
addEventListener("beforeunload", (event) => pendingWriteCount > 0 && event.preventDefault());
