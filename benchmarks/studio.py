"""A warm request to the studio against the same call in Python, and the server's memory over 500 requests (Linux).

python -m benchmarks.studio
"""

import time
from statistics import mean

import gtr_ctrl
from benchmarks.timing import read_process_memory
from tests.support.studio_client import StudioClient

REQUEST = {"genre": "metal", "instruments": "distorted,distorted,bass,drums", "bars": 16}
WARMUP_COUNT = 3
TIMED_COUNT = 30


def print_latency(studio):
    calls = {
        "studio": lambda seed: studio.request_json("/api/generate", REQUEST | {"seed": seed})[1]["takes"],
        "Python": lambda seed: gtr_ctrl.generate(**REQUEST, seed=seed),
    }
    times_ms = {name: [] for name in calls}
    for seed in range(WARMUP_COUNT + TIMED_COUNT):
        for name, call in calls.items():
            start_time = time.perf_counter()
            call(seed)
            times_ms[name].append(1000 * (time.perf_counter() - start_time))
    studio_ms = mean(times_ms["studio"][WARMUP_COUNT:])
    python_ms = mean(times_ms["Python"][WARMUP_COUNT:])
    print(f"studio {studio_ms:.0f} ms, Python {python_ms:.0f} ms: {studio_ms / python_ms:.2f}x")


def print_memory_growth(studio):
    for request_count in range(1, 501):
        status, response = studio.request_json("/api/generate", {"bars": 2, "seed": request_count})
        assert status == 200, response
        if request_count % 100 == 0:
            print(f"after {request_count} requests: {read_process_memory(studio.process, 'VmRSS'):.0f} MB")


def main():
    with StudioClient() as studio:
        print_latency(studio)
        print_memory_growth(studio)


if __name__ == "__main__":
    main()
