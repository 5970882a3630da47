"""Bars that an edit must leave exactly as they are, although notes link them to the bars that it changes."""

from collections.abc import Callable, Collection, Iterator, Mapping

from gtr_ctrl.editing.planning import EditPlan
from gtr_ctrl.generation.request import BarPlan
from gtr_ctrl.score import Score, Track
from gtr_ctrl.score.boundaries import find_edge_notes
from gtr_ctrl.score.note_links import links_to_next_note


def links_to_next_bar(track: Track, bar_index: int) -> bool:
    """Return whether the bar ends on a hammer-on or slide, whose target is in the next bar."""
    last_beats = [voice[-1] for voice in track.bars[bar_index].voices if voice]
    return any(links_to_next_note(note) for beat in last_beats for note in beat.notes)


def find_linked_bars(track: Track, locked_indices: Collection[int]) -> set[int]:
    """Return the unlocked bars with the origin of a locked tie, or the target of a locked hammer-on or slide."""
    linked_indices: set[int] = set()
    last_bar_indices: dict[tuple[int, int], int] = {}  # by voice and string, the bar of the latest note
    for bar_index in range(max(locked_indices, default=-1) + 1):
        first_notes = find_edge_notes(track, range(bar_index, bar_index + 1))
        if bar_index in locked_indices:
            tied_keys = [key for key, first in first_notes.items() if first.note.tie]
            linked_indices.update(last_bar_indices[key] for key in tied_keys if key in last_bar_indices)
            if links_to_next_bar(track, bar_index):
                linked_indices.add(bar_index + 1)
        last_bar_indices |= dict.fromkeys(first_notes, bar_index)
    return linked_indices.difference(locked_indices)


def apply_locks(plan: EditPlan, locked_bars: Mapping[int, Collection[int]]) -> EditPlan:
    """Return `plan` with `locked_bars`, which has bar indices by track index.

    A track keeps its first beat if a locked hammer-on or slide leads into it.
    """
    start = plan.bar_indices.start
    first_beats = {}  # by header index
    for track_index in plan.track_indices:
        track = plan.score.tracks[track_index]
        is_target = start - 1 in locked_bars.get(track_index, ()) and links_to_next_bar(track, start - 1)
        if is_target and (voices := track.bars[start].voices) and voices[0] and voices[0][0].notes:
            first_beats[plan.header_track_indices.index(track_index)] = voices[0][0]

    def iter_bar_plans(get_partial_score: Callable[[], Score]) -> Iterator[BarPlan]:
        bar_plans = plan.planner(get_partial_score)
        yield next(bar_plans)._replace(forced_first_beats=first_beats)
        yield from bar_plans

    return plan._replace(planner=iter_bar_plans, locked_bars=locked_bars)
