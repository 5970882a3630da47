// Reads one JSON request {path, midi} per line, and prints one JSON line with what alphaTab reads from that file.
import * as alphaTab from "@coderline/alphatab";
import { readFileSync } from "node:fs";
import { createInterface } from "node:readline";

alphaTab.Logger.logLevel = alphaTab.LogLevel.None;
const model = alphaTab.model;

const getPeakValue = (points) => points.reduce((peak, { value }) => (Math.abs(value) > Math.abs(peak) ? value : peak), 0);

function getEffects(note) {
  const beat = note.beat;
  const effects = {
    dead: note.isDead,
    ghost: note.isGhost,
    palmMute: note.isPalmMute,
    letRing: note.isLetRing,
    staccato: note.isStaccato,
    accent: note.accentuated,
    hammer: note.isHammerPullOrigin,
    vibrato: note.vibrato || beat.vibrato,
    slideIn: note.slideInType,
    slideOut: note.slideOutType,
    bend: note.hasBend && getPeakValue(note.bendPoints),
    whammy: beat.hasWhammyBar && getPeakValue(beat.whammyBarPoints),
    harmonic: note.harmonicType,
    harmonicPitch: note.harmonicPitch,
    trill: note.isTrill && note.trillValue,
    tremolo: beat.tremoloPicking?.marks,
    strum: beat.brushType,
    pick: beat.pickStroke,
    technique: ["tap", "slap", "pop"].find((name) => beat[name]),
    fadeIn: beat.fade === model.FadeType.FadeIn,
    rasgueado: beat.hasRasgueado,
  };
  return Object.fromEntries(Object.entries(effects).filter(([, value]) => value));
}

// A drum's number in the track's own kit, or else in Guitar Pro's. A grace note of Guitar Pro 3 to 5 has it as its fret.
function getDrumNumber(note, track) {
  const index = note.percussionArticulation;
  return index < 0 ? note.fret : (track.percussionArticulations[index]?.id ?? index);
}

function listNotes(score, isMusicXml) {
  const notes = [];
  for (const [staffIndex, staff] of score.tracks.flatMap((track) => track.staves).entries())
    for (const bar of staff.bars)
      for (const voice of bar.voices)
        for (const beat of voice.beats)
          for (const note of beat.notes) {
            let pitch = staff.isPercussion ? getDrumNumber(note, staff.track) : note.realValueWithoutHarmonic;
            const drum = isMusicXml && staff.track.percussionArticulations[note.percussionArticulation]?.outputMidiNumber;
            if (drum) pitch = drum; // MusicXML's drums have no id, and may be on any staff
            if (pitch < 0 || !(drum || staff.isPercussion || note.isStringed || note.isPiano)) continue; // no pitch
            const position = [staffIndex, bar.index, voice.index, beat.displayStart, beat.displayDuration];
            notes.push([...position, pitch, note.string, note.fret, note.isTieDestination, getEffects(note)]);
          }
  return notes;
}

function listSyllables(score) {
  const staves = score.tracks.flatMap((track) => track.staves);
  return staves.flatMap((staff, staffIndex) =>
    staff.bars
      .flatMap((bar) => bar.voices.flatMap((voice) => voice.beats))
      .flatMap((beat) => (beat.lyrics ?? []).map((text, line) => [staffIndex, line, beat.voice.bar.index, beat.displayStart, text]))
      .filter((syllable) => syllable.at(-1)),
  );
}

function listMidiOnsets(score) {
  const file = new alphaTab.midi.MidiFile();
  const generator = new alphaTab.midi.MidiFileGenerator(score, null, new alphaTab.midi.AlphaSynthMidiFileHandler(file, true));
  generator.generate();
  const noteOnEvents = file.events.filter((event) => event.type === alphaTab.midi.MidiEventType.NoteOn);
  return noteOnEvents.map((event) => [event.track, event.tick - file.tickShift, event.noteKey]);
}

function readScore(request) {
  const score = alphaTab.importer.ScoreLoader.loadScoreFromBytes(new Uint8Array(readFileSync(request.path)));
  return {
    title: score.title,
    tempo: score.tempo,
    bars: score.masterBars.map((bar) => ({
      metre: [bar.timeSignatureNumerator, bar.timeSignatureDenominator],
      repeat: [bar.isRepeatStart, bar.repeatCount, bar.alternateEndings],
      pickup: bar.isAnacrusis,
    })),
    staves: score.tracks.flatMap((track) =>
      track.staves.map((staff) => ({
        name: track.name,
        program: track.playbackInfo.program,
        drums: staff.isPercussion,
        tuning: staff.tuning,
        capo: staff.capo,
        similes: staff.bars.filter((bar) => bar.simileMark).map((bar) => bar.index),
        lengths: staff.bars.map((bar) =>
          bar.voices.filter((voice) => !voice.isEmpty).map((voice) => voice.beats.reduce((sum, beat) => sum + beat.displayDuration, 0)),
        ),
      })),
    ),
    notes: listNotes(score, /(xml|\.mxl)$/.test(request.path)),
    syllables: listSyllables(score),
    midi: request.midi ? listMidiOnsets(score) : [],
  };
}

for await (const line of createInterface({ input: process.stdin })) {
  try {
    console.log(JSON.stringify(readScore(JSON.parse(line))));
  } catch (error) {
    console.log(JSON.stringify({ error: String(error) }));
  }
}
