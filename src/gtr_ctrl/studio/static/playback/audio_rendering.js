// Renders a whole song faster than it plays.

import { METRONOME_PART } from "./midi_events.js";
import { BLOCK_FRAME_COUNT, Sequencer } from "./sequencer.js";

const BLOCK_LENGTH = 2 * BLOCK_FRAME_COUNT;
const CHUNK_BLOCK_COUNT = 1024;
const RING_OUT_SECONDS = 2;

/**
 * Yields interleaved stereo samples. In the last chunk, the notes that end the song ring on and fade out.
 * @param {Timeline} timeline
 * @param {Synthesizer} synthesizer
 */
export function* renderChunks(timeline, synthesizer) {
  const sequencer = new Sequencer(synthesizer);
  sequencer.setSettings({ speed: 1, silentParts: [METRONOME_PART], loop: null });
  sequencer.setTimeline(timeline, false);
  sequencer.play();
  while (!sequencer.isFinished) {
    const chunk = new Float32Array(CHUNK_BLOCK_COUNT * BLOCK_LENGTH);
    let length = 0;
    for (; length < chunk.length && !sequencer.isFinished; length += BLOCK_LENGTH) {
      sequencer.renderBlock(chunk.subarray(length, length + BLOCK_LENGTH));
    }
    yield chunk.slice(0, length);
  }
  const tail = new Float32Array(2 * RING_OUT_SECONDS * synthesizer.outSampleRate);
  synthesizer.synthesize(tail, 0, tail.length / 2);
  yield tail.map((sample, index) => sample * (1 - index / tail.length) ** 2);
}
