"""Detect bars in triplet feel, and rewrite their long-short pairs as equal notes."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import groupby

from gtr_ctrl.formats.midi.bar_grid import BarGrid
from gtr_ctrl.formats.midi.quantization import PlayedChord, QuantizedPart
from gtr_ctrl.score import QUARTER
from gtr_ctrl.score.model import Swing

PAIR_TICKS: dict[Swing, int] = {"eighth": QUARTER, "sixteenth": QUARTER // 2}
_MIN_SWUNG_CELL_COUNT = 4  # in a run of bars
_LIVE_STRAIGHT_WEIGHT = 4  # in live playing, a bar stays in swing with one straight cell for this many swung ones

type _Cell = tuple[QuantizedPart, int, list[PlayedChord]]  # the part, the cell's start, and its off-beat chords


def extract_swing(parts: Sequence[QuantizedPart], grid: BarGrid) -> dict[int, Swing]:
    """Return the swing of each bar index that has one. Changes the onsets and grid steps of `parts` in those bars."""
    bar_cells: defaultdict[int, list[_Cell]] = defaultdict(list)
    for part in parts:
        for (start, length), chords in groupby(part.chords, key=lambda chord: grid.find_cell(chord.start)):
            if length == QUARTER and (off_beat_chords := [chord for chord in chords if chord.start != start]):
                bar_cells[grid.find_bar_index(start)].append((part, start, off_beat_chords))
    swings: dict[int, Swing] = {}
    for swing, pair_ticks in PAIR_TICKS.items():
        bars = [(index, *_classify_cells(bar_cells[index], pair_ticks)) for index in range(len(grid.metres))]
        for is_eligible, group in groupby(bars, key=lambda bar: bar[3] and bar[0] not in swings):
            run = list(group)
            swung_cells = [cell for _, cells, _, _ in run for cell in cells]
            triplet_count = sum(count for _, _, count, _ in run)
            if is_eligible and len(swung_cells) >= max(_MIN_SWUNG_CELL_COUNT, triplet_count // 2):
                swings |= dict.fromkeys((index for index, *_ in run), swing)
                for part, start, cell_chords in swung_cells:
                    part.steps[start] = pair_ticks // 2
                    for chord in cell_chords:
                        chord.start -= pair_ticks // 6 if (chord.start - start) % pair_ticks else 0
    return swings


def _classify_cells(cells: list[_Cell], pair_ticks: int) -> tuple[list[_Cell], int, bool]:
    """Return one bar's swung cells, its count of other tuplets, and whether it can be written in swing."""
    swung_cells = []
    triplet_count = straight_count = 0
    for cell in cells:
        part, start, chords = cell
        offsets = {(chord.start - start) % pair_ticks for chord in chords} - {0}
        if offsets == {2 * pair_ticks // 3}:
            swung_cells.append(cell)
        elif pair_ticks // 2 in offsets and all(offset % (QUARTER // 16) == 0 for offset in offsets):
            if not part.is_live:
                return [], 0, False
            straight_count += 1
        elif offsets:
            triplet_count += 1
    return swung_cells, triplet_count, _LIVE_STRAIGHT_WEIGHT * straight_count <= len(swung_cells)
