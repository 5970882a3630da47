"""The Fréchet distance, and means with confidence intervals."""

import numpy as np
import pytest

import gtr_ctrl
from gtr_ctrl.metrics.aggregation import summarize_metric


@pytest.mark.parametrize("song_count", [5, 100])
def test_frechet_distance_equals_the_eigenvalue_formula(song_count):
    rng = np.random.default_rng(0)
    first, second = rng.normal(size=(song_count, 8)), 1 + rng.normal(size=(40, 8)) @ rng.normal(size=(8, 8))
    first_covariance, second_covariance = np.cov(first.T), np.cov(second.T)
    cross_trace = np.sqrt(np.linalg.eigvals(first_covariance @ second_covariance).real.clip(0)).sum()
    expected = np.square(first.mean(0) - second.mean(0)).sum() + (first_covariance + second_covariance).trace()
    assert gtr_ctrl.compute_frechet_distance(first, second) == pytest.approx(expected - 2 * cross_trace)
    assert gtr_ctrl.compute_frechet_distance(first, first) == pytest.approx(0, abs=1e-9)


@pytest.mark.parametrize("second", [np.ones((1, 2)), np.ones((3, 4)), np.ones(3), np.full((3, 2), np.nan)])
def test_frechet_distance_rejects_unusable_embeddings(second):
    with pytest.raises(gtr_ctrl.RequestError, match="embeddings"):
        gtr_ctrl.compute_frechet_distance(np.ones((3, 2)), second)


def test_the_mean_is_weighted_and_one_cluster_has_no_interval():
    assert summarize_metric([1, 2, 6], [2, 1, 1], ["a", "a", "a"]) == (3, 2.5, 2, None)


def test_the_interval_follows_the_standard_error_of_the_clusters():
    values = np.random.default_rng(0).normal(size=200)
    clusters = list(map(str, range(200)))
    low, high = summarize_metric(values, [1] * 200, clusters).interval
    assert high - low == pytest.approx(2 * 1.96 * values.std() / 200**0.5, rel=0.1)
    # Copies within a cluster add no information.
    assert summarize_metric([*values] * 4, [1] * 800, clusters * 4).interval == pytest.approx((low, high))
