"""Regenerating cells of an arrangement, as a sequence of rewrites."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import batched, pairwise
from string import digits
from typing import NamedTuple, Unpack

from gtr_ctrl.api.arrangement import list_section_starts
from gtr_ctrl.api.cells import Cell, UnlockedRun, resolve_locked_bars, resolve_unlocked_runs
from gtr_ctrl.api.edit_runner import LaterEdits, run_edit
from gtr_ctrl.api.loading import resolve_tab
from gtr_ctrl.api.options import Options, parse_options
from gtr_ctrl.api.results import Take
from gtr_ctrl.api.streaming import PartialTakeCallback
from gtr_ctrl.api.track_parsing import check_track_controls, parse_track_controls
from gtr_ctrl.api.validation import AnyPath, split_names
from gtr_ctrl.editing import planning
from gtr_ctrl.editing.locks import apply_locks
from gtr_ctrl.editing.song_key import estimate_tonality
from gtr_ctrl.editing.track_controls import apply_track_specs
from gtr_ctrl.errors import RequestError
from gtr_ctrl.generation.request import TrackSpec
from gtr_ctrl.score import Score
from gtr_ctrl.score.harmony import Chord
from gtr_ctrl.score.instruments import get_track_instrument
from gtr_ctrl.score.parsing import parse_chords
from gtr_ctrl.score.sections import normalize_section_name
from gtr_ctrl.tokenization.compact.vocabulary import MAX_TRACKS

type _Progression = tuple[tuple[Chord, ...], ...]


class _Rewrite(NamedTuple):
    """Tracks that are decoded together."""

    bar_indices: range
    chords: _Progression
    track_specs: dict[int, TrackSpec]  # by track index


def rewrite_cells(
    tab: Score | AnyPath,
    cells: Sequence[Cell] | None = None,
    *,
    locked: Sequence[Cell] = (),
    genre: str | None = None,
    encoding: str | None = None,
    on_bars: PartialTakeCallback | None = None,
    **options: Unpack[Options],
) -> list[Take]:
    """Regenerate cells of an arrangement, from the first bar on. The other arguments are those of `rewrite`.

    Cells with the same bars are decoded together, and one without chords follows those of the others. Sections that
    were equal stay equal if their cells have the same chords and controls.

    Args:
        cells: by default, each cell of `describe_arrangement` that has notes.
        locked: cells that stay as they are, even where `cells` includes them.
    """
    song, remarks = resolve_tab(tab, encoding)
    song_key = estimate_tonality(song).key
    parsed_options = parse_options(options, song_key=song_key)
    controls = parsed_options.controls
    locked_bars = resolve_locked_bars(song, locked)
    runs = resolve_unlocked_runs(song, _list_sounding_cells(song) if cells is None else cells, locked_bars)

    def parse_run_chords(run: UnlockedRun) -> _Progression:
        chords = parse_chords(run.cell.chords, controls.key or song_key) if run.cell.chords else ()
        return _rotate_chords(chords, run.offset)

    runs_by_bars = defaultdict[range, dict[_Progression, list[UnlockedRun]]](lambda: defaultdict(list))
    for run in runs:
        runs_by_bars[run.bar_indices][parse_run_chords(run)].append(run)
    rewrites = []
    for bar_indices in sorted(runs_by_bars, key=lambda bar_indices: (bar_indices.start, bar_indices.stop)):
        runs_by_chords = runs_by_bars[bar_indices]
        if first_chords := next(filter(None, runs_by_chords), None):
            runs_by_chords[first_chords] += runs_by_chords.pop((), [])
        for chords, chord_runs in runs_by_chords.items():
            for batch in batched(chord_runs, MAX_TRACKS, strict=False):
                track_specs = {run.track_index: _parse_cell_controls(song, run) for run in batch}
                check_track_controls(track_specs.values(), controls.difficulty, parameter="cells")
                rewrite_chords = chords or _rotate_chords(controls.chords, batch[0].offset)
                rewrites.append(_Rewrite(bar_indices, rewrite_chords, track_specs))

    def plan_rewrite(index: int, edited: Score | None) -> planning.EditPlan:
        bar_indices, chords, track_specs = rewrites[index]
        earlier_ranges = [
            earlier.bar_indices for earlier in rewrites[:index] if _is_repetition(song, rewrites[index], earlier)
        ]
        rewrite_controls = controls._replace(chords=chords)
        plan = planning.plan_infill(song, bar_indices, sorted(track_specs), rewrite_controls, earlier_ranges, edited)
        return apply_locks(apply_track_specs(plan, track_specs), locked_bars)

    later_edits = LaterEdits([rewrite.bar_indices for rewrite in rewrites[1:]], plan_rewrite)
    return run_edit(song, plan_rewrite(0, None), parsed_options, genre, encoding, remarks, later_edits, on_bars=on_bars)


def _list_sounding_cells(song: Score) -> list[Cell]:
    cells = [
        Cell(range(start + 1, stop + 1), track_number)
        for start, stop in pairwise((*list_section_starts(song), len(song.bars)))
        for track_number, track in enumerate(song.tracks, 1)
        if any(bar.note_count for bar in track.bars[start:stop])
    ]
    if not cells:
        raise RequestError("the song has no notes to regenerate; select the cells to fill", "cells")
    return cells


def _is_repetition(song: Score, rewrite: _Rewrite, earlier: _Rewrite) -> bool:
    """Return whether both have the same settings, and either one section name or the same notes in `song`."""
    if (rewrite.chords, rewrite.track_specs) != (earlier.chords, earlier.track_specs):
        return False
    first_bars = (song.bars[rewrite.bar_indices.start], song.bars[earlier.bar_indices.start])
    names = [normalize_section_name(bar.marker.label).rstrip(digits) if bar.marker else "" for bar in first_bars]
    if names[0] and names[0] == names[1]:
        return True
    bar_pairs = [
        (song.tracks[track_index].bars[index], song.tracks[track_index].bars[earlier_index])
        for track_index in rewrite.track_specs
        for index, earlier_index in zip(rewrite.bar_indices, earlier.bar_indices, strict=False)
    ]
    return any(bar.note_count for bar, _ in bar_pairs) and all(bar.voices == other.voices for bar, other in bar_pairs)


def _rotate_chords(chords: _Progression, bar_count: int) -> _Progression:
    """Return the repeating progression `chords` as it continues after `bar_count` bars."""
    offset = bar_count % (len(chords) or 1)
    return chords[offset:] + chords[:offset]


def _parse_cell_controls(song: Score, run: UnlockedRun) -> TrackSpec:
    names = split_names(str(run.cell.controls or "").replace(":", " "))
    return parse_track_controls(get_track_instrument(song.tracks[run.track_index]), names, "cells")
