"""Scheduling requests over one decoding batch per thread."""

import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from functools import partial

from gtr_ctrl.generation.batch import DecodingBatch
from gtr_ctrl.generation.compact_sequence import CompactSequence
from gtr_ctrl.generation.request import GenerationRequest
from gtr_ctrl.generation.sequence import SequenceState
from gtr_ctrl.inference.model import Model
from gtr_ctrl.models.config import Architecture, ModelConfig
from gtr_ctrl.utils.cpu_count import get_worker_count

_MAX_BATCH_SIZE = 8  # a larger KV cache no longer fits the CPU cache, so throughput stops rising
_MAX_THREADS = 4  # more threads only contend for the GIL

SeededRequest = tuple[GenerationRequest, int]


def generate_sequences(
    model: Model,
    requests: Sequence[SeededRequest],
    on_bar: Callable[[], object],
    on_sequence_bar: Callable[[int, SequenceState], object] | None = None,
) -> Iterator[SequenceState]:
    """Yield a finished sequence for each (request, seed), in order. An exception from `on_bar` cancels decoding.

    `on_sequence_bar` follows each `on_bar`, with the seed and the sequence. No bar of it will be resampled.
    Sequence lengths vary widely, so whenever one sequence finishes, all threads pause and the batches are rebalanced.
    """
    sequence_class = _get_sequence_class(model.config)
    thread_count = 1 if model.is_large else min(get_worker_count(_MAX_THREADS), len(requests))
    batches = [DecodingBatch(model) for _ in range(thread_count)]
    pending_requests = deque(requests)
    started: deque[SequenceState] = deque()  # in request order, until they are yielded
    pause_event = threading.Event()

    def start_sequence(request: GenerationRequest, seed: int) -> SequenceState:
        def report_bar() -> None:
            on_bar()
            if on_sequence_bar:
                on_sequence_bar(seed, sequence)

        sequence = sequence_class(model.config, request, seed, report_bar)
        sequence.start()
        return sequence

    with ExitStack() as stack:
        map_batches: Callable[..., Iterator[None]] = map
        if thread_count > 1:
            from concurrent.futures import ThreadPoolExecutor  # slow to import, and unused for a single take

            map_batches = stack.enter_context(ThreadPoolExecutor(thread_count)).map
        stack.callback(pause_event.set)
        while pending_requests or started:
            while pending_requests and len(smallest := min(batches, key=len)) < _MAX_BATCH_SIZE:
                sequence = start_sequence(*pending_requests.popleft())
                started.append(sequence)
                if not sequence.is_finished:
                    smallest.add_sequence(sequence)
            _balance_batches(batches)
            active_batches = [batch for batch in batches if batch]
            for batch in active_batches:
                batch.set_multithreaded(len(active_batches) == 1)

            # Collected while the threads are paused, and yielded while they run.
            finished = []
            while started and started[0].is_finished:
                finished.append(started.popleft())
            pause_event.clear()
            results = map_batches(partial(_decode_until_paused, pause_event=pause_event), active_batches)
            yield from finished
            list(results)  # waits for every batch, and raises its exception


def _get_sequence_class(config: ModelConfig) -> type[SequenceState]:
    if config.network.architecture is Architecture.TRANSFORMER_XL:
        from gtr_ctrl.generation.dadagp_sequence import DadaGPSequence  # its vocabulary is slow to build

        return DadaGPSequence
    return CompactSequence


def _balance_batches(batches: Sequence[DecodingBatch]) -> None:
    """Move sequences until the batch sizes differ by at most one."""
    while len(largest := max(batches, key=len)) > len(smallest := min(batches, key=len)) + 1:
        largest.move_sequence_to(smallest)


def _decode_until_paused(batch: DecodingBatch, pause_event: threading.Event) -> None:
    """Decode until a sequence finishes in any batch or an exception is raised, then pause the other threads."""
    try:
        while not batch.decode_step() and not pause_event.is_set():
            pass
    finally:
        pause_event.set()
