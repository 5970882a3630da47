"""Significance tests: the paper's Kruskal-Wallis and Wilcoxon rank-sum tests, and a paired permutation test."""

from collections.abc import Mapping, Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np
from scipy import stats

type GroupedValues = Mapping[str, Sequence[float]]

ALPHA = 0.05
_SIGNIFICANCE_LEVELS = (ALPHA, 0.01, 0.001)
_PERMUTATION_COUNT = 9999


class GroupComparison(NamedTuple):
    """The statistic and p-value are None if there are fewer than two groups, or if all values are equal."""

    h_statistic: float | None
    degrees_of_freedom: int
    p_value: float | None
    pairwise_p_values: dict[tuple[str, str], float]  # corrected

    def __str__(self) -> str:
        if self.h_statistic is None or self.p_value is None:
            return "no test: too few groups, or all values are equal"
        return f"H({self.degrees_of_freedom}) = {self.h_statistic:.1f}, {format_p_value(self.p_value)}"


def compare_groups(groups: GroupedValues) -> GroupComparison:
    if len(groups) < 2 or len({value for values in groups.values() for value in values}) < 2:
        return GroupComparison(None, 0, None, {})
    h_statistic, p_value = stats.kruskal(*groups.values())
    pairs = list(combinations(groups, 2))
    pairwise_p_values = {
        (first, second): compute_corrected_p_value(groups[first], groups[second], len(pairs)) for first, second in pairs
    }
    return GroupComparison(float(h_statistic), len(groups) - 1, float(p_value), pairwise_p_values)


def compute_corrected_p_value(first: Sequence[float], second: Sequence[float], test_count: int) -> float:
    """The Mann-Whitney U test equals the Wilcoxon rank-sum test, and unlike SciPy's `ranksums` it handles ties."""
    if len({*first, *second}) < 2:
        return 1.0
    return min(1.0, test_count * float(stats.mannwhitneyu(first, second).pvalue))


def compute_paired_p_value(differences: Sequence[float]) -> float:
    """Return the two-sided p-value of a sign-flip permutation test of the sum of independent paired `differences`."""
    if len(differences) < 2 or not any(differences):
        return 1.0
    result = stats.permutation_test(
        (differences,), np.sum, permutation_type="samples", n_resamples=_PERMUTATION_COUNT, batch=1000, rng=0
    )
    return float(result.pvalue)


def format_p_value(p_value: float) -> str:
    return "p < .001" if p_value < 0.001 else f"p = {p_value:.3f}"


def format_significance(p_value: float) -> str:
    """Return an asterisk for each significance level that `p_value` is below."""
    return "".join("*" for level in _SIGNIFICANCE_LEVELS if p_value < level)
