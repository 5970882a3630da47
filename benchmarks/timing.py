"""The wall-clock time and peak memory of a process. Linux only."""

import subprocess
import sys
from typing import NamedTuple

# A child's peak RSS includes the RSS of its parent at spawn time, so a minimal interpreter spawns the command.
_LAUNCHER = """
import os, sys, time
start = time.perf_counter()
_, status, usage = os.wait4(os.posix_spawn(sys.argv[1], sys.argv[1:], os.environ), 0)
print("", time.perf_counter() - start, usage.ru_maxrss / 1024)
sys.exit(bool(status))
"""


class ProcessCost(NamedTuple):
    seconds: float
    megabytes: float  # peak RSS of the process, or of its largest child


def measure_process(command, timed_inside=False):
    """Run `command`. With `timed_inside`, the seconds are the last word that the command prints."""
    result = subprocess.run([sys.executable, "-S", "-c", _LAUNCHER, *command], capture_output=True)
    assert result.returncode == 0, (command, result.stderr[-500:])
    *command_output, seconds, megabytes = result.stdout.split()
    return ProcessCost(float(command_output[-1] if timed_inside else seconds), float(megabytes))


def read_process_memory(process, field="VmHWM"):
    """Return a running process's peak RSS in megabytes, or with `field="VmRSS"` its current RSS."""
    with open(f"/proc/{process.pid}/status") as status:
        return next(int(line.split()[1]) for line in status if line.startswith(field)) / 1024
