"""SIGINT and SIGTERM during training. A terminal or a job scheduler sends them to every process of the job."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from torch.utils.data import DataLoader, Dataset

from gtr_ctrl.errors import GtrCtrlError
from gtr_ctrl.training.tasks.base import TrainingBatch

_STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM)


@contextmanager
def defer_stop_signals() -> Iterator[threading.Event]:
    """The signals set the yielded event, so that the caller can finish its step and save a checkpoint."""
    stop_event = threading.Event()
    signals = _STOP_SIGNALS if threading.current_thread() is threading.main_thread() else ()
    handlers = {signal_number: signal.signal(signal_number, lambda *_: stop_event.set()) for signal_number in signals}
    try:
        yield stop_event
    except Exception as error:
        if stop_event.is_set() and not isinstance(error, GtrCtrlError):  # the signal killed a compiler subprocess
            raise KeyboardInterrupt from error
        raise
    finally:
        for signal_number, handler in handlers.items():
            signal.signal(signal_number, handler)


@contextmanager
def load_batches(
    dataset: Dataset[TrainingBatch], indices: range, worker_count: int
) -> Iterator[Iterator[TrainingBatch]]:
    """Iterate over `dataset` with workers that survive the signals: torch raises in the parent when a worker dies."""
    loader = DataLoader(
        dataset,
        batch_size=None,
        sampler=indices,
        num_workers=worker_count,
        multiprocessing_context="spawn" if worker_count else None,
        worker_init_fn=_ignore_stop_signals,
    )
    with _block_stop_signals():  # a worker inherits the mask, which protects it during its imports
        batches = iter(loader)
    try:
        yield batches
    finally:
        if worker_count:  # at exit, multiprocessing would send SIGTERM and then wait forever
            batches._shutdown_workers()  # type: ignore[attr-defined]


@contextmanager
def _block_stop_signals() -> Iterator[None]:
    if not hasattr(signal, "pthread_sigmask"):  # Windows
        yield
        return
    previous_mask = signal.pthread_sigmask(signal.SIG_BLOCK, _STOP_SIGNALS)
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, previous_mask)


def _ignore_stop_signals(_worker_id: int) -> None:
    for signal_number in _STOP_SIGNALS:
        signal.signal(signal_number, signal.SIG_IGN)
