"""Validation of a Score that a caller constructed.

Field types are checked against the annotations, and values against `_RULES`. The rules exclude only values that no
reader returns: real files have frets, tunings, programs and velocities outside the MIDI range, which writers handle.
"""

import math
import reprlib
from collections.abc import Callable
from functools import cache
from numbers import Integral, Real
from typing import Any, Literal, Union, get_args, get_origin

from msgspec import structs

from gtr_ctrl.errors import TabError
from gtr_ctrl.score.base import Value
from gtr_ctrl.score.duration import NOTE_VALUES, Duration, Metre
from gtr_ctrl.score.model import (
    JUMPS,
    MAX_BARS,
    MAX_STRINGS,
    MAX_TRACKS,
    MAX_VOICES,
    SIGNS,
    Bar,
    Marker,
    Mixer,
    Page,
    Score,
    TempoChange,
    Track,
    TrackBar,
)
from gtr_ctrl.score.notes import Beat, Bend, Fade, Grace, MixChange, Note, Strum, Trill

type _Check = Callable[[Any, set[Value]], None]  # the value, and the structs that are already validated
type _Rule = tuple[Callable[[Any], bool], str]  # a predicate, and a description of the values that satisfy it


def _require_range(minimum: int, maximum: int) -> _Rule:
    return lambda value: minimum <= value <= maximum, f"{minimum:,} to {maximum:,}"


def _require_length(minimum: int, maximum: int) -> _Rule:
    count = f"{minimum}" if minimum == maximum else f"{minimum:,} to {maximum:,}"
    return lambda items: minimum <= len(items) <= maximum, f"{count} items"


_NON_NEGATIVE: _Rule = lambda value: value >= 0, "0 or more"
_POSITIVE: _Rule = lambda value: 0 < value < math.inf, "a finite number above 0"
_NON_EMPTY: _Rule = bool, "at least 1 item"
_NOTE_VALUE: _Rule = lambda value: value in (*NOTE_VALUES, 128, 256), "a power of 2 from 1 to 256"
_COLOUR: _Rule = lambda colour: all(0 <= part <= 255 for part in colour), "components from 0 to 255"
_INT32 = _require_range(-(2**31), 2**31 - 1)
_RULES: dict[type, dict[str, _Rule]] = {
    Score: {"bars": _require_length(1, MAX_BARS), "tracks": _require_length(1, MAX_TRACKS)},
    Bar: {
        "key": _require_range(-8, 8),
        "repeat_plays": _NON_NEGATIVE,
        "endings": (lambda endings: all(1 <= ending <= 32 for ending in endings), "passes from 1 to 32"),
        "directions": (lambda names: set(names) <= {*SIGNS, *JUMPS}, f"any of {', '.join((*SIGNS, *JUMPS))}"),
        "beam_groups": _require_length(4, 4),
    },
    Metre: {"beats": _require_range(1, 127), "unit": (NOTE_VALUES.__contains__, "a power of 2 from 1 to 64")},
    TempoChange: {"bpm": _POSITIVE, "tick": _NON_NEGATIVE, "track": _NON_NEGATIVE},
    Marker: {"colour": _COLOUR},
    Page: {"templates": _require_length(9, 9)},
    Track: {"tuning": _NON_EMPTY, "colour": _COLOUR},
    Mixer: {"program": _INT32, "volume": _NON_NEGATIVE, "balance": _NON_NEGATIVE},
    TrackBar: {"voices": _require_length(0, MAX_VOICES)},
    Beat: {"octave": _require_range(-2, 2)},
    Duration: {
        "value": _NOTE_VALUE,
        "dots": _require_range(0, 3),
        "tuplet": (lambda ratio: 1 <= ratio[0] <= 64 and 1 <= ratio[1] <= 256, "a ratio of 1 to 64 against 1 to 256"),
    },
    Note: {"tremolo": _NOTE_VALUE, "left_finger": _NON_NEGATIVE, "right_finger": _NON_NEGATIVE},
    Grace: {"value": _NOTE_VALUE},
    Trill: {"value": _NOTE_VALUE},
    Strum: {"value": _POSITIVE},
    Bend: {"points": _NON_EMPTY},
    MixChange: {"program": _require_range(0, 127)},
    Fade: {"value": _NON_NEGATIVE},
}
# NumPy's scalars are Integral or Real. A flag is only tested for truth.
_SCALARS: dict[Any, tuple[type, ...]] = {int: (int, Integral), float: (float, int, Real), bool: (object,)}
_UNHASHED_ITEMS = (Bar, Track, TrackBar)  # their containers are never dictionary keys, so a list is accepted


class _InvalidValueError(Exception):
    """`path` gains a field name or an index at each level as the exception propagates."""

    def __init__(self, value: object, expected: str, *path: str | int) -> None:
        self.value, self.expected, self.path = value, expected, list(path)

    def format_message(self) -> str:
        indices = dict(zip(self.path, self.path[1:], strict=False))
        labels = {"tracks": "track", "bars": "bar"}
        location = [f"{label} {index + 1}" for key, label in labels.items() if type(index := indices.get(key)) is int]
        expression = "score" + "".join(f"[{key}]" if isinstance(key, int) else f".{key}" for key in self.path)
        actual = f"is {reprlib.repr(self.value)}"
        if isinstance(self.value, tuple) and (len(self.value) > MAX_VOICES or self.path[-1:] == ["bars"]):
            actual = f"has length {len(self.value):,}"
        prefix = f"invalid Score in {', '.join(location)}" if location else "invalid Score"
        return f"{prefix}: {expression} {actual}; expected {self.expected}"


def validate_score(score: Score) -> None:
    """Raise TabError, with the track, the bar and the value, if `score` violates an invariant of its type."""
    try:
        _compile_check(Score)(score, set())
        for index, track in enumerate(score.tracks):
            _check_track(track, len(score.bars), ("tracks", index))
    except _InvalidValueError as error:
        raise TabError(error.format_message()) from None


def _check_track(track: Track, bar_count: int, path: tuple[str | int, ...]) -> None:
    """Check the invariants that involve more than one field."""
    if len(track.bars) != bar_count:
        expected = f"{bar_count:,}, the length of score.bars"
        raise _InvalidValueError(tuple(track.bars), expected, *path, "bars")
    string_count = len(track.tuning)
    if string_count > MAX_STRINGS and not track.drums:
        raise _InvalidValueError(track.tuning, f"at most {MAX_STRINGS} strings", *path, "tuning")
    expected = f"a string from 1 to {string_count}"
    for index, string in enumerate(track.partial_capo.strings if track.partial_capo else ()):
        if not 1 <= string <= string_count:
            raise _InvalidValueError(string, expected, *path, "partial_capo", "strings", index)
    if all(1 <= note.string <= string_count for beat in track.distinct_beats for note in beat.notes):
        return
    raise next(
        _InvalidValueError(note.string, expected, *path, "bars", bar_index, "voices", v, b, "notes", n, "string")
        for bar_index, bar in enumerate(track.bars)
        for v, voice in enumerate(bar.voices)
        for b, beat in enumerate(voice)
        for n, note in enumerate(beat.notes)
        if not 1 <= note.string <= string_count
    )


@cache
def _compile_check(annotation: Any) -> _Check:
    origin, arguments = get_origin(annotation), get_args(annotation)
    if origin is Union:  # every union in a Score is `T | None`
        check_present = _compile_check(arguments[0])
        return lambda value, validated: None if value is None else check_present(value, validated)
    if origin is tuple:
        return _compile_tuple_check(arguments)
    if origin is not Literal and issubclass(annotation, Value):
        return _compile_struct_check(annotation)
    types = _SCALARS.get(annotation, annotation)

    def check_scalar(value: Any, validated: set[Value]) -> None:
        if origin is Literal:
            if value not in arguments:
                raise _InvalidValueError(value, f"one of {', '.join(map(repr, arguments))}")
        elif not isinstance(value, types):
            raise _InvalidValueError(value, f"type {annotation.__name__}")

    return check_scalar


def _compile_tuple_check(arguments: tuple[Any, ...]) -> _Check:
    is_variadic = arguments[-1] is ...
    checks = [_compile_check(argument) for argument in arguments if argument is not ...]
    types = (tuple, list) if arguments[0] in _UNHASHED_ITEMS else (tuple,)

    def check_tuple(items: Any, validated: set[Value]) -> None:
        if not isinstance(items, types) or not (is_variadic or len(items) == len(checks)):
            raise _InvalidValueError(items, "a tuple" if is_variadic else f"a tuple of {len(checks)} items")
        for index, item in enumerate(items):
            try:
                checks[0 if is_variadic else index](item, validated)
            except _InvalidValueError as error:
                error.path.insert(0, index)
                raise

    return check_tuple


def _compile_struct_check(struct_type: type[Value]) -> _Check:
    rules = _RULES.get(struct_type, {})
    fields = [(f.name, f.default, _compile_check(f.type), rules.get(f.name)) for f in structs.fields(struct_type)]
    is_memoized = struct_type not in (Score, Track)  # a song repeats its bars, beats and notes

    def check_struct(struct: Any, validated: set[Value]) -> None:
        if not isinstance(struct, struct_type):
            raise _InvalidValueError(struct, f"type {struct_type.__name__}")
        try:
            if is_memoized and struct in validated:
                return
        except TypeError:
            pass  # it contains an unhashable value, which a field's check reports
        for value, (name, default, check, rule) in zip(structs.astuple(struct), fields, strict=True):
            if value is default:
                continue
            try:
                check(value, validated)
                if rule and not rule[0](value):
                    raise _InvalidValueError(value, rule[1])
            except _InvalidValueError as error:
                error.path.insert(0, name)
                raise
        if is_memoized:
            validated.add(struct)

    return check_struct
