"""Horizontal layout: the offset of each column, and the line breaks between systems. All widths are in characters."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from gtr_ctrl.formats.text_tab.cells import Column, ColumnPosition, build_columns
from gtr_ctrl.score import WHOLE, Bar, Score, Track
from gtr_ctrl.score.model import Swing
from gtr_ctrl.score.note_links import link_notes

_SIXTEENTH = WHOLE // 16
MAX_COLUMN_SPACING = 16
_MAX_BAR_LINE_WIDTH = 2


class BarSegment(NamedTuple):
    """A bar, or a part of a bar that is wider than a line."""

    width: int  # without `bar_line`
    heading: str
    track_columns: list[list[tuple[int, Column]]]  # for each track, the offset and content of each column
    opens_repeat: bool
    bar_line: str  # empty if the bar continues on the next line

    @property
    def total_width(self) -> int:
        return self.width + len(self.bar_line)


def build_systems(
    score: Score, tracks: Sequence[Track], labels: Sequence[list[str]], bar_indices: range, max_width: int
) -> list[list[BarSegment]]:
    """Break the bars into systems of at most `max_width`. `labels` has the row labels of each of `tracks`."""
    linked_tracks = [link_notes(track) for track in tracks]
    systems: list[list[BarSegment]] = [[]]
    system_width = 0
    for bar_index in bar_indices:
        track_columns = [
            build_columns(track, row_labels, linked_bars[bar_index])
            for track, row_labels, linked_bars in zip(tracks, labels, linked_tracks, strict=True)
        ]
        heading = format_heading(score, bar_index, is_first=bar_index == bar_indices[0])
        for segment in _split_bar(score, bar_index, heading, track_columns, max_width):
            if systems[-1] and system_width + segment.total_width > max_width:
                systems.append([])
                system_width = 0
            systems[-1].append(segment)
            system_width += segment.total_width
    return systems


def format_heading(score: Score, bar_index: int, is_first: bool) -> str:
    """Return the bar number, the bar's marks, and what changed since the previous rendered bar."""
    bar = score.bars[bar_index]
    previous = None if is_first else score.bars[bar_index - 1]
    labels = [str(bar_index + 1)]
    if bar.marker:
        labels.append(f"[{bar.marker.label}]")
    if not previous or previous.metre != bar.metre:
        labels.append(f"{bar.metre.beats}/{bar.metre.unit}")
    if bar.tempos:
        labels.append(f"{', '.join(f'{change.bpm:g}' for change in bar.tempos)} bpm")
    if bar.swing != (previous.swing if previous else None):
        labels.append(format_swing(bar.swing))
    if bar.endings:
        labels.append(f"ending {','.join(map(str, bar.endings))}")
    if bar.repeat_plays:
        labels.append(f"x{bar.repeat_plays}")
    return " ".join([*labels, *bar.directions])


def format_swing(swing: Swing | None) -> str:
    if swing is None:
        return "straight"
    return "swing" if swing == "eighth" else f"swing ({swing.replace('_', ' ')}s)"


def _get_bar_line(bar: Bar) -> str:
    if bar.repeat_plays:
        return ":|"
    return "||" if bar.double_bar else "|"


def _get_cell_width(text: str) -> int:
    """A dash follows each cell, except one that ends in a hammer-on or a slide, which joins the next note."""
    return len(text) if text[-1] in "hp/\\" else len(text) + 1


def _split_bar(
    score: Score, bar_index: int, heading: str, track_columns: list[dict[ColumnPosition, Column]], max_width: int
) -> Iterator[BarSegment]:
    """Space the columns in proportion to their duration, and yield one segment for each line that the bar needs."""
    bar = score.bars[bar_index]
    positions = sorted({ColumnPosition(0)}.union(*track_columns))
    end_tick = max(score.bar_ticks(bar_index), positions[-1].tick + _SIXTEENTH)
    gaps = [later - earlier for earlier, later in pairwise((*(position.tick for position in positions), end_tick))]
    sixteenth_width = 2 if any(0 < gap < 2 * _SIXTEENTH for gap in gaps) else 1
    opens_repeat = bar.repeat_open
    positioned: list[list[tuple[int, Column]]] = [[] for _ in track_columns]
    offset = 2 if opens_repeat else 1
    for position, gap in zip(positions, gaps, strict=True):
        texts = [text for columns in track_columns if position in columns for text in columns[position].cells.values()]
        text_width = max(map(_get_cell_width, texts), default=1)
        spacing = max(text_width, min(sixteenth_width * gap // _SIXTEENTH, MAX_COLUMN_SPACING))
        if offset + spacing + _MAX_BAR_LINE_WIDTH > max_width and any(positioned):
            yield BarSegment(offset, heading, positioned, opens_repeat, "")
            heading = ""
            opens_repeat = False
            positioned = [[] for _ in track_columns]
            offset = 1
        for columns, track_output in zip(track_columns, positioned, strict=True):
            if position in columns:
                track_output.append((offset, columns[position]))
        offset += spacing
    yield BarSegment(offset, heading, positioned, opens_repeat, _get_bar_line(bar))
