"""The test songs that supply the prompts and the baselines, and on which models and classifiers are scored."""

import logging
import random
from collections.abc import Collection, Iterable
from functools import cached_property, reduce
from pathlib import Path

from gtr_ctrl.corpus.database import Corpus, SongRecord
from gtr_ctrl.corpus.deduplication import find_near_duplicates
from gtr_ctrl.corpus.genre_splits import select_labelled_songs
from gtr_ctrl.corpus.membership import TrainingSetIndex, read_seen_songs
from gtr_ctrl.corpus.splits import TEST
from gtr_ctrl.score import Score
from gtr_ctrl.score.sections import find_sounding_bars

_logger = logging.getLogger(__name__)


def find_seen_test_paths(corpus: Corpus, model_directories: Iterable[Path]) -> list[str]:
    """Return the test songs that any of the models was trained on."""
    indexes = []
    for directory in dict.fromkeys(model_directories):
        if index := read_seen_songs(directory):
            indexes.append(index)
        else:
            _logger.warning(f"{directory} has no record of its training songs, so the test songs may include them.")
    if not indexes:
        return []
    merged_index = reduce(TrainingSetIndex.merge, indexes)  # models usually share their training songs
    songs = corpus.get_split(TEST)
    paths = [
        song.path
        for song, fingerprint in zip(songs, corpus.iter_fingerprints(songs), strict=True)
        if merged_index.has_fingerprint(*fingerprint)
    ]
    if paths:
        _logger.warning(
            f"A model was trained on {len(paths):,} of the {len(songs):,} test songs in {corpus.directory}, "
            f"such as {paths[0]!r}. They are left out."
        )
    return paths


def extract_opening(score: Score, bar_count: int) -> Score:
    """Return at most `bar_count` bars of `score`, from the first that has a note to at most the last that has one."""
    sounding_indices = find_sounding_bars(score)
    return score.only_bars(range(sounding_indices[0], sounding_indices[-1] + 1)[:bar_count])


class HeldOutSongs:
    """The test songs of `corpus` that are not in `excluded_paths`, in a random order that `seed` determines.

    The subset is the first `subset_size` of them, or all if that is None.
    """

    def __init__(
        self, corpus: Corpus, seed: int, excluded_paths: Collection[str] = (), subset_size: int | None = None
    ) -> None:
        self.corpus = corpus
        shuffled_songs = corpus.get_split(TEST)
        random.Random(seed).shuffle(shuffled_songs)
        excluded_paths = frozenset(excluded_paths)
        self._songs = [song for song in shuffled_songs if song.path not in excluded_paths]
        self.subset = self._songs[:subset_size]

    @cached_property
    def distinct_songs(self) -> list[SongRecord]:
        """The first transcription of each song, in and beyond the subset."""
        ngram_hashes = [hashes for _, hashes in self.corpus.iter_fingerprints(self._songs)]
        return [
            song
            for index, (song, versions) in enumerate(zip(self._songs, find_near_duplicates(ngram_hashes), strict=True))
            if all(version_index > index for version_index in versions)
        ]

    def filter_subset(self, songs: Iterable[SongRecord]) -> list[SongRecord]:
        subset = set(self.subset)
        return [song for song in songs if song in subset]

    def select_genre_songs(self, genre: str, candidates: Iterable[SongRecord]) -> list[SongRecord]:
        """Return the `candidates` whose label is `genre` and is reliable enough for evaluation, in a fixed order."""
        (labelled_songs,) = select_labelled_songs(self.corpus, [genre], TEST, by_song=False)
        candidate_set = set(candidates)
        return [song for song in labelled_songs if song in candidate_set]
