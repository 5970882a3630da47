"""Inference of time signatures and note values, which DadaGP does not store, from its wait times.

Arguments are in the format's coarse ticks, 960 to a quarter note. `Duration.ticks` is in the Score's finer ticks.
"""

import math
from collections.abc import Iterator, Sequence
from itertools import pairwise

from gtr_ctrl.score import WHOLE, Duration, Metre
from gtr_ctrl.score.duration import COARSE_TICK, NOTE_VALUES, TUPLETS, find_tied_durations

_THIRTY_SECOND_NOTE = WHOLE // 32 // COARSE_TICK  # coarse ticks
_TUPLET_TRUNCATION = 15  # coarse ticks per bar; the original converter rounds tuplet durations down
_MAX_DRIFT = 40 * COARSE_TICK  # Score ticks between an onset in the file and its quantized position
_MAX_METRE_BEATS = 32

_DURATIONS = [
    *(Duration(value, dots=1) for value in NOTE_VALUES[:-1]),
    *(Duration(value, tuplet=tuplet) for tuplet in reversed(TUPLETS) for value in NOTE_VALUES),
]
# The file has no fractions of a tick, so both roundings map to a duration. Later entries, which are the exact and the
# common durations, take precedence.
_DURATIONS_BY_LENGTH = {
    round_ticks(duration.ticks / COARSE_TICK): duration
    for duration in sorted(_DURATIONS, key=lambda duration: duration.ticks % COARSE_TICK == 0)
    for round_ticks in (math.floor, math.ceil)
}
_GRID_SIZES = [Duration(64, tuplet=tuplet).ticks for tuplet in TUPLETS]


def infer_metre(bar_length: int) -> Metre:
    """Return the time signature for a bar, with the largest unit up to a quarter note that divides it."""
    beat_count = max((bar_length + _TUPLET_TRUNCATION) // _THIRTY_SECOND_NOTE, 1)
    unit = 32
    while True:
        while beat_count % 2 == 0 and unit > 4:
            beat_count //= 2
            unit //= 2
        if beat_count <= _MAX_METRE_BEATS:
            return Metre(beat_count, unit)
        beat_count -= 1


def quantize_onsets(onsets: list[int], bar_length: int, metre: Metre) -> Iterator[Sequence[Duration]]:
    """For each onset, yield the tied durations that last until the next onset or the end of the bar.

    A length that has no notation is rounded, and the rounding error is carried over to the next length.
    """
    metre_length = metre.ticks // COARSE_TICK
    bar_end = metre_length if abs(bar_length - metre_length) < _THIRTY_SECOND_NOTE else bar_length
    elapsed_ticks = 0
    for onset, next_onset in pairwise((*onsets, bar_end)):
        target_ticks = next_onset * COARSE_TICK - elapsed_ticks
        duration = _DURATIONS_BY_LENGTH.get(next_onset - onset)
        may_drift = next_onset != bar_end
        durations: Sequence[Duration]
        if duration and (
            duration.ticks == target_ticks or (may_drift and abs(duration.ticks - target_ticks) < _MAX_DRIFT)
        ):
            durations = (duration,)
        else:
            durations = find_tied_durations(_round_to_grid(target_ticks)) or ()
        elapsed_ticks += sum(part.ticks for part in durations)
        yield durations


def _round_to_grid(ticks: int) -> int:
    """Round Score ticks to the nearest positive multiple of a 64th note, plain or in any tuplet."""
    candidates = [max(round(ticks / grid_size), 1) * grid_size for grid_size in _GRID_SIZES]
    if ticks in candidates:
        return ticks
    # Errors below the file's resolution count as equal, so that the most common tuplet wins.
    return min(candidates, key=lambda candidate: max(abs(candidate - ticks), COARSE_TICK))
