"""Ties, hammer-ons, slides and simile signs that cross the boundary of a range of bars."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from gtr_ctrl.score.model import Track, TrackBar
from gtr_ctrl.score.note_links import get_link_key, links_to_next_note
from gtr_ctrl.score.notes import Note


class NotePosition(NamedTuple):
    """A note and its indices in a track."""

    bar_index: int
    voice_index: int
    beat_index: int
    note_index: int
    note: Note


def find_edge_notes(track: Track, bar_indices: range, *, last: bool = False) -> dict[tuple[int, int], NotePosition]:
    """Return the first note in `bar_indices`, or the `last`, by voice and string (or drum)."""
    positions: dict[tuple[int, int], NotePosition] = {}
    for bar_index in bar_indices:
        for voice_index, voice in enumerate(track.bars[bar_index].voices):
            for beat_index, beat in enumerate(voice):
                for note_index, note in enumerate(beat.notes):
                    if (key := (voice_index, get_link_key(track, note))) not in positions or last:
                        positions[key] = NotePosition(bar_index, voice_index, beat_index, note_index, note)
    return positions


def replace_notes(track: Track, replacements: Iterable[tuple[NotePosition, Note]]) -> Track:
    """Return `track` with the note at each position replaced."""
    bars = list(track.bars)
    for (bar_index, voice_index, beat_index, note_index, _), note in replacements:
        voices = [list(voice) for voice in bars[bar_index].voices]
        beat = voices[voice_index][beat_index]
        notes = (*beat.notes[:note_index], note, *beat.notes[note_index + 1 :])
        voices[voice_index][beat_index] = replace(beat, notes=notes)
        bars[bar_index] = replace(bars[bar_index], voices=tuple(map(tuple, voices)))
    return replace(track, bars=tuple(bars))


def remove_link(note: Note) -> Note:
    """Return `note` without the hammer-on or slide that needs a following note."""
    return replace(note, hammer=False, slides=tuple(slide for slide in note.slides if slide not in ("shift", "legato")))


def remove_incoming_ties(track: Track, bar_indices: range) -> Track:
    """Return `track` without the ties in `bar_indices` whose origin is outside those bars."""
    first_notes = find_edge_notes(track, bar_indices).values()
    return replace_notes(track, [(first, replace(first.note, tie=False)) for first in first_notes if first.note.tie])


def remove_outgoing_links(track: Track, bar_indices: range) -> Track:
    """Return `track` without the hammer-ons and slides in `bar_indices` whose target is outside those bars."""
    last_notes = find_edge_notes(track, bar_indices, last=True).values()
    return replace_notes(
        track, [(last, remove_link(last.note)) for last in last_notes if links_to_next_note(last.note)]
    )


def remove_stale_similes(bars: Sequence[TrackBar], start: int = 0) -> tuple[TrackBar, ...]:
    """From index `start` on, a bar keeps its simile sign only if it equals the bar that the sign refers to."""

    def is_repetition(index: int, simile: str) -> bool:
        source = index - (1 if simile == "one" else 2)
        return (
            source >= 0
            and index < len(bars)
            and bars[index].simile == simile
            and bars[source].voices == bars[index].voices
        )

    def is_valid(index: int) -> bool:
        if bars[index].simile == "one":
            return is_repetition(index, "one")
        first = index - 1 if bars[index].simile == "second" else index
        return is_repetition(first, "first") and is_repetition(first + 1, "second")

    return tuple(
        replace(bar, simile=None) if bar.simile and index >= start and not is_valid(index) else bar
        for index, bar in enumerate(bars)
    )
