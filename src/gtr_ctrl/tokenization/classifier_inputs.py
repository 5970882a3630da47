"""Fixed-length input windows for the genre classifier (GPBERT)."""

import math

import numpy as np
from numpy.typing import NDArray

from gtr_ctrl.score import Score
from gtr_ctrl.score.sections import find_sounding_bars
from gtr_ctrl.tokenization.registry import get_tokenizer

MAX_CLASSES = 16  # output size of the classification head
_WINDOW_BAR_COUNT = 16
_MIN_STRIDE = _WINDOW_BAR_COUNT // 2  # bars

Rows = NDArray[np.int64]  # [time, columns]; column 0 is the token ID


def build_classifier_window(score: Score, start_bar_index: int, tokenizer_name: str, length: int) -> Rows:
    """Return `length` rows: the header, then the bars from `start_bar_index`, which must contain a note.

    A shorter excerpt is repeated cyclically, so the network needs no padding mask.
    """
    bar_indices = range(start_bar_index, start_bar_index + _WINDOW_BAR_COUNT)
    rows = get_tokenizer(tokenizer_name).encode_classifier_rows(score, bar_indices, length)
    return rows[np.arange(length) % len(rows)]


def build_classifier_windows(score: Score, tokenizer_name: str, length: int, max_count: int) -> list[Rows]:
    """Return the windows at `find_window_starts`."""
    return [
        build_classifier_window(score, start_bar_index, tokenizer_name, length)
        for start_bar_index in find_window_starts(score, max_count)
    ]


def find_window_starts(score: Score, max_count: int) -> list[int]:
    """Return at most `max_count` bar indices, evenly spaced over the bars that contain notes."""
    bar_indices = find_sounding_bars(score)
    count = min(math.ceil(len(bar_indices) / _MIN_STRIDE), max_count)
    return [bar_indices[len(bar_indices) * index // count] for index in range(count)]
