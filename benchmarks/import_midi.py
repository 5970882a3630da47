"""Measures the MIDI reader, without string assignment, on real files and on exported corpus songs.

python -m benchmarks.import_midi --files DIRECTORY
python -m benchmarks.import_midi --corpus CORPUS [--count 200] [--split validation]

A real file's notes are its note-on events, read here with mido. A note is kept if the import has a note of its own
with that pitch within a 32nd; note-ons of one pitch at one tick in one channel count once.

An attack is a written note that is not a tie: its sounding pitch, and its onset with repeats and swing played. Equal
attacks in one part count once. Grace notes and parts that the export leaves out (muted ones) are excluded.
"""

import argparse
import random
import time
from bisect import bisect_left
from collections import Counter, defaultdict
from pathlib import Path

import mido

from gtr_ctrl.corpus.database import Corpus
from gtr_ctrl.errors import TabError
from gtr_ctrl.formats import registry
from gtr_ctrl.score import QUARTER
from gtr_ctrl.score.drums import get_general_midi_number
from gtr_ctrl.score.harmonics import get_sounding_pitch
from gtr_ctrl.score.repeats import iter_play_order

THIRTY_SECOND = QUARTER // 8
EXPORT_TICK = QUARTER // 960


def list_attacks(score, tracks):
    """Return {(is a drum, pitch, onset)} of `tracks`."""
    attacks = set()
    bar_start = 0
    for index in iter_play_order(score.bars):
        style, _, value = (score.bars[index].swing or "").rpartition("_")
        unit = {"eighth": QUARTER // 2, "sixteenth": QUARTER // 4}.get(value)
        for track in tracks:
            for voice in track.bars[index].voices:
                tick = previous_ticks = 0
                for beat in (beat for beat in voice if not beat.grace):
                    onset = bar_start + tick
                    if unit and tick % (2 * unit) == unit == previous_ticks == beat.ticks:
                        onset += {"": unit // 3, "dotted": unit // 2, "scottish": -unit // 2}[style]
                    for note in (note for note in beat.notes if not note.tie):
                        pitch = get_general_midi_number(note.fret) if track.drums else get_sounding_pitch(track, note)
                        attacks.add((track.drums, pitch, onset))
                    tick += beat.ticks
                    previous_ticks = beat.ticks
        bar_start += score.bar_ticks(index)
    return attacks


def list_song_attacks(score):
    has_solo = any(track.mixer.solo for track in score.tracks)
    parts = [[score.tracks[index] for index in part] for part in score.parts]
    parts = [[track for track in part if not track.mixer.mute and (track.mixer.solo or not has_solo)] for part in parts]
    return [attack for part in parts for attack in list_attacks(score, part)]


def list_note_ons(path):
    midi_file = mido.MidiFile(path, clip=True)
    note_ons = set()
    for track in midi_file.tracks:
        tick = 0
        for message in track:
            tick += message.time
            if message.type == "note_on" and message.velocity:
                note_ons.add((message.channel, message.note, tick * QUARTER // midi_file.ticks_per_beat))
    return [(channel == 9, pitch, onset) for channel, pitch, onset in note_ons]


def count_matches(expected, actual, tolerance):
    """Return the size of a one-to-one matching of equal pitches whose onsets differ by at most `tolerance`."""
    onsets = defaultdict(list)
    for *key, onset in sorted(actual):
        onsets[*key].append(onset)
    next_indices = Counter()
    match_count = 0
    for *key, onset in sorted(expected):
        candidates = onsets[*key]
        index = bisect_left(candidates, onset - tolerance, next_indices[*key])
        if index < len(candidates) and candidates[index] <= onset + tolerance:
            next_indices[*key] = index + 1
            match_count += 1
    return match_count


def measure_files(directory):
    paths = sorted(directory.glob("*.mid"))
    totals = Counter()
    for path in paths:
        expected = list_note_ons(path)
        totals["notes"] += len(expected)
        start_time = time.process_time()
        try:
            score = registry.load(path)
        except TabError as error:
            print(error)
            continue
        seconds = time.process_time() - start_time
        kept_count = count_matches(expected, list_song_attacks(score), THIRTY_SECOND)
        totals.update(files=1, kept=kept_count, seconds=seconds)
        for format_name in ("gp", "gp5"):
            try:
                saved = registry.loads(registry.dumps(score, format_name).data)
                totals[format_name] += saved.note_count == score.note_count
            except TabError as error:
                print(f"{path.name} as {format_name}: {error}")
        print(f"{path.name}: {kept_count / len(expected):.1%} of {len(expected):,} notes, {seconds:.2f} s")
    print(
        f"{totals['files']} of {len(paths)} files import, in {totals['seconds']:.1f} CPU s; {totals['kept'] / totals['notes']:.2%} of {totals['notes']:,} notes are kept"
    )
    print(f"{totals['gp']} save with all their notes as .gp, and {totals['gp5']} as .gp5")


def measure_corpus(directory, split, count):
    corpus = Corpus(directory)
    songs = corpus.get_split(split)
    totals = Counter()
    for song in random.Random(0).sample(songs, count):
        score = corpus.load_score(song)
        try:
            data = registry.dumps(score, "midi").data
        except TabError as error:
            print(f"not exported: {error}")
            continue
        expected = list_song_attacks(score)
        totals.update(songs=1, attacks=len(expected))
        try:
            actual = list_song_attacks(registry.loads(data))
        except TabError as error:
            print(f"not imported: {error}")
            continue
        near_count = count_matches(expected, actual, THIRTY_SECOND)
        totals.update(exact=count_matches(expected, actual, EXPORT_TICK), near=near_count, imported=len(actual))
    print(
        f"{totals['songs']} songs, {totals['attacks']:,} attacks: {totals['exact'] / totals['attacks']:.2%} keep their exact onset, {totals['near'] / totals['attacks']:.2%} within a 32nd; the imports have {totals['imported']:,}"
    )


def run_import_benchmark(description, measure_files, measure_corpus):
    parser = argparse.ArgumentParser(description=description, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--files", type=Path)
    parser.add_argument("--corpus", type=Path)
    parser.add_argument("--split", default="validation")
    parser.add_argument("--count", type=int, default=200)
    options = parser.parse_args()
    if options.files:
        measure_files(options.files)
    if options.corpus:
        measure_corpus(options.corpus, options.split, options.count)


if __name__ == "__main__":
    run_import_benchmark(__doc__, measure_files, measure_corpus)
