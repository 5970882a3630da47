"""`classify` on a directory, against another version of gtr-ctrl on the same files. Includes start-up. Not on Windows.

python -m benchmarks.classification TABS BASELINE_SOURCE_DIRECTORY [--sample 200] [--seed 1]
"""

import argparse
import json
import os
import random
import resource
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

import gtr_ctrl
from gtr_ctrl.formats.discovery import find_tabs


class ClassificationRun(NamedTuple):
    wall_seconds: float
    cpu_seconds: float  # of all processes
    predictions: dict[str, dict]  # by file


def get_child_cpu_seconds():
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def run_classify(source_directory, *arguments):
    command = [sys.executable, "-m", "gtr_ctrl", "classify", "--json", *arguments]
    start_time, start_cpu_seconds = time.perf_counter(), get_child_cpu_seconds()
    result = subprocess.run(command, env=os.environ | {"PYTHONPATH": str(source_directory)}, capture_output=True)
    wall_seconds = time.perf_counter() - start_time
    predictions = {prediction["file"]: prediction for prediction in map(json.loads, result.stdout.splitlines())}
    assert predictions, result.stderr[-500:]
    return ClassificationRun(wall_seconds, get_child_cpu_seconds() - start_cpu_seconds, predictions)


def print_comparison(name, run, baseline):
    pairs = [(run.predictions[file], expected) for file, expected in baseline.predictions.items()]
    equal_count = sum(actual["genre"] == expected["genre"] for actual, expected in pairs)
    differences = [
        max(abs(score - expected["scores"][genre]) for genre, score in actual["scores"].items())
        for actual, expected in pairs
    ]
    print(
        f"{name}: {baseline.wall_seconds / run.wall_seconds:.2f}x as fast, {baseline.cpu_seconds / run.cpu_seconds:.2f}x in CPU time; "
        f"the same genre for {equal_count} of {len(pairs)} songs; a song's scores differ by up to {fmean(differences):.3f} on average, {max(differences):.3f} at most"
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tabs", type=Path)
    parser.add_argument("baseline", type=Path, help="the directory that contains the other version's gtr_ctrl package")
    parser.add_argument("--sample", type=int, default=200)
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    source_directory = Path(gtr_ctrl.__file__).parents[1]
    with tempfile.TemporaryDirectory() as directory:
        paths = random.Random(options.seed).sample(find_tabs(options.tabs), options.sample)
        copies = [shutil.copy(path, Path(directory, f"{index}{path.suffix}")) for index, path in enumerate(paths)]
        baseline = run_classify(options.baseline.resolve(), *copies)  # version 0.1.0 takes no directory
        print(f"baseline: {baseline.wall_seconds:.1f} s, {baseline.cpu_seconds:.1f} s of CPU time", flush=True)
        print_comparison("classify", run_classify(source_directory, directory), baseline)
        print_comparison("classify --fast", run_classify(source_directory, directory, "--fast"), baseline)


if __name__ == "__main__":
    main()
