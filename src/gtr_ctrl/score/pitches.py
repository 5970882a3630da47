"""Conversion between MIDI pitches and note names."""

from collections.abc import Sequence

_NATURAL_NAMES = {0: "C", 2: "D", 4: "E", 5: "F", 7: "G", 9: "A", 11: "B"}
_ACCIDENTALS = {0: "", 1: "#", -1: "b"}
_ALTERATIONS = {symbol: alteration for alteration, symbol in _ACCIDENTALS.items()}
_FLAT_PITCH_CLASSES = (3, 8, 10)  # conventionally Eb, Ab and Bb


def spell_pitch(pitch: int, flats: bool) -> tuple[str, int, int]:
    """Return the letter, the alteration (1 sharp, -1 flat) and the octave. Middle C is in octave 4."""
    alteration = 0
    if pitch % 12 not in _NATURAL_NAMES:
        alteration = -1 if flats else 1
    natural_pitch = pitch - alteration
    return _NATURAL_NAMES[natural_pitch % 12], alteration, natural_pitch // 12 - 1


def parse_pitch_class(name: str) -> int:
    """Return the pitch class of `name`: a letter in either case, optionally followed by # or b."""
    natural = next(pitch_class for pitch_class, letter in _NATURAL_NAMES.items() if letter == name[0].upper())
    return (natural + _ALTERATIONS[name[1:].lower()]) % 12


def normalize_accidentals(text: str) -> str:
    """Replace the Unicode flat and sharp signs with b and #."""
    return text.replace("\u266d", "b").replace("\u266f", "#")


def get_string_names(tuning: Sequence[int]) -> list[str]:
    """Return note names with only flats or only sharps: Eb Ab Db Gb Bb Eb, or B F# B E G# C#.

    The conventional spelling of the lowest string that needs an accidental decides which.
    """
    altered = [pitch % 12 for pitch in tuning if pitch % 12 not in _NATURAL_NAMES]
    flats = bool(altered) and altered[-1] in _FLAT_PITCH_CLASSES
    return [get_note_name(pitch, flats) for pitch in tuning]


def get_note_name(pitch: int, flats: bool | None = None) -> str:
    """Return the name of `pitch` without its octave. `flats=None` selects the conventional spelling."""
    if flats is None:
        flats = pitch % 12 in _FLAT_PITCH_CLASSES
    letter, alteration, _ = spell_pitch(pitch, flats)
    return letter + _ACCIDENTALS[alteration]
