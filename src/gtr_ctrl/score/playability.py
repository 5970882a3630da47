"""Physical limits on the notes that one player can play simultaneously."""

from collections.abc import Collection, Iterable

MAX_FRET = 24
MAX_SPAN = 5  # frets that the hand covers, including the first and the last
FINGERS = 4
HARMONIC_FRETS = frozenset((3, 4, 5, 7, 9, 12, 16, 19, 24))  # frets that have a natural harmonic

GENERAL_MIDI_DRUMS = range(35, 82)
PEDALS = frozenset((35, 36, 44))  # the two kick drums and the hi-hat pedal


def is_playable_chord(frets: Iterable[int], capo: int = 0) -> bool:
    """Return whether one hand can hold `frets`. An open string needs no finger."""
    fretted = set(frets) - {0}
    if not fretted:
        return True
    highest_fret = max(fretted)
    return capo + highest_fret <= MAX_FRET and highest_fret - min(fretted) < MAX_SPAN and len(fretted) <= FINGERS


def is_playable_drum_hit(drums: Collection[int]) -> bool:
    """Return whether two hands and two feet can play the General MIDI numbers `drums` simultaneously."""
    foot_count = len(PEDALS.intersection(drums))
    hand_count = len(drums) - foot_count
    return foot_count <= 2 and hand_count <= 2 and all(drum in GENERAL_MIDI_DRUMS for drum in drums)
