"""Sampling one token from masked logits, with temperature, and top-k, top-p (nucleus) and min-p truncation."""

import math
import random
from bisect import bisect_right
from collections.abc import Iterator
from functools import lru_cache
from itertools import accumulate
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gtr_ctrl.inference.kv_cache import Logits
from gtr_ctrl.tokenization.bitsets import to_bool_array


class SamplingParams(NamedTuple):
    """They apply in the order of Hugging Face's `generate`: temperature, top-k, top-p, min-p."""

    temperature: float
    min_p: float = 0.0  # drop tokens whose probability is below this fraction of the highest probability
    top_p: float = 1.0  # keep the fewest most probable tokens whose probabilities sum to at least this
    top_k: int = 0  # keep this many of the most probable tokens; 0 keeps all


# The defaults for each tokenizer. min_p removes low-probability tokens, which are mostly transcription errors. A higher
# value leaves only bar-reference tokens and causes repetition.
COMPACT_SAMPLING = SamplingParams(temperature=1.0, min_p=0.008)
DADAGP_SAMPLING = SamplingParams(temperature=1.2, top_p=0.9)


class TokenPool(NamedTuple):
    """Tokens that compete as one candidate. A low temperature would otherwise suppress so diffuse a set."""

    token_mask: int
    params: SamplingParams  # for the choice among them


class SamplingOptions(NamedTuple):
    """The caller's sampling settings. None selects the default for the model's tokenizer."""

    temperature: float | None = None
    min_p: float | None = None
    top_p: float | None = None
    top_k: int | None = None
    guidance: float | None = None  # the classifier-free guidance scale; 1 disables guidance

    def resolve_params(self, default_params: SamplingParams) -> SamplingParams:
        """Return `default_params`, with each field replaced that is not None here."""
        overrides = {name: value for name in SamplingParams._fields if (value := getattr(self, name)) is not None}
        return default_params._replace(**overrides)


def scale_and_truncate(
    logits: Logits, ascending_indices: NDArray[np.intp], params: SamplingParams
) -> list[tuple[int, float]]:
    """Return (index, weight) for the candidates that survive truncation, the most probable first, with weight 1.

    `ascending_indices` lists the candidates as indices into `logits`, by ascending logit. So few candidates survive
    that a Python loop is faster than NumPy calls.
    """
    temperature, min_p, top_p, top_k = params
    if top_k:
        ascending_indices = ascending_indices[-top_k:]
    max_logit = logits.item(ascending_indices.item(-1))
    remaining_weight = math.inf
    if top_p < 1:
        remaining_weight = top_p * np.exp((logits[ascending_indices] - max_logit) / temperature).sum().item()
    survivors: list[tuple[int, float]] = []
    for rank in range(len(ascending_indices) - 1, -1, -1):
        index = ascending_indices.item(rank)
        weight = math.exp((logits.item(index) - max_logit) / temperature)
        if weight < min_p or (remaining_weight <= 0 and survivors):
            break
        survivors.append((index, weight))
        remaining_weight -= weight
    return survivors


@lru_cache(maxsize=4096)
def _get_token_ids(token_mask: int) -> NDArray[np.intp]:
    bit_count = 8 * math.ceil(token_mask.bit_length() / 8)
    return np.flatnonzero(to_bool_array([token_mask], bit_count)[0])


def add_logit_bias(logits: Logits, token_mask: int, bias: float) -> Logits:
    """Return `logits` with `bias` added for the tokens of `token_mask`. The argument is not modified."""
    if not token_mask:
        return logits
    biased_logits = logits.copy()
    biased_logits[_get_token_ids(token_mask)] += bias
    return biased_logits


class TokenSampler:
    """Samples the tokens of one sequence. It uses `random.Random`, whose output is stable across Python versions."""

    def __init__(self, seed: int) -> None:
        self._rng = random.Random(seed)

    def sample_token(
        self, logits: Logits, token_mask: int, params: SamplingParams, pool: TokenPool | None = None
    ) -> int:
        """Sample one of the tokens in the bitmask `token_mask`. `logits` has shape [vocab_size]."""
        if pool and (pool_mask := token_mask & pool.token_mask):
            pool_ids = _get_token_ids(pool_mask)
            representative = pool_ids.item(0)
            pooled_logits = logits.copy()
            pooled_logits[representative] = np.logaddexp.reduce(logits[pool_ids])
            token = self.sample_token(pooled_logits, token_mask & ~pool_mask | 1 << representative, params)
            return self.sample_token(logits, pool_mask, pool.params) if token == representative else token
        return next(self.iter_candidates(logits, token_mask, params))

    def iter_candidates(self, logits: Logits, token_mask: int, params: SamplingParams) -> Iterator[int]:
        """Sample the tokens of `token_mask` without replacement, for rejection sampling.

        Truncation is recomputed after each rejection, so every token of the mask is yielded eventually. Nearly every
        first candidate is accepted, which makes this far cheaper than checking all tokens against the constraints.
        """
        token_ids = _get_token_ids(token_mask)
        masked_logits = logits.take(token_ids)
        ascending_indices = masked_logits.argsort()
        for _ in range(len(token_ids)):
            survivors = scale_and_truncate(masked_logits, ascending_indices, params)
            # In token order, a rounding difference that swaps two close logits does not change the sample.
            indices, weights = zip(*sorted(survivors), strict=True)
            cumulative_weights = list(accumulate(weights))
            index = indices[bisect_right(cumulative_weights, self._rng.random() * cumulative_weights[-1])]
            yield token_ids.item(index)
            ascending_indices = ascending_indices[ascending_indices != index]
