"""Time to convert a directory to DadaGP on all cores, against PyGuitarPro parsing it on one. Includes start-up.

python -m benchmarks.conversion TABS [--sample 400]
"""

import argparse
import random
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from gtr_ctrl.formats.discovery import find_tabs

PYGUITARPRO_SCRIPT = """
import contextlib, pathlib, sys, guitarpro
for path in pathlib.Path(sys.argv[1]).iterdir():
    with contextlib.suppress(Exception):
        guitarpro.parse(str(path))
"""


def time_python(*arguments):
    """Return the wall-clock seconds of one Python process."""
    start_time = time.perf_counter()
    subprocess.run([sys.executable, *arguments], capture_output=True)
    return time.perf_counter() - start_time


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tabs", type=Path)
    parser.add_argument("--sample", type=int, default=400)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary_directory:
        input_directory = Path(temporary_directory, "in")
        output_directory = Path(temporary_directory, "out")
        input_directory.mkdir()
        for index, path in enumerate(random.Random(1).sample(find_tabs(options.tabs), options.sample)):
            shutil.copy(path, input_directory / f"{index}{path.suffix}")
        parse_seconds = time_python("-c", PYGUITARPRO_SCRIPT, input_directory)
        convert_seconds = time_python("-m", "gtr_ctrl", "convert", input_directory, output_directory, "--to=dadagp")
        converted_count = len(list(output_directory.iterdir()))
    print(f"PyGuitarPro parses {options.sample} songs in {parse_seconds:.1f} s")
    print(
        f"gtr-ctrl converts {converted_count} of them in {convert_seconds:.1f} s, {convert_seconds / parse_seconds:.2f}x"
    )


if __name__ == "__main__":
    main()
