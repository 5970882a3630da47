"""Splitting of one beat into tied beats."""

from collections.abc import Sequence

from msgspec.structs import replace

from gtr_ctrl.score.duration import Duration
from gtr_ctrl.score.notes import Beat, Note


def split_into_tied_beats(beat: Beat, durations: Sequence[Duration], drums: bool) -> list[Beat]:
    """Return one beat for each of `durations`.

    Drums and dead notes do not sustain, so rests follow them. Hammer-ons and outgoing slides move to the last tie.
    """
    if len(durations) == 1:
        return [replace(beat, duration=durations[0])]
    first_notes, middle_notes, last_notes = [], [], []
    for note in beat.notes:
        if drums or note.dead:
            first_notes.append(note)
            continue
        incoming_slides = tuple(slide for slide in note.slides if slide.startswith("in_"))
        outgoing_slides = tuple(slide for slide in note.slides if slide not in incoming_slides)
        tied_note = Note(note.string, note.fret, tie=True, let_ring=note.let_ring, velocity=note.velocity)
        first_notes.append(replace(note, hammer=False, slides=incoming_slides))
        middle_notes.append(tied_note)
        last_notes.append(replace(tied_note, hammer=note.hammer, slides=outgoing_slides))
    return [
        replace(beat, duration=durations[0], notes=tuple(first_notes)),
        *(Beat(duration, tuple(middle_notes)) for duration in durations[1:-1]),
        Beat(durations[-1], tuple(last_notes)),
    ]
