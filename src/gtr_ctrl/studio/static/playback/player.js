// Keeps the sequencer in step with the music on screen and with the song's playback settings.

import { ApiError } from "../core/api_client.js";
import { dismissNotice, getErrorMessage, showNotice } from "../core/notices.js";
import { state, subscribe } from "../core/store.js";
import { openAudioOutput } from "./audio_output.js";
import { METRONOME_PART } from "./midi_events.js";
import { callWorker, startWorker } from "./worker_client.js";

/** @typedef {import("./audio_output.js").SequencerCall} SequencerCall */

const RETRY_DELAY_MS = 1000;
const EDIT_DELAY_MS = 400; // after the last keystroke, before an edit is heard during playback
const NOTICE_KEY = "playback";
const SONG_START = { bar: 1, tick: 0 };

/** @type {PlaybackStatus} */
const IDLE_STATUS = { ...SONG_START, isPlaying: false, isWaiting: false, seconds: 0, totalSeconds: 0 };

/** `events` dispatches "statuschange" and "partschange". */
export const player = { events: new EventTarget(), status: IDLE_STATUS, parts: /** @type {Part[]} */ ([]) };

/** @type {import("./audio_output.js").AudioOutput | undefined} */
let output;
/** @type {Worker | undefined} */
let worker;
/** @type {Shown | null} The music that the sequencer has. */
let loadedMusic = null;
let isLoading = false;
let loadTimer = 0;
/** Requests that take effect once the music on screen has been loaded. */
const pending = { isPlayRequested: false, position: /** @type {BarPosition | null} */ (null) };

export const isPlaying = () => player.status.isPlaying || pending.isPlayRequested;

export function togglePlayback() {
  if (isPlaying()) haltPlayback("pause");
  else if (state.shown) startPlayback();
}

export function stopPlayback() {
  haltPlayback("stop");
  if (state.selection) seek({ bar: state.selection.first, tick: 0 });
}

function startPlayback() {
  pending.isPlayRequested = true;
  output?.context.resume();
  updateStatus(player.status);
  loadShownMusic();
}

/** @param {"pause" | "stop"} method */
function haltPlayback(method) {
  pending.isPlayRequested = false;
  if (method === "stop") pending.position = null;
  dismissNotice(NOTICE_KEY);
  output?.send([method]);
  updateStatus({ ...player.status, isPlaying: false });
}

/** @param {BarPosition} position */
function seek(position) {
  if (isLoaded()) output?.send(["seek", position]);
  else pending.position = position;
}

/** @param {PlaybackStatus} status */
function updateStatus(status) {
  player.status = status;
  player.events.dispatchEvent(new Event("statuschange"));
}

const isLoaded = () => loadedMusic?.loadBytes === state.shown?.loadBytes;

/** @type {(part: Part, trackNumbers: number[] | undefined) => boolean} */
export const includesPart = (part, trackNumbers) => part.trackNumbers.some((number) => trackNumbers?.includes(number));

/** A solo overrides a mute, and is ignored if its track is not in the music on screen. */
export function listSilentParts() {
  const { mutedTracks, soloTracks } = state.view;
  const hasSolo = player.parts.some((part) => includesPart(part, soloTracks));
  return player.parts.filter((part) => (hasSolo ? !includesPart(part, soloTracks) : includesPart(part, mutedTracks)));
}

/** @returns {SequencerCall} */
function buildSettingsCall() {
  const { speed = 1, loop, metronome } = state.view;
  const silentParts = listSilentParts().map((part) => player.parts.indexOf(part));
  if (!metronome) silentParts.push(METRONOME_PART);
  const { first = 1, last = Infinity } = state.selection ?? {};
  return ["setSettings", { speed, silentParts, loop: loop ? { first, last } : null }];
}

/** Loads the latest music, however often it changes meanwhile, and retries while the server is down. */
async function loadShownMusic() {
  clearTimeout(loadTimer);
  if (isLoading) return;
  isLoading = true;
  try {
    output ??= await openAudioOutput(updateStatus);
    worker ??= await startWorker();
    if (isLoaded()) sendPendingRequests([]);
    while (state.shown && !isLoaded()) await loadMusic(state.shown, worker);
    dismissNotice(NOTICE_KEY);
  } catch (error) {
    const isServerDown = error instanceof ApiError && error.status === 0;
    if (isServerDown) loadTimer = setTimeout(loadShownMusic, RETRY_DELAY_MS);
    else haltPlayback("pause");
    const message = isServerDown ? "playback starts once the studio runs again" : "this song cannot be played";
    if (!isServerDown || pending.isPlayRequested) {
      showNotice(`${message} (${getErrorMessage(error)})`, { isError: true, key: NOTICE_KEY });
    }
  } finally {
    isLoading = false;
  }
}

/** @type {(music: Shown, worker: Worker) => Promise<void>} */
async function loadMusic(music, worker) {
  /** @type {Timeline} */
  const timeline = await callWorker(worker, { cmd: "buildTimeline", bytes: await music.loadBytes() });
  // An earlier prefix of a stream is worth playing while the next one is loaded.
  const isSameStream = music.stream && music.stream.id === state.shown?.stream?.id;
  if (music.loadBytes !== state.shown?.loadBytes && !isSameStream) return;
  loadedMusic = music;
  if (JSON.stringify(timeline.parts) !== JSON.stringify(player.parts)) setParts(timeline.parts);
  sendPendingRequests([["setTimeline", timeline, !music.version]]);
}

/** @param {Part[]} parts */
function setParts(parts) {
  player.parts = parts;
  player.events.dispatchEvent(new Event("partschange"));
}

/** @param {SequencerCall[]} calls These precede the pending requests. */
function sendPendingRequests(calls) {
  if (!output || !state.shown) return;
  calls.push(buildSettingsCall());
  if (pending.position) calls.push(["seek", pending.position]);
  if (pending.isPlayRequested) {
    calls.push(["play"]);
    output.context.resume();
    player.status = { ...player.status, isPlaying: true };
  }
  output.send(...calls);
  pending.position = null;
  pending.isPlayRequested = false;
}

subscribe(["shown"], ({ shown, selection }, { shown: previous }) => {
  const continuesStream = !!shown?.stream && shown.stream.id === previous?.stream?.id;
  // A conflicted copy has another song ID, but is a patch of the music on screen.
  if (shown?.songId !== previous?.songId && !continuesStream && !shown?.patch) {
    haltPlayback("stop");
    updateStatus(IDLE_STATUS);
    setParts([]);
    loadedMusic = null;
    pending.position = { bar: selection?.first ?? 1, tick: 0 };
  }
  if (shown?.autoplay) {
    pending.position = { bar: shown.generated[0]?.first ?? 1, tick: 0 };
    startPlayback();
  } else if (!shown?.patch || String(shown.version?.tracks) !== String(previous?.version?.tracks)) {
    loadShownMusic();
  } else if (isPlaying()) {
    // Loading the whole song would delay the next keystroke, so a paused player waits for Play.
    clearTimeout(loadTimer);
    loadTimer = setTimeout(loadShownMusic, EDIT_DELAY_MS);
  }
});
subscribe(["view", "selection"], () => output?.send(buildSettingsCall()));
subscribe(["selection"], ({ selection, shown }, previous) => {
  const isNewStart = selection?.first !== previous.selection?.first && shown === previous.shown;
  if (selection && isNewStart) seek({ bar: selection.first, tick: 0 });
});
subscribe(["cursor"], ({ cursor }, previous) => {
  const hasMoved = cursor?.bar !== previous.cursor?.bar || cursor?.tick !== previous.cursor?.tick;
  if (cursor && hasMoved && !(isPlaying() && state.view.loop)) seek({ bar: cursor.bar, tick: cursor.tick });
});

// A browser starts an audio context only during a gesture, and a take starts to play some time after one.
for (const type of ["pointerup", "keydown"]) addEventListener(type, () => output?.context.resume(), { capture: true });
loadShownMusic(); // opens the audio output before the first song needs it
