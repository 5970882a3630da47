"""Parsers for keys, chords, tunings and time signatures, in the notation that guitarists use."""

import re

from gtr_ctrl.defaults import MAX_BARS
from gtr_ctrl.errors import Parameter, RequestError
from gtr_ctrl.score import MAX_STRINGS, Metre
from gtr_ctrl.score.harmony import BLUES, MODES, QUALITIES, Chord, Key
from gtr_ctrl.score.pitches import normalize_accidentals, parse_pitch_class
from gtr_ctrl.score.progressions import Progression, build_twelve_bar
from gtr_ctrl.score.tunings import GUITAR_TUNINGS
from gtr_ctrl.utils.choices import parse_choice

_NOTE_NAME = r"[A-Ga-g][#bB]?"
_MODE_ALIASES = {
    "": "major",
    "maj": "major",
    "ionian": "major",
    "m": "minor",
    "min": "minor",
    "aeolian": "minor",
    "natural minor": "minor",
    **dict.fromkeys(("pentatonic", "m pentatonic", "pentatonic minor"), "minor pentatonic"),
    "pentatonic major": "major pentatonic",
    **dict.fromkeys(("minor blues", "m blues", "blues scale"), BLUES),
    "spanish phrygian": "phrygian dominant",
}
_TWELVE_BAR = re.compile(r"\s*(?:twelve|12)[\s_-]*bars?(?:[\s_-]+blues)?(?:\s+in\s+(?P<key>.*))?\s*", re.IGNORECASE)
_DEFAULT_TWELVE_BAR_KEY = Key(4, BLUES)
_QUALITY_ALIASES = {
    "maj": "",
    "major": "",
    "min": "m",
    "minor": "m",
    "min7": "m7",
    "sus": "sus4",
    "2": "sus2",
    "7sus": "7sus4",
    "+": "aug",
    "\N{DEGREE SIGN}": "dim",
    "\N{DEGREE SIGN}7": "dim7",
    "\N{LATIN SMALL LETTER O WITH STROKE}": "m7b5",
    "\N{LATIN SMALL LETTER O WITH STROKE}7": "m7b5",
}
_MAX_CHORDS_PER_BAR = 4
_MAX_BEATS_PER_BAR = 32


def _transpose_tuning(name: str, semitones: int) -> tuple[int, ...]:
    return tuple(pitch + semitones for pitch in GUITAR_TUNINGS[name])


_TUNINGS = GUITAR_TUNINGS | {
    "eb": _transpose_tuning("standard", -1),
    "d-standard": _transpose_tuning("standard", -2),
    "c#-standard": _transpose_tuning("standard", -3),
    "c-standard": _transpose_tuning("standard", -4),
    "b-standard": _transpose_tuning("standard", -5),
    "drop-c#": _transpose_tuning("drop-d", -1),
    "drop-c": _transpose_tuning("drop-d", -2),
    "drop-b": _transpose_tuning("drop-d", -3),
    "open-e": _transpose_tuning("open-d", 2),
}
TUNING_NAMES = tuple(_TUNINGS)
_TUNING_ALIASES = {
    "e": "standard",
    "e-standard": "standard",
    "eb-standard": "eb",
    "half-step-down": "eb",
    "drop-db": "drop-c#",
    "7-string": "seven-string",
    "seven-string-drop-a": "drop-a",
    "8-string": "eight-string",
}
_MIN_STRINGS = 6
_MIN_STRING_PITCH = 12  # MIDI pitch of C0
_MAX_FIRST_STRING_PITCH = 67  # G4. Applies only to a note without an octave.
_STRING_NOTE = re.compile(r"(?P<letter>[A-G])(?P<accidental>[#b]?)(?P<octave>[0-5]?)")
_ACCIDENTAL_SEMITONES = {"#": 1, "b": -1, "": 0}


def parse_key(text: str) -> Key:
    """Parse a tonic and an optional mode, such as "G", "Em", "B flat minor" or "D dorian"."""
    normalized = normalize_accidentals(str(text))
    normalized = re.sub(r"(?i)[\s-]*sharp", "#", normalized)
    normalized = re.sub(r"(?i)[\s-]*flat", "b", normalized)
    match = re.fullmatch(rf"\s*(?P<tonic>{_NOTE_NAME})(?P<mode>.*)", normalized, re.DOTALL)
    if not match:
        raise RequestError(
            f'unknown key {text!r}; expected a note from A to G and a mode, such as "G major", Em or "D dorian"', "key"
        )
    mode = parse_choice("mode", match["mode"], tuple(MODES), _MODE_ALIASES, parameter="key")
    return Key(parse_pitch_class(match["tonic"]), mode)


def is_twelve_bar(text: str | None) -> bool:
    """Return whether `text` names the twelve-bar progression."""
    return bool(_TWELVE_BAR.fullmatch(str(text)))


def parse_chords(text: str, key: Key | None = None) -> Progression:
    """Return the chords of each bar: one per bar ("Em C G D"), unless bar lines group them ("Em | C G").

    "twelve-bar" is that progression in `key`, or else in E, unless it names a key: "twelve-bar in A".
    """
    if match := _TWELVE_BAR.fullmatch(str(text)):
        return build_twelve_bar(parse_key(match["key"]) if match["key"] else key or _DEFAULT_TWELVE_BAR_KEY)
    groups = [
        re.sub(r"[,;\N{EN DASH}]|-(?=[\sA-Ga-g])", " ", group).split()
        for group in normalize_accidentals(str(text)).split("|")
    ]
    has_bar_lines = len(groups) > 1
    bars = [group for group in groups if group] if has_bar_lines else [[symbol] for symbol in groups[0]]
    if not 1 <= len(bars) <= MAX_BARS or max(map(len, bars)) > _MAX_CHORDS_PER_BAR:
        raise RequestError(
            f"expected 1 to {MAX_BARS} bars of chords, at most {_MAX_CHORDS_PER_BAR} in each, "
            'such as "Em C G D" or "Em | C G"',
            "chords",
        )
    return tuple(tuple(map(_parse_chord, symbols)) for symbols in bars)


def _parse_chord(symbol: str) -> Chord:
    match = re.fullmatch(rf"(?P<root>{_NOTE_NAME})(?P<quality>.*?)(?:/(?P<bass>{_NOTE_NAME}))?", symbol)
    if not match or (quality := _normalize_quality(match["quality"])) not in QUALITIES:
        raise RequestError(
            f"unknown chord {symbol!r}; expected a note from A to G, alone or with "
            f"{', '.join(filter(None, QUALITIES))}, and an optional bass note, such as D/F#; or twelve-bar",
            "chords",
        )
    root = match["root"].capitalize()
    if not match["bass"]:
        return Chord(parse_pitch_class(root), quality, None, root + quality)
    bass = match["bass"].capitalize()
    return Chord(parse_pitch_class(root), quality, parse_pitch_class(bass), f"{root}{quality}/{bass}")


def _normalize_quality(quality: str) -> str:
    quality = re.sub(r"[()]", "", quality)
    quality = re.sub(r"^M(?=[79]$)", "maj", quality).casefold()  # M7 is major and m7 minor, so fold the case last
    return _QUALITY_ALIASES.get(quality, quality)


def parse_time_signature(text: str) -> Metre:
    match = re.fullmatch(r"([0-9]{1,2})/(2|4|8|16)", "".join(str(text).split()))
    if not match or not 1 <= int(match[1]) <= _MAX_BEATS_PER_BAR:
        raise RequestError(
            t"{Parameter('time')} cannot be {text!r}; expected 1 to {_MAX_BEATS_PER_BAR} beats of 2, 4, 8 or 16, "
            t"such as 3/4 or 7/8",
            "time",
        )
    return Metre(int(match[1]), int(match[2]))


def parse_tuning(text: str) -> tuple[int, ...]:
    """Return the open strings' MIDI pitches, highest first, from a tuning name or from notes listed lowest first."""
    text = normalize_accidentals(str(text))
    try:
        return _TUNINGS[parse_choice("tuning", text, TUNING_NAMES, _TUNING_ALIASES)]
    except RequestError as error:
        if pitches := _parse_string_pitches(text):
            return pitches
        raise RequestError(
            t'{error}, or give {_MIN_STRINGS} to {MAX_STRINGS} notes from the lowest, such as "C G D G B D"', "tuning"
        ) from None


def _parse_string_pitches(text: str) -> tuple[int, ...] | None:
    """A note without an octave is the nearest one at or below the next higher string. Return None if invalid."""
    names = re.split(r"[\s,-]+", text.strip())
    if len(names) == 1:  # no separators: "b" is a flat in "EbAbDbGbBbEb", but a note in "eadgbe"
        names = re.findall(r".#?\d?" if text.islower() else r".[#b]?\d?", names[0])
    if not _MIN_STRINGS <= len(names) <= MAX_STRINGS:
        return None
    pitches = []
    pitch = _MAX_FIRST_STRING_PITCH
    for name in reversed(names):
        if not (note := _STRING_NOTE.fullmatch(name.capitalize())):
            return None
        semitones_above_c = parse_pitch_class(note["letter"]) + _ACCIDENTAL_SEMITONES[note["accidental"]]
        if note["octave"]:
            pitch = semitones_above_c + 12 * (int(note["octave"]) + 1)
        else:
            pitch -= (pitch - semitones_above_c) % 12
        pitches.append(pitch)
    return tuple(pitches) if min(pitches) >= _MIN_STRING_PITCH else None
