// alphaTab's SoundFont synthesizer without its sequencer, which stops whenever the song is replaced.

import "./alphatab_global.mjs";
import { DRUM_CHANNEL } from "./midi_events.js";

const MIDI_VALUE_COUNT = 128;
const MASTER_VOLUME = 0.8;

/** @type {(soundFont: Uint8Array, sampleRate: number) => Synthesizer} */
export function createSynthesizer(soundFont, sampleRate) {
  const ignore = () => {};
  const unusedEvent = { on: ignore };
  const output = {
    sampleRate,
    ready: { on: (/** @type {() => void} */ listener) => listener() },
    sampleRequest: unusedEvent,
    samplesPlayed: unusedEvent,
    open: ignore,
    pause: ignore,
    resetSamples: ignore,
  };
  alphaTab.Logger.logLevel = alphaTab.LogLevel.Error;
  const player = new alphaTab.synth.AlphaSynth(/** @type {never} */ (output), 0);
  player.soundFontLoadFailed.on((error) => {
    throw error;
  });
  player.loadSoundFont(soundFont, false);
  player.loadMidiFile(createAllInstrumentsMidi()); // alphaTab decodes only the samples that the loaded file uses
  player.masterVolume = MASTER_VOLUME;
  return Reflect.get(player, "synthesizer");
}

function createAllInstrumentsMidi() {
  const midi = new alphaTab.midi.MidiFile();
  const handler = new alphaTab.midi.AlphaSynthMidiFileHandler(midi);
  handler.addTempo(0, 120);
  for (let value = 0; value < MIDI_VALUE_COUNT; value++) {
    handler.addProgramChange(0, 0, 0, value);
    handler.addNote(0, 0, 1, value, 1, DRUM_CHANNEL);
  }
  return midi;
}
