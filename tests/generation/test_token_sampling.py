"""Token sampling against known distributions."""

from collections import Counter

import numpy as np
import pytest

from gtr_ctrl.generation.token_sampling import SamplingParams, TokenPool, TokenSampler, scale_and_truncate

LOGITS = np.log(np.array([0.15, 0.5, 0.05, 0.3], np.float32))
ALL_TOKENS = 0b1111
SAMPLE_COUNT = 4000
TOLERANCE = 0.03  # about four standard errors


def normalize(weights):
    return {token: weight / sum(weights.values()) for token, weight in weights.items()}


def measure_frequencies(sample_token):
    return normalize(Counter(sample_token() for _ in range(SAMPLE_COUNT)))


DISTRIBUTIONS = [
    (SamplingParams(1.0), {0: 0.15, 1: 0.5, 2: 0.05, 3: 0.3}),
    (SamplingParams(0.5), {0: 0.15**2, 1: 0.5**2, 2: 0.05**2, 3: 0.3**2}),
    (SamplingParams(2.0), {0: 0.15**0.5, 1: 0.5**0.5, 2: 0.05**0.5, 3: 0.3**0.5}),
    (SamplingParams(1.0, top_p=0.4), {1: 1}),
    (SamplingParams(1.0, top_p=0.79), {1: 0.5, 3: 0.3}),
    (SamplingParams(1.0, top_p=0.81), {0: 0.15, 1: 0.5, 3: 0.3}),
    (SamplingParams(1.0, min_p=0.29), {0: 0.15, 1: 0.5, 3: 0.3}),
    (SamplingParams(1.0, min_p=0.31), {1: 0.5, 3: 0.3}),
    (SamplingParams(1.0, top_p=0.0), {1: 1}),
    (SamplingParams(1.0, top_k=2), {1: 0.5, 3: 0.3}),
    (SamplingParams(1.0, top_k=99), {0: 0.15, 1: 0.5, 2: 0.05, 3: 0.3}),
    (SamplingParams(1.0, top_k=2, top_p=0.6), {1: 1}),  # top-p sees the probabilities that top-k renormalized
    # Truncation follows temperature scaling.
    (SamplingParams(0.5, min_p=0.29), {1: 0.5**2, 3: 0.3**2}),
    (SamplingParams(0.5, top_p=0.6), {1: 1}),
]


@pytest.mark.parametrize(("params", "expected_weights"), DISTRIBUTIONS)
def test_truncation_returns_the_exact_distribution(params, expected_weights):
    weights = dict(scale_and_truncate(LOGITS, LOGITS.argsort(), params))
    assert normalize(weights) == pytest.approx(normalize(expected_weights), rel=1e-5)


@pytest.mark.parametrize(("params", "expected_weights"), DISTRIBUTIONS[::3])
def test_sample_frequencies_match_the_distribution(params, expected_weights):
    sampler = TokenSampler(0)
    frequencies = measure_frequencies(lambda: sampler.sample_token(LOGITS, ALL_TOKENS, params))
    assert frequencies == pytest.approx(normalize(expected_weights), abs=TOLERANCE)


def test_mask_is_applied_before_truncation():
    sampler = TokenSampler(0)
    frequencies = measure_frequencies(lambda: sampler.sample_token(LOGITS, 0b0101, SamplingParams(1.0, min_p=0.31)))
    assert frequencies == pytest.approx({0: 0.75, 2: 0.25}, abs=TOLERANCE)


def test_rejection_renormalizes_over_the_other_tokens():
    sampler = TokenSampler(0)

    def sample_except_token_1():
        return next(token for token in sampler.iter_candidates(LOGITS, ALL_TOKENS, SamplingParams(1.0)) if token != 1)

    assert measure_frequencies(sample_except_token_1) == pytest.approx({0: 0.3, 2: 0.1, 3: 0.6}, abs=TOLERANCE)


def test_rejection_reaches_every_truncated_token_once():
    assert list(TokenSampler(0).iter_candidates(LOGITS, ALL_TOKENS, SamplingParams(1.0, min_p=0.9))) == [1, 3, 0, 2]


def test_large_logits_at_low_temperature_do_not_overflow():
    assert TokenSampler(0).sample_token(LOGITS * 1000 + 5000, ALL_TOKENS, SamplingParams(0.05, top_p=0.9)) == 1


def test_seed_determines_the_samples():
    def sample_tokens(seed):
        sampler = TokenSampler(seed)
        return [sampler.sample_token(LOGITS, ALL_TOKENS, SamplingParams(1.0)) for _ in range(50)]

    assert sample_tokens(1) == sample_tokens(1) != sample_tokens(2)


def test_a_pool_competes_with_the_sum_of_its_probabilities():
    sampler, pool = TokenSampler(0), TokenPool(0b1101, SamplingParams(1.0))
    frequencies = measure_frequencies(lambda: sampler.sample_token(LOGITS, ALL_TOKENS, SamplingParams(0.2), pool))
    assert frequencies == pytest.approx({0: 0.15, 1: 0.5, 2: 0.05, 3: 0.3}, abs=TOLERANCE)  # 0.5 against 0.5
