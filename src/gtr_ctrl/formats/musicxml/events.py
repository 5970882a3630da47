"""The notes of a MusicXML staff at their onsets, before they are assigned to a Track's voices and strings."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from gtr_ctrl.score import Duration, Mixer


@dataclass(slots=True)
class NoteEvent:
    """A sounding MIDI pitch or a drum number. `effects` are fields of Note."""

    pitch: int
    string: int | None = None
    fret: int | None = None
    starts_tie: bool = False
    stops_tie: bool = False
    effects: dict[str, Any] = field(default_factory=dict)


@dataclass(slots=True)
class ChordEvent:
    """Simultaneous notes of one voice, or a rest. `effects` are fields of Beat."""

    bar_index: int
    tick: int
    ticks: int  # 0 for a grace note
    voice: str
    duration: Duration | None  # as written, which may contradict `ticks`
    notes: list[NoteEvent] = field(default_factory=list)
    effects: dict[str, Any] = field(default_factory=dict)
    syllable: str = ""


@dataclass(slots=True, eq=False)
class StaffEvents:
    """One staff of a part."""

    part_index: int
    name: str
    mixer: Mixer
    chords: list[ChordEvent] = field(default_factory=list)
    clef: str = ""  # the sign of the first clef, in lower case
    tuning: tuple[int, ...] = ()
    capo: int = 0
    drums: bool = False
    transposition: int = 0  # semitones from written to sounding pitch
    has_notation_copy: bool = False

    def iter_notes(self) -> Iterator[NoteEvent]:
        return (note for chord in self.chords for note in chord.notes)

    @property
    def is_tablature(self) -> bool:
        return self.clef == "tab"

    @property
    def has_frets(self) -> bool:
        """Whether any note of a tab staff has a string and a fret, or most notes of another staff."""
        flags = [note.string is not None and note.fret is not None for note in self.iter_notes()]
        return any(flags) if self.is_tablature else 2 * sum(flags) > len(flags)
