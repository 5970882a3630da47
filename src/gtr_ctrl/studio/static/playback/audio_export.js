// Renders a song for a WAV file, in a worker of its own, so that playback goes on.

import { SAMPLE_RATE } from "./midi_events.js";
import { loadSoundFont } from "./sound_font.js";
import { callWorker, startWorker } from "./worker_client.js";

/**
 * Returns interleaved stereo samples of all tracks. They are not normalized, so a full band can exceed 1.
 * @param {Uint8Array} bytes A tab file.
 * @param {{signal: AbortSignal, reportProgress?: (done: number, total: number) => void}} task
 * @returns {Promise<{sampleRate: number, chunks: Float32Array[]}>}
 */
export async function renderAudio(bytes, { signal, reportProgress }) {
  const soundFont = await loadSoundFont();
  const worker = await startWorker();
  try {
    signal.throwIfAborted();
    const aborted = new Promise((_, reject) => signal.addEventListener("abort", () => reject(signal.reason)));
    const request = { cmd: /** @type {const} */ ("renderAudio"), bytes, soundFont, sampleRate: SAMPLE_RATE };
    return {
      sampleRate: SAMPLE_RATE,
      chunks: await Promise.race([callWorker(worker, request, reportProgress), aborted]),
    };
  } finally {
    worker.terminate();
  }
}
