"""Drawing training songs and their genre labels for the decoder."""

import random
from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import accumulate

from gtr_ctrl.corpus.database import Corpus, SongRecord
from gtr_ctrl.corpus.deduplication import is_same_song
from gtr_ctrl.models.subgenres import find_subgenres

_SUBGENRE_PROBABILITY = 0.45  # that a song with subgenres is labelled with one of them
_SAME_ARTIST_ATTEMPT_COUNT = 4


class SongSampler:
    """Favours songs with more material, counts a song's many transcriptions less, and oversamples rare `genres`."""

    def __init__(self, corpus: Corpus, songs: Sequence[SongRecord], genres: Sequence[str]) -> None:
        self._corpus = corpus
        self._songs = songs
        self._genres = genres
        genre_counts = Counter(song.genre for song in songs)
        max_count = max(genre_counts.values())
        genre_weights = {
            genre: min((max_count / count) ** 0.25, 2.0) for genre, count in genre_counts.items() if genre in genres
        }
        self._weights = [
            min(song.distinct_bar_count, 600) ** 0.6 / song.version_count**0.4 * genre_weights.get(song.genre, 1.0)
            for song in songs
        ]
        self._cumulative_weights = list(accumulate(self._weights))
        self._subgenre_counts = Counter(name for song in songs for name in find_subgenres(song.tags))
        self._indices_by_artist: dict[str, list[int]] = defaultdict(list)
        for index, song in enumerate(songs):
            self._indices_by_artist[song.artist].append(index)

    def sample_song(self, rng: random.Random, style_songs: Sequence[SongRecord] = ()) -> SongRecord:
        """Prefer a song by the artist of the last of `style_songs` that is not a transcription of any of them."""
        if style_songs:
            indices = self._indices_by_artist[style_songs[-1].artist]
            style_fingerprints = list(self._corpus.iter_fingerprints(style_songs))
            weights = [self._weights[index] for index in indices]
            for index in rng.choices(indices, weights, k=_SAME_ARTIST_ATTEMPT_COUNT):
                (fingerprint,) = self._corpus.iter_fingerprints([self._songs[index]])
                if not any(is_same_song(fingerprint, other) for other in style_fingerprints):
                    return self._songs[index]
        return rng.choices(self._songs, cum_weights=self._cumulative_weights)[0]

    def sample_genre(self, song: SongRecord, rng: random.Random) -> str:
        """Return the genre of `song`, or one of its subgenres with a weight of 1 / sqrt(its song count)."""
        names = [name for name in find_subgenres(song.tags) if name in self._genres]
        if not names or rng.random() >= _SUBGENRE_PROBABILITY:
            return song.genre
        return rng.choices(names, [self._subgenre_counts[name] ** -0.5 for name in names])[0]
