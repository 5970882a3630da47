"""The playback state that new bars inherit: that of the music before any closing fade, sweep or ritardando."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import pairwise
from typing import Any, NamedTuple

from gtr_ctrl.score import QUARTER, Score
from gtr_ctrl.score.playback_state import TEMPO, Control, PlaybackState, PlayedBar, quantize_level

# All in bars.
_MIN_HOLD = 4  # a value that lasts this long is established
_MAX_FADE_STEP = 8  # a fade of several steps may hold each this long
_MAX_TEMPO_GESTURE = 16  # a longer series of short tempos is rubato, not an ending

_QUIET_RATIO = 0.25  # of a track's peak volume
_EFFECT_PROGRAMS = frozenset({31, *range(120, 128)})  # guitar harmonics, and General MIDI's sound effects


class ConstantInterval(NamedTuple):
    """An interval in which a control keeps one value."""

    value: Any
    bar_count: float  # without the ramp that reaches `value`
    is_ramped: bool = False


def find_steady_state(score: Score, trace: Sequence[PlayedBar]) -> PlaybackState:
    """The state for bars that follow `trace`, a non-empty prefix of `trace_playback(score)`."""
    state = dict(trace[-1].exit_state)
    for control, intervals in _list_intervals(score, trace).items():
        if control == TEMPO:
            state[control] = _find_steady_tempo(intervals)
        elif control.name == "volume":
            state[control] = intervals[find_steady_level_index(intervals)].value
        elif control.name == "patch":
            is_effect = intervals[-1].value.program in _EFFECT_PROGRAMS and not score.tracks[control.track_index].drums
            state[control] = intervals[_find_established_index(intervals) if is_effect else -1].value
        else:
            state[control] = intervals[_find_established_index(intervals)].value
    return state


def diff_states(score: Score, current: PlaybackState, target: PlaybackState) -> PlaybackState:
    """The track controls of `target` that must be set to reach it from `current`."""
    differing = {
        control
        for control, value in target.items()
        if control != TEMPO and not is_same_value(control, value, current[control])
    }
    # Drum tracks share one MIDI channel, where the last track's value wins, so they are set together.
    drum_indices = [index for index, track in enumerate(score.tracks) if track.drums]
    drum_names = {control.name for control in differing if control.track_index in drum_indices}
    differing |= {Control(name, index) for name in drum_names for index in drum_indices}
    return {control: target[control] for control in differing}


def is_same_value(control: Control, first: Any, second: Any) -> bool:
    if control.name in ("patch", "wah", "tempo"):
        return bool(first == second)
    return quantize_level(first) == quantize_level(second)


def is_quiet(level: float, peak_level: float) -> bool:
    return level <= _QUIET_RATIO * peak_level


def _list_intervals(score: Score, trace: Sequence[PlayedBar]) -> dict[Control, list[ConstantInterval]]:
    """For each control that changes, its values in play order. A change in a repeat counts on its last pass only."""
    # control -> (written bar index, index in the bar) -> (start in played bars, value, ramp in bars)
    events: dict[Control, dict[tuple[int, int], tuple[float, Any, float]]] = defaultdict(dict)

    def record(control: Control, key: tuple[int, int], start: float, value: Any, ramp: float = 0) -> None:
        series = events[control]
        series.setdefault((-1, -1), (0, trace[0].entry_state[control], 0))
        series.pop(key, None)
        series[key] = start, value, ramp

    for position, played in enumerate(trace):
        ticks = score.bars[played.bar_index].metre.ticks
        if position and played.entry_state[TEMPO] != trace[position - 1].exit_state[TEMPO]:
            record(TEMPO, (played.bar_index, -1), position, played.entry_state[TEMPO])
        for index, change in enumerate(played.changes):
            start, ramp = position + min(change.tick / ticks, 1), change.ramp_beats * QUARTER / ticks
            record(change.control, (played.bar_index, index), start, change.value, ramp)
    intervals: dict[Control, list[ConstantInterval]] = defaultdict(list)
    for control, series in events.items():
        for (start, value, ramp), (stop, _, _) in pairwise((*series.values(), (len(trace), None, 0))):
            append_interval(intervals[control], ConstantInterval(value, max(stop - start - ramp, 0), ramp > 0))
    return intervals


def append_interval(intervals: list[ConstantInterval], interval: ConstantInterval) -> None:
    """Appends `hold`, or extends the last of `holds` if their values are equal."""
    if intervals and intervals[-1].value == interval.value:
        intervals[-1] = intervals[-1]._replace(bar_count=intervals[-1].bar_count + interval.bar_count)
    else:
        intervals.append(interval)


def _find_established_index(intervals: Sequence[ConstantInterval]) -> int:
    """The last hold of at least `_MIN_HOLD` bars, or else the last of the longest."""
    return max(range(len(intervals)), key=lambda index: (min(intervals[index].bar_count, _MIN_HOLD), index))


def _find_steady_tempo(intervals: Sequence[ConstantInterval]) -> float:
    """A ritardando, a fermata or an odd last bar is undone. An accelerando keeps the tempo that it reached."""
    established, *tail = intervals[_find_established_index(intervals) :]
    steps = [after.value - before.value for before, after in pairwise((established, *tail))]
    rising_count = next((index for index, step in enumerate(steps) if step < 0), len(steps))
    is_slowing = all(step < 0 for step in steps[rising_count:])
    if is_slowing and (rising_count > 1 or (rising_count and tail[0].is_ramped)):
        return float(tail[rising_count - 1].value)
    tail_length = sum(interval.bar_count for interval in tail)
    if tail_length > _MAX_TEMPO_GESTURE and not is_slowing:  # the median, weighted by duration
        elapsed = 0.0
        for interval in sorted(tail):
            if (elapsed := elapsed + interval.bar_count) >= tail_length / 2:
                return float(interval.value)
    return float(established.value)


def find_steady_level_index(intervals: Sequence[ConstantInterval]) -> int:
    """The index of the last volume or velocity before a fade-out. One long step to an audible level is no fade."""
    peak = max(interval.value for interval in intervals)
    index = last = len(intervals) - 1
    while index and (
        is_quiet(intervals[index].value, peak)
        or (intervals[index].value < intervals[index - 1].value and intervals[index].bar_count <= _MAX_FADE_STEP)
    ):
        index -= 1
    is_step = index == last - 1 and intervals[last].bar_count >= _MIN_HOLD and not is_quiet(intervals[last].value, peak)
    return last if is_step else index
