"""Generation speed against another checkout, such as version 0.1.0, with that checkout's weights on both sides.

python -m benchmarks.baseline CHECKOUT TAB... [--rounds 5] [--only NAME]

Each side is a warm Python process that uses the public API. They take turns, so a change in load affects both alike.
"""

import argparse
import json
import os
import subprocess
import sys
import time
from pathlib import Path

BAND = "distorted,distorted,bass,drums"


def build_workloads(tab_paths, model_directory):
    """Return functions of a seed, by name. This runs in a worker, on either side's package."""
    import gtr_ctrl

    model = gtr_ctrl.Model(model_directory)
    songs = [gtr_ctrl.load(path) for path in tab_paths]

    def generate(seed, **options):
        gtr_ctrl.generate(genre="metal", instruments=BAND, seed=seed, model=model, **options)

    def add_track(seed):
        for song, instrument in zip(songs, ("distorted", "bass", "drums") * len(songs), strict=False):
            gtr_ctrl.add_track(song, instruments=instrument, seed=seed, model=model)

    return {
        "add-track": add_track,
        "160 bars": lambda seed: generate(seed, bars=160),
        "16 bars": lambda seed: [generate(seed + offset, bars=16) for offset in range(8)],
        "16 takes": lambda seed: generate(seed, bars=16, takes=16),
    }


def serve_requests():
    """Read the setup and then one [name, seed] a line. Print the wall-clock and CPU seconds of each."""
    workloads = build_workloads(*json.loads(input()))
    print(json.dumps([*workloads]), flush=True)
    for line in sys.stdin:
        name, seed = json.loads(line)
        wall_start, cpu_start = time.perf_counter(), time.process_time()
        workloads[name](seed)
        print(json.dumps([time.perf_counter() - wall_start, time.process_time() - cpu_start]), flush=True)


def start_worker(checkout):
    environment = os.environ | {"PYTHONPATH": str(checkout / "src")}
    command = [sys.executable, "-P", __file__, "--worker"]
    return subprocess.Popen(command, env=environment, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)


def send_request(worker, *values):
    print(json.dumps(values), file=worker.stdin, flush=True)
    return json.loads(worker.stdout.readline())


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checkout", type=Path)
    parser.add_argument("tabs", nargs="+", help="long songs, for add-track")
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--seed", type=int, default=1000)
    parser.add_argument("--only", nargs="+")
    arguments = parser.parse_args()
    (config_path,) = arguments.checkout.glob("src/gtr_ctrl/*/model.json")
    with start_worker(arguments.checkout) as baseline, start_worker(Path(__file__).parent.parent) as current:
        names, _ = (send_request(worker, arguments.tabs, str(config_path.parent)) for worker in (baseline, current))
        for name in arguments.only or names:
            seeds = range(arguments.seed, arguments.seed + 100 * arguments.rounds, 100)
            rounds = [[send_request(worker, name, seed) for worker in (baseline, current)] for seed in seeds]
            for index, clock in enumerate(("wall clock", "CPU")):
                before, after = (sum(times[side][index] for times in rounds) / len(rounds) for side in (0, 1))
                ratios = [times[0][index] / times[1][index] for times in rounds]
                spread = f"{min(ratios):.2f} to {max(ratios):.2f}"
                print(f"{name}, {clock}: {before:.2f} s, now {after:.2f} s: {before / after:.2f}x ({spread})")


if __name__ == "__main__":
    serve_requests() if sys.argv[1:] == ["--worker"] else main()
