// The data that the page, the timeline worker and the audio worklet exchange. A quarter note has 960 ticks.

interface ViewSettings {
  mutedTracks?: number[];
  soloTracks?: number[];
  /** 1 is the written tempo. */
  speed?: number;
  loop?: boolean;
  metronome?: boolean;
}

/** One pass through a written bar. `start` and `end` are ticks, and the times are those at the written tempo. */
interface PlayedBar {
  number: number;
  start: number;
  end: number;
  startSeconds: number;
  endSeconds: number;
}

/** One row of the mixer. The two staves of a keyboard are one part, with two track numbers. */
interface Part {
  name: string;
  trackNumbers: number[];
  colour: string;
  tuning: string;
}

/** A song with its repeats expanded. */
interface Timeline {
  /** Rows of `EVENT_SIZE` numbers, by ascending tick. See midi_events.js. */
  events: Float64Array;
  bars: PlayedBar[];
  parts: Part[];
}

/** `tick` counts from the start of the bar. */
interface BarPosition {
  bar: number;
  tick: number;
}

interface PlaybackSettings {
  speed: number;
  /** Indices into `Timeline.parts`, and `METRONOME_PART`. */
  silentParts: number[];
  /** Bar numbers. A `last` of Infinity is the song's end. */
  loop: { first: number; last: number } | null;
}

interface PlaybackStatus extends BarPosition {
  isPlaying: boolean;
  /** Playback has reached the end of a take that is still being written. */
  isWaiting: boolean;
  seconds: number;
  totalSeconds: number;
}

/** The members of alphaTab's TinySoundFont that the sequencer uses. alphaTab does not export the class. */
interface Synthesizer {
  readonly outSampleRate: number;
  readonly activeVoiceCount: number;
  /** Adds `frameCount` interleaved stereo frames to `buffer`. */
  synthesize(buffer: Float32Array, offset: number, frameCount: number): void;
  channelNoteOn(channel: number, key: number, velocity: number): void;
  channelNoteOff(channel: number, key: number): void;
  channelMidiControl(channel: number, controller: number, value: number): void;
  channelSetPresetNumber(channel: number, program: number, isDrumKit: boolean): void;
  channelSetPitchWheel(channel: number, value: number): void;
  channelSetPerNotePitchWheel(channel: number, key: number, value: number): void;
}

// The globals of an audio worklet.
declare const sampleRate: number;
declare class AudioWorkletProcessor {
  readonly port: MessagePort;
}
declare function registerProcessor(name: string, processor: new (options: AudioWorkletNodeOptions) => object): void;
