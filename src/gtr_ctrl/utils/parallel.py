"""An ordered parallel map over worker processes, with bounded memory."""

import multiprocessing
import os
import pickle
import signal
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from typing import Any

from tqdm import tqdm

from gtr_ctrl.errors import GtrCtrlError
from gtr_ctrl.utils.cpu_count import get_worker_count, mark_as_pool_worker

_MAX_BATCH_SIZE = 32
_TARGET_BATCHES_PER_WORKER = 8
_BUFFERED_BATCHES_PER_WORKER = 4  # bounds memory, whatever the number of items
_MAX_WORKER_COUNT = 61  # the most processes that Windows can wait for
_MIN_PARALLEL_ITEM_COUNT = 24  # starting the workers takes as long as processing this many tabs

# Set in each worker. It is sent once instead of with each batch, because it may hold a model that has to be loaded.
_worker_function: Callable[[Any], Any]


def parallel_map[Item, Result](
    function: Callable[[Item], Result], items: Sequence[Item], progress: bool = False
) -> Iterator[Result]:
    """Yield `function(item)` for each item, in order. `function` must be picklable."""
    for batch in map_in_batches(function, items, progress):
        for _, result in batch:
            yield result


def map_in_batches[Item, Result](
    function: Callable[[Item], Result], items: Sequence[Item], progress: bool, completed_count: int = 0
) -> Iterator[list[tuple[Item, Result]]]:
    """Yield batches of (item, result) pairs, in order. The progress bar starts at `completed_count`."""
    worker_count = get_worker_count(_MAX_WORKER_COUNT)
    batch_size = min(max(len(items) // (_TARGET_BATCHES_PER_WORKER * worker_count), 1), _MAX_BATCH_SIZE)
    batches = [items[start : start + batch_size] for start in range(0, len(items), batch_size)]
    if worker_count > 1 and len(items) >= _MIN_PARALLEL_ITEM_COUNT:
        batch_results = _map_in_processes(function, batches, worker_count)
    else:
        batch_results = ([function(item) for item in batch] for batch in batches)
    total = completed_count + len(items)
    disable = None if progress else True  # None shows the bar only on a terminal
    with tqdm(total=total, initial=completed_count, unit=" tabs", disable=disable, delay=0.5) as progress_bar:
        for batch, results in zip(batches, batch_results, strict=True):
            yield list(zip(batch, results, strict=True))
            progress_bar.update(len(batch))


class _SigintMaskingExecutor(ProcessPoolExecutor):
    """Blocks SIGINT during `submit`, which starts the workers.

    A worker inherits the signal mask, and so prints no traceback at a Ctrl-C during its imports.
    """

    def submit[**P, Result](
        self, function: Callable[P, Result], /, *args: P.args, **kwargs: P.kwargs
    ) -> Future[Result]:
        if not hasattr(signal, "pthread_sigmask"):  # Windows
            return super().submit(function, *args, **kwargs)
        previous_mask = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
        try:
            return super().submit(function, *args, **kwargs)
        finally:
            signal.pthread_sigmask(signal.SIG_SETMASK, previous_mask)


def _map_in_processes[Item, Result](
    function: Callable[[Item], Result], batches: list[Sequence[Item]], worker_count: int
) -> Iterator[list[Result]]:
    executor = _SigintMaskingExecutor(
        worker_count,
        mp_context=multiprocessing.get_context("spawn"),
        initializer=_initialize_worker,
        initargs=(pickle.dumps(function),),
    )
    try:
        yield from executor.map(_process_batch, batches, buffersize=_BUFFERED_BATCHES_PER_WORKER * worker_count)
    except BrokenProcessPool as error:
        raise GtrCtrlError(
            'a worker process died; run it again, and in a script call it under `if __name__ == "__main__":`'
        ) from error
    finally:
        executor.shutdown(cancel_futures=True)


def _initialize_worker(pickled_function: bytes) -> None:
    global _worker_function
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent process handles Ctrl-C
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    mark_as_pool_worker()
    _worker_function = pickle.loads(pickled_function)  # last, so that a model in it starts no threads


def _exit_with_parent() -> None:
    """Leave no orphaned worker if the parent process is killed."""
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _process_batch(batch: Sequence[Any]) -> list[Any]:
    return [_worker_function(item) for item in batch]
