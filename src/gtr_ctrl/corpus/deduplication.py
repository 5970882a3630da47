"""Detecting exact and near duplicates of a song from its notes, by digest and by n-gram fingerprinting."""

import hashlib
from collections import Counter
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from gtr_ctrl.score import Score, Track, TrackBar

NgramHashes = NDArray[np.uint32]  # sorted and unique

_NGRAM_LENGTH = 10  # melodic intervals
_SAMPLING_MODULUS = 2  # only hashes that are multiples of this are kept
_MAX_DOCUMENT_FREQUENCY = 150  # an n-gram in more songs is a scale or a common progression
_MIN_SHARED_COUNT = 6
_MIN_SHARED_FRACTION = 0.3  # of the n-grams of the song that has fewer
_HASH_COEFFICIENTS = np.array([pow(0x9E3779B97F4A7C15, power + 1, 2**64) for power in range(_NGRAM_LENGTH)], np.uint64)


class _BarSummary(NamedTuple):
    encoded_notes: bytes
    lowest_pitches: list[int]  # one for each onset


def compute_fingerprint(score: Score) -> tuple[bytes, NgramHashes]:
    """Return a digest that is equal for songs with the same notes, and n-gram hashes that transcriptions share.

    The digest ignores text, effects, sounds and track order. An n-gram is a run of intervals between a track's lowest
    pitches, without repeated notes, so it also ignores key, tuning, rhythm and voicing.
    """
    track_digests = []
    track_hashes = []
    for track in score.tracks:
        summary_by_bar = {bar: _summarize_bar(track, bar) for bar in set(track.bars)}
        summaries = [summary_by_bar[bar] for bar in track.bars]
        if encoded_notes := b"|".join([summary.encoded_notes for summary in summaries]).rstrip(b"|"):
            track_digests.append(hashlib.sha256(encoded_notes).digest())
        if not track.drums:
            track_hashes.append(_hash_ngrams([pitch for summary in summaries for pitch in summary.lowest_pitches]))
    ngram_hashes = np.unique(np.concatenate(track_hashes)) if track_hashes else np.empty(0, np.uint32)
    return hashlib.sha256(b"".join(sorted(track_digests))).digest()[:16], ngram_hashes


def _summarize_bar(track: Track, bar: TrackBar) -> _BarSummary:
    chords = [
        (tick, sorted([track.pitch(note.string, note.fret) for note in beat.notes]))
        for tick, beat in bar.timed_beats()
        if beat.notes
    ]
    return _BarSummary(str(chords).encode() if chords else b"", [pitches[0] for _, pitches in chords])


def _hash_ngrams(pitches: list[int]) -> NgramHashes:
    intervals: NDArray[Any] = np.mod(np.diff(pitches), 12)
    intervals = intervals[intervals != 0].astype(np.uint64)
    if len(intervals) < _NGRAM_LENGTH:
        return np.empty(0, np.uint32)
    ngrams = np.lib.stride_tricks.sliding_window_view(intervals, _NGRAM_LENGTH)
    hashes: NgramHashes = ((ngrams * _HASH_COEFFICIENTS).sum(axis=1) >> np.uint64(32)).astype(np.uint32)
    return hashes.compress(hashes % _SAMPLING_MODULUS == 0)


def is_same_song(first: tuple[bytes, NgramHashes], second: tuple[bytes, NgramHashes]) -> bool:
    """Return whether two results of `compute_fingerprint` are of copies or versions of one song."""
    return first[0] == second[0] or any(find_near_duplicates([first[1], second[1]]))


def find_near_duplicates(songs: Sequence[NgramHashes]) -> list[list[int]]:
    """Return, for each song, the indices of the other songs that are versions of it."""
    sizes = [len(hashes) for hashes in songs]
    # An inverted index: every hash in sorted order, and the song that each came from.
    all_hashes = np.concatenate([*songs, np.empty(0, np.uint32)])
    order = np.argsort(all_hashes, kind="stable")
    all_hashes = all_hashes[order]
    song_indices = np.repeat(np.arange(len(songs)), sizes)[order]
    near_duplicates = []
    for index, hashes in enumerate(songs):
        starts = np.searchsorted(all_hashes, hashes)
        ends = np.searchsorted(all_hashes, hashes, side="right")
        is_informative = (ends - starts > 1) & (ends - starts <= _MAX_DOCUMENT_FREQUENCY)
        shared_counts: Counter[int] = Counter()
        for start, end in zip(starts[is_informative].tolist(), ends[is_informative].tolist(), strict=True):
            shared_counts.update(song_indices[start:end].tolist())
        near_duplicates.append(
            [
                other_index
                for other_index, count in shared_counts.items()
                if count >= _MIN_SHARED_COUNT
                and other_index != index
                and count >= _MIN_SHARED_FRACTION * min(sizes[index], sizes[other_index])
            ]
        )
    return near_duplicates
