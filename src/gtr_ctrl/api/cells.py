"""The cells of an arrangement, and their resolution to bars and tracks."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from typing import NamedTuple

from gtr_ctrl.api.validation import parse_bar_range, parse_track_numbers
from gtr_ctrl.errors import GtrCtrlError, Parameter, RequestError
from gtr_ctrl.score import Score
from gtr_ctrl.transforms.selection import group_into_ranges


class Cell(NamedTuple):
    """Some bars of one track, usually a section of `describe_arrangement`."""

    bars: str | int | range  # 1-based numbers, such as "9-16"
    track: int  # 1-based
    chords: str | None = None  # as the option `chords`, from the cell's first bar
    controls: str | None = None  # a role and track controls, such as "lead:bend"


class UnlockedRun(NamedTuple):
    """Consecutive bars of `cell` that are not locked. Indices are 0-based."""

    cell: Cell
    track_index: int
    bar_indices: range
    offset: int  # the number of bars of `cell` before `bar_indices`


def resolve_locked_bars(song: Score, locked: Iterable[Cell]) -> dict[int, set[int]]:
    """Return the locked bar indices by track index."""
    locked_bars: dict[int, set[int]] = defaultdict(set)
    for cell in locked:
        track_index, bar_indices = _resolve_cell(song, cell, "locked")
        locked_bars[track_index].update(bar_indices)
    return dict(locked_bars)


def resolve_unlocked_runs(
    song: Score, cells: Iterable[Cell], locked_bars: Mapping[int, Collection[int]]
) -> list[UnlockedRun]:
    """Return the parts of `cells` outside `locked_bars`. Raises RequestError if there are none, or if cells overlap."""
    runs = []
    selected_bars = defaultdict[int, set[int]](set)
    for cell in cells:
        track_index, bar_indices = _resolve_cell(song, cell, "cells")
        if overlap := selected_bars[track_index].intersection(bar_indices):
            raise RequestError(f"two cells have bar {min(overlap) + 1} of track {cell.track}; omit one", "cells")
        selected_bars[track_index].update(bar_indices)
        runs += [
            UnlockedRun(cell, track_index, run, run.start - bar_indices.start)
            for run in group_into_ranges(set(bar_indices).difference(locked_bars.get(track_index, ())))
        ]
    if not runs:
        raise RequestError(
            "every selected cell is locked; unlock one" if selected_bars else "no cell is selected; select one", "cells"
        )
    return runs


def _resolve_cell(song: Score, cell: Cell, parameter: str) -> tuple[int, range]:
    if not isinstance(cell, Cell) or not isinstance(cell.track, int):
        raise RequestError(t"{Parameter(parameter)} cannot have {cell!r}; expected Cell(bars, track)", parameter)
    (track_index,) = parse_track_numbers(cell.track, song, parameter)
    try:
        return track_index, parse_bar_range(cell.bars, len(song.bars), clip=False)
    except GtrCtrlError as error:
        raise RequestError(
            f"a cell cannot have the bars {cell.bars!r}; expected a bar or a range within 1-{len(song.bars)}", parameter
        ) from error
