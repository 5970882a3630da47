"""Rhythm notation beside a tablature staff: stems, beams, flags, dots, rests and tuplet numbers."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from operator import itemgetter
from typing import NamedTuple

from gtr_ctrl.formats.pdf.canvas import Canvas
from gtr_ctrl.score import WHOLE, Beat, Metre

RHYTHM_HEIGHT = 21.0  # of one voice, with its tuplet numbers
_STEM_LENGTH = 12.0
_BEAM_SPACING = 2.6
_BEAM_WIDTH = 1.4
_PARTIAL_BEAM_LENGTH = 3.5


class PositionedBeat(NamedTuple):
    beat: Beat
    tick: int
    x: float

    @property
    def beam_count(self) -> int:
        """1 for an eighth note, 2 for a sixteenth, and so on."""
        return max(self.beat.duration.value.bit_length() - 3, 0)


def draw_voice(canvas: Canvas, beats: Sequence[PositionedBeat], metre: Metre, top: float) -> None:
    """Draw the rhythm of one voice of one bar, from `top` down."""
    for group in group_by_beam(beats, metre):
        for positioned in group:
            if positioned.beat.notes:
                _draw_stem(canvas, positioned, top)
            else:
                _draw_rest(canvas, positioned, top)
            for dot_index in range(positioned.beat.duration.dots):
                canvas.draw_dot(positioned.x + 4 + 2.4 * dot_index, top + 3, radius=0.6)
        if group[0].beat.notes:
            _draw_beams(canvas, group, top + _STEM_LENGTH)
    for group in _group_tuplets(beats):
        center = (group[0].x + group[-1].x) / 2
        y = top + _STEM_LENGTH + 4
        canvas.draw_text(center, y + 2, str(group[0].beat.duration.tuplet[0]), 6, anchor="middle")
        if len(group) > 1:
            canvas.draw_polyline([(group[0].x, y - 2), (group[0].x, y), (center - 3, y)], 0.4)
            canvas.draw_polyline([(center + 3, y), (group[-1].x, y), (group[-1].x, y - 2)], 0.4)


def group_by_beam(beats: Sequence[PositionedBeat], metre: Metre) -> Iterator[list[PositionedBeat]]:
    """Group the consecutive short notes that start in one pulse. A rest or a longer note is a group of its own."""

    def get_group_key(positioned: PositionedBeat) -> tuple[bool, int]:
        is_beamed = bool(positioned.beat.notes and positioned.beam_count)
        return is_beamed, positioned.tick // metre.pulse_ticks if is_beamed else positioned.tick

    return (list(group) for _, group in groupby(beats, get_group_key))


def _group_tuplets(beats: Sequence[PositionedBeat]) -> Iterator[list[PositionedBeat]]:
    """Yield each tuplet. It ends where its length is a plain note value again."""
    for (count, _), run in groupby(beats, lambda positioned: positioned.beat.duration.tuplet):
        if count == 1:
            continue
        group: list[PositionedBeat] = []
        for positioned in run:
            group.append(positioned)
            ticks = sum(member.beat.ticks for member in group)
            if len(group) > 1 and WHOLE % ticks == 0 and (WHOLE // ticks).bit_count() == 1:
                yield group
                group = []
        if group:
            yield group


def _draw_stem(canvas: Canvas, positioned: PositionedBeat, top: float) -> None:
    """Half and whole notes have a hollow head, and a whole note has no stem."""
    value = positioned.beat.duration.value
    if value > 1:
        canvas.draw_line(positioned.x, top + 1, positioned.x, top + _STEM_LENGTH)
    if value <= 2:
        canvas.draw_dot(positioned.x, top + 3, radius=1.9, fill="white")


def _draw_beams(canvas: Canvas, group: Sequence[PositionedBeat], bottom: float) -> None:
    for level in range(max(positioned.beam_count for positioned in group)):
        y = bottom - level * _BEAM_SPACING - _BEAM_WIDTH / 2
        if len(group) == 1:
            canvas.draw_line(group[0].x, y + 0.5, group[0].x + _PARTIAL_BEAM_LENGTH, y - 3, 0.9)  # a flag
            continue
        for has_beam, run in groupby([(member.beam_count > level, member) for member in group], itemgetter(0)):
            first, *others = (member for _, member in run)
            if has_beam and others:
                canvas.draw_line(first.x, y, others[-1].x, y, _BEAM_WIDTH)
            elif has_beam:
                direction = 1 if first is group[0] else -1
                canvas.draw_line(first.x, y, first.x + direction * _PARTIAL_BEAM_LENGTH, y, _BEAM_WIDTH)


def _draw_rest(canvas: Canvas, positioned: PositionedBeat, top: float) -> None:
    x = positioned.x
    value = positioned.beat.duration.value
    if value <= 2:  # a whole rest hangs from its line, and a half rest sits on it
        y = top + (7 if value == 1 else 5)
        canvas.draw_line(x - 3.5, top + 6, x + 3.5, top + 6, 0.4)
        canvas.draw_line(x - 2.2, y, x + 2.2, y, 2)
    elif value == 4:
        outline = [(-1, 1), (1.4, 3.6), (-0.8, 5.8), (1.5, 8.6), (-1, 8.2), (0.2, 11)]
        canvas.draw_polyline([(x + dx, top + dy) for dx, dy in outline], 1.0)
    else:
        canvas.draw_line(x + 1.8, top + 2.5, x - 0.4, top + _STEM_LENGTH - 1)
        for level in range(positioned.beam_count):
            hook_x = x + 1.8 - 0.65 * level
            y = top + 3 + 2.5 * level
            canvas.draw_dot(hook_x - 2.8, y, radius=0.7)
            canvas.draw_line(hook_x - 2.8, y + 0.6, hook_x, y - 0.2)
