"""A preallocated key/value cache for batched autoregressive decoding."""

import math
import time
from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from gtr_ctrl.inference.binding import BoundGraph
from gtr_ctrl.inference.contention import ContentionMonitor
from gtr_ctrl.models.config import Architecture
from gtr_ctrl.models.positional_encoding import shift_rotary_positions
from gtr_ctrl.tokenization.compact.features import FeatureRow

if TYPE_CHECKING:
    from gtr_ctrl.inference.model import Model

Logits = NDArray[np.float32]
PastKeyValues = NDArray[np.float32]  # of one sequence: [num_layers, 2, num_key_value_heads, time, head_dim]

# Tokens beyond memory_length that a Transformer-XL cache holds, so that the memory is shifted only occasionally.
MEMORY_SLACK = 64

# Rows per prefill pass. Attention computes the masked scores too, which in longer passes are most of them.
_PREFILL_CHUNK_LENGTH = 96
# With fewer attention scores per head in a pass, a small model gains nothing from a second thread.
_MIN_MULTITHREADED_SCORES = 600

_SEQUENCE_AXIS = 2
_TIME_AXIS = 4


class KVCache:
    """The keys and values of a batch of sequences of different lengths.

    Each buffer is bound as both input and output of the graph, so a decode step copies nothing. `capacity` is the
    initial number of tokens per sequence; the buffer grows on demand.
    """

    def __init__(self, model: Model, sequence_count: int, capacity: int | None = None) -> None:
        config = model.config.network
        self._model = model
        self._has_memory = config.architecture is Architecture.TRANSFORMER_XL
        self._memory_length = config.memory_length
        if not capacity:
            capacity = config.memory_length + MEMORY_SLACK if self._has_memory else config.context_length
        self._lengths = [0] * sequence_count
        self._buffer = self._allocate_buffer(sequence_count, capacity)
        self._is_multithreaded = True
        self._contention_monitor = ContentionMonitor()
        self._bound_graphs: dict[tuple[range, bool], BoundGraph] = {}  # by sequence indices and multithreading

    def set_multithreaded(self, multithreaded: bool) -> None:
        """Choose whether a forward pass that gains from several CPUs may use them, as it may initially."""
        self._is_multithreaded = multithreaded

    def add_sequence(self, past: PastKeyValues | None = None) -> None:
        """Append a sequence to the batch: an empty one, or a copy of `past`."""
        sequence_index = len(self._lengths)
        if sequence_index == self._buffer.shape[_SEQUENCE_AXIS]:
            self._grow_buffer(max(2 * sequence_index, 1), self._buffer.shape[_TIME_AXIS])
        self._lengths.append(0)
        if past is not None:
            length = self._extend_sequence(sequence_index, past.shape[3])
            self._buffer[:, :, sequence_index, :, :length] = past

    def remove_sequence(self, sequence_index: int) -> None:
        """Remove a sequence by swap-remove: the last sequence moves to `sequence_index`."""
        last_past = self.get_past(len(self._lengths) - 1)
        last_length = self._lengths.pop()
        if sequence_index < len(self._lengths):
            self._buffer[:, :, sequence_index, :, :last_length] = last_past
            self._lengths[sequence_index] = last_length

    def truncate_sequence(self, sequence_index: int, length: int) -> None:
        """Keep the first `length` cached positions of a sequence."""
        self._lengths[sequence_index] = length

    def evict_rows(self, sequence_index: int, start: int, stop: int) -> None:
        """Remove a decoder's positions `start` to `stop` - 1. Later ones move down, and are not recomputed."""
        past = self.get_past(sequence_index)
        length = self._lengths[sequence_index] = past.shape[3] - (stop - start)
        past[:, 0, :, start:length] = shift_rotary_positions(past[:, 0, :, stop:], start - stop)
        past[:, 1, :, start:length] = past[:, 1, :, stop:]

    def get_past(self, sequence_index: int) -> PastKeyValues:
        """Return a view of one sequence's keys and values. It is valid until the cache is modified."""
        return self._buffer[:, :, sequence_index, :, : self._lengths[sequence_index]]

    def prefill(self, sequence_index: int, rows: Sequence[FeatureRow], first_output: int = 0) -> Logits:
        """Append `rows` to one sequence. Return the logits after `rows[first_output:]`, [outputs, vocab_size]."""
        first_output %= len(rows)
        chunk_logits = []
        for start in range(0, len(rows), _PREFILL_CHUNK_LENGTH):
            chunk = rows[start : start + _PREFILL_CHUNK_LENGTH]
            chunk_first_output = max(first_output - start, 0)
            sequence_indices = range(sequence_index, sequence_index + 1)
            logits = self._run_graph(sequence_indices, [chunk], min(chunk_first_output, len(chunk) - 1))
            if chunk_first_output < len(chunk):
                chunk_logits.append(logits[0].copy())
        return np.concatenate(chunk_logits)

    def decode_step(self, rows: Sequence[FeatureRow]) -> Logits:
        """Append one row to every sequence. Return the logits, [batch, 1, vocab_size], valid until the next pass."""
        return self._run_graph(range(len(rows)), [(row,) for row in rows], 0)

    def _run_graph(self, sequence_indices: range, rows: Sequence[Sequence[FeatureRow]], first_output: int) -> Logits:
        row_count = len(rows[0])
        lengths = [self._extend_sequence(sequence_index, row_count) for sequence_index in sequence_indices]
        is_parallelizable = self._model.is_large or row_count * sum(lengths) >= _MIN_MULTITHREADED_SCORES
        if not (self._is_multithreaded and is_parallelizable):
            return self._get_bound_graph(sequence_indices, False).run(rows, lengths, first_output)
        monitor = self._contention_monitor
        if row_count > 1:
            return self._get_bound_graph(sequence_indices, not monitor.is_contended).run(rows, lengths, first_output)
        is_multithreaded = monitor.should_multithread_step()
        graph = self._get_bound_graph(sequence_indices, is_multithreaded)
        start_time = time.perf_counter()
        logits = graph.run(rows, lengths, first_output)
        monitor.record_step(is_multithreaded, time.perf_counter() - start_time)
        return logits

    def _get_bound_graph(self, sequence_indices: range, is_multithreaded: bool) -> BoundGraph:
        if (key := (sequence_indices, is_multithreaded)) not in self._bound_graphs:
            buffer = self._buffer[:, :, sequence_indices.start : sequence_indices.stop]
            self._bound_graphs[key] = BoundGraph(self._model, self._model.get_session(is_multithreaded), buffer)
        return self._bound_graphs[key]

    def _extend_sequence(self, sequence_index: int, row_count: int) -> int:
        """Reserve `row_count` more positions in a sequence, and return its new length."""
        length = self._lengths[sequence_index]
        memory_length = self._memory_length
        if self._has_memory and length > memory_length and length + row_count > memory_length + MEMORY_SLACK:
            # Transformer-XL's keys encode no absolute position, so the memory can be shifted to the front.
            sequence = self._buffer[:, :, sequence_index]
            sequence[:, :, :, :memory_length] = sequence[:, :, :, length - memory_length : length]
            length = memory_length
        length += row_count
        if length > self._buffer.shape[_TIME_AXIS]:
            self._grow_buffer(self._buffer.shape[_SEQUENCE_AXIS], length + length // 2)
        self._lengths[sequence_index] = length
        return length

    def _allocate_buffer(self, sequence_count: int, capacity: int) -> NDArray[np.float32]:
        """Return a buffer whose axis 1 separates keys from values."""
        config = self._model.config.network
        shape = (config.num_layers, 2, sequence_count, config.num_key_value_heads, capacity, config.head_dim)
        size = math.prod(shape)
        # `BoundGraph` binds views that start up to `capacity` positions late, and so end as late.
        return np.zeros(size + capacity * config.head_dim, np.float32)[:size].reshape(shape)

    def _grow_buffer(self, sequence_count: int, capacity: int) -> None:
        """Move the contents to a larger buffer."""
        old_buffer = self._buffer
        max_length = max(self._lengths, default=0)
        self._buffer = self._allocate_buffer(sequence_count, capacity)
        self._buffer[:, :, : old_buffer.shape[_SEQUENCE_AXIS], :, :max_length] = old_buffer[:, :, :, :, :max_length]
        self._bound_graphs.clear()
