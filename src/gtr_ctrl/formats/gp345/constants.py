"""Mappings from PyGuitarPro's enums and attribute names to the Score's values, shared by the reader and writer."""

import struct
from typing import Any

import guitarpro as gp

from gtr_ctrl.score.model import JUMPS, SIGNS

# PyGuitarPro runs in Latin-1, which maps each byte to one character. `formats.charsets` converts the text.
WIRE_ENCODING = "latin-1"
PORT_COUNT = 4  # in the table of MIDI channels

# Flags of a bar header.
HAS_METRE = 0x03
HAS_ENDING = 0x10
# Flags of a note.
_HAS_DURATION = 0x01
_HAS_DYNAMIC = 0x10
HAS_FRET = 0x20
NO_FRET = 0xFF  # fret -1 as an unsigned byte


def get_fret_offset(flags: int, version: int) -> int:
    """Return the offset in bytes of the fret within a note record that has `flags`."""
    offset = 2  # the flags and the note type
    if flags & _HAS_DURATION and version < 5:
        offset += 2
    if flags & _HAS_DYNAMIC:
        offset += 1
    return offset


CHANNEL_RECORD = struct.Struct("<i6b2x")  # the program, and the levels of MIXER_CONTROLS
STRING_FLAGS = {string: 0x80 >> string for string in range(1, 8)}  # bits of the byte that precedes a beat's notes
BEND_POSITION_STEPS = 60  # the duration of a note, in the units of a bend point's position
CENTS_PER_BEND_UNIT = 2

SLIDES: dict[Any, Any] = {
    gp.SlideType.shiftSlideTo: "shift",
    gp.SlideType.legatoSlideTo: "legato",
    gp.SlideType.outDownwards: "out_down",
    gp.SlideType.outUpwards: "out_up",
    gp.SlideType.intoFromBelow: "in_below",
    gp.SlideType.intoFromAbove: "in_above",
}
TRANSITIONS: dict[Any, Any] = {
    gp.GraceEffectTransition.slide: "slide",
    gp.GraceEffectTransition.bend: "bend",
    gp.GraceEffectTransition.hammer: "hammer",
}
HARMONICS: dict[Any, Any] = {
    gp.NaturalHarmonic: "natural",
    gp.ArtificialHarmonic: "artificial",
    gp.TappedHarmonic: "tapped",
    gp.PinchHarmonic: "pinch",
    gp.SemiHarmonic: "semi",
}
TECHNIQUES: dict[Any, Any] = {
    gp.SlapEffect.tapping: "tap",
    gp.SlapEffect.slapping: "slap",
    gp.SlapEffect.popping: "pop",
}
STROKES: dict[Any, Any] = {gp.BeatStrokeDirection.up: "up", gp.BeatStrokeDirection.down: "down"}
STEMS: dict[Any, Any] = {gp.VoiceDirection.up: "up", gp.VoiceDirection.down: "down"}
BRACKETS: dict[Any, Any] = {gp.TupletBracket.start: "start", gp.TupletBracket.end: "end"}
SWINGS: dict[Any, Any] = {gp.TripletFeel.eighth: "eighth", gp.TripletFeel.sixteenth: "sixteenth"}
LINE_BREAKS: dict[Any, Any] = {gp.LineBreak.break_: "break", gp.LineBreak.protect: "keep"}
OCTAVES: dict[Any, int] = {
    gp.Octave.none: 0,
    gp.Octave.ottava: 1,
    gp.Octave.quindicesima: 2,
    gp.Octave.ottavaBassa: -1,
    gp.Octave.quindicesimaBassa: -2,
}
MIXER_CONTROLS: tuple[Any, ...] = ("volume", "balance", "chorus", "reverb", "phaser", "tremolo")
# In the order of `ChordDiagram.recipe`.
CHORD_ATTRIBUTE_TYPES = {
    "root": gp.PitchClass,
    "type": gp.ChordType,
    "extension": gp.ChordExtension,
    "bass": gp.PitchClass,
    "tonality": gp.ChordAlteration,
    "fifth": gp.ChordAlteration,
    "ninth": gp.ChordAlteration,
    "eleventh": gp.ChordAlteration,
    "add": bool,
    "sharp": bool,
}
CREDIT_FIELDS = {name: name for name in ("title", "subtitle", "artist", "album", "words", "music", "copyright")} | {
    "tab": "tabber",
    "instructions": "instructions",
}
PAGE_TEMPLATES = ("title", "subtitle", "artist", "album", "words", "music", "wordsAndMusic", "copyright", "pageNumber")
TRACK_VIEW_OPTIONS = {"isVisible": "visible", "indicateTuning": "tuning"}
SETTINGS_VIEW_OPTIONS = {
    "tablature": "tablature",
    "notation": "notation",
    "diagramsAreBelow": "diagrams_below",
    "showRhythm": "rhythm",
    "forceHorizontal": "horizontal_beams",
    "forceChannels": "fixed_channels",
    "diagramList": "diagram_list",
    "diagramsInScore": "diagrams",
    "autoLetRing": "auto_let_ring",
    "autoBrush": "auto_brush",
    "extendRhythmic": "long_stems",
}
DIRECTIONS = (*SIGNS, *JUMPS)  # in file order
