"""Mappings from the names and numbers in DadaGP tokens to the Score's values."""

from typing import Any

from gtr_ctrl.score.instruments import BASS, CLEAN, DISTORTED, DRUMS, LEADS, PADS
from gtr_ctrl.score.model import JUMPS, SIGNS

# A prefix is the first field of a note or rest token, and identifies a track. These are each instrument's prefixes.
PREFIXES = {
    DISTORTED: ("distorted0", "distorted1", "distorted2"),
    CLEAN: ("clean0", "clean1"),
    **{name: (name,) for name in (BASS, LEADS, PADS, DRUMS)},
}
# The General MIDI program of each prefix, in track order.
PROGRAMS = {
    **dict.fromkeys(PREFIXES[DISTORTED], 30),
    "clean0": 27,
    "clean1": 26,
    BASS: 34,
    LEADS: 0,
    PADS: 48,
    DRUMS: 0,
}
# The MIDI pitches of the open strings that token frets are relative to, regardless of the track's tuning.
GUITAR_STRINGS = (64, 59, 55, 50, 45, 40, 35)
BASS_STRINGS = (48, 43, 38, 33, 28, 23)
DROP_SEMITONES = 2  # the two lowest strings may be tuned down by this interval, which gives negative frets
MAX_BPM = 1000

NOTE_FLAGS = {
    "ghost_note": "ghost",
    "hammer": "hammer",
    "let_ring": "let_ring",
    "palm_mute": "palm_mute",
    "staccato": "staccato",
}
ACCENTS: dict[str, Any] = {"accentuated_note": "normal", "heavy_accentuated_note": "heavy"}
SLIDES: dict[int, Any] = {1: "shift", 2: "legato", 3: "out_down", 4: "out_up", -1: "in_below", -2: "in_above"}
HARMONICS: dict[int, Any] = {1: "natural", 2: "artificial", 3: "tapped", 4: "pinch", 5: "semi"}
TRANSITIONS: dict[int, Any] = {0: None, 1: "slide", 2: "bend", 3: "hammer"}
STROKES: dict[int, Any] = {1: "up", 2: "down"}
TECHNIQUES: dict[int, Any] = {1: "tap", 2: "slap", 3: "pop"}
SWINGS: dict[int, Any] = {1: "eighth", 2: "sixteenth"}
OCTAVES = {0: 0, 1: 1, 2: 2, 3: -1, 4: -2}
DIRECTIONS = {
    f"{kind}:{name.replace(' ', '')}": name
    for kind, names in (("direction", SIGNS), ("from_direction", JUMPS))
    for name in names
}
CENTS_PER_BEND_STEP = 50
BEND_POSITION_STEPS = 12  # the duration of a note, in the units of a bend point's position
