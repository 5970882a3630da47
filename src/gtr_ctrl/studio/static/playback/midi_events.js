// The layout of `Timeline.events`. A typed array moves between threads without pausing the audio thread.

/** Each event is: tick, type, part index, MIDI channel, and two values. */
export const EVENT_SIZE = 6;
export const TICKS_PER_QUARTER = 960;
export const METRONOME_PART = -1;

export const NOTE_ON = 0; // key, velocity from 0 to 127
export const NOTE_OFF = 1; // key
export const CONTROL = 2; // controller, value
export const PROGRAM = 3; // program, and 1 for a drum kit
export const BEND = 4; // pitch wheel value
export const NOTE_BEND = 5; // key, pitch wheel value
export const TEMPO = 6; // quarter notes per minute

export const DRUM_CHANNEL = 9;
/** At the 16 kHz of a Bluetooth headset, the synthesizer's filters would be unstable. */
export const SAMPLE_RATE = 44100;

/** @type {(bpm: number) => number} */
export const getTicksPerSecond = (bpm) => (Math.max(bpm, 1) * TICKS_PER_QUARTER) / 60;
