// The audio worklet. It synthesizes on the audio thread, so drawing a score cannot interrupt the sound.

import { BLOCK_FRAME_COUNT, Sequencer } from "./sequencer.js";
import { createSynthesizer } from "./synthesizer.js";

const STATUS_INTERVAL_BLOCKS = 12; // about 30 ms

registerProcessor(
  "sequencer",
  class extends AudioWorkletProcessor {
    #block = new Float32Array(2 * BLOCK_FRAME_COUNT);
    #blockCount = 0;
    #sequencer;

    /** @param {AudioWorkletNodeOptions} options */
    constructor({ processorOptions }) {
      super();
      this.#sequencer = new Sequencer(createSynthesizer(processorOptions.soundFont, sampleRate));
      // A message is a list of calls, each a method's name and its arguments. No block is rendered between them.
      this.port.onmessage = ({ data }) => {
        for (const [method, ...parameters] of data)
          Reflect.get(this.#sequencer, method).apply(this.#sequencer, parameters);
        this.#postStatus();
      };
    }

    /**
     * @param {unknown} _inputs
     * @param {Float32Array[][]} outputs
     */
    process(_inputs, [[left, right]]) {
      const sequencer = this.#sequencer;
      sequencer.renderBlock(this.#block);
      for (let frame = 0; frame < BLOCK_FRAME_COUNT; frame++) {
        left[frame] = this.#block[2 * frame];
        right[frame] = this.#block[2 * frame + 1];
      }
      if (sequencer.isFinished) {
        sequencer.stop();
        this.#postStatus();
      } else if (sequencer.isPlaying && ++this.#blockCount % STATUS_INTERVAL_BLOCKS === 0) {
        this.#postStatus();
      }
      return true;
    }

    #postStatus() {
      this.port.postMessage(this.#sequencer.getStatus());
    }
  },
);
