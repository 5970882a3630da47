// Plays a timeline on a synthesizer. The timeline can be replaced while it plays, without a gap.

import {
  BEND,
  CONTROL,
  EVENT_SIZE,
  getTicksPerSecond,
  NOTE_BEND,
  NOTE_OFF,
  NOTE_ON,
  PROGRAM,
  TEMPO,
} from "./midi_events.js";

/** Events take effect at the start of a block of this many frames. */
export const BLOCK_FRAME_COUNT = 128;
const KEY_COUNT = 128;

export class Sequencer {
  /** @type {Synthesizer} */
  #synthesizer;
  /** @type {Timeline} */
  #timeline = { events: new Float64Array(), bars: [], parts: [] };
  /** @type {PlaybackSettings} */
  #settings = { speed: 1, silentParts: [], loop: null };
  /** @type {{start: number, end: number} | null} In ticks. */
  #loop = null;
  /** @type {{part: number, channel: number, key: number}[]} */
  #heldNotes = [];
  #isGrowing = false;
  #isPlaying = false;
  /** Every event before this tick has been dispatched. `#eventOffset` is that of the next one. */
  #tick = 0;
  #eventOffset = 0;
  #bpm = 120;

  /** @param {Synthesizer} synthesizer */
  constructor(synthesizer) {
    this.#synthesizer = synthesizer;
  }

  get isPlaying() {
    return this.#isPlaying;
  }

  /** Whether playback has reached the end of the whole song. Its last notes are held until `pause` or `stop`. */
  get isFinished() {
    return this.#isPlaying && !this.#isGrowing && this.#tick >= this.#endTick;
  }

  get #endTick() {
    return this.#timeline.bars.at(-1)?.end ?? 0;
  }

  /**
   * Continues in `timeline`, at the same point of the same pass through the bar.
   * @param {Timeline} timeline
   * @param {boolean} isGrowing More bars will follow, so playback waits at the end.
   */
  setTimeline(timeline, isGrowing) {
    const oldBar = this.#findCurrentBar();
    const passIndex = oldBar ? this.#listPasses(oldBar.number).indexOf(oldBar) : 0;
    this.#timeline = timeline;
    this.#isGrowing = isGrowing;
    const passes = this.#listPasses(oldBar?.number ?? 0);
    const bar = passes[passIndex] ?? passes[0];
    if (oldBar && !bar) this.#isPlaying &&= isGrowing;
    const tick = oldBar && bar ? Math.min(this.#tick + (bar.start - oldBar.start), bar.end) : 0;
    const continuingNotes = this.#restoreState(tick);
    this.#releaseNotes(({ channel, key }) => !continuingNotes.has(channel * KEY_COUNT + key));
    this.#updateLoop();
  }

  /** @param {PlaybackSettings} settings */
  setSettings(settings) {
    this.#settings = settings;
    this.#releaseNotes(({ part }) => settings.silentParts.includes(part));
    this.#updateLoop();
  }

  play() {
    this.#isPlaying = this.#timeline.bars.length > 0;
  }

  pause() {
    this.#isPlaying = false;
    this.#releaseNotes(() => true);
  }

  stop() {
    this.pause();
    this.#seekTick(this.#loop?.start ?? 0);
  }

  /**
   * Moves to the first pass through the bar. During a loop, a position outside it has no effect.
   * @param {BarPosition} position
   */
  seek(position) {
    const ticks = this.#listPasses(position.bar).map(({ start, end }) => Math.min(start + position.tick, end - 1));
    const tick = ticks.find((candidate) => this.#isInLoop(candidate));
    if (tick !== undefined) this.#seekTick(tick);
  }

  /** @returns {PlaybackStatus} */
  getStatus() {
    const bar = this.#findCurrentBar() ?? { number: 1, start: 0, end: 1, startSeconds: 0, endSeconds: 0 };
    const tick = this.#tick - bar.start;
    const seconds = bar.startSeconds + ((bar.endSeconds - bar.startSeconds) * tick) / (bar.end - bar.start || 1);
    return {
      bar: bar.number,
      tick,
      isPlaying: this.#isPlaying,
      isWaiting: this.#isPlaying && this.#isGrowing && this.#tick >= this.#endTick,
      seconds: seconds / this.#settings.speed,
      totalSeconds: (this.#timeline.bars.at(-1)?.endSeconds ?? 0) / this.#settings.speed,
    };
  }

  /** @param {Float32Array} block Receives `BLOCK_FRAME_COUNT` interleaved stereo frames. */
  renderBlock(block) {
    if (this.#isPlaying) {
      const seconds = (BLOCK_FRAME_COUNT / this.#synthesizer.outSampleRate) * this.#settings.speed;
      let tick = this.#tick + seconds * getTicksPerSecond(this.#bpm);
      if (this.#loop && tick >= this.#loop.end) {
        tick = this.#loop.start + (tick - this.#loop.end);
        this.#seekTick(this.#loop.start);
      }
      this.#advanceTo(Math.min(tick, this.#endTick));
    }
    this.#synthesizer.synthesize(block.fill(0), 0, BLOCK_FRAME_COUNT);
  }

  #findCurrentBar() {
    return this.#timeline.bars.findLast(({ start }) => start <= this.#tick);
  }

  /** @param {number} barNumber */
  #listPasses(barNumber) {
    return this.#timeline.bars.filter(({ number }) => number === barNumber);
  }

  /** @param {number} tick */
  #isInLoop(tick) {
    return !this.#loop || (this.#loop.start <= tick && tick < this.#loop.end);
  }

  /** A loop starts to repeat once its last bar has been written. */
  #updateLoop() {
    const { loop } = this.#settings;
    const first = loop && this.#listPasses(loop.first)[0];
    const last = first && this.#listPasses(loop.last).find(({ start }) => start >= first.start);
    const end = last?.end ?? (this.#isGrowing ? Infinity : this.#endTick);
    this.#loop = first && first.start < end ? { start: first.start, end } : null;
    if (this.#loop && !this.#isInLoop(this.#tick)) this.#seekTick(this.#loop.start);
  }

  /** @param {number} tick */
  #seekTick(tick) {
    this.#releaseNotes(() => true);
    this.#restoreState(tick);
  }

  /**
   * Moves to `tick`, and applies the earlier tempos, programs and controls.
   * @param {number} tick
   * @returns {Set<number>} The notes that are held there, each as `channel * KEY_COUNT + key`.
   */
  #restoreState(tick) {
    const { events } = this.#timeline;
    /** @type {Map<number, number>} */
    const noteCounts = new Map();
    let offset = 0;
    for (; offset < events.length && events[offset] < tick; offset += EVENT_SIZE) {
      const type = events[offset + 1];
      if (type === NOTE_ON || type === NOTE_OFF) {
        const note = events[offset + 3] * KEY_COUNT + events[offset + 4];
        noteCounts.set(note, (noteCounts.get(note) ?? 0) + (type === NOTE_ON ? 1 : -1));
      } else if (type !== NOTE_BEND) {
        this.#dispatchEvent(offset);
      }
    }
    this.#tick = tick;
    this.#eventOffset = offset;
    return new Set(noteCounts.keys().filter((note) => noteCounts.get(note)));
  }

  /** @param {number} tick */
  #advanceTo(tick) {
    const { events } = this.#timeline;
    for (; this.#eventOffset < events.length && events[this.#eventOffset] < tick; this.#eventOffset += EVENT_SIZE) {
      this.#dispatchEvent(this.#eventOffset);
    }
    this.#tick = tick;
  }

  /** @param {number} offset */
  #dispatchEvent(offset) {
    const [, type, part, channel, first, second] = this.#timeline.events.subarray(offset, offset + EVENT_SIZE);
    const synthesizer = this.#synthesizer;
    if (type === NOTE_ON && !this.#settings.silentParts.includes(part)) {
      this.#heldNotes.push({ part, channel, key: first });
      synthesizer.channelNoteOn(channel, first, second / 127);
    } else if (type === NOTE_OFF) {
      const ended = this.#heldNotes.find((note) => note.channel === channel && note.key === first);
      this.#releaseNotes((note) => note === ended);
    } else if (type === CONTROL) synthesizer.channelMidiControl(channel, first, second);
    else if (type === PROGRAM) synthesizer.channelSetPresetNumber(channel, first, second === 1);
    else if (type === BEND) synthesizer.channelSetPitchWheel(channel, first);
    else if (type === NOTE_BEND) synthesizer.channelSetPerNotePitchWheel(channel, first, second);
    else if (type === TEMPO) this.#bpm = first;
  }

  /** @param {(note: {part: number, channel: number, key: number}) => boolean} isReleased */
  #releaseNotes(isReleased) {
    const releasedNotes = this.#heldNotes.filter(isReleased);
    for (const { channel, key } of releasedNotes) this.#synthesizer.channelNoteOff(channel, key);
    this.#heldNotes = this.#heldNotes.filter((note) => !releasedNotes.includes(note));
  }
}
