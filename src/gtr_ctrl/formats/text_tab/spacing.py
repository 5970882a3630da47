"""Estimate onsets from horizontal spacing. Onsets and lengths here are in grid steps, 192 to a whole note."""

from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import lru_cache
from heapq import nsmallest
from itertools import accumulate, pairwise
from math import gcd, log
from typing import NamedTuple

from gtr_ctrl.formats.text_tab.layout import MAX_COLUMN_SPACING
from gtr_ctrl.score import WHOLE, Duration, Metre
from gtr_ctrl.score.duration import find_tied_durations

STEP_TICKS = WHOLE // 192
QUARTER_STEPS = 48
EIGHTH_STEPS = 24
SIXTEENTH_STEPS = 12
MIN_STEPS = 3  # a 64th note

_MAX_READINGS = 4
_BEAM_WIDTH = 14
_PATHS_PER_ONSET = 3
_REPEAT_DISCOUNT = 0.5  # on the prior cost of an onset that repeats the previous duration
_MAX_EXTRA_COST = 5.0  # nats above the best reading
_MAX_FREE_STEPS = 96  # between two notes of a staff without bar lines
# The cost in nats of an onset off the beat, by the coarsest subdivision in steps that it lies on.
_SUBDIVISION_COSTS = ((24, 0.2), (12, 0.9), (16, 2.4), (6, 3.0), (8, 3.6), (4, 6.0), (3, 5.0))


class OnsetHypothesis(NamedTuple):
    cost: float  # nats
    onsets: tuple[int, ...]


class _Gap(NamedTuple):
    """The range of durations that the distance between two columns suggests."""

    low: float
    high: float
    deviation: float  # the standard deviation of the logarithm of a duration outside the range


def fit_typed_bar(
    offsets: Sequence[int], fret_widths: Sequence[int], width: int, padding: int, length: int, metre: Metre
) -> Sequence[OnsetHypothesis]:
    """Return the readings of columns at `offsets` in a bar of `width` characters and `length` steps, best first.

    `padding` is the number of dashes that usually precede a note on the first beat.
    """
    gaps = [later - earlier for earlier, later in pairwise((*offsets, width))]
    narrow_gaps = [max(gap - fret_width + 1, 1) for gap, fret_width in zip(gaps, fret_widths, strict=True)]
    lead = max(offsets[0] - padding, 0)
    rests = (lead, offsets[0]) if 2 * lead >= min(gaps) else (0, lead)
    for candidate in (gaps, narrow_gaps):
        for rest in rests:
            onsets = _find_exact_onsets([rest, *candidate], length)
            # Irregular spacing fits a grid of sextuplets by chance, unless the bar has a grid's lack of padding.
            if onsets and (not padding or all(onset % 6 == 0 or onset % 16 == 0 for onset in onsets)):
                return [OnsetHypothesis(0.0, onsets)]
    if len(gaps) > 1:  # the space before the bar line is often arbitrary
        narrow_gaps[-1] = max(narrow_gaps[-1], min(narrow_gaps[:-1]))
    hypotheses = []
    for rest in {0, lead} if lead <= 2 * min(narrow_gaps) else {lead}:
        scale = length / (rest + sum(narrow_gaps))
        ranges = [_Gap(gap * scale, gap * scale, 0.18 + 0.2 / max(gap, 1)) for gap in (rest, *narrow_gaps)]
        ranges[-1] = ranges[-1]._replace(deviation=0.5)
        hypotheses.append((1.5 * bool(rest), tuple(ranges)))
    return _search_readings(tuple(hypotheses), length, metre)


def fit_exported_bar(
    offsets: Sequence[int], cell_widths: Sequence[int], width: int, padding: int, length: int, metre: Metre
) -> Sequence[OnsetHypothesis]:
    """Like `fit_typed_bar`, by inverting `layout`: a sixteenth is 1 or 2 characters, unless its text is wider."""
    gaps = [later - earlier for earlier, later in pairwise((padding, *offsets, width))]
    hypotheses = []
    for steps_per_character, minimum in ((SIXTEENTH_STEPS, EIGHTH_STEPS), (SIXTEENTH_STEPS // 2, MIN_STEPS)):
        ranges: list[_Gap] = []
        for gap, cell_width in zip(gaps, (1, *cell_widths), strict=True):
            low = minimum if gap <= cell_width else max(gap * steps_per_character, minimum)
            high = length if gap >= MAX_COLUMN_SPACING else max((gap + 1) * steps_per_character - 1, low)
            ranges.append(_Gap(low, high, 0.08) if gap > 0 or ranges else _Gap(0, 0, 1))
        if minimum == MIN_STEPS and all(gap.low >= EIGHTH_STEPS for gap in ranges if gap.high):
            continue
        if minimum == MIN_STEPS or sum(gap.low for gap in ranges) <= length or min(gaps[1:]) >= 4:
            hypotheses.append((0.0, tuple(ranges)))
    return _search_readings(tuple(hypotheses), length, metre)


def measure_free_onsets(offsets: Sequence[int], fret_widths: Sequence[int]) -> list[int]:
    """Return the onsets of columns in a staff without bar lines, where the most common gap is an eighth note."""
    gaps = [max(later - earlier - size + 1, 1) for (earlier, later), size in zip(pairwise(offsets), fret_widths)]  # noqa: B905
    counts = Counter(gaps)
    spaced_gaps = [gap for gap in counts if gap > 1] or [1]
    unit = min(spaced_gaps, key=lambda gap: (-counts[gap], gap))
    onsets = [0]
    for gap in gaps:
        if 3 * gap < 2 * unit:
            onsets.append(onsets[-1] + SIXTEENTH_STEPS)
        else:
            steps = min(int(gap / unit + 0.5) * EIGHTH_STEPS, _MAX_FREE_STEPS)
            onsets.append((onsets[-1] + steps) // EIGHTH_STEPS * EIGHTH_STEPS)
    return onsets


def _find_exact_onsets(gaps: Sequence[int], length: int) -> tuple[int, ...] | None:
    """Return the onsets if each character is a plain subdivision of the bar. `gaps[0]` is the leading rest."""
    *offsets, width = accumulate(gaps)
    if min(gaps[1:]) < 1 or any(offset * length % width for offset in offsets):
        return None
    onsets = tuple(offset * length // width for offset in offsets)
    is_binary = all(onset % 6 == 0 for onset in onsets)
    is_ternary = all(onset % 8 == 0 for onset in onsets) and length % EIGHTH_STEPS == 0
    return onsets if is_binary or (is_ternary and len(onsets) > 2) else None


@lru_cache(maxsize=64)
def _get_onset_costs(length: int, metre: Metre) -> dict[int, float]:
    """Return the prior cost of each possible onset, in ascending order of onset."""
    is_compound = metre.unit == 8 and metre.beats % 3 == 0
    beat_steps = 3 * EIGHTH_STEPS if is_compound else QUARTER_STEPS
    costs = {}
    for onset in range(length):
        if onset % MIN_STEPS and onset >= length - length % QUARTER_STEPS:
            continue
        if onset % beat_steps == 0:
            costs[onset] = 0.0
        elif cost := next((cost for steps, cost in _SUBDIVISION_COSTS if onset % steps == 0), None):
            costs[onset] = cost + (2.0 if is_compound and onset % MIN_STEPS else 0.0)
    return costs


def _get_quarter_divisor(onsets: Sequence[int]) -> int:
    """Return the greatest common divisor of the onsets in the last one's quarter note."""
    start = onsets[-1] - onsets[-1] % QUARTER_STEPS if onsets else 0
    return gcd(QUARTER_STEPS, *onsets[bisect_left(onsets, start) :])


def _estimate_remaining_cost(steps: int, count: int) -> float:
    """Return roughly the least prior cost of `count` onsets in `steps`. Without it, a beam defers every short note."""
    return count * max(log(count * EIGHTH_STEPS / steps) * 0.55, 0.0) if count else 0.0


def _compute_gap_cost(gap: _Gap, steps: int) -> float:
    if gap.low <= steps <= gap.high:
        return 0.0
    deviations = abs(log(steps / (gap.low if steps < gap.low else gap.high))) / gap.deviation
    return deviations**2 / 2 if deviations < 3 else 3 * deviations - 4.5  # Huber loss, for the occasional outlier


@lru_cache(maxsize=4096)
def _search_readings(
    hypotheses: tuple[tuple[float, tuple[_Gap, ...]], ...], length: int, metre: Metre
) -> tuple[OnsetHypothesis, ...]:
    """Each hypothesis has a prior cost, the gap before the first column, and the gap after each column."""
    costs: dict[tuple[int, ...], float] = {}
    for prior, gaps in hypotheses:
        for cost, onsets in _run_beam_search(gaps, length, metre):
            costs[onsets] = min(cost + prior, costs.get(onsets, cost + prior))
    if not costs:
        count = len(hypotheses[0][1]) - 1
        return (
            OnsetHypothesis(0.0, tuple(index * length // count // MIN_STEPS * MIN_STEPS for index in range(count))),
        )
    best = nsmallest(_MAX_READINGS, (OnsetHypothesis(cost, onsets) for onsets, cost in costs.items()))
    return tuple(reading for reading in best if reading.cost <= best[0].cost + _MAX_EXTRA_COST)


def _run_beam_search(gaps: Sequence[_Gap], length: int, metre: Metre) -> list[tuple[float, tuple[int, ...]]]:
    onset_costs = _get_onset_costs(length, metre)
    grid = list(onset_costs)
    remaining_low, remaining_high = sum(gap.low for gap in gaps), sum(gap.high for gap in gaps)
    beam: list[tuple[float, tuple[int, ...]]] = [(0.0, ())]
    for index, gap in enumerate(gaps[:-1]):
        remaining_low -= gap.low
        remaining_high -= gap.high
        remaining_count = len(gaps) - 1 - index
        if not gap.high:
            beam = [(0.0, (0,))]
            continue
        # The remaining gaps as one, which estimates the cost of completing a reading.
        remainder = _Gap(remaining_low, remaining_high, gaps[-1].deviation / remaining_count**0.75)
        last_onset = length - MIN_STEPS * remaining_count
        extensions = defaultdict(list)
        for cost, onsets in beam:
            previous = onsets[-1] if onsets else 0
            previous_steps = previous - onsets[-2] if len(onsets) > 1 else 0
            divisor = _get_quarter_divisor(onsets)
            first_index = bisect_left(grid, min(previous + max(gap.low / 2.1, MIN_STEPS), last_onset))
            for onset in grid[first_index : bisect_right(grid, min(previous + 2.1 * gap.high + 2, last_onset))]:
                steps = onset - previous
                # A quarter note is divided in twos or in threes, but not in both.
                if steps > 0 and (onset // QUARTER_STEPS > previous // QUARTER_STEPS or gcd(divisor, onset) > 2):
                    prior = onset_costs[onset] * (_REPEAT_DISCOUNT if steps == previous_steps else 1.0)
                    extensions[onset].append((cost + prior + _compute_gap_cost(gap, steps), (*onsets, onset)))
        ranked = []
        for onset, paths in extensions.items():
            future_cost = _compute_gap_cost(remainder, length - onset)
            future_cost += _estimate_remaining_cost(length - onset, remaining_count - 1)
            ranked += [(path[0] + future_cost, path) for path in sorted(paths)[:_PATHS_PER_ONSET]]
        beam = [path for _, path in sorted(ranked)[:_BEAM_WIDTH]]
    return [(cost + _compute_gap_cost(gaps[-1], length - onsets[-1]), onsets) for cost, onsets in beam]


@lru_cache(maxsize=4096)
def find_durations(start: int, stop: int) -> tuple[Duration, ...]:
    """Return the tied durations from one onset to another. A triplet is split at the quarter notes around it."""
    edges = {start, stop}
    if (start % MIN_STEPS or stop % MIN_STEPS) and (stop - start not in (32, 64) or start % (stop - start)):
        edges |= {start + -start % QUARTER_STEPS, stop - stop % QUARTER_STEPS}
    return tuple(
        duration
        for earlier, later in pairwise(sorted(edge for edge in edges if start <= edge <= stop))
        for duration in find_tied_durations((later - earlier) * STEP_TICKS) or ()
    )
