"""Estimates with 95% percentile bootstrap intervals. Observations that share an artist are resampled together."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

RESAMPLE_COUNT = 2000
_BLOCK_SIZE = 100  # resamples that are in memory at once
_INTERVAL_QUANTILES = (0.025, 0.975)


class Observation(NamedTuple):
    value: float
    artist: str = ""  # empty for an independent observation
    denominator: float = 1.0  # a mean is the sum of the values over the sum of the denominators


class Estimate(NamedTuple):
    value: float
    interval: tuple[float, float] | None  # None if there are fewer than two independent clusters to resample
    observation_count: int
    artist_count: int

    def format_value(self, format_spec: str) -> str:
        text = format(self.value, format_spec)
        if self.interval is None:
            return text
        low, high = (format(bound, format_spec).removesuffix("%") for bound in self.interval)
        return f"{text} ({low} to {high})"

    def format_size(self) -> str:
        if not self.artist_count:
            return f"n={self.observation_count:,}"
        return f"n={self.observation_count:,} by {self.artist_count:,} artist{'s' * (self.artist_count > 1)}"


def estimate_mean(observations: Sequence[Observation]) -> Estimate:
    """`observations` must not be empty, here and in the other estimators."""
    return estimate_balanced_mean([observations])


def estimate_balanced_mean(strata: Sequence[Sequence[Observation]]) -> Estimate:
    """Estimate the unweighted mean of the means of `strata`, each of which is resampled separately."""
    rng = np.random.default_rng(0)
    means = []
    for observations in strata:
        values = np.array([(observation.value, observation.denominator) for observation in observations], float)
        sums = np.concatenate([weights @ values for weights in _iter_weights(observations, rng)])
        means.append(sums[:, 0] / sums[:, 1])
    return _summarize_resamples(np.mean(means, axis=0), strata)


def estimate_median(observations: Sequence[Observation]) -> Estimate:
    observations = sorted(observations)
    values = np.array([observation.value for observation in observations])
    medians = []
    for weights in _iter_weights(observations, np.random.default_rng(0)):
        cumulative_weights = weights.cumsum(axis=1)
        halves = cumulative_weights[:, -1:] / 2
        lower_indices = (cumulative_weights >= halves).argmax(axis=1)
        upper_indices = (cumulative_weights > halves).argmax(axis=1)
        medians.append((values[lower_indices] + values[upper_indices]) / 2)
    return _summarize_resamples(np.concatenate(medians), [observations])


def _get_cluster_indices(observations: Sequence[Observation]) -> list[int]:
    indices: dict[str | int, int] = {}
    return [
        indices.setdefault(observation.artist or position, len(indices))
        for position, observation in enumerate(observations)
    ]


def _iter_weights(observations: Sequence[Observation], rng: np.random.Generator) -> Iterator[NDArray[np.int64]]:
    """Yield how often each resample has each observation, in blocks [resamples, observations]. The data come first."""
    cluster_indices = np.array(_get_cluster_indices(observations))
    cluster_count = cluster_indices.max() + 1
    yield np.ones((1, len(observations)), np.int64)
    for _ in range(RESAMPLE_COUNT // _BLOCK_SIZE):
        yield rng.multinomial(cluster_count, np.full(cluster_count, 1 / cluster_count), _BLOCK_SIZE)[:, cluster_indices]


def _summarize_resamples(statistics: NDArray[np.float64], strata: Sequence[Sequence[Observation]]) -> Estimate:
    low, high = np.quantile(statistics[1:], _INTERVAL_QUANTILES).tolist()
    has_interval = all(max(_get_cluster_indices(observations)) > 0 for observations in strata)
    artists = [observation.artist for observations in strata for observation in observations]
    artist_count = len(set(artists)) if all(artists) else 0
    return Estimate(float(statistics[0]), (low, high) if has_interval else None, len(artists), artist_count)
