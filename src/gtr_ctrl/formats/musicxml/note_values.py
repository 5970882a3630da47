"""Conversion from MusicXML's note types and lengths to Durations."""

from fractions import Fraction
from functools import lru_cache

from gtr_ctrl.score import WHOLE, Duration
from gtr_ctrl.score.duration import NOTE_VALUES, TUPLETS, find_tied_durations

_VALUES = {"whole": 1, "half": 2, "quarter": 4, "eighth": 8, "32nd": 32} | {
    f"{value}th": value
    for value in (8, 16, 32, 64, 128, 256)  # Guitar Pro 5 writes "32th"
}
_WHOLE_COUNTS = {"breve": 2, "long": 4}
_MAX_TUPLET_COUNT = 64
_DURATIONS_BY_TICKS = {
    Duration(value, dots, tuplet).ticks: Duration(value, dots, tuplet)
    for tuplet in ((3, 2), (1, 1))
    for dots in ((0,) if tuplet != TUPLETS[0] else (2, 1, 0))
    for value in NOTE_VALUES
}
MIN_TICKS = WHOLE // 1024  # a shorter gap or overlap is a rounding error


@lru_cache(maxsize=1024)
def parse_duration(note_type: str, dot_count: int, tuplet: tuple[int, int] = (1, 1)) -> Duration | None:
    """Return the written note value, or None if a Duration cannot express it."""
    tuplet = tuplet[0], tuplet[1] * _WHOLE_COUNTS.get(note_type, 1)
    value = 1 if note_type in _WHOLE_COUNTS else _VALUES.get(note_type)
    if value is None or dot_count > 3 or not all(1 <= count <= _MAX_TUPLET_COUNT for count in tuplet):
        return None
    return Duration(value, dot_count, tuplet)


@lru_cache(maxsize=1024)
def find_durations(ticks: int) -> tuple[Duration, ...]:
    """Return durations that sum to `ticks`, or approximately if no tuplet of up to 64 notes fits."""
    if duration := _DURATIONS_BY_TICKS.get(ticks):
        return (duration,)
    if durations := find_tied_durations(ticks):
        return durations
    sixteenth_count, remainder = divmod(ticks, WHOLE // 16)
    durations = find_tied_durations(sixteenth_count * WHOLE // 16) or ()
    if durations and remainder < MIN_TICKS:
        return durations
    value = next((value for value in (16, 32, 64, 128) if WHOLE // value < 2 * remainder), 256)
    ratio = Fraction(remainder * value, WHOLE).limit_denominator(_MAX_TUPLET_COUNT)
    return (*durations, Duration(value, 0, (ratio.denominator, ratio.numerator) if ratio else (_MAX_TUPLET_COUNT, 1)))
