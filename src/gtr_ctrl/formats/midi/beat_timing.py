"""The performed timing of beats: swing, grace notes and strums. Times are the Score's ticks."""

from collections.abc import Iterator

from gtr_ctrl.score import WHOLE, Beat
from gtr_ctrl.score.model import Swing
from gtr_ctrl.score.note_links import LinkedBeat

# The first note's fraction of a swung pair, by the prefix of the Swing value.
_SWING_RATIOS = {"": (2, 3), "dotted": (3, 4), "scottish": (1, 4)}
_GRACE_VALUES = {1: 32, 2: 64}  # the note value of each grace note, by their count
_SHORTEST_GRACE_VALUE = 128


def iter_timed_beats(voice: list[LinkedBeat], swing: Swing | None) -> Iterator[tuple[LinkedBeat, int, int]]:
    """Yield each beat with its onset in the bar and its duration. A grace beat's onset can be negative."""
    durations = [linked.beat.ticks for linked in voice if not linked.beat.grace]
    if swing:
        _apply_swing(durations, swing)
    remaining_durations = iter(durations)
    graces = []
    tick = 0
    for linked in [*voice, None]:  # None flushes the grace beats at the end of the bar
        if linked and linked.beat.grace:
            graces.append(linked)
            continue
        duration = next(remaining_durations, 0)
        delay = 0
        if graces:
            grace_duration = WHOLE // _GRACE_VALUES.get(len(graces), _SHORTEST_GRACE_VALUE)
            total_duration = grace_duration * len(graces)
            if graces[0].beat.grace == "on" and total_duration < duration:
                delay = total_duration
            for index, grace in enumerate(graces):
                yield grace, tick + delay - total_duration + index * grace_duration, grace_duration
            graces = []
        if linked:
            yield linked, tick + delay, duration - delay
        tick += duration


def _apply_swing(durations: list[int], swing: Swing) -> None:
    """Change each aligned pair of equal notes of the swung value in place."""
    style, _, value_name = swing.rpartition("_")
    numerator, denominator = _SWING_RATIOS[style]
    unit = WHOLE // (8 if value_name == "eighth" else 16)
    tick = 0
    for index in range(len(durations) - 1):
        if tick % (2 * unit) == 0 and durations[index] == durations[index + 1] == unit:
            durations[index] = 2 * unit * numerator // denominator
            durations[index + 1] = 2 * unit - durations[index]
        tick += durations[index]


def compute_strum_delays(beat: Beat) -> dict[int, int]:
    """Return the delay of each struck string. A downstroke starts at the lowest string."""
    if not beat.strum:
        return {}
    strings = sorted((note.string for note in beat.notes if not note.tie), reverse=beat.strum.direction == "down")
    interval = int(WHOLE / min(beat.strum.value, 64) / 2 / max(len(strings) - 1, 1))
    return {string: index * interval for index, string in enumerate(strings)}
