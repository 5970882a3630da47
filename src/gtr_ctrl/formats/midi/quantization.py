"""Move the onsets of a part to the simplest grid that explains them. Times are the Score's ticks.

Each cell (see `get_cell_ticks`) gets the grid step with the lowest cost: the negative log-likelihood of the timing
errors, plus a prior that penalizes fine grids and tuplets. The expected error is estimated from the part itself, so
sequenced music keeps its exact rhythm and live playing gets a coarse one.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import groupby
from operator import attrgetter, itemgetter

from gtr_ctrl.formats.midi.bar_grid import BarGrid, round_to_step
from gtr_ctrl.formats.midi.parsing import PlayedNote
from gtr_ctrl.formats.midi.timing_estimation import TimingModel, estimate_timing
from gtr_ctrl.score import QUARTER, WHOLE, Strum

# Costs are in nats, and keyed by the number of steps in a quarter.
_STRAIGHT_COSTS = {
    1: 0, 2: 0.4, 4: 1.4, 3: 2.6, 6: 4.2, 8: 4.6, 12: 7, 5: 7.2, 16: 7.5, 7: 9, 10: 10, 9: 11, 24: 12, 11: 13, 13: 13,
}  # fmt: skip
_LIVE_STRAIGHT_COSTS = _STRAIGHT_COSTS | {3: 4.2, 6: 6}
# By `TimingModel.base_step`.
_PRIOR_COSTS = {
    base_step: sorted(costs.items(), key=itemgetter(1))
    for base_step, costs in {
        None: _STRAIGHT_COSTS,
        QUARTER // 2: _LIVE_STRAIGHT_COSTS | {4: 2.4, 3: 5.2, 8: 7.4, 6: 7.5, 12: 9, 5: 10, 16: 10},
        QUARTER // 4: _LIVE_STRAIGHT_COSTS,
        QUARTER // 3: _STRAIGHT_COSTS | {3: 0.4, 2: 2.6, 6: 3, 4: 4.2},
        QUARTER // 6: _STRAIGHT_COSTS | {6: 1.4, 4: 3},
    }.items()
}
_OUTLIER_COST = 4.0
_COLLISION_COST = 6.0  # for two successive chords on one step
_OUTLIER_DEVIATION = QUARTER // 12
_MAX_ANTICIPATION = QUARTER // 10  # an onset this far before a cell may belong to it
_MAX_ERROR = QUARTER // 8
_LARGE_ERROR_COST = 1.5  # for an onset that moves by _MAX_ERROR or more
_MAX_DRUM_GAP = QUARTER // 20
_MAX_CHORD_GAP = QUARTER // 40  # between the onsets of simultaneous notes
_MAX_STRUM_GAP = QUARTER // 10
_MAX_LIVE_GAP = QUARTER // 7
_MAX_STRUM_SPAN = QUARTER // 2
_SIXTEENTH = QUARTER // 4


@dataclass(slots=True)
class PlayedChord:
    """Notes that are written on one beat."""

    start: int
    notes: list[PlayedNote]
    strum: Strum | None = None


@dataclass(slots=True)
class QuantizedPart:
    """Chords with distinct onsets on the grid, in order. The ends of their notes are not quantized."""

    chords: list[PlayedChord]
    steps: dict[int, int]  # the grid step of each cell that has an onset, by the cell's start
    is_live: bool  # whether the timing was off the grid


def quantize_part(notes: Sequence[PlayedNote], grid: BarGrid, is_drums: bool) -> QuantizedPart:
    def analyze_chords(max_gap: int) -> tuple[list[PlayedChord], TimingModel]:
        chords = _group_into_chords(notes, max_gap, is_drums)
        return chords, estimate_timing([chord.start - grid.find_cell(chord.start)[0] for chord in chords])

    chords, timing = analyze_chords(_MAX_DRUM_GAP if is_drums else _MAX_STRUM_GAP)
    if timing.base_step:  # live playing also spreads its chords
        chords, timing = analyze_chords(min(3 * timing.deviation, _MAX_LIVE_GAP) if is_drums else _MAX_LIVE_GAP)
    anticipation = min(2 * timing.deviation, _MAX_ANTICIPATION)
    for chord, latency in zip(chords, timing.latencies, strict=True):
        chord.start = max(chord.start - latency, 0)
        for note in chord.notes:
            note.end -= latency
    chords.sort(key=attrgetter("start"))
    cells = [
        (*cell, list(run)) for cell, run in groupby(chords, lambda chord: grid.find_cell(chord.start + anticipation))
    ]
    steps = {}
    merged: dict[int, PlayedChord] = {}
    for index, (start, length, members) in enumerate(cells, 1):
        is_end_taken = index < len(cells) and cells[index][2][0].start - start - length < _MAX_ANTICIPATION
        offsets = tuple([chord.start - start for chord in members])
        steps[start] = _select_step(offsets, length, is_end_taken, timing.deviation, timing.base_step)
        for chord in members:
            chord.start = start + max(round_to_step(chord.start - start, steps[start]), 0)
            if (first := merged.setdefault(chord.start, chord)) is not chord:
                first.notes += chord.notes
    return QuantizedPart(list(merged.values()), steps, is_live=timing.base_step is not None)


@lru_cache(maxsize=4096)
def _select_step(
    offsets: tuple[int, ...], length: int, is_end_taken: bool, deviation: int, base_step: int | None
) -> int:
    """Return the best grid step for chords at `offsets` in a cell. `is_end_taken`: the next cell starts on a chord."""
    best_cost, best_step = math.inf, length
    for division, prior_cost in _PRIOR_COSTS[base_step]:
        step = QUARTER // division
        if prior_cost >= best_cost:
            break
        if length % step:
            continue
        positions = [max(round_to_step(offset, step), 0) for offset in offsets]
        collision_count = len(positions) - len(set(positions)) + (is_end_taken and positions[-1] == length)
        cost = prior_cost + _COLLISION_COST * collision_count
        for offset, position in zip(offsets, positions, strict=True):
            error = abs(offset - position)
            cost += min((error / deviation) ** 2 / 2, _OUTLIER_COST + (error / _OUTLIER_DEVIATION) ** 2 / 2)
            cost += _LARGE_ERROR_COST * (error >= _MAX_ERROR)
        if cost < best_cost:
            best_cost, best_step = cost, step
    return best_step


def _group_into_chords(notes: Sequence[PlayedNote], max_gap: int, is_drums: bool) -> list[PlayedChord]:
    groups: list[list[PlayedNote]] = []
    for note in sorted(notes, key=attrgetter("start")):
        if groups and _is_in_chord(note, groups[-1], max_gap, is_drums):
            groups[-1].append(note)
        else:
            groups.append([note])
    chords = []
    for group in groups:
        start, last_start = group[0].start, group[-1].start
        if start == last_start:
            chords.append(PlayedChord(start, group))
            continue
        if start < (position := round_to_step(start, _SIXTEENTH)) <= last_start and start % (QUARTER // 3):
            start = position  # a strum may begin ahead of its beat
        chords.append(PlayedChord(start, group, None if is_drums else _detect_strum(group)))
    return chords


def _is_in_chord(note: PlayedNote, chord: list[PlayedNote], max_gap: int, is_drums: bool) -> bool:
    """Return whether `note` is simultaneous with `chord`, or continues a strum whose notes keep sounding."""
    span, gap = note.start - chord[0].start, note.start - chord[-1].start
    if span <= _MAX_CHORD_GAP or not gap:
        return True
    if gap > max_gap or span > _MAX_STRUM_SPAN or any(other.pitch == note.pitch for other in chord):
        return False
    if is_drums:
        return span <= max_gap
    return min(chord[0].end, chord[-1].end) - note.start > max(gap, _MAX_CHORD_GAP)


def _detect_strum(notes: list[PlayedNote]) -> Strum | None:
    """Return a Strum if the onsets of `notes` are audibly spread, in the order of their pitches."""
    span = notes[-1].start - notes[0].start
    pitches = [note.pitch for note in notes]
    if len(notes) < 3 or span < (QUARTER // 40 if len(notes) > 3 else QUARTER // 20):
        return None
    if sorted(pitches) not in (pitches, pitches[::-1]) or len({note.start for note in notes}) < 3:
        return None
    strum = Strum("down" if pitches[0] < pitches[-1] else "up", WHOLE / span / 2)
    return Strum(strum.direction, min(strum.plain_value, 64))
