"""Break bars into justified systems, and draw their staves. The symbols are those of the text tab."""

from collections.abc import Iterator, Sequence
from itertools import groupby, pairwise
from typing import NamedTuple

from gtr_ctrl.formats.pdf.canvas import Canvas, estimate_text_width
from gtr_ctrl.formats.pdf.rhythm import RHYTHM_HEIGHT, PositionedBeat, draw_voice
from gtr_ctrl.formats.text_tab.cells import Column, ColumnPosition, build_columns, get_row_labels
from gtr_ctrl.formats.text_tab.layout import format_heading
from gtr_ctrl.formats.text_tab.writer import sanitize_line
from gtr_ctrl.score import QUARTER, Bar, Score
from gtr_ctrl.score.note_links import link_notes

SYSTEM_WIDTH = 520.0
_LABEL_WIDTH = 16.0
_STAFF_WIDTH = SYSTEM_WIDTH - _LABEL_WIDTH
_LINE_SPACING = 7.0
_FRET_SIZE = 8.0
_CAPTION_SIZE = 7.5
_BAR_PADDING = 10.0
_QUARTER_WIDTH = 17.0  # spacing grows with the square root of the duration, as in engraved music
_MAX_LAST_SYSTEM_STRETCH = 1.5
_STAFF_COLOR = "#777"


class _SpacedBar(NamedTuple):
    """A bar at its natural width."""

    bar_index: int
    track_columns: list[dict[ColumnPosition, Column]]
    offsets: dict[ColumnPosition, float]  # from the bar line
    width: float


def draw_systems(score: Score) -> Iterator[list[Canvas]]:
    """Yield each system as one block per staff. A track is omitted from each system in which it is silent."""
    labels = [get_row_labels(track) for track in score.tracks]
    systems = _break_into_systems(_space_bars(score, labels))
    for system in systems:
        scale = _STAFF_WIDTH / sum(bar.width for bar in system)
        if system is systems[-1]:
            scale = min(scale, _MAX_LAST_SYSTEM_STRETCH)
        active_indices = [i for i in range(len(score.tracks)) if any(bar.track_columns[i] for bar in system)] or [0]
        yield [
            _StaffPainter(score, index, labels[index], system, scale).draw(has_headings=index == active_indices[0])
            for index in active_indices
        ]


def _space_bars(score: Score, labels: Sequence[list[str]]) -> Iterator[_SpacedBar]:
    linked_tracks = [link_notes(track) for track in score.tracks]
    for bar_index in range(len(score.bars)):
        track_columns = [
            build_columns(track, row_labels, linked_bars[bar_index])
            for track, row_labels, linked_bars in zip(score.tracks, labels, linked_tracks, strict=True)
        ]
        # Rests have no text, but need a position.
        ticks = {0, *(tick for track in score.tracks for tick, _ in track.bars[bar_index].timed_beats())}
        positions = sorted(set(map(ColumnPosition, ticks)).union(*track_columns))
        end = ColumnPosition(max(score.bar_ticks(bar_index), positions[-1].tick))
        offsets = {}
        offset = _BAR_PADDING
        for position, following in pairwise((*positions, end)):
            offsets[position] = offset
            texts = (
                text for columns in track_columns if position in columns for text in columns[position].cells.values()
            )
            text_width = estimate_text_width(max(texts, key=len, default="0"), _FRET_SIZE) + 3
            offset += max(text_width, _QUARTER_WIDTH * ((following.tick - position.tick) / QUARTER) ** 0.5)
        yield _SpacedBar(bar_index, track_columns, offsets, offset + _BAR_PADDING / 3)


def _break_into_systems(bars: Iterator[_SpacedBar]) -> list[list[_SpacedBar]]:
    systems: list[list[_SpacedBar]] = [[]]
    for bar in bars:
        if systems[-1] and sum(other.width for other in systems[-1]) + bar.width > _STAFF_WIDTH:
            systems.append([])
        systems[-1].append(bar)
    return systems


class _StaffPainter:
    """Draws one track of one system."""

    def __init__(
        self, score: Score, track_index: int, labels: list[str], system: list[_SpacedBar], scale: float
    ) -> None:
        self._score = score
        self._track = score.tracks[track_index]
        self._labels = labels
        self._system = system
        self._scale = scale
        self._font_size = _FRET_SIZE * min(scale, 1)  # a bar that is wider than the page is shrunk
        self._canvas = Canvas()
        self._bar_lines = [_LABEL_WIDTH]
        self._columns: list[tuple[float, Column]] = []
        for bar in system:
            columns = sorted(bar.track_columns[track_index].items())
            self._columns += [(self._bar_lines[-1] + scale * bar.offsets[position], text) for position, text in columns]
            self._bar_lines.append(self._bar_lines[-1] + scale * bar.width)

    def draw(self, has_headings: bool) -> Canvas:
        canvas = self._canvas
        if has_headings:
            headings = [
                sanitize_line(format_heading(self._score, bar.bar_index, bar.bar_index == 0)) for bar in self._system
            ]
            canvas.draw_captions(list(zip(self._bar_lines, headings, strict=False)), _CAPTION_SIZE, SYSTEM_WIDTH)
        if len(self._score.tracks) > 1:
            canvas.draw_captions([(0, sanitize_line(self._track.name))], _CAPTION_SIZE, SYSTEM_WIDTH)
        words = [(x - 2, sanitize_line(column.above)) for x, column in self._columns]
        canvas.draw_captions(words, _FRET_SIZE, SYSTEM_WIDTH)
        self._draw_techniques()
        self._draw_staff(top=canvas.height + 6)
        self._draw_rhythm()
        return canvas

    def _draw_techniques(self) -> None:
        """Draw a label such as "PM" over each run of columns that has it, with a line to the run's end."""
        if not any(column.below for _, column in self._columns):
            return
        self._canvas.height += 7
        y = self._canvas.height
        for label, run in groupby(self._columns, lambda item: item[1].below):
            positions = [x for x, _ in run]
            if label:
                self._canvas.draw_text(positions[0] - 3, y, label, 5.5)
                label_end = positions[0] + estimate_text_width(label, 5.5) + 1
                if positions[-1] > label_end:
                    self._canvas.draw_polyline([(label_end, y - 2), (positions[-1], y - 2), (positions[-1], y)], 0.3)

    def _draw_staff(self, top: float) -> None:
        canvas = self._canvas
        bottom = top + (len(self._labels) - 1) * _LINE_SPACING
        for row_index, label in enumerate(self._labels):
            y = top + row_index * _LINE_SPACING
            canvas.draw_text(0, y + 2, label, 6)
            canvas.draw_line(self._bar_lines[0], y, self._bar_lines[-1], y, 0.35, _STAFF_COLOR)
        canvas.draw_line(self._bar_lines[0], top, self._bar_lines[0], bottom)
        for spaced, (left, right) in zip(self._system, pairwise(self._bar_lines), strict=True):
            self._draw_bar_lines(self._score.bars[spaced.bar_index], left, right, top, bottom)
        for x, column in self._columns:
            start = x - estimate_text_width("0", self._font_size) / 2
            for row_index, text in column.cells.items():
                y = top + row_index * _LINE_SPACING
                end = start + estimate_text_width(text, self._font_size)
                canvas.draw_line(start - 0.5, y, end + 0.3, y, 2, "white")  # erases the staff line
                canvas.draw_text(start, y + 0.3 * self._font_size, text, self._font_size)
        canvas.height = bottom + 4

    def _draw_bar_lines(self, bar: Bar, left: float, right: float, top: float, bottom: float) -> None:
        canvas = self._canvas
        canvas.draw_line(right, top, right, bottom)
        if bar.double_bar and not bar.repeat_plays:
            canvas.draw_line(right - 2, top, right - 2, bottom)
        for has_sign, x, direction in ((bar.repeat_open, left, 1), (bar.repeat_plays, right, -1)):
            if has_sign:
                canvas.draw_line(x, top, x, bottom, 2)
                canvas.draw_line(x + 2.5 * direction, top, x + 2.5 * direction, bottom)
                for offset in (-_LINE_SPACING, _LINE_SPACING):
                    canvas.draw_dot(x + 5 * direction, (top + bottom + offset * 1.6) / 2)

    def _draw_rhythm(self) -> None:
        """Draw one row for each voice that has notes."""
        row_count = 1
        for spaced, left in zip(self._system, self._bar_lines, strict=False):
            voices = self._track.bars[spaced.bar_index].voices
            for row_index, voice in enumerate(voice for voice in voices if any(beat.notes for beat in voice)):
                beats = []
                tick = 0
                for beat in voice:
                    if not (beat.grace or beat.blank):
                        beats.append(
                            PositionedBeat(beat, tick, left + self._scale * spaced.offsets[ColumnPosition(tick)])
                        )
                    tick += beat.ticks
                top = self._canvas.height + row_index * RHYTHM_HEIGHT
                draw_voice(self._canvas, beats, self._score.bars[spaced.bar_index].metre, top)
                row_count = max(row_count, row_index + 1)
        self._canvas.height += row_count * RHYTHM_HEIGHT
