"""Note values and metres, measured in integer ticks."""

from functools import cache, lru_cache

from gtr_ctrl.score.base import Value

# Divisible by every tuplet up to 16 and by a double-dotted 256th, so that sums of durations are exact.
QUARTER = 256 * 9 * 5 * 7 * 11 * 13
WHOLE = 4 * QUARTER
COARSE_TICKS_PER_QUARTER = 960  # the coarser grid of Guitar Pro, DadaGP and exported MIDI files
COARSE_TICK = QUARTER // COARSE_TICKS_PER_QUARTER
MAX_BAR_TICKS = 128 * WHOLE  # longer than any metre; bounds the computation on a corrupt bar


class Duration(Value, frozen=True):
    """A written note value. `value` is 4 for a quarter; a triplet has `tuplet=(3, 2)`, three in the time of two.

    A breve is a whole note with `tuplet=(1, 2)`.
    """

    value: int = 4
    dots: int = 0
    tuplet: tuple[int, int] = (1, 1)

    @property
    @lru_cache(maxsize=1024)  # noqa: B019  # read in most hot loops, and a song has few distinct durations
    def ticks(self) -> int:
        undotted_ticks = WHOLE // self.value
        dotted_ticks = 2 * undotted_ticks - (undotted_ticks >> self.dots)
        actual_count, normal_count = self.tuplet
        return dotted_ticks * normal_count // actual_count


class Metre(Value, frozen=True):
    """A time signature: `beats` over `unit`."""

    beats: int = 4
    unit: int = 4

    @property
    def ticks(self) -> int:
        return self.beats * WHOLE // self.unit

    @property
    def pulse_ticks(self) -> int:
        """The length of the beat that notation shows: a quarter, or three units in a compound metre."""
        is_compound = self.unit >= 8 and self.beats % 3 == 0
        return 3 * WHOLE // self.unit if is_compound else QUARTER


@cache
def split_into_durations(start: int, end: int) -> tuple[Duration, ...] | None:
    """Return undotted durations that fill the ticks `start` to `end` of a bar, each aligned to its own grid.

    Return None if the interval needs a tuplet.
    """
    if start % (WHOLE // 64) or end % (WHOLE // 64):
        return None
    durations = []
    while start < end:
        value = 1
        while start % (WHOLE // value) or start + WHOLE // value > end:
            value *= 2
        durations.append(Duration(value))
        start += WHOLE // value
    return tuple(durations)


# The tuplets that every file format supports.
TUPLETS = ((1, 1), (3, 2), (5, 4), (6, 4), (7, 4), (9, 8), (10, 8), (11, 8), (12, 8), (13, 8))
NOTE_VALUES = (1, 2, 4, 8, 16, 32, 64)


@cache
def find_tied_durations(ticks: int) -> tuple[Duration, ...] | None:
    """Return durations with at most one dot that sum to `ticks`, longest first. None if no tuplet of TUPLETS fits."""
    for tuplet in TUPLETS:
        if ticks % Duration(64, 0, tuplet).ticks == 0:
            candidates = [
                Duration(value, dots, tuplet) for value in NOTE_VALUES for dots in (1, 0) if value < 64 or not dots
            ]
            durations = []
            while ticks:
                durations.append(next(duration for duration in candidates if duration.ticks <= ticks))
                ticks -= durations[-1].ticks
            return tuple(durations)
    return None
