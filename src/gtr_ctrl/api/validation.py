"""Validation of the arguments that several API functions share."""

import os
import re
from collections.abc import Sequence
from numbers import Integral, Real

from gtr_ctrl.errors import Parameter, RequestError, TabError
from gtr_ctrl.score import Score
from gtr_ctrl.score.instruments import DRUMS, FIXED_PROGRAMS, INSTRUMENTS, LEADS, PADS, VOCALS
from gtr_ctrl.utils.choices import parse_choice

AnyPath = str | os.PathLike[str]

_INSTRUMENT_ALIASES = {"drum": DRUMS, "lead": LEADS, "pad": PADS, "vocal": VOCALS, "voice": VOCALS}
_CONTROL_CHARACTER = re.compile(r"[\x00-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")
_BAR_RANGE = re.compile(r"(?P<first>[0-9]{1,9})(?:(?P<separator>[-:\N{EN DASH}]|\.\.)(?P<last>[0-9]{0,9}))?")


def validate_int(parameter: str, value: object, minimum: int, maximum: int) -> int:
    """Return `value` as an int, if it is an integer within the inclusive bounds."""
    if isinstance(value, bool) or not isinstance(value, Integral) or not minimum <= int(value) <= maximum:
        raise RequestError(
            t"{Parameter(parameter)} cannot be {value!r}; expected an integer from {minimum} to {maximum}", parameter
        )
    return int(value)


def validate_float(parameter: str, value: object, minimum: float, maximum: float) -> float:
    """Return `value` as a float, if it is a real number within the inclusive bounds."""
    if isinstance(value, bool) or not isinstance(value, Real) or not minimum <= float(value) <= maximum:
        raise RequestError(
            t"{Parameter(parameter)} cannot be {value!r}; expected a number from {minimum:g} to {maximum:g}", parameter
        )
    return float(value)


def validate_line(parameter: str, value: object, max_length: int) -> str:
    """Return the string `value` on one line, without control characters, if that fits in `max_length` characters."""
    if not isinstance(value, str):
        raise RequestError(t"{Parameter(parameter)} cannot be {value!r}; expected a string", parameter)
    line = " ".join(_CONTROL_CHARACTER.sub(" ", value).split())
    if len(line) > max_length:
        raise RequestError(
            t"{Parameter(parameter)} has {len(line)} characters; expected at most {max_length}", parameter
        )
    return line


def split_names(names: str | Sequence[str]) -> list[str]:
    """Split at commas and whitespace, except around the colon of an entry such as `clean : lead`."""
    text = names if isinstance(names, str) else ",".join(map(str, names))
    return re.sub(r"\s*:\s*", ":", text).replace(",", " ").split()


def parse_instrument_names(instruments: str | Sequence[str]) -> tuple[str, ...]:
    names = split_names(instruments)
    if not names:
        raise RequestError("no instruments were given; expected names such as distorted,bass,drums", "instruments")
    choices = (*INSTRUMENTS, *FIXED_PROGRAMS)
    return tuple(
        parse_choice("instrument", name, choices, _INSTRUMENT_ALIASES, parameter="instruments") for name in names
    )


def parse_bar_range(bars: str | int | range | None, bar_count: int, clip: bool = True) -> range:
    """Convert 1-based bar numbers ("5", "1-8", "9-", an int or a range) to 0-based indices. None selects all bars.

    An end beyond `bar_count` is clipped if `clip` is true, and raises TabError otherwise.
    """
    if bars is None:
        return range(bar_count)
    bar_numbers = bars if isinstance(bars, range) else _parse_bar_numbers(str(bars), bar_count)
    remedy = f"expected a bar or a range within 1-{bar_count}"
    if bar_numbers is None or not 1 <= bar_numbers.start < bar_numbers.stop:
        raise RequestError(t"{Parameter('bars')} cannot be {bars!r}; {remedy}", "bars")
    last_number = bar_numbers.stop - 1
    required_number = bar_numbers.start if clip else last_number
    if required_number > bar_count:
        raise TabError(f"the song has no bar {required_number}; {remedy}")
    return range(bar_numbers.start - 1, min(last_number, bar_count))


def _parse_bar_numbers(text: str, bar_count: int) -> range | None:
    match = _BAR_RANGE.fullmatch("".join(text.split()))
    if not match:
        return None
    first_number = int(match["first"])
    if match["last"]:
        last_number = int(match["last"])
    elif match["separator"]:
        last_number = max(bar_count, first_number)
    else:
        last_number = first_number
    return range(first_number, last_number + 1)


def parse_track_numbers(tracks: int | Sequence[int] | None, song: Score, parameter: str = "tracks") -> list[int]:
    """Convert 1-based track numbers to distinct 0-based indices. None gives no indices."""
    if tracks is None:
        return []
    track_numbers = tracks if isinstance(tracks, Sequence) else [tracks]
    for track_number in track_numbers:
        if isinstance(track_number, bool) or track_number not in range(1, len(song.tracks) + 1):
            choices = ", ".join(f"{number} {track.name.strip()}" for number, track in enumerate(song.tracks, 1))
            raise RequestError(f"the song has no track {track_number!r}; choose from {choices}", parameter)
    return [int(track_number) - 1 for track_number in dict.fromkeys(track_numbers)]
