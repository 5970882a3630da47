"""Resolution of ties, hammer-ons and slides to the notes that they connect."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from gtr_ctrl.score.grace_notes import Voice, expand_grace_notes
from gtr_ctrl.score.model import MAX_VOICES, Track, TrackBar
from gtr_ctrl.score.notes import Beat, Note

MAX_LINK_DISTANCE_BARS = 3  # tab editors do not link notes that are further apart


class LinkedBeat(NamedTuple):
    """A beat, with the note at the other end of each link. The keys are indices into `beat.notes`."""

    beat: Beat
    origins: dict[int, Note]
    targets: dict[int, Note]


# Link key -> (bar index, beat, note index) of the most recent note in one voice.
type _LatestNotes = dict[int, tuple[int, LinkedBeat, int]]


def links_to_next_note(note: Note) -> bool:
    """Return whether `note` has a hammer-on or a slide that needs a following note."""
    return note.hammer or "shift" in note.slides or "legato" in note.slides


def get_link_key(track: Track, note: Note) -> int:
    """Return the value that linked notes share: the string, or the drum number."""
    return note.fret if track.drums else note.string


def link_notes(track: Track, bars: Iterable[TrackBar] | None = None) -> list[list[list[LinkedBeat]]]:
    """Return linked beats as [bar][voice][beat], with grace notes expanded. `bars` defaults to `track.bars`."""
    latest_by_voice: list[_LatestNotes] = [{} for _ in range(MAX_VOICES)]
    return [
        [
            list(_link_voice(track, bar_index, voice, latest_notes))
            for voice, latest_notes in zip(bar.voices, latest_by_voice, strict=False)
        ]
        for bar_index, bar in enumerate(track.bars if bars is None else bars)
    ]


def _link_voice(track: Track, bar_index: int, voice: Voice, latest_notes: _LatestNotes) -> Iterator[LinkedBeat]:
    """Yield the linked beats of `voice`. Updates `latest_notes`, and the `targets` of earlier beats."""
    for beat in expand_grace_notes(voice):
        linked = LinkedBeat(beat, {}, {})
        for note_index, note in enumerate(beat.notes):
            key = get_link_key(track, note)
            if latest := latest_notes.get(key):
                origin_bar_index, origin_beat, origin_index = latest
                origin = origin_beat.beat.notes[origin_index]
                if (note.tie or links_to_next_note(origin)) and bar_index - origin_bar_index <= MAX_LINK_DISTANCE_BARS:
                    linked.origins[note_index] = origin
                    origin_beat.targets[origin_index] = note
            latest_notes[key] = bar_index, linked, note_index
        yield linked
