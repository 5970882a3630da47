"""Bits per note: a negative log-likelihood that is comparable between tokenizers.

It is the sum of -log2 p over every token of a song's first 48 bars, without expanding repeats, divided by the number
of notes in those bars. The model is conditioned on the genre, instruments, tuning, tempo and initial metre; every
other control is unspecified. Probabilities are renormalized over the tokens that the grammar allows, and no other
constraint applies.
"""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from gtr_ctrl.tokenization.bitsets import to_bool_array
from gtr_ctrl.tokenization.compact.features import Feature, FeatureRow

SCORED_BAR_COUNT = 48

Predictor = Callable[[Sequence[FeatureRow]], NDArray[np.float32]]  # one window's rows -> logits [time, vocab_size]
SuffixPredictor = Callable[[Sequence[FeatureRow], int], NDArray[np.float32]]  # only the logits from that row index on


class TokenWindow(Protocol):
    """The input of one forward pass, for any tokenizer."""

    rows: list[FeatureRow]
    allowed_tokens: list[int]  # for each row, the bitmask of the tokens that may follow it

    def append_token(self, token: int) -> None: ...


class ScoringInput(NamedTuple):
    """A tokenized excerpt. Each window is paired with the index of the first row whose prediction is scored."""

    windows: Sequence[tuple[TokenWindow, int]]
    note_count: int


def compute_nll_bits(scoring_input: ScoringInput, predict: Predictor) -> float:
    """Return the total negative log-likelihood of the scored tokens, in bits."""
    _, log_probs = compute_log_probs(scoring_input, lambda rows, first_index: predict(rows)[first_index:])
    return sum_nll_bits(log_probs)


def sum_nll_bits(log_probs: Sequence[float]) -> float:
    return -math.fsum(log_probs) / math.log(2)


def compute_log_probs(scoring_input: ScoringInput, predict: SuffixPredictor) -> tuple[list[int], list[float]]:
    """Return the IDs of the scored tokens, and the natural logarithm of each one's probability."""
    token_ids: list[int] = []
    log_probs: list[float] = []
    for window, first_index in scoring_input.windows:
        logits = predict(window.rows[:-1], first_index)
        is_allowed = to_bool_array(window.allowed_tokens[first_index:-1], logits.shape[1])
        logits = np.where(is_allowed, logits, -np.inf)
        logits -= logits.max(axis=1, keepdims=True)
        targets = [row[Feature.TOKEN] for row in window.rows[first_index + 1 :]]
        target_logits = logits[np.arange(len(logits)), targets]
        token_ids += targets
        log_probs += (target_logits - np.log(np.exp(logits).sum(axis=1))).tolist()
    return token_ids, log_probs
