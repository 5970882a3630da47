"""Which track controls suit an instrument, which exclude each other, and how two sets of them combine."""

from itertools import combinations

from gtr_ctrl.score import WHOLE, Metre
from gtr_ctrl.score.instruments import (
    ACOUSTIC,
    BASS,
    CLEAN,
    DISTORTED,
    DRUMS,
    GUITAR,
    LEAD,
    LEADS,
    PADS,
    PIANO,
    RHYTHM,
    ROLES,
    VOCALS,
)
from gtr_ctrl.tokenization.compact.track_controls import (
    DRUM_TEXTURES,
    ONSET_COUNTS,
    PITCHED_TEXTURES,
    REGISTERS,
    TECHNIQUES,
    TrackControls,
)

_UNBOUNDED = 128  # above every MIDI pitch and onset count
_GUITAR_VALUES = (*ROLES, *PITCHED_TEXTURES, *TECHNIQUES, *ONSET_COUNTS, *REGISTERS)
_MELODY_VALUES = ("single-notes", "plain", "bend", "legato", "vibrato", *ONSET_COUNTS, *REGISTERS)
_KEYBOARD_VALUES = ("single-notes", "chords", "arpeggio", "plain", "let-ring", *ONSET_COUNTS, *REGISTERS)
# The roles and control values that each instrument accepts.
VALUES_BY_INSTRUMENT: dict[str, tuple[str, ...]] = {
    **dict.fromkeys((DISTORTED, CLEAN, ACOUSTIC, GUITAR), _GUITAR_VALUES),
    BASS: ("single-notes", "power-chords", "arpeggio", *TECHNIQUES, *ONSET_COUNTS, *REGISTERS[:-1]),
    DRUMS: (*DRUM_TEXTURES, *ONSET_COUNTS),
    LEADS: tuple(dict.fromkeys((*_MELODY_VALUES, *_KEYBOARD_VALUES))),
    VOCALS: _MELODY_VALUES,
    PIANO: _KEYBOARD_VALUES,
    PADS: (*_KEYBOARD_VALUES, "tremolo"),
}

METRE_DEPENDENT_TEXTURES = ("backbeat", "half-time")  # see `fits_metre`

# No bar satisfies a key together with one of its values.
_CONFLICTS: dict[str, tuple[str, ...]] = {
    LEAD: ("chords", "fingerstyle", "<48", "48-54"),
    RHYTHM: ("69-75", "76+"),
    "riff": ("let-ring",),
    "arpeggio": ("1-2", "plain", "palm-mute"),  # its notes ring
    "fingerstyle": ("1-2", "<48", "69-75", "76+"),
    "backbeat": ("1-2",),
    "fast-beat": ("1-2", "3-4"),
    "double-kick": ONSET_COUNTS[:4],
    "fill": ("1-2",),
}


def find_conflict(*values: str | None) -> tuple[str, str] | None:
    """Return the first two of the roles and control values that exclude each other, or None."""
    for first, second in combinations(filter(None, values), 2):
        if second in _CONFLICTS.get(first, ()) or first in _CONFLICTS.get(second, ()):
            return first, second
    return None


def merge_controls(base: TrackControls, override: TrackControls) -> TrackControls:
    """Return `override`, completed with the values of `base` that do not conflict with it."""
    return TrackControls._make(
        new or (None if find_conflict(old, *override) else old) for old, new in zip(base, override, strict=True)
    )


def fits_metre(texture: str | None, metre: Metre) -> bool:
    """A backbeat needs four quarter notes in a bar, and half-time needs a beat in the middle of it."""
    if texture == "backbeat":
        return metre.ticks == WHOLE
    return texture != "half-time" or metre.beats % 2 == 0


def get_value_range(value: str) -> tuple[int, int]:
    """Return the inclusive bounds of an onset count or a register, such as "5-6", "17+" or "<48"."""
    if value.startswith("<"):
        return 0, int(value[1:]) - 1
    if value.endswith("+"):
        return int(value[:-1]), _UNBOUNDED
    minimum, maximum = value.split("-")
    return int(minimum), int(maximum)
