"""Edits of a section that occurs several times. Occurrences that were alike stay alike, by sharing their new bars."""

from collections.abc import Sequence

from gtr_ctrl.score import Score, TrackBar
from gtr_ctrl.score.sections import ends_on_held_chord, get_sounding_length

type _Onsets = frozenset[tuple[int, int, int]]  # tick, string, fret


def find_shared_bars(
    song: Score, bar_indices: range, earlier_ranges: Sequence[range], track_indices: Sequence[int]
) -> dict[int, int]:
    """Map the leading bars of `bar_indices` to the bars of an earlier occurrence whose new notes they can copy.

    `song` is the song before the edit, and `track_indices` are those of its tracks that the edit replaces.
    """
    candidates = [
        _match_bars(song, bar_indices, source, track_indices)
        for source in earlier_ranges
        if _were_alike(song, bar_indices, source, track_indices)
    ]
    return max(candidates, key=len, default={})


def _get_onsets(bar: TrackBar) -> _Onsets:
    return frozenset((tick, note.string, note.fret) for tick, beat in bar.timed_beats() for note in beat.notes)


def _were_alike(song: Score, bar_indices: range, source: range, track_indices: Sequence[int]) -> bool:
    """Return whether at least half of the bars in which a replaced track plays in both occurrences are equal."""
    matches = []
    for track_index in track_indices:
        bars = song.tracks[track_index].bars
        pairs = ((_get_onsets(bars[a]), _get_onsets(bars[b])) for a, b in zip(bar_indices, source, strict=False))
        matches += [first == second for first, second in pairs if first and second]
    return 2 * sum(matches) >= len(matches)


def _match_bars(song: Score, bar_indices: range, source: range, track_indices: Sequence[int]) -> dict[int, int]:
    """Stop at the first bar that differs, because a copy may start with a tie from the bar before it."""
    final_index = get_sounding_length(song) - 1 if ends_on_held_chord(song) else None
    sources = {}
    for offset, bar_index in enumerate(bar_indices):
        source_index = source[offset % len(source)]
        if bar_index == final_index or not _can_share_bar(song, bar_index, source_index, track_indices):
            break
        sources[bar_index] = source_index
    return sources


def _can_share_bar(song: Score, bar_index: int, source_index: int, track_indices: Sequence[int]) -> bool:
    """The replaced tracks must have the same players, and the unchanged pitched tracks the same notes."""
    if song.bar_ticks(bar_index) != song.bar_ticks(source_index):
        return False
    context_pairs = []
    for index, track in enumerate(song.tracks):
        onsets, source_onsets = _get_onsets(track.bars[bar_index]), _get_onsets(track.bars[source_index])
        if index in track_indices:
            if bool(onsets) != bool(source_onsets):
                return False
        elif not track.drums and (onsets or source_onsets):
            context_pairs.append((onsets, source_onsets))
    common_pairs = [pair for pair in context_pairs if all(pair)]  # a track that joins or leaves does not matter
    return all(first == second for first, second in common_pairs or context_pairs)
