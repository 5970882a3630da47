"""Find a staff's tuning, and give each note a string, so that ties and slides connect the right notes."""

from collections import Counter
from typing import NamedTuple

from gtr_ctrl.formats.musicxml.events import NoteEvent, StaffEvents
from gtr_ctrl.score import MAX_STRINGS, Note, Trill
from gtr_ctrl.score.note_links import links_to_next_note
from gtr_ctrl.score.tunings import TUNINGS

_MAX_PLACEHOLDER_PITCH = 12  # a keyboard's strings have pitch 0, which MusicXML can only approximate as C0
_TRILL_SEMITONES = 2


def find_tuning(staff: StaffEvents) -> tuple[int, ...] | None:
    """Return the declared tuning, or else the one that pitches and frets imply. None if the staff has no fretboard."""
    if staff.drums or not (staff.has_frets or (staff.is_tablature and staff.tuning)):
        return None
    tuning = _correct_tuning_octave(staff) if staff.tuning else _infer_tuning(staff)
    return tuning if max(tuning, default=0) > _MAX_PLACEHOLDER_PITCH else None


def _correct_tuning_octave(staff: StaffEvents) -> tuple[int, ...]:
    """Lower a tuning that is declared at written pitch: an octave above what most notes' pitches and frets imply."""
    offsets = [
        staff.tuning[note.string - 1] + staff.capo + note.fret - (note.pitch - staff.transposition)
        for note in staff.iter_notes()
        if note.string and note.fret is not None and 1 <= note.string <= len(staff.tuning)
    ]
    is_octave_high = 2 * offsets.count(12) > len(offsets)
    return tuple(pitch - 12 for pitch in staff.tuning) if is_octave_high else staff.tuning


def _infer_tuning(staff: StaffEvents) -> tuple[int, ...]:
    """Strings without notes take their pitches from the named tuning that best matches the others."""
    votes = Counter(
        (note.string, note.pitch - note.fret - staff.capo)
        for note in staff.iter_notes()
        if note.string and note.fret is not None and 1 <= note.string <= MAX_STRINGS
    )
    pitches = dict(key for key, _ in reversed(votes.most_common()))
    if max(pitches.values(), default=0) <= _MAX_PLACEHOLDER_PITCH:
        return ()
    string_count = max(pitches)
    candidates = [tuning for tuning in TUNINGS.values() if len(tuning) >= string_count]
    template = min(
        candidates or [tuple(range(64, 64 - 5 * string_count, -5))],
        key=lambda tuning: sum(abs(tuning[string - 1] - pitch) for string, pitch in pitches.items()),
    )
    return tuple(pitches.get(string, pitch) for string, pitch in enumerate(template, 1))


class _LatestNote(NamedTuple):
    event: NoteEvent
    note: Note


class StringAssigner:
    """Converts the chords of one voice, in order. Without `open_pitches`, a fret is a pitch, on any free string."""

    def __init__(self, open_pitches: tuple[int, ...] | None, has_frets: bool, unsupported: set[str]) -> None:
        """Without `has_frets`, the track is fingered later, so a note below the tuning may have a negative fret."""
        self._has_frets = has_frets
        self._has_fretboard = open_pitches is not None
        self._open_pitches = dict(enumerate(open_pitches or (0,) * MAX_STRINGS, 1))
        self._unsupported = unsupported
        self._latest: dict[int, _LatestNote] = {}  # by string
        self.dropped_count = 0

    def assign_strings(self, events: list[NoteEvent]) -> tuple[Note, ...]:
        """Return the notes of a chord, from string 1. Notes for which no string is free are counted and left out."""
        notes: dict[int, Note] = {}
        # The most constrained notes choose first.
        for event in sorted(events, key=lambda event: (not event.stops_tie, not self._is_fretted(event), -event.pitch)):
            origin = self._find_tie_origin(event, notes) if event.stops_tie else None
            position = (origin.string, origin.fret) if origin else self._choose_position(event, notes)
            if position is None:
                self.dropped_count += 1
                continue
            note = notes[position[0]] = self._build_note(event, *position, is_tie=origin is not None)
            self._latest[note.string] = _LatestNote(event, note)
        return tuple(notes[string] for string in sorted(notes))

    def is_continuation(self, event: NoteEvent) -> bool:
        """Return whether this voice has a note that `event` can be tied to."""
        return self._find_tie_origin(event, {}) is not None

    def _is_fretted(self, event: NoteEvent) -> bool:
        return self._has_fretboard and event.string in self._open_pitches and event.fret is not None

    def _find_tie_origin(self, event: NoteEvent, taken: dict[int, Note]) -> Note | None:
        origins = [
            latest
            for string, latest in self._latest.items()
            if string not in taken and latest.event.pitch == event.pitch
        ]
        origins.sort(key=lambda latest: (not latest.event.starts_tie, latest.note.string != event.string))
        return origins[0].note if origins else None

    def _choose_position(self, event: NoteEvent, taken: dict[int, Note]) -> tuple[int, int] | None:
        if self._is_fretted(event) and event.string not in taken:
            assert event.string is not None and event.fret is not None
            return event.string, event.fret

        def get_cost(string: int) -> tuple[bool, bool, bool, bool, int]:
            fret, latest = event.pitch - self._open_pitches[string], self._latest.get(string)
            is_requested = self._has_fretboard and string == event.string
            is_reserved = latest is not None and latest.event.starts_tie
            is_link_target = latest is not None and links_to_next_note(latest.note)
            return fret < 0, not is_requested, is_reserved, not is_link_target, abs(fret)

        string = min((string for string in self._open_pitches if string not in taken), key=get_cost, default=None)
        if string is None:
            return None
        fret = event.pitch - self._open_pitches[string]
        return None if fret < 0 and self._has_frets else (string, fret)

    def _build_note(self, event: NoteEvent, string: int, fret: int, is_tie: bool) -> Note:
        effects = event.effects
        if "trill" in effects:
            effects = effects | {"trill": Trill(fret + _TRILL_SEMITONES)}
        if "harmonic" in effects and not (self._is_fretted(event) or (is_tie and self._has_fretboard)):
            self._unsupported.add("harmonics without frets")
            effects = effects | {"harmonic": None}
        return Note(string, fret, tie=is_tie, **effects)
