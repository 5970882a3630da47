// Parses songs and renders audio files off the page's thread. Each request brings the port for its reply.

import { renderChunks } from "./audio_rendering.js";
import { createSynthesizer } from "./synthesizer.js";
import { buildTimeline } from "./timeline.js";

const MAX_AUDIO_MINUTES = 30;

/** @type {(request: {bytes: Uint8Array, soundFont: Uint8Array, sampleRate: number}, port: MessagePort) => object} */
function renderAudio({ bytes, soundFont, sampleRate }, port) {
  const timeline = buildTimeline(bytes);
  const totalSeconds = timeline.bars.at(-1)?.endSeconds ?? 0;
  if (totalSeconds > 60 * MAX_AUDIO_MINUTES) throw new RangeError(`audio is limited to ${MAX_AUDIO_MINUTES} minutes`);
  const chunks = [];
  let seconds = 0;
  for (const chunk of renderChunks(timeline, createSynthesizer(soundFont, sampleRate))) {
    chunks.push(chunk);
    seconds += chunk.length / 2 / sampleRate;
    port.postMessage({ progress: [Math.min(seconds, totalSeconds), totalSeconds] });
  }
  return chunks;
}

addEventListener("message", ({ data, ports: [port] }) => {
  try {
    const result = data.cmd === "renderAudio" ? renderAudio(data, port) : buildTimeline(data.bytes);
    port.postMessage({ result }, Array.isArray(result) ? result.map((chunk) => chunk.buffer) : []);
  } catch (error) {
    port.postMessage({ error: error instanceof Error ? error.message : String(error) });
  }
});
postMessage("ready");
