"""The mean of a metric over many songs, with a confidence interval."""

from collections.abc import Sequence
from statistics import median
from typing import NamedTuple

from gtr_ctrl.metrics.intervals import Observation, estimate_mean


class MetricSummary(NamedTuple):
    """One metric over the songs for which it is defined."""

    song_count: int
    mean: float
    median: float
    interval: tuple[float, float] | None  # 95% confidence interval of the mean; None with only one cluster


def summarize_metric(values: Sequence[float], weights: Sequence[float], clusters: Sequence[str]) -> MetricSummary:
    """Return the weighted mean and the unweighted median of `values`, which must not be empty.

    The interval resamples whole clusters, since one artist's songs are correlated.
    """
    rows = zip(values, weights, clusters, strict=True)
    mean = estimate_mean([Observation(value * weight, cluster, weight) for value, weight, cluster in rows])
    return MetricSummary(len(values), mean.value, float(median(values)), mean.interval)
