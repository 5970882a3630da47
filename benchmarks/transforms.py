"""Evaluates transposition, retuning, variation, simplification and harmony on held-out songs.

python -m benchmarks.transforms CORPUS [--split test] [--songs 200] [--only transpose retune vary simplify harmony]

Pitches are computed here from each track's tuning, capo and frets, without the code under test.
"""

import argparse
import random
from collections import Counter
from itertools import combinations, islice, product
from math import inf
from statistics import fmean, median, quantiles

import gtr_ctrl
from gtr_ctrl.analysis.attributes import compute_difficulty
from gtr_ctrl.corpus.database import Corpus
from gtr_ctrl.score import QUARTER, replace
from gtr_ctrl.score.harmonics import HARMONIC_NODES, get_harmonic_node

GUITAR_PROGRAMS = range(24, 32)
EXCERPT_BAR_COUNT = 16
MAX_TIE_BAR_COUNT = 3  # from a tie to its origin, in tab editors and in the MIDI export
SEMITONES = (-5, -3, -2, -1, 1, 2, 3, 5)
SETUPS = ({"tuning": "drop-d"}, {"tuning": "eb"}, {"tuning": "d-standard"}, {"tuning": "dadgad"}, {"capo": 2})
OUTCOMES = EXACT, IMPOSSIBLE, WRONG = "exact", "impossible and reported", "wrong"


def get_open_pitch(track, string):
    partial = track.partial_capo
    return track.tuning[string - 1] + track.capo + (partial.fret if partial and string in partial.strings else 0)


def get_pitch(track, note):
    if not note.harmonic:
        return get_open_pitch(track, note.string) + note.fret
    stopped_fret = 0 if note.harmonic.kind == "natural" else note.fret
    return get_open_pitch(track, note.string) + stopped_fret + HARMONIC_NODES[get_harmonic_node(note)]


def iter_pitched_notes(track):
    """Yield (bar index, tick, note, is tied). A tie is struck if its string has no note within MAX_TIE_BAR_COUNT."""
    latest_bar_indices = {}  # by voice index and string
    for bar_index, bar in enumerate(track.bars):
        for voice_index, voice in enumerate(bar.voices):
            tick = 0
            for beat in voice:
                for note in beat.notes:
                    distance = bar_index - latest_bar_indices.get((voice_index, note.string), -inf)
                    latest_bar_indices[voice_index, note.string] = bar_index
                    if not note.dead:
                        yield bar_index, tick, note, note.tie and distance <= MAX_TIE_BAR_COUNT
                tick += beat.ticks


def list_ornament_frets(note):
    return [ornament.fret for ornament in (note.grace, note.trill) if ornament and not getattr(ornament, "dead", False)]


def count_attacks(track, semitones=0):
    """Count (bar index, tick, pitch) for every struck note, grace note and trill note."""
    attacks = Counter()
    for bar_index, tick, note, is_tied in iter_pitched_notes(track):
        if not is_tied:
            ornament_pitches = [get_open_pitch(track, note.string) + fret for fret in list_ornament_frets(note)]
            attacks.update((bar_index, tick, p + semitones) for p in (get_pitch(track, note), *ornament_pitches))
    return attacks


def get_onsets(track):
    """Return {(bar index, tick): pitches} for the beats that strike a note. A dead note has the pitch None."""
    onsets = {}
    for bar_index, bar in enumerate(track.bars):
        for tick, beat in bar.timed_beats():
            if pitches := {None if note.dead else get_pitch(track, note) for note in beat.notes if not note.tie}:
                onsets.setdefault((bar_index, tick), set()).update(pitches)
    return onsets


def get_pitch_classes_at(track, bar_index, tick):
    beats = [beat for start, beat in track.bars[bar_index].timed_beats() if start <= tick < start + beat.ticks]
    return {get_pitch(track, note) % 12 for beat in beats for note in beat.notes if not note.dead}


def iter_excerpts(scores):
    """Yield (16 bars of the whole band, index of its busiest guitar), from the middle of each song with a guitar."""
    for score in scores:
        start = max((len(score.bars) - EXCERPT_BAR_COUNT) // 2, 0)
        excerpt = score.only_bars(range(start, min(start + EXCERPT_BAR_COUNT, len(score.bars))))
        onset_counts = {
            index: len(get_onsets(track))
            for index, track in enumerate(excerpt.tracks)
            if not track.drums and track.mixer.program in GUITAR_PROGRAMS and len(set(track.tuning)) >= 6
        }
        if max(onset_counts.values(), default=0) >= EXCERPT_BAR_COUNT:
            yield excerpt, max(onset_counts, key=onset_counts.get)


def count_off_fretboard(track):
    return sum(not 0 <= note.fret + track.capo <= 24 or note.fret < 0 for b in track.distinct_beats for note in b.notes)


def format_quartiles(values):
    return " / ".join(f"{value:.2f}" for value in quantiles(values, n=4))


def count_ties(track):
    """Count (bar index, tick) for every tied note that has a pitch."""
    return Counter((bar_index, tick) for bar_index, tick, _, is_tied in iter_pitched_notes(track) if is_tied)


def list_candidate_strings(old, new, note, semitones):
    """Return the strings of `new` that can sound `note` of `old`, and its ornaments, with any stretch of the hand."""
    open_pitch = get_open_pitch(old, note.string) + semitones
    ornament_pitches = [open_pitch + fret for fret in list_ornament_frets(note)]
    pitches = {get_pitch(old, note) + semitones}
    if note.harmonic:  # it is fretted at its sounding pitch, or stopped at its fundamental
        pitches.add(open_pitch + (0 if note.harmonic.kind == "natural" else note.fret))
    frets = range(max(old.frets, 24) - new.capo + 1)
    return [
        string
        for string in range(1, len(new.tuning) + 1)
        if any(all(p - get_open_pitch(new, string) in frets for p in (pitch, *ornament_pitches)) for pitch in pitches)
    ]


def is_impossible(old, new, bar_index, tick, semitones):
    """Return whether the pitched notes of `old` at one onset, ties included, cannot each have a string of `new`."""
    notes = [note for start, beat in old.bars[bar_index].timed_beats() if start == tick for note in beat.notes]
    candidates = [list_candidate_strings(old, new, note, semitones) for note in notes if not note.dead]
    return not any(len(set(strings)) == len(strings) for strings in product(*candidates))


def classify_track(old, new, semitones, remarks):
    """Return one of OUTCOMES. `remarks` are those about this track."""
    if old.drums:
        return EXACT if new == old else WRONG
    expected, actual = count_attacks(old, semitones), count_attacks(new)
    changed_onsets = {key[:2] for key in (expected - actual) + (actual - expected)}
    has_impossible_onset = any(is_impossible(old, new, *onset, semitones) for onset in changed_onsets)
    if not has_impossible_onset:  # otherwise, a note that is left out loses its ties too
        changed_onsets |= set(count_ties(old) - count_ties(new))
    if not changed_onsets:
        return EXACT
    is_reported = any("unplayable" in remark for remark in remarks)
    is_unavoidable = all(is_impossible(old, new, *onset, semitones) for onset in changed_onsets)
    return IMPOSSIBLE if is_reported and is_unavoidable else WRONG


def count_outcomes(label, song, result, semitones):
    """Count the worst outcome among the tracks of one song, and its side effects. Print each wrong track."""
    pairs = list(zip(song.tracks, result.score.tracks, strict=True))
    outcomes = []
    for number, (old, new) in enumerate(pairs, 1):
        remarks = [remark for remark in result.remarks if remark.startswith(f"track {number}:")]
        outcomes.append(classify_track(old, new, semitones, remarks))
        if outcomes[-1] == WRONG:
            print(f"wrong: {label}, track {number}:", *remarks, sep="\n  ")
    outcome = max(outcomes, key=OUTCOMES.index)
    return {
        **{name: int(name == outcome) for name in OUTCOMES},
        "exact with a chord too wide": int(outcome == EXACT and any("too wide" in r for r in result.remarks)),
        "with a track retuned or capoed": int(any((a.tuning, a.capo) != (b.tuning, b.capo) for a, b in pairs)),
    }


def measure_transposition(excerpts):
    counts = Counter()
    for song_index, (song, _) in enumerate(excerpts):
        semitones = SEMITONES[song_index % len(SEMITONES)]
        result = gtr_ctrl.transpose(song, semitones)
        counts.update(count_outcomes(f"song {song_index} by {semitones}", song, result, semitones))
    print("transpose:", dict(counts))


def measure_retuning(excerpts):
    counts = Counter()
    for song_index, (song, track_index) in enumerate(excerpts):
        setup = SETUPS[song_index % len(SETUPS)]
        result = gtr_ctrl.transpose(song, tracks=track_index + 1, **setup)
        counts.update(count_outcomes(f"song {song_index} with {setup}", song, result, 0))
    print("retune:", dict(counts))


def measure_variation(excerpts):
    shares = {"onsets": [], "onsets with their pitches": []}
    repeat_counts = Counter()
    for seed, (song, track_index) in enumerate(excerpts):
        (take,) = gtr_ctrl.vary(song, tracks=track_index + 1, seed=seed)
        old, new = song.tracks[track_index], take.score.tracks[track_index]
        old_onsets, new_onsets = get_onsets(old), get_onsets(new)
        shares["onsets"].append(fmean(onset in new_onsets for onset in old_onsets))
        shares["onsets with their pitches"].append(fmean(new_onsets.get(o) == p for o, p in old_onsets.items()))
        notes = [
            {(tick, frozenset(p)) for (i, tick), p in new_onsets.items() if i == index}
            for index in range(len(old.bars))
        ]
        for first, second in combinations(range(len(old.bars)), 2):
            if old.bars[first].note_count and old.bars[first] == old.bars[second]:
                repeat_counts[notes[first] == notes[second]] += 1
    for name, values in shares.items():
        within_count = sum(0.5 <= value <= 0.9 for value in values)
        print(f"vary: {name} kept: {format_quartiles(values)}; from 0.5 to 0.9 in {within_count} of {len(values)}")
    print(f"vary: {repeat_counts[True]} of {repeat_counts.total()} pairs of equal bars stay equal")


def measure_simplification(excerpts):
    ratios, beat_shares, onset_shares = [], [], []
    for song, track_index in excerpts:
        old = song.tracks[track_index]
        new = gtr_ctrl.simplify(song, tracks=track_index + 1).score.tracks[track_index]
        before, after = (compute_difficulty(replace(song, tracks=(track,))) for track in (old, new))
        ratios.append(after / before)
        quarters = [(index, tick) for index, bar in enumerate(song.bars) for tick in range(0, bar.metre.ticks, QUARTER)]
        for shares, times in ((beat_shares, quarters), (onset_shares, get_onsets(old))):
            pairs = [(get_pitch_classes_at(old, *time), get_pitch_classes_at(new, *time)) for time in times]
            shares.append(fmean([bool(kept) and kept <= original for original, kept in pairs if original] or [1]))
    easier_count = sum(ratio < 1 for ratio in ratios)
    print(f"simplify: easier in {easier_count} of {len(ratios)}, harder in {sum(ratio > 1 for ratio in ratios)}")
    print(f"simplify: difficulty ratio {format_quartiles(ratios)}")
    for name, shares in (("quarter-note beats", beat_shares), ("original onsets", onset_shares)):
        print(f"simplify: pitch class kept on {name}: median {median(shares):.2f}, minimum {min(shares):.2f}")
        print(f"simplify: at least 0.8 in {sum(share >= 0.8 for share in shares)} of {len(shares)}")


def measure_harmony(excerpts):
    counts = Counter()
    for song, track_index in excerpts:
        (take,) = gtr_ctrl.add_track(song, "harmony", track=track_index + 1)
        harmony_track = take.score.tracks[-1]
        harmony_onsets = get_onsets(harmony_track)
        for onset, pitches in get_onsets(song.tracks[track_index]).items():
            if len(pitches) == 1 and None not in pitches:
                (pitch,) = pitches
                counts["single notes"] += 1
                counts["with a third or sixth"] += bool(
                    harmony_onsets.get(onset, set()) & {pitch + i for i in (3, 4, -8, -9)}
                )
        counts["notes off the fretboard"] += count_off_fretboard(harmony_track)
    print("harmony:", dict(counts))


MEASURES = {
    "transpose": measure_transposition,
    "retune": measure_retuning,
    "vary": measure_variation,
    "simplify": measure_simplification,
    "harmony": measure_harmony,
}


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("corpus")
    parser.add_argument("--split", default="test")
    parser.add_argument("--songs", type=int, default=200)
    parser.add_argument("--only", nargs="+", choices=MEASURES, default=list(MEASURES))
    args = parser.parse_args()
    with Corpus(args.corpus) as corpus:
        songs = corpus.get_split(args.split)
        random.Random(0).shuffle(songs)
        excerpts = list(islice(iter_excerpts(map(corpus.load_score, songs)), args.songs))
    for name in args.only:
        MEASURES[name](excerpts)


if __name__ == "__main__":
    main()
