"""Every feature through every interface, on a small and a large input: time and peak memory. For Linux.

python -m benchmarks.features TABS [--seed 0] [--quick] [--only generate convert]

The command line is timed from process start. Python and the studio are warm, as the peers are. Files are drawn at
random from TABS: a song from the smallest tenth and one from the largest hundredth, and directories of 30 and 300.
With `--quick`, each case runs once and on its small input only, without training and Hugging Face.
"""

import argparse
import json
import random
import shutil
import sys
import tempfile
from base64 import b64encode
from functools import partial
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import gtr_ctrl
from benchmarks.peers import time_warm_call
from benchmarks.timing import ProcessCost, measure_process, read_process_memory
from gtr_ctrl.formats.discovery import find_tabs
from gtr_ctrl.formats.registry import FORMATS, OUTPUT_FORMATS
from gtr_ctrl.score.instruments import CLEAN, DISTORTED, get_track_instrument
from tests.support.studio_client import StudioClient

GENERATE_OPTIONS = {"genre": "metal", "instruments": "distorted,distorted,bass,drums", "seed": 1}
FUNCTION_NAMES = {"continue": "continue_song", "add-track": "add_track", "export": "export_corpus"}
IMPORT_PEERS = {".gp5": "pyguitarpro", ".gp": "alphatab"} | dict.fromkeys((".txt", ".musicxml", ".mid", ".tab"))
PYTHON_CALL_SCRIPT = """
import gtr_ctrl, json, sys
from benchmarks.peers import time_warm_call
from gtr_ctrl.metrics import pitch, rhythm
inputs, options, rounds = json.loads(sys.argv[2])
if sys.argv[1] == "pce and gc":
    score = gtr_ctrl.load(*inputs)
    call = lambda: (pitch.compute_pitch_class_entropy(score), rhythm.compute_groove_consistency(score))
else:
    function = getattr(gtr_ctrl, sys.argv[1])
    call = lambda: [function(one, **options) for one in inputs] if inputs else function(**options)
print(time_warm_call(call, rounds))
"""


class FeatureCase(NamedTuple):
    feature: str
    size: str
    inputs: list[str]
    options: dict
    peer: tuple = ()  # a function of benchmarks.peers, and its arguments
    interfaces: str = "command python studio"
    rounds: int = 1  # timed calls after one warm-up call; with 0, the first call is timed
    is_tenfold: bool = False  # whether it is ten times the work of the previous case


def copy_inputs(tabs, seed, directory, is_quick):
    """Return a description of each song. The small directory has every tenth file of the large one, by size."""
    rng = random.Random(seed)
    paths_by_size = sorted(find_tabs(tabs), key=lambda path: path.stat().st_size)

    def is_usable(path):
        try:
            score = gtr_ctrl.load(path)
            return 12 <= len(score.bars) <= 800 and score.note_count and gtr_ctrl.dumps(score, "dadagp")
        except gtr_ctrl.GtrCtrlError:
            return False

    def has_guitar(score):
        return any(get_track_instrument(track) in (CLEAN, DISTORTED) and track.distinct_beats for track in score.tracks)

    songs = {}
    parts = {"small": paths_by_size[: len(paths_by_size) // 10]}
    if not is_quick:
        parts["large"] = paths_by_size[-len(paths_by_size) // 100 :]
    for size, part in parts.items():
        score = next(filter(has_guitar, map(gtr_ctrl.load, filter(is_usable, rng.sample(part, len(part))))))
        for suffix in IMPORT_PEERS:
            gtr_ctrl.save(score, directory / f"{size}{suffix}")
        songs[size] = f"{len(score.bars)} bars, {len(score.tracks)} tracks"
    usable_paths = filter(is_usable, rng.sample(paths_by_size, len(paths_by_size)))
    sampled_paths = sorted(islice(usable_paths, 30 if is_quick else 300), key=paths_by_size.index)
    for count, paths in ({30: sampled_paths} if is_quick else {30: sampled_paths[5::10], 300: sampled_paths}).items():
        (directory / str(count)).mkdir()
        for number, path in enumerate(paths):
            shutil.copy(path, directory / str(count) / f"{number}{path.suffix}")
    gtr_ctrl.prepare(directory / str(len(sampled_paths)), directory / "corpus")
    return songs


def generate_cases(directory, songs):
    output_options = {"output": str(directory / "out.gp5"), "force": True}
    without_studio = "command python"
    yield FeatureCase("generate", "16 bars", [], GENERATE_OPTIONS | output_options, ("hugging_face", 16, 1))
    yield FeatureCase(
        "generate",
        "160 bars",
        [],
        GENERATE_OPTIONS | output_options | {"bars": 160},
        ("hugging_face", 160, 1),
        is_tenfold=True,
    )
    yield FeatureCase(
        "generate",
        "1,600 bars",
        [],
        GENERATE_OPTIONS | output_options | {"bars": 1600},
        (),
        without_studio,
        rounds=0,
        is_tenfold=True,
    )
    yield FeatureCase(
        "generate", "8 takes", [], GENERATE_OPTIONS | output_options | {"takes": 8}, ("hugging_face", 16, 8)
    )
    yield FeatureCase(
        "generate",
        "80 takes",
        [],
        GENERATE_OPTIONS | output_options | {"takes": 80},
        (),
        without_studio,
        rounds=0,
        is_tenfold=True,
    )
    edits = {"continue": {}, "add-track": {"instruments": "bass"}, "rewrite": {"bars": "9-12"}}
    for feature, options in edits.items():
        for size, song in songs.items():
            yield FeatureCase(feature, song, [f"{directory}/{size}.gp5"], options | output_options | {"seed": 1})
    transforms = (
        ("transpose", "down 2", {"semitones": -2}),
        ("transpose", "to drop D", {"tuning": "drop-d"}),
        ("vary", "8 bars", {"bars": "5-12", "seed": 1}),
        ("simplify", "all bars", {}),
        ("add-track", "harmony", {"instruments": "harmony", "seed": 1}),
    )
    for feature, label, options in transforms:
        for size, song in songs.items():
            inputs = [f"{directory}/{size}.gp5"]
            yield FeatureCase(feature, f"{label}, {song}", inputs, options | output_options, (), without_studio)
    for suffix, peer in IMPORT_PEERS.items():
        for size, song in songs.items():
            path = f"{directory}/{size}{suffix}"
            yield FeatureCase(
                "load", f"{suffix}, {song}", [path], {}, (peer, path) if peer else (), "python", 3 if peer else 1
            )
    for name, spec in OUTPUT_FORMATS.items():
        suffix = spec.suffix
        for size, song in songs.items():
            path, target = f"{directory}/{size}.gp5", {"output": f"{directory}/out{suffix}", "to": name}
            yield FeatureCase(
                "convert",
                f"to {name}, {song}",
                [path],
                output_options | target,
                ("pyguitarpro", path, 1) if name == "gp5" else (),
                "command python studio" if name in FORMATS else without_studio,
            )
    for feature, options in (("show", {}), ("classify", {}), ("evaluate", {}), ("evaluate", {"likelihood": True})):
        for size, song in songs.items():
            yield FeatureCase(
                feature, ", ".join([*options, song]), [f"{directory}/{size}.gp5"], options, (), without_studio
            )
    for size, song in songs.items():
        yield FeatureCase(
            "pce and gc", song, [path := f"{directory}/{size}.gp5"], {}, ("muspy", path), "python", rounds=3
        )
    fresh = {"output": str(directory / "fresh")}
    for feature, options in {
        "convert": fresh | {"to": "midi"},
        "prepare": fresh,
        "classify": {},
        "evaluate": {},
    }.items():
        for count in (30, 300) if "large" in songs else (30,):
            inputs = [f"{directory}/{count}"] if options else [*map(str, find_tabs(directory / str(count)))]
            yield FeatureCase(
                feature, f"{count} files", inputs, options, (), without_studio, rounds=0, is_tenfold=count == 300
            )
    export_options = output_options | {"output": str(directory / "tokens.jsonl")}
    yield FeatureCase("export", "the corpus", [f"{directory}/corpus"], export_options, (), without_studio, rounds=0)
    for steps in (2, 20):
        yield FeatureCase(
            "train",
            f"{steps} steps",
            [f"{directory}/corpus"],
            fresh | {"steps": steps},
            (),
            without_studio,
            rounds=0,
            is_tenfold=steps == 20,
        )
    for count in (30, 300):
        yield FeatureCase(
            "finetune",
            f"{count} files, 6 s",
            [f"{directory}/{count}"],
            fresh | {"minutes": 0.1},
            (),
            without_studio,
            rounds=0,
        )


def measure_command(case, run_count=3):
    words = [*case.inputs]
    options = dict(case.options)
    if case.feature == "convert":
        words.append(options.pop("output"))
    for name, value in options.items():
        words += [f"--{name}"] if value is True else [f"--{name}", str(value)]
    runs = run_count if case.rounds else 1
    return min(measure_process([sys.executable, "-m", "gtr_ctrl", case.feature, *words]) for _ in range(runs))


def measure_python(case):
    arguments = json.dumps((case.inputs, case.options, case.rounds))
    return measure_process(
        [sys.executable, "-c", PYTHON_CALL_SCRIPT, FUNCTION_NAMES.get(case.feature, case.feature), arguments], True
    )


def measure_studio(case):
    request = {name: value for name, value in case.options.items() if name not in ("output", "force")}
    if case.inputs:
        request["file"] = b64encode(Path(*case.inputs).read_bytes()).decode()

    def call():
        status, response = server.request_json(f"/api/{case.feature}", request)
        assert status == 200, response

    with StudioClient() as server:
        return ProcessCost(time_warm_call(call, case.rounds), read_process_memory(server.process))


def format_cost(cost, previous=None):
    growth = f" ({cost.seconds / previous.seconds:.1f}x)" if previous else ""
    return f"{cost.seconds:.3g} s{growth}, {cost.megabytes:.0f} MB"


INTERFACES = {"command": measure_command, "python": measure_python, "studio": measure_studio}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tabs", type=Path)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--quick", action="store_true")
    parser.add_argument("--only", nargs="+", help="features")
    args = parser.parse_args()
    print(
        "| Feature | Input | Command line | Python | Studio | Peer, and its time over Python's |\n|---|---|---|---|---|---|"
    )
    with tempfile.TemporaryDirectory() as directory:
        costs = {}
        interfaces = INTERFACES | ({"command": partial(measure_command, run_count=1)} if args.quick else {})
        for case in generate_cases(Path(directory), copy_inputs(args.tabs, args.seed, Path(directory), args.quick)):
            if args.quick and (case.is_tenfold or case.feature in ("train", "finetune")):
                continue
            if args.only and case.feature not in args.only:
                continue
            previous = costs if case.is_tenfold else {}
            costs = {}
            cells = []
            for name, measure in interfaces.items():
                shutil.rmtree(Path(directory, "fresh"), ignore_errors=True)
                if name in case.interfaces:
                    costs[name] = measure(case)
                cells.append(format_cost(costs[name], previous.get(name)) if name in costs else "")
            cells.append("")
            if case.peer and not (args.quick and case.peer[0] == "hugging_face"):
                peer = measure_process([sys.executable, "-m", "benchmarks.peers", *map(str, case.peer)], True)
                cells[-1] = f"{case.peer[0]}: {format_cost(peer)}; {peer.seconds / costs['python'].seconds:.1f}x"
            print(f"| {' | '.join([case.feature, case.size, *cells])} |", flush=True)


if __name__ == "__main__":
    main()
