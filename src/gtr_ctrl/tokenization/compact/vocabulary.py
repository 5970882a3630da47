"""The compact vocabulary. A token is a (type, value) pair, and its ID is its index in `TOKENS`.

Trained weights depend on the order of the tokens. A change to it requires a new `VERSION`.
"""

from collections.abc import Iterable, Sequence
from typing import Any

from gtr_ctrl.score import MAX_STRINGS, Duration
from gtr_ctrl.score.duration import NOTE_VALUES
from gtr_ctrl.score.instruments import INSTRUMENTS, ROLES
from gtr_ctrl.tokenization.bitsets import to_bitmask

NAME = "compact"
VERSION = 1

MAX_TRACKS = 16
MAX_BARS_AGO = 32
MAX_GENRES = 48

# A note token is (string index, semitones above that string) in this tuning, whatever the track's own tuning, so that a
# token always denotes one pitch class: the open low string in drop D is (5, -2). A bass uses the strings from G down.
REFERENCE_TUNING = (64, 59, 55, 50, 45, 40, 35, 30, 25, 20)
STEPS = range(-6, 31)
TUNING_OFFSETS = range(-36, 25)
TEMPOS = (*range(30, 260, 5), *range(260, 330, 10))

DURATIONS = (
    *(Duration(value, dots, tuplet) for tuplet in ((1, 1), (3, 2)) for dots in (0, 1) for value in NOTE_VALUES),
    *(Duration(value, 0, (count, 4)) for count in (5, 6, 7) for value in NOTE_VALUES[2:]),
    *(Duration(value, 0, (count, 8)) for count in (9, 10, 11, 12, 13) for value in NOTE_VALUES[3:]),
    *(Duration(value, 2) for value in NOTE_VALUES[1:4]),
)
BEND_CENTS = (50, 100, 150, 200, 300, 400)
WHAMMY_CENTS = (100, 200, 400, 1200)
GRACE_STEPS = (-12, -7, -5, -4, -3, -2, -1, 0, 1, 2, 3, 5)
TRILL_STEPS = (-2, 1, 2, 3, 4, 5)

# An effect is the name of a field of Note or Beat, with its value or the parameters to build its value from.
# A chord effect is written once and applies to every note of the chord.
CHORD_EFFECTS: tuple[tuple[str, Any], ...] = (
    *((name, True) for name in ("dead", "palm_mute", "let_ring", "ghost", "staccato")),
    *(("accent", accent) for accent in ("normal", "heavy")),
    *(("tremolo", value) for value in (8, 16, 32)),
    *(("slides", slide) for slide in ("shift", "legato", "out_down", "out_up", "in_below", "in_above")),
    *(("harmonic", kind) for kind in ("natural", "artificial")),
    ("hammer", True),
    ("vibrato", "slight"),
)
NOTE_EFFECTS: tuple[tuple[str, Any], ...] = (
    *CHORD_EFFECTS,
    ("vibrato", "wide"),
    ("tie", True),  # for drums, whose tokens have no string index
    *(("harmonic", kind) for kind in ("tapped", "pinch", "semi")),
    *(
        ("bend", (shape, cents))
        for shape in ("bend", "release", "rebend", "prebend", "prebend_release")
        for cents in BEND_CENTS
    ),
    *(("grace", (transition, step)) for transition in (None, "slide", "hammer") for step in GRACE_STEPS),
    *(("grace", ("bend", step)) for step in (-2, -1, 0)),
    *(("trill", step) for step in TRILL_STEPS),
)
BEAT_EFFECTS: tuple[tuple[str, Any], ...] = (
    *((name, direction) for name in ("strum", "pick") for direction in ("down", "up")),
    *(("technique", technique) for technique in ("tap", "slap", "pop")),
    *(("whammy", (shape, cents)) for shape in ("dip", "dive", "return", "lift") for cents in WHAMMY_CENTS),
    ("whammy_vibrato", "slight"),
    ("rasgueado", True),
    ("fade_in", True),
)
# The 0-based General MIDI programs that are frequent enough in tabs to be learned.
MIDI_PROGRAMS = (
    *(0, 1, 2, 4, 6, 11, 16, 18, 19, 22, *range(24, 41), 41, 42, 46, *range(48, 55)),
    *(56, 57, 61, 64, 65, 66, 68, 71, 73, 80, 81, 85, 88, 89, 91, 105),
)
_NO_VALUE = (None,)

_VALUES_BY_TYPE: dict[str, Sequence[Any]] = {
    "pad": _NO_VALUE,
    # Bars.
    "bar": _NO_VALUE,
    "end": _NO_VALUE,
    "beats": range(1, 33),  # numerator of the time signature
    "unit": NOTE_VALUES,  # its denominator
    "swing": (None, "eighth", "sixteenth"),
    "tempo": TEMPOS,
    "track": range(MAX_TRACKS),
    "ago": range(1, MAX_BARS_AGO + 1),  # repeat this track's bar from that many bars ago
    "copy": range(MAX_TRACKS - 1),  # repeat the current bar of the track with that index
    "voice": _NO_VALUE,  # starts the next voice
    # Beats.
    "duration": DURATIONS,
    "again": _NO_VALUE,  # repeat the previous chord of this voice
    "note": [(string, step) for string in range(MAX_STRINGS) for step in STEPS],
    "tie": range(MAX_STRINGS),  # string index
    "drum": range(88),  # General MIDI percussion key
    "note_effect": NOTE_EFFECTS,
    "chord_effect": CHORD_EFFECTS,
    "beat_effect": BEAT_EFFECTS,
    # The header.
    "start": _NO_VALUE,
    "genre": range(MAX_GENRES),
    "place": ("opening", "section"),  # Header.song_position
    "shift": range(-6, 6),  # Header.global_transposition
    "instrument": INSTRUMENTS,
    "tuning": (
        *("standard", "drop-d", "seven-string", "drop-a", "seven-string-drop-d", "eight-string", "double-drop-d"),
        *("dadgad", "open-g", "open-d", "open-c", "lute", "bass", "bass-drop-d", "bass-five-string", "bass-drop-a"),
        *("bass-five-string-drop-d", "bass-six-string"),
    ),
    "strings": range(1, MAX_STRINGS + 1),  # string count of an unnamed tuning
    "lift": TUNING_OFFSETS,  # semitones added to a named tuning, or to one reference string
    "sound": MIDI_PROGRAMS,  # TrackHeader.midi_program
    "presence": ("seldom", "partly", "throughout"),
    "role": ROLES,
}
VOCAB_SIZE = 1216  # a multiple of 64, for efficient matrix kernels; padded with "spare" tokens
_VALUES_BY_TYPE["spare"] = range(VOCAB_SIZE - sum(map(len, _VALUES_BY_TYPE.values())))

TOKENS = [(token_type, value) for token_type, values in _VALUES_BY_TYPE.items() for value in values]
TOKEN_TYPES = [token_type for token_type, _ in TOKENS]
TOKEN_VALUES: list[Any] = [value for _, value in TOKENS]
TOKEN_IDS: dict[str, dict[Any, int]] = {token_type: {} for token_type in _VALUES_BY_TYPE}
for _token, (_token_type, _value) in enumerate(TOKENS):
    TOKEN_IDS[_token_type][_value] = _token

PAD = TOKEN_IDS["pad"][None]
BAR = TOKEN_IDS["bar"][None]
END = TOKEN_IDS["end"][None]
VOICE = TOKEN_IDS["voice"][None]
AGAIN = TOKEN_IDS["again"][None]
START = TOKEN_IDS["start"][None]

# By token ID: the MIDI pitch of a note token in the reference tuning, and 0 for any other token.
TOKEN_PITCHES = [0] * VOCAB_SIZE
for (_string_index, _step), _token in TOKEN_IDS["note"].items():
    TOKEN_PITCHES[_token] = REFERENCE_TUNING[_string_index] + _step

TOKEN_MASKS = [1 << token for token in range(VOCAB_SIZE)]
MASK_BY_TYPE = {token_type: to_bitmask(tokens.values()) for token_type, tokens in TOKEN_IDS.items()}


def get_token_mask(token_type: str, values: Iterable[Any]) -> int:
    """Return the bitmask of the tokens of `token_type` for `values`. Values without a token are ignored."""
    return to_bitmask(TOKEN_IDS[token_type][value] for value in values if value in TOKEN_IDS[token_type])


def find_nearest(values: Iterable[int], target: float) -> int:
    """Return the member of `values` that is closest to `target`, the first one on a tie."""
    return min(values, key=lambda value: abs(value - target))
