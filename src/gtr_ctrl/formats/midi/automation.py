"""Values that change over time, such as a tempo or a controller level. Times are the Score's ticks."""

from bisect import bisect_right
from collections.abc import Iterable
from typing import NamedTuple

from gtr_ctrl.score import QUARTER

_RAMP_STEP = QUARTER // 8
_MAX_RAMP_STEPS = 128  # the resolution of a controller; it bounds the output of a very long ramp

Curve = list[tuple[int, float]]  # tick and value, sorted by tick; a value holds until the next point


class Transition(NamedTuple):
    """A change to `value` that starts at `tick`."""

    tick: int
    value: float
    duration: int = 0  # of a linear ramp that starts at `tick`; 0 sets the value at once


def render_curve(initial: float, transitions: Iterable[Transition]) -> Curve:
    """Sample `transitions` as a step function. A transition interrupts a running ramp at its current value."""
    curve = [(0, initial)]
    for tick, target, duration in sorted(transitions, key=lambda transition: transition.tick):
        while curve[-1][0] > tick:
            curve.pop()
        origin = curve[-1][1]
        step_count = min(max(duration // _RAMP_STEP, 1), _MAX_RAMP_STEPS)
        for step in range(1, step_count):
            curve.append((tick + duration * step // step_count, origin + (target - origin) * step / step_count))
        curve.append((tick + duration, target))
    return list(dict(curve).items())


def get_value(curve: Curve, tick: int) -> float:
    """Return the value of the last point at or before `tick`."""
    return curve[bisect_right(curve, tick, key=lambda point: point[0]) - 1][1]
