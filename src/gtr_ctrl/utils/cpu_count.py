"""The number of threads or processes to start."""

import os

_is_pool_worker = False


def mark_as_pool_worker() -> None:
    """Record that this process is in a pool with one process per CPU, where threads would oversubscribe the CPUs."""
    global _is_pool_worker
    _is_pool_worker = True


def get_worker_count(max_count: int) -> int:
    """Return the number of CPUs available to this process, at most `max_count`. Return 1 in a pool worker.

    In a container or on a cluster, fewer CPUs are available than the machine has.
    """
    if _is_pool_worker:
        return 1
    return min(os.process_cpu_count() or 1, max_count)
