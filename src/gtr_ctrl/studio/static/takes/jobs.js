// Requests for takes. A job runs on the server until it is done or cancelled, even if the page is reloaded.

import { ApiError, readJsonLines, requestJson, SERVER_DOWN_MESSAGE, sendRequest } from "../core/api_client.js";
import { openSong } from "../core/navigation.js";
import { showNotice } from "../core/notices.js";
import { closeSong, getSelectedTake, getVisibleVersion, showSong } from "../core/shown_music.js";
import { enqueue, requestWithRetry, writeSong } from "../core/song_session.js";
import { setState, state, subscribe } from "../core/store.js";
import { runTask } from "../core/tasks.js";

/**
 * @typedef {object} Job
 * @property {string} id
 * @property {Song | null} previousSong The song that was open when the job started.
 * @property {boolean} createsSong
 * @property {number[] | null} tracks The tracks to highlight while bars are streamed. Null for a new song.
 */

const POLL_INTERVAL_MS = 500;
/** @type {Record<string, string>} */
const TASK_LABELS = {
  generate: "Writing a song",
  continue: "Continuing",
  "add-track": "Adding tracks",
  rewrite: "Rewriting",
  regenerate: "Regenerating",
  vary: "Varying",
  simplify: "Simplifying",
  harmonize: "Harmonising",
  transpose: "Transposing",
};

/** @type {Job | null} The latest job, until the user edits or leaves the song. Only it may take over the screen. */
let foregroundJob = null;

/**
 * Repeating an action tries it again on the original. Any other action builds on the music on screen.
 * @type {(song: Song, action: string) => Version}
 */
export function getStartingVersion(song, action) {
  return (song.batch?.action === action && song.batch.original) || getVisibleVersion(song, state.isComparing);
}

/**
 * Makes a batch of takes, and shows it for review.
 * @param {string} action
 * @param {Record<string, unknown>} options
 * @param {{createsSong?: boolean, version?: number}} [target] By default, "generate" creates a song, and the others
 *   start from the version that `getStartingVersion` returns.
 */
export async function requestTakes(action, options, { createsSong = action === "generate", version } = {}) {
  const song = await enqueue(() => state.song);
  const target = song && !createsSong ? { song: song.id, base: song.step } : {};
  if (song && action !== "generate") version ??= getStartingVersion(song, action).id;
  const tracks = action === "generate" ? null : /** @type {number[]} */ (options.tracks ?? []);
  /** @type {Job} */
  const job = { id: "", previousSong: song, createsSong, tracks };
  foregroundJob = job;
  try {
    const body = { action, ...target, version, options };
    const result = await runTask(TASK_LABELS[action], (task) => streamJob(job, body, task));
    if (result) await enqueue(() => showResult(job, result));
  } finally {
    await enqueue(() => removePreview(job));
  }
}

/**
 * @param {Job} job
 * @param {object} body
 * @param {import("../core/tasks.js").TaskContext} task
 * @returns {Promise<{song: Song, batch: Batch}>}
 */
async function streamJob(job, body, { signal, reportProgress }) {
  for await (const event of readJsonLines(await sendRequest("POST", "takes", body))) {
    if (event.type === "job") {
      job.id = event.id;
      cancelOnAbort(job.id, signal);
    } else if (event.type === "progress") {
      reportProgress(event.done, event.total);
    } else if (event.type === "bars" && event.take === 0) {
      enqueue(() => !signal.aborted && showPreview(job, event));
    } else if (event.type === "error") {
      throw new ApiError(event.error, event);
    } else if (event.type === "done") {
      return event;
    }
  }
  throw new ApiError(SERVER_DOWN_MESSAGE, { status: 0 });
}

/** @type {(jobId: string, signal: AbortSignal) => void} */
function cancelOnAbort(jobId, signal) {
  const cancel = () => requestJson("DELETE", `jobs/${jobId}`).catch(() => {}); // it may have ended already
  if (signal.aborted) cancel();
  else signal.addEventListener("abort", cancel);
}

/** @param {Job} job */
const isPreviewed = (job) => state.shown?.stream?.id === job.id && !state.shown.version;

/** @type {(job: Job, event: {bars: [number, number], file: string}) => void} */
function showPreview(job, { bars: [first, last], file }) {
  if (job !== foregroundJob) return;
  const bytes = Uint8Array.fromBase64(file);
  /** @type {Shown} */
  const shown = {
    songId: (!job.createsSong && job.previousSong?.id) || job.id,
    version: null,
    loadBytes: async () => bytes,
    generated: job.tracks ? [{ first, last, tracks: job.tracks }] : [],
    patch: null,
    stream: { id: job.id },
    autoplay: !isPreviewed(job),
  };
  if (job.createsSong && !isPreviewed(job)) closeSong({ screen: "song", shown });
  else setState({ shown });
  foregroundJob = job; // closing the song has reset it
}

/** @param {Job} job */
function removePreview(job) {
  if (!isPreviewed(job)) return;
  const song = state.song ?? job.previousSong;
  if (song) showSong(song);
  else closeSong({ screen: "library" });
}

/** @type {(job: Job, result: {song: Song, batch: Batch}) => Promise<void>} */
async function showResult(job, { song: { id, name }, batch }) {
  const wasPreviewed = isPreviewed(job);
  if (id !== state.song?.id && job !== foregroundJob) return announceTakes(id, `the takes of “${name}” are ready`);
  /** @type {Song} */
  const song = await requestWithRetry("GET", `songs/${id}`); // an edit may have followed the job's commit
  if (song.batch?.id !== batch.id) {
    showSong(song);
    const run = () => openSong(id).then(() => writeSong("restore", () => ({ batch: batch.id })));
    showNotice("new takes are ready, but the song has changed since they were requested", {
      action: { label: "Show them", run },
    });
    return;
  }
  showSong(song, wasPreviewed ? { stream: { id: job.id }, keepsView: true } : { autoplay: true });
  const remarks = getSelectedTake(song)?.remarks ?? [];
  if (remarks.length) showNotice(remarks.join(". "), { key: "remarks" });
}

/** @type {(songId: string, message: string) => void} */
function announceTakes(songId, message) {
  dispatchEvent(new Event("librarychange"));
  showNotice(message, { action: { label: "Open", run: () => openSong(songId) } });
}

/** Shows the progress of the jobs that were started before this page was loaded. */
export async function followRunningJobs() {
  /** @type {() => Promise<{id: string, song: string | null, action: string, done: number, total: number}[]>} */
  const listJobs = async () => (await requestWithRetry("GET", "jobs")).jobs;
  for (const { id, song: songId, action } of await listJobs()) {
    runTask(TASK_LABELS[action], async ({ signal, reportProgress }) => {
      cancelOnAbort(id, signal);
      for (;;) {
        await new Promise((resolve) => setTimeout(resolve, POLL_INTERVAL_MS));
        const job = (await listJobs()).find((candidate) => candidate.id === id);
        if (!job) break;
        reportProgress(job.done, job.total);
      }
      dispatchEvent(new Event("librarychange"));
      await enqueue(async () => {
        if (songId === state.song?.id) showSong(await requestWithRetry("GET", `songs/${songId}`));
      });
    });
  }
}

subscribe(["screen", "song"], ({ screen, song }, previous) => {
  const hasMoved = screen !== previous.screen || song?.id !== previous.song?.id || song?.step !== previous.song?.step;
  if (hasMoved) foregroundJob = null;
});
