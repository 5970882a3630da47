"""Convert bends and whammy bar curves to and from the `CURVE_FIELDS` of GPIF.

A GPIF curve has an origin, a flat middle segment and a destination. Values are hundredths of a whole tone, and
offsets are percentages of the note's duration.
"""

from collections.abc import Callable
from itertools import pairwise

from gtr_ctrl.formats.gpif.constants import CURVE_FIELDS
from gtr_ctrl.score import Bend, BendPoint, replace
from gtr_ctrl.score.bend_curves import CURVE_SHAPES

_CENTS_PER_UNIT = 2


def read_curve(get_field: Callable[[str], str], classify: Callable[[Bend], tuple[str, int] | None]) -> Bend:
    """`get_field` returns the text of one of `CURVE_FIELDS`, or "". `classify` selects the Bend's preset."""
    values = [float(text) if (text := get_field(name)) else None for name in CURVE_FIELDS]
    origin_value, middle_value, end_value, origin_offset, middle_offset_1, middle_offset_2, end_offset = values
    origin, middle, end = (round(_CENTS_PER_UNIT * (value or 0)) for value in (origin_value, middle_value, end_value))
    start = _convert_offset(origin_offset, 0)
    middle_start = _convert_offset(middle_offset_1, 50)
    middle_stop = _convert_offset(middle_offset_2, middle_offset_1 or 50)
    stop = _convert_offset(end_offset, 100)
    is_extremum = not min(origin, end) <= middle <= max(origin, end)
    is_plateau = origin != end and middle in (origin, end) and start < middle_start <= middle_stop <= stop
    if middle_value is not None and (is_extremum or is_plateau):
        middle_start = max(start, middle_start)
        middle_stop = max(middle_start, middle_stop)
        stop = stop if stop >= middle_stop else 1.0
        points = [(start, origin), (middle_start, middle), (middle_stop, middle), (stop, end)]
    else:
        points = [(start, origin), (max(start, stop), end)]
    bend = Bend(tuple(BendPoint(*point) for point in dict.fromkeys(points)))
    if not (classification := classify(bend)):
        return bend
    shape, _ = classification
    return replace(bend, preset=CURVE_SHAPES[shape][0])


def _convert_offset(percentage: float | None, default: float) -> float:
    return min(max(default if percentage is None else percentage, 0), 100) / 100


def format_curve(bend: Bend, left_out: set[str]) -> dict[str, str]:
    """Return the text of each of `CURVE_FIELDS`. Report to `left_out` if `bend` changes direction more than once."""
    positions = [point.position for point in bend.points]
    cents = [point.cents for point in bend.points]
    origin, end = cents[0], cents[-1]
    low, high = sorted((origin, end))
    # The last point before the pitch leaves `origin`, and the first from which it stays at `end`.
    start = positions[next((index for index, value in enumerate(cents) if value != origin), 1) - 1]
    stop = positions[max((index + 1 for index, value in enumerate(cents) if value != end), default=-1)]
    middle: float = max(cents, key=lambda value: max(value - high, low - value))
    if len(cents) in (3, 4) and cents[1] == cents[-2] and not low < cents[1] < high:  # already in GPIF's form
        middle = cents[1]
        offsets = (positions[0], positions[1], positions[-2], positions[-1])
    elif low <= middle <= high:
        middle = (origin + end) / 2
        offsets = (start, (start + stop) / 2, (start + stop) / 2, stop)
    else:
        extrema = [point.position for point in bend.points if point.cents == middle]
        offsets = (start, extrema[0], extrema[-1], stop)
    is_rising = [after > before for before, after in pairwise(cents) if after != before]
    if sum(before != after for before, after in pairwise(is_rising)) > 1:
        left_out.add("the later turns of bends that turn more than once")
    values = [*(value / _CENTS_PER_UNIT for value in (origin, middle, end)), *(100 * offset for offset in offsets)]
    return {name: f"{value:.6f}" for name, value in zip(CURVE_FIELDS, values, strict=True)}


def to_attribute_name(field: str) -> str:
    """Return the <Whammy> attribute that holds one of `CURVE_FIELDS`."""
    return field[0].lower() + field[1:]
