"""<Automation> elements, and the conversion of a channel strip's volume and pan automations to and from Fades.

GPIF stores a curve as points at arbitrary positions; a linear point interpolates to the next one. A Score stores
Fades on beats, in 16 steps. The original points stay in `Track.kept[1]`, so that unchanged Fades are written exactly.
Times in this module are ticks from the start of the song, with repeats not expanded.
"""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import accumulate
from typing import Literal, NamedTuple

from lxml import etree

from gtr_ctrl.formats.gpif import constants
from gtr_ctrl.formats.gpif.elements import (
    ensure_element,
    find_elements,
    format_bool,
    get_int,
    get_text,
    is_true,
    parse_xml,
    set_value,
)
from gtr_ctrl.formats.xml_utils import Element, add_element
from gtr_ctrl.score import QUARTER, Bar, Beat, Fade, MixChange, Score, Track, replace
from gtr_ctrl.score.duration import COARSE_TICK

_StripControl = Literal["volume", "balance"]
_PARAMETER_INDICES: dict[_StripControl, int] = {"balance": constants.BALANCE_INDEX, "volume": constants.VOLUME_INDEX}
_STRIP_AUTOMATIONS = "RSE/ChannelStrip/Automations"
_FADE_STEPS = 16
_RAMP_END_TOLERANCE = QUARTER // 64  # a ramp that ends just before the next point still counts its last quarter note


class _CurvePoint(NamedTuple):
    time: int
    level: float  # 0 to 1
    linear: bool = False


class _LevelRamp(NamedTuple):
    """A change to `level`. It is immediate if `start == end`."""

    start: int
    end: int
    level: float


class _BeatOnset(NamedTuple):
    time: int
    beat: Beat
    address: tuple[int, int, int]  # the indices of the bar, the voice and the beat


def find_automations(parent: Element, path: str, kind: str, bars: Sequence[Bar]) -> list[tuple[int, int, Element]]:
    """Return the bar index, tick and element of each automation of type `kind`, in time order."""
    found = []
    for automation in _select_automations(parent, path, kind):
        if 0 <= (bar_index := get_int(automation, "Bar")) < len(bars):
            position = min(max(float(get_text(automation, "Position") or 0), 0), 1)
            # <Position> is a rounded decimal; a grid of 960 ticks per quarter note restores the exact value.
            found.append(
                (bar_index, round(position * bars[bar_index].metre.ticks / COARSE_TICK) * COARSE_TICK, automation)
            )
    return sorted(found, key=lambda entry: entry[:2])


def add_automation(
    parent: Element, kind: str, bar_index: int, position: float, linear: bool = False, visible: bool = True
) -> Element:
    """Append an <Automation> without a <Value>, and return it. `position` is a fraction of the bar."""
    automation = add_element(parent, "Automation")
    add_element(automation, "Type", kind)
    add_element(automation, "Linear", format_bool(linear))
    add_element(automation, "Bar", bar_index)
    add_element(automation, "Position", f"{position:g}")
    add_element(automation, "Visible", format_bool(visible))
    return automation


def detach_curves(track_element: Element) -> list[Element]:
    """Move the automations that become Fades into a new <Automations>. Return it in a list, or [] if there are none."""
    parent = etree.Element("Automations")
    for control in _PARAMETER_INDICES:
        points = _select_points(track_element, control)
        if len(points) > 1 or any(get_int(point, "Bar") or float(get_text(point, "Position") or 0) for point in points):
            parent.extend(points)
    return [parent] if len(parent) else []


def attach_fades(track: Track, curves: Element, bars: Sequence[Bar]) -> Track:
    """Return `track` with a Fade for each volume and pan change in `curves`, which `detach_curves` returned."""
    fades: dict[tuple[int, int, int], list[Fade]] = defaultdict(list)
    for control in _PARAMETER_INDICES:
        ramps = _read_ramps(curves, "*", control, track, bars)
        for onset, fade, _ in _quantize_ramps(ramps, control, track, bars):
            fades[onset.address].append(fade)
    track_bars = list(track.bars)
    for (bar_index, voice_index, beat_index), beat_fades in fades.items():
        voices = list(map(list, track_bars[bar_index].voices))
        beat = voices[voice_index][beat_index]
        voices[voice_index][beat_index] = replace(beat, mix=replace(beat.mix or MixChange(), fades=tuple(beat_fades)))
        track_bars[bar_index] = replace(track_bars[bar_index], voices=tuple(map(tuple, voices)))
    return replace(track, bars=tuple(track_bars))


def collect_fades(score: Score) -> list[list[tuple[int, Fade]]]:
    """Return the time and Fade of each change that applies to each of `score.parts`, in time order."""
    starts = _compute_bar_starts(score.bars)
    parts = score.parts
    collected: list[list[tuple[int, Fade]]] = [[] for _ in parts]
    for part_fades, track_indices in zip(collected, parts, strict=True):
        for index in track_indices:
            for start, bar, track_bar in zip(starts, score.bars, score.tracks[index].bars, strict=False):
                for tick, beat in track_bar.timed_beats():
                    for fade in beat.mix.fades if beat.mix else ():
                        for target in collected if fade.all_tracks else [part_fades]:
                            target.append((start + min(tick, bar.metre.ticks), replace(fade, all_tracks=False)))
    return [sorted(fades, key=lambda entry: entry[0]) for fades in collected]


def write_fades(track_element: Element, track: Track, bars: Sequence[Bar], fades: list[tuple[int, Fade]]) -> None:
    """Write the volume and pan automations for `fades`, one entry of the result of `collect_fades`."""
    starts = _compute_bar_starts(bars)
    for control, parameter_index in _PARAMETER_INDICES.items():
        kind = _get_automation_type(control)
        original = parse_xml(track.kept[1]) if len(track.kept) > 1 else etree.Element("Automations")
        quantized = _quantize_ramps(_read_ramps(original, "*", control, track, bars), control, track, bars)
        current = [(time, fade) for time, fade in fades if fade.control == control]
        if current == [(onset.time, fade) for onset, fade, _ in quantized]:
            for _, _, automation in find_automations(original, "*", kind, bars):
                ensure_element(track_element, _STRIP_AUTOMATIONS).append(automation)
            continue
        exact = {(onset.time, fade): ramp for onset, fade, ramp in quantized}
        # A Score from an older corpus has its points in the <Track> itself, and no Fades for them.
        ramps = _read_ramps(track_element, f"{_STRIP_AUTOMATIONS}/*", control, track, bars)
        for time, fade in current:
            level = min(max(fade.value / _FADE_STEPS, 0), 1)
            ramps.append(exact.get((time, fade), _LevelRamp(time, time + max(fade.beats, 0) * QUARTER, level)))
        parent = ensure_element(track_element, _STRIP_AUTOMATIONS)
        for automation in _select_points(track_element, control):
            parent.remove(automation)
        points = _build_points(ramps, _get_initial_level(track, control), starts[-1])
        for point in points:
            bar_index = min(bisect_right(starts, point.time), len(bars)) - 1
            position = (point.time - starts[bar_index]) / bars[bar_index].metre.ticks
            add_element(add_automation(parent, kind, bar_index, position, point.linear), "Value", f"{point.level:g}")
        if len(points) == 1:  # readers take a constant level from <Parameters>
            parameters = get_text(track_element, constants.STRIP_PARAMETERS).split()
            parameters[parameter_index : parameter_index + 1] = [f"{points[0].level:g}"]
            set_value(track_element, constants.STRIP_PARAMETERS, parameters)


def _get_automation_type(control: _StripControl) -> str:
    return f"DSPParam_{_PARAMETER_INDICES[control]}"


def _get_initial_level(track: Track, control: _StripControl) -> float:
    return (track.mixer.volume if control == "volume" else track.mixer.balance) / constants.FULL_LEVEL


def _select_points(track_element: Element, control: _StripControl) -> list[Element]:
    return _select_automations(track_element, f"{_STRIP_AUTOMATIONS}/*", _get_automation_type(control))


def _select_automations(parent: Element, path: str, kind: str) -> list[Element]:
    return find_elements(parent, f"{path}[normalize-space(Type) = '{kind}']")


def _compute_bar_starts(bars: Sequence[Bar]) -> list[int]:
    """Return the start time of each bar, followed by the end time of the song."""
    return list(accumulate((bar.metre.ticks for bar in bars), initial=0))


def _read_ramps(
    parent: Element, path: str, control: _StripControl, track: Track, bars: Sequence[Bar]
) -> list[_LevelRamp]:
    automations = find_automations(parent, path, _get_automation_type(control), bars)
    starts = _compute_bar_starts(bars) if automations else []
    points = [
        _CurvePoint(
            starts[index] + tick,
            min(max(float(get_text(point, "Value") or 0), 0), 1),
            is_true(get_text(point, "Linear")),
        )
        for index, tick, point in automations
    ]
    if len(points) == 1 and points[0].time == 0:  # Guitar Pro does not update a lone point when the fader moves
        return []
    ramps = []
    previous = _CurvePoint(0, _get_initial_level(track, control))
    for point in points:
        is_unchanged = abs(point.level - previous.level) < 1 / constants.FULL_LEVEL
        if previous.linear:
            ramps.append(_LevelRamp(previous.time, point.time, point.level))
        elif not is_unchanged or not (point.linear or point.time == 0):
            ramps.append(_LevelRamp(point.time, point.time, point.level))
        previous = point
    return ramps


def _iter_onsets(track: Track, bars: Sequence[Bar]) -> Iterator[_BeatOnset]:
    """Yield the beats of each bar's first non-empty voice, except grace beats and those past the bar's end."""
    for bar_index, (start, bar, track_bar) in enumerate(zip(_compute_bar_starts(bars), bars, track.bars, strict=False)):
        voice_index, voice = next(((index, voice) for index, voice in enumerate(track_bar.voices) if voice), (0, ()))
        tick = 0
        for beat_index, beat in enumerate(voice):
            if beat.ticks and tick < bar.metre.ticks:
                yield _BeatOnset(start + tick, beat, (bar_index, voice_index, beat_index))
            tick += beat.ticks


def _quantize_ramps(
    ramps: list[_LevelRamp], control: _StripControl, track: Track, bars: Sequence[Bar]
) -> list[tuple[_BeatOnset, Fade, _LevelRamp]]:
    """Assign each ramp to a beat, preserving their order. A ramp that starts after the last beat ends is omitted.

    A gradual change starts at the beat that sounds at its start. An immediate change is delayed to the next beat.
    """
    onsets = list(_iter_onsets(track, bars)) if ramps else []
    times = [onset.time for onset in onsets]
    quantized: list[tuple[_BeatOnset, Fade, _LevelRamp]] = []
    next_index = len(onsets)
    for ramp in reversed(ramps):
        index = bisect_left(times, ramp.start)
        is_inside_beat = index > 0 and times[index - 1] + onsets[index - 1].beat.ticks > ramp.start
        starts_on_beat = index < len(times) and times[index] == ramp.start
        if is_inside_beat and not starts_on_beat and (ramp.end > ramp.start or index == len(onsets)):
            index -= 1
        if (index := min(index, next_index)) < len(onsets):
            end = min(ramp.end, times[next_index]) if quantized else ramp.end
            quarter_count = max(end - times[index] + _RAMP_END_TOLERANCE, 0) // QUARTER
            quantized.append((onsets[index], Fade(control, round(ramp.level * _FADE_STEPS), quarter_count), ramp))
            next_index = index
    return quantized[::-1]


def _build_points(ramps: list[_LevelRamp], initial_level: float, song_end: int) -> list[_CurvePoint]:
    """Convert `ramps` to points. A ramp that starts during another one interrupts it."""
    points = [_CurvePoint(0, initial_level)]
    for start, end, level in sorted(ramps, key=lambda ramp: ramp.start):
        _truncate_curve(points, start)
        last = points.pop()
        if last.time < start:
            points.append(last)
        if end > start:
            points += [_CurvePoint(start, last.level, linear=True), _CurvePoint(end, level)]
            continue
        # The end of a ramp and an immediate change need distinct positions.
        if last.time >= start and points and points[-1].linear:
            points.append(last._replace(time=max(start - COARSE_TICK, points[-1].time)))
        points.append(_CurvePoint(start, level))
    _truncate_curve(points, song_end)
    return points


def _truncate_curve(points: list[_CurvePoint], time: int) -> None:
    """End a ramp that is in progress at `time`, at the level that it has reached."""
    if (last := points[-1]).time > time:
        first = points[-2]
        if first.time == time:
            points[-2:] = [first._replace(linear=False)]
        else:
            progress = (time - first.time) / (last.time - first.time)
            points[-1] = _CurvePoint(time, first.level + (last.level - first.level) * progress)
