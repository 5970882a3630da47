"""Rhythm and repetition metrics. An onset mask is an integer with one bit for each grid cell that has an onset."""

import math
from collections.abc import Iterator
from itertools import pairwise

from gtr_ctrl.score import QUARTER, Score, Track, TrackBar
from gtr_ctrl.score.duration import COARSE_TICK, MAX_BAR_TICKS

_SIXTEENTH = QUARTER // 4


def _compute_onset_mask(bar: TrackBar, cell_ticks: int, offset_ticks: int) -> tuple[int, int]:
    """Return the onset mask of `bar` delayed by `offset_ticks`, and the cell in which its last note ends."""
    onset_mask = end_tick = 0
    for voice in bar.voices:
        tick = offset_ticks
        for beat in voice:
            if not beat.grace and tick < MAX_BAR_TICKS:
                onset_tick = tick
                tick += beat.duration.ticks
                if notes := beat.notes:
                    if tick > end_tick:
                        end_tick = tick
                    if not notes[0].tie or not all(note.tie for note in notes):  # the first test is a fast path
                        onset_mask |= 1 << onset_tick // cell_ticks
    return onset_mask, end_tick // cell_ticks


def _iter_bar_onsets(score: Score, cell_ticks: int, *, continuous_grid: bool) -> Iterator[tuple[int, int, int]]:
    """Yield for each bar its first cell, the onset mask of all tracks, and the end cell relative to the first.

    Without `continuous_grid`, the grid restarts at each bar line.
    """
    caches: dict[int, dict[TrackBar, tuple[int, int]]] = {}  # by offset
    start_tick = 0
    for bar_index, track_bars in enumerate(zip(*[track.bars for track in score.tracks], strict=True)):
        first_cell, offset_ticks = divmod(start_tick, cell_ticks)
        cache = caches.setdefault(offset_ticks, {})
        combined_mask = last_end_cell = 0
        for bar in track_bars:
            if (cached := cache.get(bar)) is None:
                cached = cache[bar] = _compute_onset_mask(bar, cell_ticks, offset_ticks)
            onset_mask, end_cell = cached
            combined_mask |= onset_mask
            if end_cell > last_end_cell:
                last_end_cell = end_cell
        yield first_cell, combined_mask, last_end_cell
        if continuous_grid:
            start_tick += score.bar_ticks(bar_index)


def _sum_hamming_distances(masks: list[int]) -> int:
    """Return the total Hamming distance between adjacent masks."""
    return sum([(first ^ second).bit_count() for first, second in pairwise(masks)])


def compute_groove_consistency(score: Score) -> float | None:
    """Return GC as in MusPy 0.5.0: 1 minus the mean normalized Hamming distance between adjacent bars' onsets.

    All tracks are merged. There are 960 cells per quarter note, and every bar has the length of the first metre.
    On this grid nearly all music scores above 0.99. Return None if the music is shorter than one bar.
    """
    cells_per_bar = score.bars[0].metre.ticks // COARSE_TICK
    full_bar_mask = (1 << cells_per_bar) - 1
    masks: list[int] = []
    pending_mask = 0  # the onsets after the bars in `masks`
    song_end_cell = 0
    for first_cell, onset_mask, end_cell in _iter_bar_onsets(score, COARSE_TICK, continuous_grid=True):
        while (offset_cells := first_cell - cells_per_bar * len(masks)) >= cells_per_bar:
            masks.append(pending_mask & full_bar_mask)
            pending_mask >>= cells_per_bar
        pending_mask |= onset_mask << offset_cells
        if end_cell and first_cell + end_cell > song_end_cell:
            song_end_cell = first_cell + end_cell
    pair_count = song_end_cell // cells_per_bar
    if not pair_count:
        return None
    while len(masks) <= pair_count:
        masks.append(pending_mask & full_bar_mask)
        pending_mask >>= cells_per_bar
    return 1 - _sum_hamming_distances(masks[: pair_count + 1]) / (cells_per_bar * pair_count)


def compute_sixteenth_groove_consistency(score: Score) -> float | None:
    """Return GC on a grid of sixteenth notes, with the score's own bar lengths.

    A pair of bars has the cell count of the longer one. Return None with fewer than two bars, or without notes.
    """
    cell_counts = [math.ceil(score.bar_ticks(index) / _SIXTEENTH) for index in range(len(score.bars))]
    bar_onsets = _iter_bar_onsets(score, _SIXTEENTH, continuous_grid=False)
    masks = [mask & ((1 << cell_count) - 1) for (_, mask, _), cell_count in zip(bar_onsets, cell_counts, strict=True)]
    if len(masks) < 2 or not any(masks):
        return None
    return 1 - _sum_hamming_distances(masks) / sum(map(max, pairwise(cell_counts)))


def _get_bar_content(track: Track, bar: TrackBar) -> frozenset[tuple[int, int, int, bool]]:
    """Return the onset, duration, pitch and tie of each note, which ignores fingering and effects."""
    return frozenset(
        (tick, beat.ticks, track.pitch(note.string, note.fret), note.tie)
        for tick, beat in bar.timed_beats()
        for note in beat.notes
    )


def compute_distinct_bar_share(score: Score, bar_indices: range | None = None) -> float | None:
    """Return distinct sounding bars over sounding bars, both counted per track and summed. None without notes."""
    distinct_count = sounding_count = 0
    for track in score.tracks:
        bars = track.bars if bar_indices is None else track.bars[bar_indices.start : bar_indices.stop]
        sounding_bars = [bar for bar in bars if bar.has_notes]
        sounding_count += len(sounding_bars)
        distinct_count += len({_get_bar_content(track, bar) for bar in set(sounding_bars)})
    return distinct_count / sounding_count if sounding_count else None
