"""Audio rendering speed, as seconds of audio per second of CPU time.

python -m benchmarks.audio TAB...
"""

import argparse
import io
import time
import wave
from statistics import median

import gtr_ctrl


def measure_realtime_factor(score):
    start = time.process_time()
    data = gtr_ctrl.dumps(score, "wav").data
    cpu_seconds = time.process_time() - start
    with wave.open(io.BytesIO(data)) as reader:
        return reader.getnframes() / reader.getframerate() / cpu_seconds


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tabs", nargs="+")
    factors = [measure_realtime_factor(gtr_ctrl.load(path)) for path in parser.parse_args().tabs]
    print(f"{len(factors)} songs: median {median(factors):.0f}x real time, slowest {min(factors):.0f}x")


if __name__ == "__main__":
    main()
