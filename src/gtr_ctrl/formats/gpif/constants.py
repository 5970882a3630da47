"""GPIF enumerations and identifiers. Each table maps a GPIF value to the corresponding value in a Score."""

from typing import Any

from gtr_ctrl.score.model import JUMPS, SIGNS

NOTE_VALUES = {
    "Whole": 1,
    "Half": 2,
    "Quarter": 4,
    "Eighth": 8,
    "16th": 16,
    "32nd": 32,
    "64th": 64,
    "128th": 128,
    "256th": 256,
}
LONG_VALUES = {"DoubleWhole": 2, "Long": 4}  # in whole notes
SLIDE_FLAGS: dict[int, Any] = {
    1: "shift",
    2: "legato",
    4: "out_down",
    8: "out_up",
    16: "in_below",
    32: "in_above",
    64: "scrape_down",
    128: "scrape_up",
}
STACCATO_FLAG = 1
ACCENT_FLAGS: dict[int, Any] = {16: "tenuto", 8: "normal", 4: "heavy"}
HARMONICS: dict[str, Any] = {
    "Natural": "natural",
    "Artificial": "artificial",
    "Pinch": "pinch",
    "Semi": "semi",
    "Feedback": "feedback",
    "Tap": "tapped",
}
VIBRATOS: dict[str, Any] = {"Slight": "slight", "Wide": "wide"}
STROKES: dict[str, Any] = {"Up": "up", "Down": "down"}
GRACES: dict[str, Any] = {"BeforeBeat": "before", "OnBeat": "on"}
TECHNIQUES: dict[str, Any] = {"Slapped": "slap", "Popped": "pop"}
TREMOLOS = {"1/2": 8, "1/4": 16, "1/8": 32}
OCTAVES = {"8va": 1, "15ma": 2, "8vb": -1, "15mb": -2}
WAH = {"Open": 0, "Closed": 100}
FINGERS = {"P": 0, "I": 1, "M": 2, "A": 3, "C": 4}
CHORD_FINGERS = {"Thumb": 0, "Index": 1, "Middle": 2, "Ring": 3, "Pinky": 4}
CHORD_FINGER_ALIASES = {"Rank": 3}  # alphaTab's name for the ring finger
SIMILES: dict[str, Any] = {"Simple": "one", "FirstOfDouble": "first", "SecondOfDouble": "second"}
SWINGS: dict[str, Any] = {
    "Triplet8th": "eighth",
    "Triplet16th": "sixteenth",
    "Dotted8th": "dotted_eighth",
    "Dotted16th": "dotted_sixteenth",
    "Scottish8th": "scottish_eighth",
    "Scottish16th": "scottish_sixteenth",
}
FERMATAS: dict[str, Any] = {"Short": "short", "Medium": "medium", "Long": "long"}
DIRECTIONS = {name.title().replace(" ", ""): name for name in (*SIGNS, *JUMPS)}
CREDITS = {
    tag: tag.lower()
    for tag in ("Title", "SubTitle", "Artist", "Album", "Words", "Music", "Copyright", "Tabber", "Instructions")
}
TEMPO_UNITS = {1: 0.5, 2: 1.0, 3: 1.5, 4: 2.0, 5: 3.0}  # in quarter notes
CURVE_FIELDS = (
    *("OriginValue", "MiddleValue", "DestinationValue"),
    *("OriginOffset", "MiddleOffset1", "MiddleOffset2", "DestinationOffset"),
)
VIEW_FLAGS = {1: "notation", 2: "tablature"}  # bits in PartConfiguration

# Top-level lists whose children other elements refer to by id.
POOLS = ("MasterBars", "Bars", "Voices", "Beats", "Notes", "Rhythms")
NULL_ID = "-1"

# XProperty ids. Their lengths are in units of 1/WHOLE_NOTE of a whole note.
BRUSH_LENGTH = "687935489"
BRUSH_START = "687935490"
ARPEGGIO_LENGTH = "687931393"
ARPEGGIO_START = "687931394"
TRILL_LENGTH = "688062467"
WHOLE_NOTE = 1920

STRIP_PARAMETERS = "RSE/ChannelStrip/Parameters"
BALANCE_INDEX = 11  # in STRIP_PARAMETERS
VOLUME_INDEX = 12
FULL_LEVEL = 128  # the Mixer level that corresponds to a strip parameter of 1.0
