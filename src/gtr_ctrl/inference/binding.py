"""Running a generator's graph directly on the arrays of a KV cache."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from gtr_ctrl.models.config import WINDOW_PREFIX, Architecture
from gtr_ctrl.models.positional_encoding import build_rotary_tables
from gtr_ctrl.tokenization.compact.features import FeatureRow

if TYPE_CHECKING:
    from onnxruntime import InferenceSession

    from gtr_ctrl.inference.model import Model

# The window offset depends on the batch. In multiples of this, it does not change how vectorized sums are rounded.
_WINDOW_OFFSET_STEP = 32


class BoundGraph:
    """A session with an I/O binding to `buffer` [num_layers, 2, batch, num_key_value_heads, capacity, head_dim].

    The attention operator scores every cached key, and masks afterwards. So the decoder's sliding-window layers are
    bound at an offset, which hides the keys that no sequence of the batch can reach.
    """

    def __init__(self, model: Model, session: InferenceSession, buffer: NDArray[np.float32]) -> None:
        self._model = model
        self._config = config = model.config.network
        self._session = session
        self._buffer = buffer
        self._binding = session.io_binding()
        self._has_window_layers = config.architecture is Architecture.DECODER
        batch_size, capacity = buffer.shape[2], buffer.shape[4]
        # The binding holds raw pointers, so attributes keep all bound arrays alive.
        self._last_positions = np.zeros((2, batch_size), np.int32)  # absolute, and relative to the window offset
        self._max_lengths = np.zeros(2, np.int32)  # likewise
        self._first_output = np.zeros(1, np.int64)
        self._bind_rows(1, 0)
        self._bind_input("first_output", self._first_output)
        for index, prefix in enumerate(("", WINDOW_PREFIX) if self._has_window_layers else ("",)):
            self._bind_input(f"{prefix}last", self._last_positions[index])
            self._bind_input(f"{prefix}length", self._max_lengths[index, ...])
        for layer_index in range(config.num_layers):
            self._bind_layer(layer_index, 0)
        if self._has_window_layers:
            position_count = 1 << (capacity - 1).bit_length()  # a power of two, so that cached tables are reused
            self._rotary_tables = build_rotary_tables(position_count, config.head_dim)
            self._bind_rotary_tables("", 0)
            self._bind_window(0)

    def run(self, rows: Sequence[Sequence[FeatureRow]], lengths: list[int], first_output: int) -> NDArray[np.float32]:
        """Return logits from row `first_output` on, [batch, outputs, vocab_size]. `lengths` include the new rows."""
        row_count = len(rows[0])
        if row_count != self._rows.shape[1] or first_output != self._first_output[0]:
            self._bind_rows(row_count, first_output)
        offset = 0
        if self._has_window_layers:
            offset = max(min(lengths) - row_count - self._config.sliding_window, 0)
            offset -= offset % _WINDOW_OFFSET_STEP
            if offset != self._window_offset:
                self._bind_window(offset)
        self._rows[:] = np.asarray(rows)[..., : self._rows.shape[2]]  # the model may lack the last features
        self._last_positions[:] = [length - 1 for length in lengths], [length - 1 - offset for length in lengths]
        self._max_lengths[:] = max(lengths), max(lengths) - offset
        self._session.run_with_iobinding(self._binding)
        return self._logits

    def _bind_rows(self, row_count: int, first_output: int) -> None:
        batch_size = self._buffer.shape[2]
        self._first_output[0] = first_output
        self._rows = np.zeros((batch_size, row_count, self._model.feature_count), np.int64)
        self._logits = np.empty((batch_size, row_count - first_output, self._model.vocab_size), np.float32)
        self._bind_input("rows", self._rows)
        self._binding.bind_output("logits", "cpu", 0, np.float32, self._logits.shape, self._logits.ctypes.data)

    def _bind_window(self, offset: int) -> None:
        self._window_offset = offset
        self._bind_rotary_tables(WINDOW_PREFIX, offset)
        for layer_index in range(self._config.num_layers):
            if self._config.get_attention_window(layer_index):
                self._bind_layer(layer_index, offset)

    def _bind_rotary_tables(self, prefix: str, offset: int) -> None:
        for name, table in zip(("cos", "sin"), self._rotary_tables, strict=True):
            self._bind_input(prefix + name, table[offset:])

    def _bind_layer(self, layer_index: int, offset: int) -> None:
        """Bind the keys and values as input and output, from position `offset` on. The shape sets the batch stride."""
        for name, array in zip(("key", "value"), self._buffer[layer_index], strict=True):
            location = ("cpu", 0, np.float32, array.shape, array.ctypes.data + offset * array.strides[2])
            self._binding.bind_input(f"past.{layer_index}.{name}", *location)
            self._binding.bind_output(f"present.{layer_index}.{name}", *location)

    def _bind_input(self, name: str, array: NDArray[Any]) -> None:
        self._binding.bind_input(name, "cpu", 0, array.dtype, array.shape, array.ctypes.data)
