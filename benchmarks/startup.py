"""Time from process start to a written tab, against only importing the libraries: median and range. For Linux.

python -m benchmarks.startup [--bin VENV/bin]
"""

import argparse
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from statistics import median

from benchmarks.timing import measure_process

ROUND_COUNT = 15
# pip compiles the libraries when it installs them, but not an editable package.
COMPILE_CODE = "import compileall, gtr_ctrl; compileall.compile_dir(gtr_ctrl.__path__[0], quiet=1)"
BASELINE_CODE = "import numpy, onnxruntime, guitarpro"
GENERATE_ARGUMENTS = "generate --genre metal --instruments distorted,distorted,bass,drums --bars 16 --force"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--bin", type=Path, default=Path(sys.executable).parent)
    bin_directory = parser.parse_args().bin
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # for the baseline too
    subprocess.run([bin_directory / "python", "-c", COMPILE_CODE], check=True)
    with tempfile.TemporaryDirectory() as directory:
        output_path = Path(directory, "song.gp5")
        commands = {
            BASELINE_CODE: [bin_directory / "python", "-c", BASELINE_CODE],
            "gtr-ctrl generate": [bin_directory / "gtr-ctrl", *GENERATE_ARGUMENTS.split(), "-o", output_path],
            "gtr-ctrl --version": [bin_directory / "gtr-ctrl", "--version"],
        }
        costs_by_name = {name: [] for name in commands}
        for _ in range(ROUND_COUNT):  # interleaved, so that a change in load affects all commands alike
            for name, command in commands.items():
                costs_by_name[name].append(measure_process(command))
    baseline_ms = median(1000 * cost.seconds for cost in costs_by_name[BASELINE_CODE])
    for name, costs in costs_by_name.items():
        times_ms = [1000 * cost.seconds for cost in costs]
        print(
            f"{name}: {median(times_ms):.0f} ms ({min(times_ms):.0f} to {max(times_ms):.0f}), "
            f"{median(times_ms) / baseline_ms:.2f}x, {max(cost.megabytes for cost in costs):.0f} MB"
        )


if __name__ == "__main__":
    main()
