"""Lay out the bars of a MIDI file, with their metre, key, tempo and marker. Times are the Score's ticks."""

from bisect import bisect_right
from collections.abc import Callable

from gtr_ctrl.formats import limits
from gtr_ctrl.formats.midi.parsing import MidiSequence
from gtr_ctrl.score import QUARTER, WHOLE, Bar, Marker, Metre, TempoChange, replace

_DEFAULT_BPM = 120.0
_MAX_BPM = 999
_TEMPO_STEP = QUARTER // 2  # a ramp is reduced to one change per eighth
_SIXTY_FOURTH = WHOLE // 64


def round_to_step(tick: int, step: int) -> int:
    return (tick + step // 2) // step * step


def get_cell_ticks(metre: Metre) -> int:
    """Return the length of a cell, the interval that is divided by one grid: a quarter, or a shorter unit."""
    return min(QUARTER, WHOLE // metre.unit)


class BarGrid:
    """The bars that cover the ticks from 0 to `end`. `starts` also has the end of the last bar."""

    def __init__(self, metre_changes: dict[int, Metre], end: int) -> None:
        changes = {0: Metre()} | {round_to_step(tick, _SIXTY_FOURTH): metre for tick, metre in metre_changes.items()}
        self.metres: list[Metre] = []
        self.starts = [0]
        for metre, stop in zip(changes.values(), [*list(changes)[1:], None], strict=True):
            while self.starts[-1] <= end and self.starts[-1] != stop:
                limits.check_limit("bars", len(self.starts))
                is_interrupted = stop is not None and self.starts[-1] + metre.ticks > stop
                self.metres.append(_fit_metre(stop - self.starts[-1], metre) if stop and is_interrupted else metre)
                self.starts.append(self.starts[-1] + self.metres[-1].ticks)

    def find_bar_index(self, tick: int) -> int:
        return min(max(bisect_right(self.starts, tick) - 1, 0), len(self.metres) - 1)

    def find_cell(self, tick: int) -> tuple[int, int]:
        """Return the start and the length of the cell that contains `tick`."""
        index = self.find_bar_index(tick)
        length = get_cell_ticks(self.metres[index])
        return tick - (tick - self.starts[index]) % length, length


def _fit_metre(ticks: int, metre: Metre) -> Metre:
    """Return the metre of a bar that a time signature interrupts after `ticks`, or of its first 127 units."""
    unit = next(unit for unit in (metre.unit, 4, 8, 16, 32, 64) if ticks % (WHOLE // unit) == 0)
    return Metre(min(ticks * unit // WHOLE, 127), unit)


def build_bars(
    sequence: MidiSequence, grid: BarGrid, decode_text: Callable[[bytes], str]
) -> tuple[list[Bar], TempoChange]:
    """Return the bars of `grid` and the initial tempo."""
    keys = {grid.find_bar_index(tick + _TEMPO_STEP): key for tick, key in sequence.keys.items()}
    markers = {grid.find_bar_index(tick + _TEMPO_STEP): text for tick, text in sequence.markers.items()}
    bars = []
    key = (0, False)
    for index, metre in enumerate(grid.metres):
        key = keys.get(index, key)
        text = decode_text(markers[index]) if index in markers else ""
        bars.append(Bar(metre, *key, marker=Marker(text) if text else None))
    tempos = {0: _DEFAULT_BPM} | {
        round_to_step(tick, _TEMPO_STEP): _round_bpm(bpm) for tick, bpm in sequence.tempos.items()
    }
    previous_bpm = tempos[0]
    previous_tick = 0
    for tick, bpm in tempos.items():
        if bpm != previous_bpm and tick < grid.starts[-1]:
            index = grid.find_bar_index(tick)
            is_in_ramp = tick - previous_tick < grid.metres[index].ticks
            change = TempoChange(bpm, tick - grid.starts[index], hidden=is_in_ramp)
            bars[index] = replace(bars[index], tempos=(*bars[index].tempos, change))
            previous_bpm, previous_tick = bpm, tick
    return bars, TempoChange(tempos[0])


def _round_bpm(bpm: float) -> float:
    """Remove the error of a tempo that is stored in whole microseconds."""
    return float(min(round(bpm, 1), _MAX_BPM))
