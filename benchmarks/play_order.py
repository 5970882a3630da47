"""Is every written bar played, in every tab of a prepared corpus that has repeats? How often does alphaTab agree?

python -m benchmarks.play_order CORPUS [--sample 2000] [--cache FILE]

A tab is malformed if its repeats expand past the MIDI writer's limit, or if it has bars that no sign leads to: those
after a jump "al Fine", or between a jump "al Coda" and the next coda sign. Both lists are printed.
"""

import argparse
import json
import random
import subprocess
import zlib
from collections import Counter
from contextlib import closing
from itertools import islice
from pathlib import Path

import msgspec

from gtr_ctrl.corpus.database import connect_database
from gtr_ctrl.formats.limits import LIMITS
from gtr_ctrl.score import Bar
from gtr_ctrl.score.repeats import iter_play_order

MAX_PLAYED_BARS = LIMITS["bars with its repeats played"]


class ScoreBars(msgspec.Struct):
    bars: list[Bar]


class PackedBars(msgspec.Struct):
    """Decodes only the bars of a packed Score."""

    score: ScoreBars


def read_structures(corpus_directory):
    """For each file with repeats or jumps, duplicates included, the signs of each bar."""
    structures, decoder = {}, msgspec.msgpack.Decoder(PackedBars)
    with closing(connect_database(corpus_directory)) as database:
        for path, music in database.execute("SELECT path, music FROM files WHERE music NOT NULL"):
            bars = decoder.decode(zlib.decompress(music)).score.bars
            if any(bar.repeat_plays or bar.endings or bar.directions for bar in bars):
                structures[path] = [(bar.repeat_open, bar.repeat_plays, bar.endings, bar.directions) for bar in bars]
    return structures


def compute_order(structure):
    bars = [
        Bar(repeat_open=is_open, repeat_plays=plays, endings=tuple(endings), directions=tuple(directions))
        for is_open, plays, endings, directions in structure
    ]
    return list(islice(iter_play_order(bars), MAX_PLAYED_BARS + 1))


def find_unreachable_bars(structure):
    unreachable, is_reachable = set(), True
    for index, (*_, directions) in enumerate(structure):
        is_reachable = is_reachable or bool({"Coda", "Double Coda"} & set(directions))
        if not is_reachable:
            unreachable.add(index)
        if any(" al " in name for name in directions):
            is_reachable = False
    return unreachable


def classify_order(structure, order):
    if len(order) > MAX_PLAYED_BARS:
        return "malformed: past the limit of played bars"
    skipped = set(range(len(structure))) - set(order)
    if not skipped:
        return "every bar played"
    return "malformed: bars that no sign leads to" if skipped <= find_unreachable_bars(structure) else "bars skipped"


def compare_with_alphatab(structures):
    lines = "".join(json.dumps(structure) + "\n" for structure in structures)
    command = ["node", str(Path(__file__).with_suffix(".mjs"))]
    output = subprocess.run(command, input=lines, stdout=subprocess.PIPE, text=True, check=True).stdout
    counts = Counter()
    for structure, reference in zip(structures, map(json.loads, output.splitlines()), strict=True):
        if reference == compute_order(structure):
            outcome = "same order"
        else:
            outcome = "differs; alphaTab skips bars" if len(set(reference)) < len(structure) else "differs"
        has_endings = any(endings for _, _, endings, _ in structure)
        counts[f"{'with' if has_endings else 'without'} endings: {outcome}"] += 1
    return counts


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--sample", type=int, default=2000, help="tabs to compare with alphaTab")
    parser.add_argument("--cache", type=Path, help="a JSON file that keeps the bar structures between runs")
    options = parser.parse_args()
    if options.cache and options.cache.exists():
        structures = json.loads(options.cache.read_text())
    else:
        structures = read_structures(options.corpus)
        if options.cache:
            options.cache.write_text(json.dumps(structures))
    counts, well_formed = Counter(), []
    for path, structure in sorted(structures.items()):
        outcome = classify_order(structure, compute_order(structure))
        counts[outcome] += 1
        if outcome != "every bar played":
            print(f"{outcome}: {path}")
        if not outcome.startswith("malformed"):
            well_formed.append(structure)
    print(f"{len(structures)} tabs with repeats, endings or jumps: {dict(counts)}")
    sample = random.Random(1).sample(well_formed, min(options.sample, len(well_formed)))
    for outcome, count in sorted(compare_with_alphatab(sample).items()):
        print(f"alphaTab, {outcome}: {count}")


if __name__ == "__main__":
    main()
