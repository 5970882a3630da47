"""The bars and tracks that a transform changes, and its result."""

from collections.abc import Callable, Collection, Iterable, Sequence
from itertools import groupby
from typing import NamedTuple

from gtr_ctrl.analysis.harmony import compute_chroma, estimate_key
from gtr_ctrl.score import Beat, Score, Track, TrackBar, replace
from gtr_ctrl.score.harmony import Key


class Selection(NamedTuple):
    """0-based indices, in ascending order. The bars need not be contiguous."""

    bar_indices: Sequence[int]
    track_indices: Sequence[int]


class TransformedScore(NamedTuple):
    """A changed song, and warnings about what could not be done exactly."""

    score: Score
    remarks: Sequence[str] = ()


def estimate_selection_key(score: Score, selection: Selection) -> Key | None:
    """Return the key of the selected bars, estimated from all tracks."""
    return estimate_key(compute_chroma(score, selection.bar_indices))


def group_into_ranges(indices: Iterable[int]) -> list[range]:
    """Return the runs of consecutive `indices`, in ascending order."""
    groups = groupby(enumerate(sorted(indices)), key=lambda entry: entry[1] - entry[0])
    runs = [[index for _, index in entries] for _, entries in groups]
    return [range(run[0], run[-1] + 1) for run in runs]


def map_beats(track: Track, bar_indices: Collection[int], convert_beat: Callable[[Beat], Beat]) -> Track:
    """Return `track` with the pure function `convert_beat` applied to each beat of the bars `bar_indices`."""
    converted = {
        bar: replace(bar, voices=tuple(tuple(map(convert_beat, voice)) for voice in bar.voices))
        for bar in {track.bars[index] for index in bar_indices}
    }
    return replace_bars(track, {index: converted[track.bars[index]] for index in bar_indices})


def replace_bars(track: Track, bars_by_index: dict[int, TrackBar]) -> Track:
    return replace(track, bars=tuple(bars_by_index.get(index, bar) for index, bar in enumerate(track.bars)))


def replace_track(score: Score, track_index: int, track: Track) -> Score:
    return replace(score, tracks=(*score.tracks[:track_index], track, *score.tracks[track_index + 1 :]))


def find_fixed_onsets(score: Score, track_index: int, bar_index: int) -> set[int]:
    """Return the ticks of a bar at which a beat must still start, because something other than notes is attached."""
    bar = score.bars[bar_index]
    timed_beats = score.tracks[track_index].bars[bar_index].timed_beats()
    return {
        *(change.tick for change in bar.tempos),
        *(fermata.tick for fermata in bar.fermatas),
        *(tick for tick, beat in timed_beats if beat.mix or beat.text or beat.chord or beat.kept or beat.grace),
    }


def format_count(count: int, noun: str) -> str:
    return f"{count} {noun}{'' if count == 1 else 's'}"
