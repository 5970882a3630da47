"""Fuzz generation and editing with random controls on random real files.

Every call must terminate, preserve what it does not edit, and write a file that alphaTab opens.

python -m benchmarks.combinations DIRECTORY... [--count 2000] [--seed 0]
"""

import argparse
import random
import tempfile
import traceback
from collections import Counter
from pathlib import Path

import gtr_ctrl
from gtr_ctrl import defaults
from gtr_ctrl.formats.discovery import find_tabs
from gtr_ctrl.score.harmony import MODES, QUALITIES
from gtr_ctrl.score.parsing import TUNING_NAMES, parse_chords, parse_key
from gtr_ctrl.score.progressions import contradicts_key
from tests.oracles.alphatab import AlphaTab
from tests.oracles.edits import find_changes_outside
from tests.oracles.rules import find_orphan_ties, find_rule_violations

NOTE_NAMES = ("C", "C#", "D", "Eb", "E", "F", "F#", "G", "Ab", "A", "Bb", "B")
TRACK_SPECS = ("distorted", "distorted:lead", "clean", "clean:rhythm", "bass", "drums", "piano", "leads", "pads")


def sample_options(rng, probability, **options):
    return {name: value for name, value in options.items() if rng.random() < probability}


def sample_request(rng, song):
    """Return an API function, its positional arguments and its keyword arguments."""
    choose = rng.choice
    chords = " | ".join(
        " ".join(choose(NOTE_NAMES) + choose([*QUALITIES]) for _ in range(choose((1, 1, 2, 3)))) for _ in range(3)
    )
    options = sample_options(
        rng,
        0.25,
        genre=choose(("metal", "folk", "jazz")),
        key=f"{choose(NOTE_NAMES)} {choose([*MODES])}",
        chords=chords,
    )
    if "key" in options and "chords" in options and contradicts_key(parse_chords(chords), parse_key(options["key"])):
        del options["key"]
    options |= sample_options(
        rng, 0.1, density=choose(defaults.LEVELS), variation=choose(defaults.LEVELS), temperature=choose((0.3, 2, 5))
    )
    options |= sample_options(rng, 0.1, difficulty=choose(defaults.DIFFICULTIES))
    length_options = choose(({"bars": 1}, {"bars": 3}, {"bars": 5}, {"form": "verse b:2 verse:3 b outro:1"}))
    length_options |= sample_options(rng, 0.2, loop=True, tempo=rng.randint(30, 320))
    band = ",".join(rng.choices(TRACK_SPECS, k=choose((1, 1, 2, 4))))
    if song is None:
        metre = f"{rng.randint(1, 13)}/{choose((2, 4, 8, 16))}"
        fixed_attributes = sample_options(
            rng, 0.4, instruments=band, time=metre, tuning=choose(TUNING_NAMES), capo=rng.randint(0, 12)
        )
        return gtr_ctrl.generate, (), options | length_options | fixed_attributes
    first_bar_number = rng.randint(1, len(song.bars))
    bar_range = f"{first_bar_number}-{min(first_bar_number + choose((0, 1, 3)), len(song.bars))}"
    return choose(
        (
            (gtr_ctrl.continue_song, (song,), options | length_options),
            (gtr_ctrl.add_track, (song, band), options),
            (gtr_ctrl.rewrite, (song, bar_range, choose((None, rng.randint(1, len(song.tracks))))), options),
        )
    )


def check_random_request(alphatab, rng, path, output):
    """Return a description of what went wrong, or None. If `path` is None, the request generates a new song."""
    song = gtr_ctrl.load(path).only_bars(range(24)) if path else None
    function, arguments, options = sample_request(rng, song)
    if song:
        gtr_ctrl.save(song, output)
        before = gtr_ctrl.load(output)
    try:
        (take,) = function(*arguments, **options, seed=1, output=output, force=True)
        oracle_song = alphatab.read(output)
        if not song:
            problems = [*find_rule_violations(oracle_song), *find_orphan_ties(take.score)]
        else:
            problems = find_changes_outside(before, gtr_ctrl.load(output), take.bars, take.tracks)
            problems = [
                problem for problem in problems if problem != "bar 1" or "form" not in options
            ]  # a form adds a marker
    except gtr_ctrl.GtrCtrlError:
        raise
    except Exception:
        problems = [traceback.format_exc(limit=-3)]
    if not problems:
        return None
    return f"{function.__name__} {path} {arguments[1:]} {options} {output.suffix}: {problems[:3]}"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("directories", nargs="+", type=Path)
    parser.add_argument("--count", type=int, default=2000)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    paths_by_directory = [find_tabs(directory) for directory in options.directories]
    outcomes = Counter()
    with AlphaTab() as alphatab, tempfile.TemporaryDirectory() as output_directory:
        for seed in range(options.seed, options.seed + options.count):
            rng = random.Random(seed)
            path = rng.choice(rng.choice(paths_by_directory)) if seed % 4 else None
            try:
                problem = check_random_request(
                    alphatab, rng, path, Path(output_directory, rng.choice(("out.gp5", "out.gp")))
                )
            except gtr_ctrl.GtrCtrlError as error:
                outcomes[f"rejected: {str(error).rpartition('; ')[2]}"] += 1
                continue
            outcomes["failed" if problem else "passed"] += 1
            if problem:
                print(f"seed {seed}: {problem}", flush=True)
    print(dict(outcomes))


if __name__ == "__main__":
    main()
