"""Choose the note values, ties and tuplets of one voice in one bar. Ticks count from the start of the bar."""

import math
from bisect import bisect_left, bisect_right
from functools import lru_cache
from operator import itemgetter

from gtr_ctrl.formats.midi.bar_grid import get_cell_ticks
from gtr_ctrl.formats.midi.swing import PAIR_TICKS
from gtr_ctrl.score import QUARTER, WHOLE, Duration, Metre
from gtr_ctrl.score.duration import NOTE_VALUES, TUPLETS
from gtr_ctrl.score.model import Swing

_SIXTY_FOURTH = WHOLE // 64
# For each tuplet, its durations by their ticks, longest first.
_DURATIONS = {
    tuplet: {
        Duration(value, dots, tuplet).ticks: Duration(value, dots, tuplet)
        for value in NOTE_VALUES
        for dots in ((1, 0) if value < 64 else (0,))
    }
    for tuplet in TUPLETS
}

type Span = tuple[int, int, bool]  # start, end, and whether it is a rest
type _TupletRegion = tuple[int, int, tuple[int, int]]  # start, end and tuplet


@lru_cache(maxsize=4096)
def notate_spans(spans: tuple[Span, ...], metre: Metre, swing: Swing | None) -> list[list[Duration]]:
    """Return the tied durations of each of `spans`, which are contiguous and fill the bar."""
    regions = _find_tuplet_regions([start for start, _, _ in spans], metre)
    pair_ticks = PAIR_TICKS[swing] if swing else 0
    notated = []
    for start, end, is_rest in spans:
        durations = []
        first, stop = bisect_right(regions, start, key=itemgetter(1)), bisect_left(regions, end, key=itemgetter(0))
        for region_start, region_end, tuplet in regions[first:stop]:
            durations += _split_plain_span(start, region_start, is_rest, metre, pair_ticks)
            start, tuplet_end = max(start, region_start), min(end, region_end)
            while start < tuplet_end:
                ticks = next(ticks for ticks in _DURATIONS[tuplet] if _is_prefix(ticks, tuplet_end - start, tuplet))
                durations.append(_DURATIONS[tuplet][ticks])
                start += ticks
        notated.append(durations + _split_plain_span(start, end, is_rest, metre, pair_ticks))
    return notated


def _is_prefix(ticks: int, length: int, tuplet: tuple[int, int]) -> bool:
    return ticks <= length and (length - ticks) % Duration(64, 0, tuplet).ticks == 0


def _find_tuplet_regions(boundaries: list[int], metre: Metre) -> list[_TupletRegion]:
    """Return the cells that need a tuplet. Cells that form one triplet of quarters or halves are merged."""
    cell_ticks = get_cell_ticks(metre)
    regions: list[_TupletRegion] = []
    for tick in boundaries:
        if tick % _SIXTY_FOURTH == 0 or (regions and tick < regions[-1][1]):
            continue
        for length in (WHOLE, 2 * QUARTER, cell_ticks):
            start = tick - tick % length
            inner_boundaries = boundaries[bisect_left(boundaries, start) : bisect_left(boundaries, start + length)]
            step = math.gcd(length, *(boundary - start for boundary in inner_boundaries))
            if length == cell_ticks or (3 * step == length and start + length <= metre.ticks):
                tuplet = next(tuplet for tuplet in TUPLETS if step % Duration(64, 0, tuplet).ticks == 0)
                regions.append((start, start + length, tuplet))
                break
    return regions


def _split_plain_span(start: int, end: int, is_rest: bool, metre: Metre, pair_ticks: int) -> list[Duration]:
    """Split a span without tuplets at its strongest metric positions, until each piece is one readable value."""
    if start >= end:
        return []
    if (duration := _DURATIONS[1, 1].get(end - start)) and _is_readable(start, end, is_rest, metre, pair_ticks):
        return [duration]
    pulse = metre.pulse_ticks
    steps = [4 * pulse, 2 * pulse] if metre.ticks % (2 * pulse) == 0 or metre.ticks > 4 * pulse else []
    steps += [pulse, *(WHOLE // value for value in NOTE_VALUES if WHOLE // value <= pulse // 2)]
    middle = next(tick for step in steps if (tick := start - start % step + step) < end)
    return [
        *_split_plain_span(start, middle, is_rest, metre, pair_ticks),
        *_split_plain_span(middle, end, is_rest, metre, pair_ticks),
    ]


def _is_readable(start: int, end: int, is_rest: bool, metre: Metre, pair_ticks: int) -> bool:
    """Return whether one note value from `start` to `end` leaves the beats of the bar visible."""
    pulse, length = metre.pulse_ticks, end - start
    if pair_ticks and (start % pair_ticks or end % pair_ticks) and start // pair_ticks != (end - 1) // pair_ticks:
        return False  # both notes of a swung pair are written out
    if length == metre.ticks or start // pulse == (end - 1) // pulse:
        return True
    crosses_middle = metre.ticks == 4 * pulse and 0 < start < 2 * pulse < end
    if start % pulse == 0 and end % pulse == 0:
        return not (crosses_middle and is_rest)
    if is_rest or crosses_middle or pulse != QUARTER:
        return False
    return start % (QUARTER // 2) == 0 and length in (QUARTER, 3 * QUARTER // 2)
