"""Each long command is killed at random moments, over an earlier output, and run again. For Linux and macOS.

python -m benchmarks.kills [--count 20] [--signal INT] [--only prepare train]
"""

import argparse
import contextlib
import os
import random
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from collections import Counter

from tests.support import cli_scenarios
from tests.support.cli_scenarios import OUTPUT_PATH, SCENARIOS


def start_command(command):
    return subprocess.Popen(
        [sys.executable, "-m", "gtr_ctrl", *command.split()],
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # a background job would inherit it ignored
    )


def run_command(command):
    """Return the elapsed time in seconds."""
    start_time = time.perf_counter()
    process = start_command(command)
    stderr = process.communicate()[1]
    assert process.returncode == 0, stderr
    return time.perf_counter() - start_time


def check_recovery(scenario, delay_seconds, signal_number, expected):
    """Signal the command after `delay_seconds` and check its rerun. Return False if it finished before the signal."""
    shutil.rmtree(OUTPUT_PATH)
    shutil.copytree("earlier", OUTPUT_PATH)
    process = start_command(scenario.command)
    with contextlib.suppress(subprocess.TimeoutExpired):
        process.communicate(timeout=delay_seconds)
        return False
    os.killpg(process.pid, signal_number)
    stderr = process.communicate()[1]
    scenario.load_output()
    run_command(scenario.command)
    assert (cli_scenarios.read_output(), scenario.load_output()) == expected, "the rerun has another result"
    assert "Traceback" not in stderr and stderr.count("gtr-ctrl:") <= 1, stderr
    return True


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--count", type=int, default=20)
    parser.add_argument("--signal", default="KILL")
    parser.add_argument("--only", nargs="+", choices=SCENARIOS, default=SCENARIOS)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as working_directory, contextlib.chdir(working_directory):
        cli_scenarios.write_input_files(60)
        for name in args.only:
            scenario = SCENARIOS[name]
            rng = random.Random(name)
            outcomes = Counter()
            for directory in (OUTPUT_PATH, "earlier"):
                shutil.rmtree(directory, ignore_errors=True)
            run_command(scenario.setup_command)
            shutil.copytree(OUTPUT_PATH, "earlier")
            total_seconds = run_command(scenario.command)
            expected = cli_scenarios.read_output(), scenario.load_output()
            while outcomes.total() < args.count:
                delay_seconds = total_seconds * rng.random() ** 0.5  # biased to the end, after the imports
                try:
                    if check_recovery(scenario, delay_seconds, signal.Signals[f"SIG{args.signal}"], expected):
                        outcomes["passed"] += 1
                except Exception as error:
                    outcomes["failed"] += 1
                    print(f"{name} at {delay_seconds:.2f} s: {error!r}", flush=True)
            print(f"{name}, of {total_seconds:.1f} s: {dict(outcomes)}", flush=True)


if __name__ == "__main__":
    main()
