"""General MIDI drums, and their notation in text tabs and on the staff."""

from typing import NamedTuple


class Drum(NamedTuple):
    """The name and notation of one drum."""

    name: str
    family: str
    row: str  # the line label in a text tab
    mark: str  # the character for a hit in a text tab
    step: int  # the staff position, in lines and spaces below the top line
    crossed: bool = False  # whether the note head is a cross


# By General MIDI number, in the line order of a text tab from the top.
DRUM_KIT = {
    52: Drum("China", "china", "Ch", "x", -3, True),
    55: Drum("Splash", "splash", "Sp", "x", -2, True),
    49: Drum("Crash High", "crash", "C1", "x", -2, True),
    57: Drum("Crash Medium", "crash", "C2", "x", -1, True),
    51: Drum("Ride", "ride", "Rd", "x", 0, True),
    53: Drum("Ride Bell", "ride", "Rd", "b", 0, True),
    59: Drum("Ride 2", "ride", "R2", "x", 2, True),
    42: Drum("Hi-Hat Closed", "hiHat", "HH", "x", -1, True),
    46: Drum("Hi-Hat Open", "hiHat", "HH", "o", -1, True),
    56: Drum("Cowbell", "cowbell", "Cb", "o", 0),
    54: Drum("Tambourine", "tambourine", "Tb", "x", 3, True),
    39: Drum("Hand Clap", "handClap", "Cl", "o", 3),
    50: Drum("Tom Very High", "tom", "T1", "o", 1),
    48: Drum("Tom High", "tom", "T2", "o", 2),
    47: Drum("Tom Medium", "tom", "T3", "o", 4),
    45: Drum("Tom Low", "tom", "T4", "o", 5),
    38: Drum("Snare", "snare", "SD", "o", 3),
    40: Drum("Electric Snare", "snare", "SD", "o", 3),
    37: Drum("Side Stick", "snare", "SD", "@", 3, True),
    43: Drum("Floor Tom", "tom", "F1", "o", 6),
    41: Drum("Floor Tom Low", "tom", "F2", "o", 5),
    36: Drum("Kick", "kickDrum", "BD", "o", 7),
    35: Drum("Acoustic Kick", "kickDrum", "BD", "o", 8),
    44: Drum("Hi-Hat Pedal", "hiHat", "Hf", "x", 9, True),
}

# Guitar Pro 6 and later define additional strokes. Nearest General MIDI number -> the strokes that map to it.
_STROKES_BY_MIDI_NUMBER = {
    37: (33,),
    38: (34, 91),
    40: (31, 32),
    42: (27,),
    43: (114,),
    46: (92,),
    49: (30, 97, 115, 116),
    51: (93, 94),
    52: (96,),
    53: (83, 84, 123),
    54: (111, 112, 113),
    55: (95,),
    56: range(99, 104),
    57: (98,),
    59: (29, 126, 127),
    60: (28, 104, 105),
    61: (106, 107),
    62: (124, 125),
    63: (110,),
    64: (108, 109),
    69: (117,),
    70: (118, 119, 120),
    82: (122,),
}
_MIDI_NUMBER_BY_STROKE = {stroke: number for number, strokes in _STROKES_BY_MIDI_NUMBER.items() for stroke in strokes}


def get_general_midi_number(stroke: int) -> int:
    """Return the General MIDI number nearest to a Guitar Pro `stroke` number."""
    return _MIDI_NUMBER_BY_STROKE.get(stroke, stroke)


def get_drum(number: int) -> Drum:
    """Return the drum with General MIDI `number`, or a generic one if DRUM_KIT lacks it."""
    return DRUM_KIT.get(number) or Drum(f"Percussion {number}", "unpitched", str(number), "o", -4 - number % 3)
