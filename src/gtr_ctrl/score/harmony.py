"""Keys and chords. A pitch-class set is a 12-bit mask in which bit 0 is C."""

from collections.abc import Iterable
from typing import NamedTuple

from gtr_ctrl.score.pitches import get_note_name

ALL_PITCH_CLASSES = 0xFFF


class Mode(NamedTuple):
    """A scale."""

    intervals: tuple[int, ...]  # semitones above the tonic
    tonic_offset: int  # semitones from the tonic of the major key with the same signature up to this tonic
    diatonic_mode: str | None = None  # for a scale without seven notes, the seven-note mode that harmonizes it


BLUES = "blues"
# The modes that key estimation chooses from.
COMMON_MODES = {
    "major": Mode((0, 2, 4, 5, 7, 9, 11), 0),
    "minor": Mode((0, 2, 3, 5, 7, 8, 10), 9),
    "dorian": Mode((0, 2, 3, 5, 7, 9, 10), 2),
    "phrygian": Mode((0, 1, 3, 5, 7, 8, 10), 4),
    "lydian": Mode((0, 2, 4, 6, 7, 9, 11), 5),
    "mixolydian": Mode((0, 2, 4, 5, 7, 9, 10), 7),
    "locrian": Mode((0, 1, 3, 5, 6, 8, 10), 11),
    "harmonic minor": Mode((0, 2, 3, 5, 7, 8, 11), 9),
}
MODES = COMMON_MODES | {
    "phrygian dominant": Mode((0, 1, 4, 5, 7, 8, 10), 4),
    "minor pentatonic": Mode((0, 3, 5, 7, 10), 9, "minor"),
    "major pentatonic": Mode((0, 2, 4, 7, 9), 0, "major"),
    BLUES: Mode((0, 3, 5, 6, 7, 10), 9, "minor"),
}
HARMONIC_MINOR_MODES = ("harmonic minor", "phrygian dominant")
# Chord symbol suffix -> semitones above the root.
QUALITIES = {
    "": (0, 4, 7),
    "m": (0, 3, 7),
    "5": (0, 7),
    "7": (0, 4, 7, 10),
    "maj7": (0, 4, 7, 11),
    "m7": (0, 3, 7, 10),
    "sus2": (0, 2, 7),
    "sus4": (0, 5, 7),
    "7sus4": (0, 5, 7, 10),
    "dim": (0, 3, 6),
    "dim7": (0, 3, 6, 9),
    "m7b5": (0, 3, 6, 10),
    "aug": (0, 4, 8),
    "6": (0, 4, 7, 9),
    "m6": (0, 3, 7, 9),
    "add9": (0, 2, 4, 7),
    "madd9": (0, 2, 3, 7),
    "9": (0, 2, 4, 7, 10),
    "maj9": (0, 2, 4, 7, 11),
    "m9": (0, 2, 3, 7, 10),
    "7#9": (0, 3, 4, 7, 10),
    "7b9": (0, 1, 4, 7, 10),
    "m11": (0, 3, 5, 7, 10),
    "13": (0, 4, 7, 9, 10),
}


def to_pitch_class_set(pitches: Iterable[int]) -> int:
    return sum({1 << pitch % 12 for pitch in pitches})


def transpose_pitch_classes(pitch_classes: int, semitones: int) -> int:
    """Return the pitch-class set rotated up by `semitones`."""
    shifted = pitch_classes << semitones % 12
    return (shifted | shifted >> 12) & ALL_PITCH_CLASSES


class Key(NamedTuple):
    """A tonic pitch class and a name from MODES."""

    tonic: int
    mode: str = "major"

    @property
    def pitch_classes(self) -> int:
        return transpose_pitch_classes(to_pitch_class_set(MODES[self.mode].intervals), self.tonic)

    @property
    def diatonic_key(self) -> Key:
        """This key with a seven-note scale: minor for the blues and minor pentatonic scales, and so on."""
        return Key(self.tonic, MODES[self.mode].diatonic_mode or self.mode)

    @property
    def minor(self) -> bool:
        return 3 in MODES[self.mode].intervals

    @property
    def sharps(self) -> int:
        """The number of sharps in the key signature, negative for flats."""
        sharps = ((self.tonic - MODES[self.mode].tonic_offset) * 7 + 5) % 12 - 5
        return -6 if sharps == 6 and get_note_name(self.tonic).endswith("b") else sharps  # Eb minor, but F# major

    @property
    def tonic_chord(self) -> Chord:
        return Chord(self.tonic, {"locrian": "dim", BLUES: "7"}.get(self.mode, "m" if self.minor else ""))

    def spell_note(self, pitch_class: int) -> str:
        """Return the name of `pitch_class`, with a flat if the key signature has flats."""
        return get_note_name(pitch_class, self.sharps < 0)

    def __str__(self) -> str:
        return f"{self.spell_note(self.tonic)} {self.mode}"


class Chord(NamedTuple):
    """A root pitch class and a suffix from QUALITIES."""

    root: int
    quality: str = ""
    slash: int | None = None  # the bass pitch class, if it is not the root
    symbol: str = ""  # the user's spelling

    @property
    def bass(self) -> int:
        return self.root if self.slash is None else self.slash

    @property
    def pitch_classes(self) -> int:
        return transpose_pitch_classes(to_pitch_class_set(QUALITIES[self.quality]), self.root) | 1 << self.bass

    def __str__(self) -> str:
        slash_suffix = "" if self.slash is None else f"/{get_note_name(self.slash)}"
        return self.symbol or f"{get_note_name(self.root)}{self.quality}{slash_suffix}"
