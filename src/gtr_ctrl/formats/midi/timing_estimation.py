"""Estimate how a part's timing departs from the grid: its latency and its random error. Times are the Score's ticks."""

import cmath
import math
from collections import Counter
from collections.abc import Sequence
from itertools import accumulate
from statistics import median_low
from typing import NamedTuple

from gtr_ctrl.formats.midi.bar_grid import round_to_step
from gtr_ctrl.score import QUARTER

_MIN_DEVIATION = QUARTER // 160
_MAX_DEVIATION = QUARTER // 10
_MAX_LATENCY = QUARTER // 8
_MAX_CONSTANT_LATENCY = QUARTER // 20  # of a sequenced part
_FINE_STEPS = (QUARTER // 24, QUARTER // 5, QUARTER // 7)
_COARSE_STEPS = (QUARTER // 4, QUARTER // 3, QUARTER // 5)
_BASE_STEPS = (QUARTER // 2, QUARTER // 4, QUARTER // 3, QUARTER // 6)
_WINDOW_RADIUS = 12  # onsets on each side, from which the local latency is estimated
_MIN_COHERENCE = 0.5  # the mean resultant length below which a window shows no latency of its own


class TimingModel(NamedTuple):
    latencies: list[int]  # for each onset
    deviation: int  # the standard deviation of the remaining error
    base_step: int | None = None  # the grid that live playing mostly follows; None for a sequenced part


def estimate_timing(offsets: Sequence[int]) -> TimingModel:
    """Return the model of the onsets that lie at `offsets` from the starts of their cells."""
    latency = median_low(_compute_error(offset, QUARTER // 4) for offset in offsets)
    if abs(latency) > _MAX_CONSTANT_LATENCY:
        latency = 0
    # A part that is displaced by a 32nd throughout is on the fine grids, and needs a latency nonetheless.
    if _compute_share(offsets, latency, _FINE_STEPS) >= 0.8 and _compute_share(offsets, latency, _COARSE_STEPS) >= 0.25:
        return TimingModel([latency] * len(offsets), _MIN_DEVIATION)
    # On a circle whose circumference is the step, the mean direction of the onsets is the latency.
    phasors = {step: [cmath.rect(1, math.tau * offset / step) for offset in offsets] for step in _BASE_STEPS}
    step = max(_BASE_STEPS, key=lambda step: abs(sum(phasors[step])))
    sums = list(accumulate(phasors[step], initial=0j))
    latencies = []
    for index in range(len(offsets)):
        first, stop = max(index - _WINDOW_RADIUS, 0), min(index + _WINDOW_RADIUS + 1, len(offsets))
        window_sum = sums[stop] - sums[first]
        phase = cmath.phase(window_sum if abs(window_sum) >= _MIN_COHERENCE * (stop - first) else sums[-1])
        latencies.append(min(max(round(phase * step / math.tau), -_MAX_LATENCY), _MAX_LATENCY))
    errors = (abs(_compute_error(offset - latency, step)) for offset, latency in zip(offsets, latencies, strict=True))
    return TimingModel(latencies, min(max(2 * median_low(errors), 3 * _MIN_DEVIATION), _MAX_DEVIATION), step)


def _compute_share(offsets: Sequence[int], latency: int, steps: Sequence[int]) -> float:
    """Return the fraction of `offsets` that lie on a grid of one of `steps`, after `latency` is subtracted."""
    return sum(
        count
        for offset, count in Counter(offsets).items()
        if any(abs(_compute_error(offset - latency, step)) <= _MIN_DEVIATION for step in steps)
    ) / len(offsets)


def _compute_error(offset: int, step: int) -> int:
    return offset - round_to_step(offset, step)
