"""Compares what alphaTab reads from .gp, .gp5 and MIDI output with what it reads from the original.

Prints each mismatch, then the match rates.

python -m benchmarks.fidelity DIRECTORY [--sample 1000]
"""

import argparse
import random
import tempfile
from collections import Counter, defaultdict
from dataclasses import dataclass
from pathlib import Path

import gtr_ctrl
from gtr_ctrl.formats.discovery import find_tabs
from gtr_ctrl.score.drums import get_general_midi_number
from tests.oracles import midi
from tests.oracles.alphatab import DRIFT, AlphaTab, UnreadableFileError


@dataclass
class CheckCounts:
    """The totals of one check over all files. An item is an onset or an effect."""

    file_count: int = 0
    matching_file_count: int = 0
    item_count: int = 0
    missing_item_count: int = 0


def find_unmatched(expected, actual):
    """Return the missing and the extra items. Items are (key, tick), and match if their ticks are within DRIFT."""
    remaining = Counter(actual)
    missing = []
    tick_offsets = sorted(range(-DRIFT, DRIFT + 1), key=abs)
    for key, tick in expected:
        candidates = ((key, tick + offset) for offset in tick_offsets)
        if match := next((candidate for candidate in candidates if remaining[candidate]), None):
            remaining[match] -= 1
        else:
            missing.append((key, tick))
    return missing, list(remaining.elements())


def compare_notes(expected, actual, ignored_bars=()):
    """`find_unmatched` for Counters of (staff, bar, onset, ...). `ignored_bars` has (staff, bar) pairs."""

    def list_items(counts):
        return [
            ((staff, bar, *attributes), onset)
            for staff, bar, onset, *attributes in counts.elements()
            if (staff, bar) not in ignored_bars
        ]

    return find_unmatched(list_items(expected - actual), list_items(actual - expected))


def compare_midi(original, score, midi_path):
    is_drum_part = [score.tracks[staves[0]].drums for staves in score.parts]

    def list_items(onsets):
        return [
            ((part, get_general_midi_number(key) if is_drum_part[part] else key), tick) for part, tick, key in onsets
        ]

    return find_unmatched(list_items(original.midi), list_items(midi.read_midi_onsets(midi_path)))


def check_file(path, alphatab, output_directory, suffixes, counts_by_check):
    def record_check(check_name, missing=(), extra=(), item_count=0):
        counts = counts_by_check[check_name]
        counts.file_count += 1
        counts.item_count += item_count
        counts.missing_item_count += len(missing)
        if missing or extra:
            print(
                f"{check_name}: {path}: of {item_count}, lacks {len(missing)} {missing[:2]}, adds {len(extra)} {extra[:2]}"
            )
        else:
            counts.matching_file_count += 1

    try:
        original = alphatab.read(path, midi=".mid" in suffixes)
    except UnreadableFileError:
        counts_by_check["alphaTab cannot read the original"].file_count += 1
        return
    try:
        score = gtr_ctrl.load(path)
    except gtr_ctrl.GtrCtrlError as error:
        for check_name in (".gp onsets", ".gp5 onsets"):
            record_check(check_name, [str(error)])
        return
    simile_bars = {(index, bar) for index, staff in enumerate(original.staves) for bar in staff["similes"]}
    for suffix in suffixes:
        output_path = output_directory / f"song{suffix}"
        try:
            gtr_ctrl.save(score, output_path)
        except gtr_ctrl.GtrCtrlError as error:
            counts_by_check[f"{suffix} rejected"].file_count += 1
            print(f"{suffix} rejected: {error}, from {path}")
            continue
        if suffix == ".mid":
            record_check(".mid onsets", *compare_midi(original, score, output_path), len(original.midi))
            continue
        try:
            output = alphatab.read(output_path)
        except UnreadableFileError as error:
            record_check(f"{suffix} opens", [str(error)])
            continue
        record_check(f"{suffix} opens")
        ignored_bars = simile_bars if suffix == ".gp5" else ()  # GP5 has no simile marks, so their notes are copied
        for item_type, expected, actual in (
            ("onsets", original.list_onsets(), output.list_onsets()),
            ("effects", original.list_effects(), output.list_effects()),
        ):
            record_check(f"{suffix} {item_type}", *compare_notes(expected, actual, ignored_bars), expected.total())


def format_counts(counts):
    text = f"{counts.file_count} files"
    if counts.matching_file_count:
        text += f": {counts.matching_file_count} the same ({counts.matching_file_count / counts.file_count:.1%})"
    if counts.item_count:
        text += f"; {1 - counts.missing_item_count / counts.item_count:.3%} of {counts.item_count:,} found"
    return text


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("directory", type=Path)
    parser.add_argument("--sample", type=int)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--to", nargs="+", default=[".gp", ".gp5", ".mid"])
    options = parser.parse_args()
    paths = find_tabs(options.directory)
    if options.sample:
        paths = random.Random(options.seed).sample(paths, options.sample)
    counts_by_check = defaultdict(CheckCounts)
    with AlphaTab() as alphatab, tempfile.TemporaryDirectory() as output_directory:
        for path in paths:
            check_file(path, alphatab, Path(output_directory), options.to, counts_by_check)
    print(f"\n{len(paths)} files")
    for check_name, counts in sorted(counts_by_check.items()):
        print(f"{check_name}, {format_counts(counts)}")


if __name__ == "__main__":
    main()
