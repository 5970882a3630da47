"""Loading .gp against alphaTab, and converting Guitar Pro 3 to 5 to .gp5 against PyGuitarPro.

python -m benchmarks.file_formats DIRECTORY... [--seed 0] [--only load] [--rounds 2]

Files are drawn at random: small ones from the smaller half, and large ones from the largest tenth. The sides alternate
on each file, after a warm-up round. A ratio is the peer's total time over ours. Both sides read the file from
disk and write to memory, so neither calls fsync. V8 keeps optimizing alphaTab for about 300 loads: `--rounds 40`
includes that steady state.
"""

import argparse
import gc
import logging
import random
import time
from contextlib import suppress
from pathlib import Path
from statistics import median

import gtr_ctrl
from benchmarks.baseline import send_request
from benchmarks.peers import convert_with_pyguitarpro, start_alphatab

_FILE_COUNTS = {"small": 20, "large": 5}


def measure_call(function, path):
    """Return the wall-clock and CPU seconds."""
    gc.collect()  # otherwise one side pays for collecting the other side's garbage
    wall_start, cpu_start = time.perf_counter(), time.process_time()
    function(path)
    return time.perf_counter() - wall_start, time.process_time() - cpu_start


def convert_to_gp5(path):
    gtr_ctrl.dumps(gtr_ctrl.load(path), "gp5")


def compare_sides(title, paths, measure_peer, measure_ours, arguments):
    rng = random.Random(arguments.seed)
    paths = sorted(paths, key=lambda path: (path.stat().st_size, path))
    gc.freeze()  # a full collection would otherwise traverse `paths` and every module, for about 200 ms
    for size, candidates in (("small", paths[: len(paths) // 2]), ("large", paths[-len(paths) // 10 :])):
        sample = []
        for path in map(str, rng.sample(candidates, len(candidates))):
            with suppress(Exception):  # a file that either side rejects is not timed
                measure_ours(path), measure_peer(path)
                sample.append(path)
            if len(sample) == _FILE_COUNTS[size]:
                break
        pairs = [(measure_peer(path), measure_ours(path)) for path in sample * arguments.rounds]
        for index, clock in enumerate(("wall clock", "CPU")):
            peer, ours = (1000 * sum(pair[side][index] for pair in pairs) / len(pairs) for side in (0, 1))
            median_ratio = median(pair[0][index] / pair[1][index] for pair in pairs)
            print(
                f"{title}, {len(sample)} {size} files, {clock}: {ours:.1f} ms a file against {peer:.1f} ms: "
                f"{peer / ours:.2f}x (median {median_ratio:.2f}x)",
                flush=True,
            )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("directories", nargs="+", type=Path)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--rounds", type=int, default=2)
    parser.add_argument("--only", choices=("load", "convert"))
    arguments = parser.parse_args()
    logging.getLogger("guitarpro").setLevel(logging.ERROR)

    def find_files(pattern):
        return [path for directory in arguments.directories for path in directory.rglob(pattern) if path.is_file()]

    if arguments.only != "convert":
        with start_alphatab() as alphatab:
            compare_sides(
                "Loading .gp",
                find_files("*.gp"),
                lambda path: send_request(alphatab, path),
                lambda path: measure_call(gtr_ctrl.load, path),
                arguments,
            )
    if arguments.only != "load":
        compare_sides(
            "Converting to .gp5",
            find_files("*.gp[345]"),
            lambda path: measure_call(convert_with_pyguitarpro, path),
            lambda path: measure_call(convert_to_gp5, path),
            arguments,
        )


if __name__ == "__main__":
    main()
