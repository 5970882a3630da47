// Unit tests of the page's sequencer, on the samples that it renders. Run by test_sequencer.py.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { renderChunks } from "../../src/gtr_ctrl/studio/static/playback/audio_rendering.js";
import { METRONOME_PART } from "../../src/gtr_ctrl/studio/static/playback/midi_events.js";
import { BLOCK_FRAME_COUNT, Sequencer } from "../../src/gtr_ctrl/studio/static/playback/sequencer.js";
import { createSynthesizer } from "../../src/gtr_ctrl/studio/static/playback/synthesizer.js";
import { buildTimeline } from "../../src/gtr_ctrl/studio/static/playback/timeline.js";

const SAMPLE_RATE = 400 * BLOCK_FRAME_COUNT
const SOUND_FONT = readFileSync(new URL("../../src/gtr_ctrl/studio/static/vendor/sonivox.sf2", import.meta.url));
const SETTINGS = { speed: 1, silentParts: [METRONOME_PART], loop: null };
// A bar lasts one second. The second bar starts with a tie, and has a bend.
const BARS = ["0.6.4 3.6.4 5.5.2", "-.5.4 7.3{b (0 4)}.4 2.4.2", "(0.6 2.5 2.4).1", "5.6.4 3.6.4 0.6.2"];

const buildSong = (bars, otherTracks = "") =>
  buildTimeline(new TextEncoder().encode(`\\track { instrument 30 } \\tempo 240 ${bars.join(" | ")} ${otherTracks}`));

function startPlayback(timeline, { isGrowing = false, ...settings } = {}) {
  const sequencer = new Sequencer(createSynthesizer(SOUND_FONT, SAMPLE_RATE));
  sequencer.setSettings({ ...SETTINGS, ...settings });
  sequencer.setTimeline(timeline, isGrowing);
  sequencer.play();
  return sequencer;
}

function render(sequencer, seconds) {
  const samples = new Float32Array(2 * Math.round(seconds * SAMPLE_RATE));
  for (let offset = 0; offset < samples.length; offset += 2 * BLOCK_FRAME_COUNT) {
    sequencer.renderBlock(samples.subarray(offset, offset + 2 * BLOCK_FRAME_COUNT));
  }
  return samples;
}

const getPeak = (samples) => samples.reduce((peak, sample) => Math.max(peak, Math.abs(sample)), 0);
const getPosition = (sequencer) => [sequencer.getStatus().bar, Math.round(sequencer.getStatus().tick / 960)];

test("a take that grows while it plays has the samples of the whole take", () => {
  const expected = render(startPlayback(buildSong(BARS)), 4);
  const sequencer = startPlayback(buildSong(BARS.slice(0, 1)), { isGrowing: true });
  const first = render(sequencer, 0.7);
  sequencer.setTimeline(buildSong(BARS.slice(0, 2)), true);
  const second = render(sequencer, 0.65); // ends during the bend
  sequencer.setTimeline(buildSong(BARS), false);
  assert.ok(getPeak(expected) > 0.01);
  const actual = [...first, ...second, ...render(sequencer, 2.65)];
  assert.equal(
    expected.findIndex((sample, index) => sample !== actual[index]),
    -1,
  );
});

test("playback waits for the next bars, also during a loop of the whole take", () => {
  const sequencer = startPlayback(buildSong(BARS.slice(0, 1)), { isGrowing: true, loop: { first: 1, last: Infinity } });
  render(sequencer, 1.5);
  assert.ok(sequencer.getStatus().isWaiting && !sequencer.isFinished);
  sequencer.setTimeline(buildSong(BARS), false);
  render(sequencer, 0.25);
  assert.deepEqual(getPosition(sequencer), [2, 1]);
});

test("a note that the new timeline lacks is released", () => {
  const sequencer = startPlayback(buildSong(["0.6.1", "-.6.1", "-.6.1"]));
  render(sequencer, 0.5);
  sequencer.setTimeline(buildSong(["r.1", "r.1", "r.1"]), false);
  render(sequencer, 1.5);
  assert.equal(getPeak(render(sequencer, 0.1)), 0);
});

test("another take continues in the same pass of a repeat", () => {
  const sequencer = startPlayback(buildSong(["\\ro 0.6.1", "\\rc 2 3.6.1", "5.6.1"]));
  render(sequencer, 2.5);
  sequencer.setTimeline(buildSong(["\\ro 7.6.1", "\\rc 2 8.6.1", "9.6.1"]), false);
  render(sequencer, 1.75);
  assert.deepEqual(getPosition(sequencer), [3, 1]);
});

test("a loop keeps time at half speed, and ignores a seek that would leave it", () => {
  const sequencer = startPlayback(buildSong(BARS), { speed: 0.5, loop: { first: 2, last: 3 } });
  sequencer.seek({ bar: 4, tick: 0 });
  render(sequencer, 3 * 4 + 2.5);
  const { bar, tick, totalSeconds } = sequencer.getStatus();
  assert.deepEqual([bar, Math.round(tick), totalSeconds], [3, 960, 8]);
});

test("a mute silences one of two drum tracks, although they share a channel", () => {
  const drums = "\\track { instrument percussion } \\articulation defaults";
  const song = buildSong(["r.1"], `${drums} (38).1 ${drums} (36).1`);
  const [first, second, neither] = [[2], [1], [1, 2]].map((parts) =>
    getPeak(render(startPlayback(song, { silentParts: [METRONOME_PART, ...parts] }), 0.2)),
  );
  assert.ok(first > 0 && second > 0 && first !== second);
  assert.equal(neither, 0);
});

test("the metronome sounds unless it is silenced", () => {
  assert.ok(getPeak(render(startPlayback(buildSong(["r.1"]), { silentParts: [] }), 0.2)) > 0.01);
  assert.equal(getPeak(render(startPlayback(buildSong(["r.1"])), 0.2)), 0);
});

test("an audio file has the song, then its last chord fading out", () => {
  const [song, tail] = renderChunks(buildSong(BARS.slice(2, 3)), createSynthesizer(SOUND_FONT, SAMPLE_RATE));
  assert.equal(Math.round(song.length / 2 / (SAMPLE_RATE / 10)), 10);
  assert.ok(getPeak(tail.subarray(SAMPLE_RATE, 2 * SAMPLE_RATE)) > 0.1 * getPeak(song));
  assert.ok(getPeak(tail.subarray(-100)) < 1e-4);
});
