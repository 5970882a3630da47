// Converts a tab file to the events that the sequencer plays, with alphaTab's MIDI generator.

import "./alphatab_global.mjs";
import {
  BEND,
  CONTROL,
  DRUM_CHANNEL,
  getTicksPerSecond,
  METRONOME_PART,
  NOTE_BEND,
  NOTE_OFF,
  NOTE_ON,
  PROGRAM,
  TEMPO,
  TICKS_PER_QUARTER,
} from "./midi_events.js";

const PITCH_WHEEL_CENTRE = 8192;
const METRONOME_CHANNEL = 512; // above every channel that a song uses
const METRONOME_KEY = 33;
const DOWNBEAT_VELOCITY = 127;
const BEAT_VELOCITY = 85;

/** @type {(value: number) => number} */
const clampDataByte = (value) => Math.min(Math.max(value, 0), 127);

/** @type {(bytes: Uint8Array) => Timeline} */
export function buildTimeline(bytes) {
  const settings = new alphaTab.Settings();
  const score = alphaTab.importer.ScoreLoader.loadScoreFromBytes(bytes, settings);
  /** @type {number[][]} */
  const events = [[0, PROGRAM, METRONOME_PART, METRONOME_CHANNEL, 0, 1]];
  const recorder = createRecorder(events);
  const generator = new alphaTab.midi.MidiFileGenerator(score, settings, recorder);
  generator.generate();
  const playedBars = generator.tickLookup.masterBars;
  for (const { start, end, masterBar } of playedBars) {
    const beatTicks = (4 * TICKS_PER_QUARTER) / masterBar.timeSignatureDenominator;
    // The beats of a pickup bar count back from its end.
    const firstBeat = masterBar.isAnacrusis ? start + ((end - start) % beatTicks) : start;
    for (let tick = firstBeat; tick < end; tick += beatTicks) {
      const velocity = tick === start && !masterBar.isAnacrusis ? DOWNBEAT_VELOCITY : BEAT_VELOCITY;
      recorder.addNote(METRONOME_PART, tick, beatTicks / 2, METRONOME_KEY, velocity, METRONOME_CHANNEL);
    }
  }
  // A grace note before the first bar has a negative tick.
  for (const event of events) event[0] = Math.max(event[0], 0);
  events.sort((first, second) => first[0] - second[0]);
  return { events: Float64Array.from(events.flat()), bars: measureBars(playedBars), parts: describeParts(score) };
}

/** @type {(events: number[][]) => alphaTab.midi.IMidiFileHandler} */
function createRecorder(events) {
  const ignore = () => {};
  return {
    addNote(part, start, length, key, velocity, channel) {
      events.push([start, NOTE_ON, part, channel, clampDataByte(key), clampDataByte(velocity)]);
      events.push([start + length, NOTE_OFF, part, channel, clampDataByte(key), 0]);
    },
    addControlChange: (part, tick, channel, controller, value) =>
      events.push([tick, CONTROL, part, channel, controller, clampDataByte(value)]),
    addProgramChange(part, tick, channel, program) {
      events.push([tick, PROGRAM, part, channel, program, Number(channel === DRUM_CHANNEL)]);
      if (tick === 0) events.push([0, BEND, part, channel, PITCH_WHEEL_CENTRE, 0]); // a seek may interrupt a bend
    },
    addBend: (part, tick, channel, value) => events.push([tick, BEND, part, channel, value, 0]),
    addNoteBend: (part, tick, channel, key, value) => events.push([tick, NOTE_BEND, part, channel, key, value]),
    addTempo: (tick, bpm) => events.push([tick, TEMPO, 0, 0, bpm, 0]),
    addTimeSignature: ignore,
    addRest: ignore,
    addTickShift: ignore,
    finishTrack: ignore,
  };
}

/** @type {(playedBars: alphaTab.midi.MasterBarTickLookup[]) => PlayedBar[]} */
function measureBars(playedBars) {
  let seconds = 0;
  return playedBars.map(({ start, end, masterBar, tempoChanges }) => {
    const startSeconds = seconds;
    for (const [index, { tick, tempo }] of tempoChanges.entries()) {
      seconds += ((tempoChanges[index + 1]?.tick ?? end) - tick) / getTicksPerSecond(tempo);
    }
    return { number: masterBar.index + 1, start, end, startSeconds, endSeconds: seconds };
  });
}

/** @type {(score: alphaTab.model.Score) => Part[]} */
function describeParts(score) {
  let trackCount = 0;
  return score.tracks.map(({ name, color, staves }) => ({
    name,
    trackNumbers: staves.map(() => ++trackCount),
    colour: color.rgba,
    tuning: formatTuning(staves[0]),
  }));
}

/** @type {(staff: alphaTab.model.Staff) => string} */
function formatTuning({ tuning, capo, isPercussion }) {
  if (isPercussion || new Set(tuning).size < 2) return ""; // a keyboard's placeholder strings share one pitch
  const noteNames = tuning.map((pitch) => alphaTab.model.Tuning.getTextForTuning(pitch, false)).reverse();
  return noteNames.join(" ") + (capo ? `, capo ${capo}` : "");
}
