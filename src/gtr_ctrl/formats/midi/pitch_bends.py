"""Interpret a channel's pitch bend events as bends, whammy bar curves, vibrato and slides."""

import math
from bisect import bisect_left, bisect_right
from collections.abc import Iterable
from dataclasses import replace
from itertools import pairwise
from operator import attrgetter, itemgetter

from gtr_ctrl.formats import limits
from gtr_ctrl.formats.midi.parsing import DEFAULT_BEND_RANGE, NoteStream, PlayedNote
from gtr_ctrl.score import QUARTER, Bend, BendPoint
from gtr_ctrl.score.bend_curves import build_bend_curve, classify_bend, classify_whammy

_MARGIN = QUARTER // 32  # an event this close to a note's start or end belongs to the adjacent note
_MAX_POINT_COUNT = 400  # for each note; a longer curve is subsampled
_MIN_BEND_CENTS = 40
_MAX_BEND_CENTS = 600  # a greater rise is written for the whammy bar
_MIN_VIBRATO_CENTS, _WIDE_VIBRATO_CENTS, _MAX_VIBRATO_CENTS = 15, 110, 160  # from peak to peak
_SEMITONE_TOLERANCE_CENTS = 3
_SIXTEENTH = QUARTER // 4

type _Points = list[tuple[int, int]]  # tick and cents; the first is at the note's start


def check_bend_count(streams: Iterable[NoteStream]) -> None:
    """Raise TabError if there are too many pitch bend events, counted once for each stream and note they affect."""
    count = 0
    for stream in streams:
        bends = stream.state.bends
        count += len(bends)
        for note in stream.notes if bends else ():
            first, stop = (bisect_left(bends, tick, key=itemgetter(0)) for tick in (note.start, note.end))
            count += min(stop - first, _MAX_POINT_COUNT)
    limits.check_limit("pitch bend points", count)


def apply_pitch_bends(stream: NoteStream) -> list[PlayedNote]:
    """Return the notes of `stream` with their effects. A legato slide adds a note for its target."""
    bends = [(-1, 0), *stream.state.bends]
    if not any(cents for _, cents in bends):
        return stream.notes
    ticks = [tick for tick, _ in bends]
    curves = []
    for note in stream.notes:
        first = bisect_right(ticks, note.start + _MARGIN)
        stop = bisect_left(ticks, note.end - _MARGIN)
        stride = max(stop - first, 0) // _MAX_POINT_COUNT + 1
        curves.append([(note.start, bends[first - 1][1]), *bends[first:stop:stride]])
    values = {cents for points in curves for _, cents in points}
    has_slides = stream.state.bend_range > DEFAULT_BEND_RANGE  # sequencers widen the range to render slides
    if len(values) == 1 and len(curves) > 1 and ticks[-1] <= stream.notes[0].start and not has_slides:
        semitones = round(values.pop() / 100)  # a constant offset retunes the channel
        return [replace(note, pitch=min(max(note.pitch + semitones, 0), 127)) for note in stream.notes]
    notes = []
    for note, points in zip(stream.notes, curves, strict=True):
        while has_slides and (index := _find_slide_target(note, points)):
            tick, cents = points[index]
            start, semitones = _round_up_to_grid(tick, note), round(cents / 100)
            notes.append(replace(note, end=start, slide_semitones=semitones))
            note = replace(note, start=start, pitch=note.pitch + semitones, is_legato=True)
            points = [(start, 0), *((tick, value - cents) for tick, value in points[index + 1 :])]
        if any(cents for _, cents in points):
            _set_effects(note, points, has_slides)
        notes.append(note)
    return notes


def _is_whole_semitones(cents: int) -> bool:
    return abs(cents - round(cents, -2)) <= _SEMITONE_TOLERANCE_CENTS


def _round_up_to_grid(tick: int, note: PlayedNote) -> int:
    """Return the start of a slide's target, whose pitch is reached slightly early, at `tick`."""
    step = QUARTER // 3 if note.start % _SIXTEENTH and not note.start % (QUARTER // 3) else _SIXTEENTH
    return -(-tick // step) * step


def _find_slide_target(note: PlayedNote, points: _Points) -> int | None:
    """Return the index of the first point that is reached in semitone steps and then held for a sixteenth."""
    if points[0][1]:
        return None
    for index, (tick, cents) in enumerate(points):
        if not _is_whole_semitones(cents):
            break
        hold_end = _round_up_to_grid(tick, note) + _SIXTEENTH // 2
        if abs(cents) > 50 and hold_end < note.end and 0 <= note.pitch + round(cents / 100) <= 127:
            departures = (later for later, value in points[index + 1 :] if abs(value - cents) > 75)
            if next(departures, math.inf) > hold_end + _SIXTEENTH // 3:
                return index
    return None


def _set_effects(note: PlayedNote, points: _Points, has_slides: bool) -> None:
    values = [cents for _, cents in points]
    if has_slides and len(set(values)) > 1 and all(map(_is_whole_semitones, values)) and 0 in values:
        if abs(values[0]) > 50:
            note.slides = ("in_below" if values[0] < 0 else "in_above",)
        note.slide_semitones = round(values[-1] / 100)
        return
    distinct_values = [values[0], *(value for previous, value in pairwise(values) if value != previous)]
    triples = zip(distinct_values, distinct_values[1:], distinct_values[2:], strict=False)
    extrema = [value for before, value, after in triples if (value > before) == (value > after)]
    swings = sorted(abs(second - first) for first, second in pairwise(extrema))
    if len(swings) >= 2 and _MIN_VIBRATO_CENTS <= (depth := swings[len(swings) // 2]) <= _MAX_VIBRATO_CENTS:
        note.vibrato = "wide" if depth >= _WIDE_VIBRATO_CENTS else "slight"
        if max(map(abs, values)) <= depth + _MIN_VIBRATO_CENTS:
            return
        # Remove the oscillation from the underlying bend.
        low, high = min(values) + depth // 2, max(values) - depth // 2
        values = [min(max(value, min(low, 0)), max(high, 0)) for value in values]
    elif all(_MIN_VIBRATO_CENTS < peak < _MAX_VIBRATO_CENTS // 2 for peak in (-min(values), max(values))):
        note.vibrato = "slight"  # a single cycle
        return
    if max(map(abs, values)) >= _MIN_BEND_CENTS:
        duration = max(note.end - note.start, 1)
        positions = ((tick - note.start) / duration for tick, _ in points)
        note.curve = Bend(tuple(map(BendPoint, positions, values, strict=True)))


def extract_curves(curve: Bend, start: float, end: float) -> tuple[Bend | None, Bend | None]:
    """Return the bend and the whammy bar curve, in standard shapes, between two positions of a note's `curve`.

    A tied note, which has `start` above 0, gets no bend while the pitch is held.
    """
    first = bisect_right(curve.points, start, lo=1, key=attrgetter("position")) - 1
    section = Bend(curve.points[first : bisect_left(curve.points, end, lo=first + 1, key=attrgetter("position"))])
    values = [point.cents for point in section.points]
    if max(map(abs, values)) < _MIN_BEND_CENTS:
        return None, None
    is_bend = -min(values) < max(values) <= _MAX_BEND_CENTS
    if is_bend and start and max(values) - min(values) < _MIN_BEND_CENTS:
        return None, None
    shape = classify_bend(section) if is_bend else classify_whammy(section)
    standard_curve = build_bend_curve(shape[0], 50 * round(shape[1] / 50)) if shape else None
    return (standard_curve, None) if is_bend else (None, standard_curve)
