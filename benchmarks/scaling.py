"""The growth of every command's CPU time and peak memory when its input grows tenfold. For Linux.

python -m benchmarks.scaling [--only NAME...] [--scale 1] [--seed 0]

Each case runs in a new process on one core, after a warm-up call. Its time for one large input is compared with the mean
of several small ones. The songs are random, and a longer song has more material in proportion. The exit status is 1 if
any ratio exceeds twelve. `--scale` multiplies every size.
"""

import argparse
import os
import random
import resource
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from pathlib import Path
from typing import NamedTuple

import gtr_ctrl
from gtr_ctrl.formats.registry import FORMATS, OUTPUT_FORMATS
from gtr_ctrl.score import Bar, Fade, Lyrics, Marker, MixChange, TempoChange, replace
from gtr_ctrl.score.bend_curves import build_bend_curve
from tests.support.builders import make_band_song, make_song

GROWTH_FACTOR = 10
MAX_RATIO = 12
_SMALL_INPUT_COUNT = 3
_SECTION_BAR_COUNT = 16
_NOTE_EFFECTS = ({"hammer": True}, {"let_ring": True}, {"slides": ("shift",)}, {"bend": build_bend_curve("bend", 200)})
_BAND = "distorted,distorted,bass,drums"


class ScalingCase(NamedTuple):
    unit: str
    size: int  # of the small input, in `unit`
    prepare_call: Callable  # takes the size, a random.Random and an empty directory, and returns the call to time


def decorate_guitar_bar(bar, rng):
    """Return `bar` with an effect and a tie, and sometimes with a text and a mixer change."""
    first, second, *others = bar.voices[0]
    second = replace(second, notes=tuple(replace(note, tie=True, palm_mute=False) for note in first.notes))
    index = rng.randrange(len(others))
    effect = rng.choice(_NOTE_EFFECTS)
    others[index] = replace(others[index], notes=tuple(replace(note, **effect) for note in others[index].notes))
    if rng.random() < 0.1:
        first = replace(first, text=f"Riff {rng.randrange(1000)}", mix=MixChange(fades=(Fade("volume", index + 8),)))
    return replace(bar, voices=((first, second, *others),))


def build_song(bar_count, rng, band_count=1):
    """Return a song with `band_count` times three tracks. Each section has a marker, a tempo and a repeat."""
    section_starts = range(0, bar_count, _SECTION_BAR_COUNT)
    tracks = []
    for _ in range(band_count):
        sections = [make_band_song(rng.random(), _SECTION_BAR_COUNT) for _ in section_starts]
        for index, track in enumerate(sections[0].tracks):
            bars = [bar for section in sections for bar in section.tracks[index].bars][:bar_count]
            tracks.append(replace(track, bars=tuple(bar if index else decorate_guitar_bar(bar, rng) for bar in bars)))
    bars = []
    for start in section_starts:
        tempo = TempoChange(float(rng.randrange(100, 160, 5)))
        bars += [Bar(marker=Marker(f"Verse {start}"), tempos=(tempo,), repeat_open=True), Bar(repeat_plays=2)]
        bars += [Bar()] * (_SECTION_BAR_COUNT - 2)
    song = make_song(*tracks, bars=tuple(bars[:bar_count]))
    return replace(song, lyrics=Lyrics(1, ((1, "la " * 4 * bar_count),)))


def create_song_case(size, function, unit="bars"):
    """Return a case that times `function(song)`."""

    def prepare_call(size, rng, directory):
        return partial(function, build_song(size, rng) if unit == "bars" else build_song(64, rng, size // 3))

    return ScalingCase(unit, size, prepare_call)


def prepare_import(format_name, size, rng, directory):
    return partial(gtr_ctrl.loads, gtr_ctrl.dumps(build_song(size, rng), format_name).data)


def write_songs(file_count, rng, directory):
    (directory / "tabs").mkdir()
    for index in range(file_count):
        song = make_band_song(rng.random(), artist=f"Artist {index // 2}")
        gtr_ctrl.save(song, directory / "tabs" / f"{index}.gp5")
    return directory / "tabs"


def create_directory_case(size, function):
    """Return a case that times `function(tab_directory, output_path)`."""
    return ScalingCase("files", size, lambda *inputs: partial(function, write_songs(*inputs), inputs[-1] / "output"))


def prepare_corpus_export(file_count, rng, directory):
    gtr_ctrl.prepare(write_songs(file_count, rng, directory), directory / "corpus")
    return partial(gtr_ctrl.export_corpus, directory / "corpus", directory / "tokens.jsonl")


def prepare_generation(option_name, size, rng, directory):
    options = {"bars": 4, option_name: size}
    return partial(gtr_ctrl.generate, "metal", _BAND, seed=rng.randrange(2**31), **options)


def prepare_continuation(size, rng, directory):
    return partial(gtr_ctrl.continue_song, build_song(32, rng), size, seed=rng.randrange(2**31))


def rewrite_guitar(song):
    gtr_ctrl.rewrite(song, f"1-{len(song.bars)}", tracks=1, seed=1)


# A model's cost per token grows until its window is full, so the small inputs of those cases fill it.
CASES = {
    "generate": ScalingCase("bars", 48, partial(prepare_generation, "bars")),
    "generate takes": ScalingCase("takes", 4, partial(prepare_generation, "takes")),
    "continue": ScalingCase("bars", 64, prepare_continuation),
    "continue a long song": create_song_case(100, lambda song: gtr_ctrl.continue_song(song, 4, seed=1)),
    "add-track": create_song_case(48, lambda song: gtr_ctrl.add_track(song, "clean", seed=1)),
    "rewrite": create_song_case(48, rewrite_guitar),
    "rewrite in a long song": create_song_case(100, lambda song: gtr_ctrl.rewrite(song, "9-12", seed=1)),
    "vary": create_song_case(48, lambda song: gtr_ctrl.vary(song, seed=1)),
    "harmony": create_song_case(48, lambda song: gtr_ctrl.add_track(song, "harmony", track=1, seed=1)),
    "transpose": create_song_case(48, lambda song: gtr_ctrl.transpose(song, -2)),
    "simplify": create_song_case(100, lambda song: gtr_ctrl.simplify(song)),
    **{
        f"import {name}": ScalingCase("bars", 48 if name in ("midi", "tab") else 100, partial(prepare_import, name))
        for name in FORMATS
    },
    **{
        f"export {name}": create_song_case(100 if name in FORMATS else 16, partial(gtr_ctrl.dumps, format=name))
        for name in OUTPUT_FORMATS
    },
    **{
        f"export {name}, by tracks": create_song_case(3, partial(gtr_ctrl.dumps, format=name), "tracks")
        for name in ("gp5", "gp", "musicxml", "midi", "tab")
    },
    "show": create_song_case(100, lambda song: gtr_ctrl.show(song)),
    "evaluate": create_song_case(100, lambda song: gtr_ctrl.evaluate(song)),
    "evaluate --likelihood": create_song_case(64, lambda song: gtr_ctrl.evaluate(song, likelihood=True)),
    "classify": create_song_case(32, lambda song: gtr_ctrl.classify(song)),
    "convert a directory": create_directory_case(6, lambda tabs, output: gtr_ctrl.convert(tabs, output, "midi")),
    "evaluate a directory": create_directory_case(6, lambda tabs, _: list(gtr_ctrl.evaluate_tabs(tabs))),
    "classify a directory": create_directory_case(2, lambda tabs, _: list(gtr_ctrl.classify_tabs(tabs))),
    "prepare": create_directory_case(12, lambda tabs, output: gtr_ctrl.prepare(tabs, output)),
    "export a corpus": ScalingCase("files", 12, prepare_corpus_export),
}


def measure_case(name, size, seed):
    """Return the CPU seconds and the peak megabytes of the small and of the large input."""
    os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])  # so that no command starts worker processes
    rng = random.Random(seed)

    def measure_call(size):
        with tempfile.TemporaryDirectory() as directory:
            call = CASES[name].prepare_call(size, rng, Path(directory))
            start = time.process_time()
            call()
            return time.process_time() - start

    measure_call(size)
    costs = []
    for sizes in ([size] * _SMALL_INPUT_COUNT, [GROWTH_FACTOR * size]):
        seconds = sum(map(measure_call, sizes)) / len(sizes)
        costs.append((seconds, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024))
    return costs


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", default=[""], help="prefixes of case names")
    parser.add_argument("--scale", type=int, default=1)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    print("| Command | Small input | CPU seconds | Ratio | Peak MB | Ratio |\n|---|---|---|---|---|---|", flush=True)
    failures = []
    for name, case in CASES.items():
        if not name.startswith(tuple(arguments.only)):
            continue
        size = case.size * arguments.scale
        with ProcessPoolExecutor(1, get_context("fork")) as executor:
            small_costs, large_costs = executor.submit(measure_case, name, size, arguments.seed).result()
        cells = [name, f"{size} {case.unit}"]
        for small, large in zip(small_costs, large_costs, strict=True):
            cells += [f"{small:.3g} / {large:.3g}", f"{large / small:.1f}"]
            if large > MAX_RATIO * small:
                failures.append(name)
        print(f"| {' | '.join(cells)} |", flush=True)
    sys.exit(f"Above {MAX_RATIO} times: {', '.join(failures)}" if failures else 0)


if __name__ == "__main__":
    main()
