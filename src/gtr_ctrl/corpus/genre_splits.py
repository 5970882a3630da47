"""Selecting the labelled songs on which a genre classifier is trained and evaluated."""

import random
from collections.abc import Sequence

from gtr_ctrl.corpus.database import Corpus, SongRecord
from gtr_ctrl.corpus.splits import TEST, TRAINING, VALIDATION

_PAPER_SONGS_PER_GENRE = 800
_PAPER_SPLIT_BOUNDS = {TRAINING: (0.0, 0.8), VALIDATION: (0.8, 0.9), TEST: (0.9, 1.0)}
_NOISY_LABEL_SOURCE = "name match"  # accurate enough for training, but not for evaluation


def select_labelled_songs(corpus: Corpus, genres: Sequence[str], split: str, by_song: bool) -> list[list[SongRecord]]:
    """Return each genre's songs in `split`, in a fixed random order.

    `by_song` selects the paper's split instead of the corpus's, so that one artist may be in every split.
    """
    songs_by_genre = []
    for genre in genres:
        songs = [song for song in corpus.songs if song.genre == genre and (by_song or song.split == split)]
        random.Random(genre).shuffle(songs)
        if by_song:
            song_count = min(len(songs), _PAPER_SONGS_PER_GENRE)
            start, stop = (round(bound * song_count) for bound in _PAPER_SPLIT_BOUNDS[split])
            songs = songs[start:stop]
        songs_by_genre.append([song for song in songs if split == TRAINING or song.label_source != _NOISY_LABEL_SOURCE])
    return songs_by_genre
