// The page's side of audio_processor.js.

import { ApiError, SERVER_DOWN_MESSAGE } from "../core/api_client.js";
import { SAMPLE_RATE } from "./midi_events.js";
import { loadSoundFont } from "./sound_font.js";

/**
 * @typedef {import("./sequencer.js").Sequencer} Sequencer
 * @typedef {"setTimeline" | "setSettings" | "seek" | "play" | "pause" | "stop"} Method
 * @typedef {{[M in Method]: [M, ...Parameters<Sequencer[M]>]}[Method]} SequencerCall
 * @typedef {{context: AudioContext, send: (...calls: SequencerCall[]) => void}} AudioOutput
 */

// The peaks of a full band would clip.
const LIMITER_OPTIONS = { threshold: -3, knee: 3, ratio: 20, attack: 0.001, release: 0.1 };

/** @type {(onStatus: (status: PlaybackStatus) => void) => Promise<AudioOutput>} */
export async function openAudioOutput(onStatus) {
  const soundFont = await loadSoundFont();
  const context = new AudioContext({ latencyHint: "playback", sampleRate: SAMPLE_RATE });
  try {
    await context.audioWorklet.addModule(new URL("audio_processor.js", import.meta.url));
  } catch (error) {
    context.close(); // it remembers the failed module, so a retry needs a new context
    const isNetworkError = error instanceof DOMException && error.name === "AbortError";
    throw isNetworkError ? new ApiError(SERVER_DOWN_MESSAGE, { status: 0 }) : error;
  }
  const node = new AudioWorkletNode(context, "sequencer", {
    numberOfInputs: 0,
    outputChannelCount: [2],
    processorOptions: { soundFont },
  });
  node.onprocessorerror = () => reportError(new Error("the synthesizer failed; reload the page"));
  node.port.onmessage = ({ data }) => onStatus(data);
  node.connect(new DynamicsCompressorNode(context, LIMITER_OPTIONS)).connect(context.destination);
  return { context, send: (...calls) => node.port.postMessage(calls) };
}
