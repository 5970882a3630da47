"""GPBERT against the linear classifier, on the same whole songs by test artists."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

from gtr_ctrl.corpus.database import SongRecord
from gtr_ctrl.experiments.cache import ResultCache
from gtr_ctrl.experiments.measurement import GenreClassifiers
from gtr_ctrl.experiments.songs import HeldOutSongs
from gtr_ctrl.experiments.statistics import compute_paired_p_value
from gtr_ctrl.metrics.intervals import Estimate, Observation, estimate_balanced_mean

_MAX_SONGS_PER_GENRE = 300  # as in the test at the end of `train_gpbert`


class SongPrediction(NamedTuple):
    artist: str
    genre: str
    is_gpbert_correct: bool
    is_linear_correct: bool


class ClassifierComparison(NamedTuple):
    """The estimates are balanced accuracies."""

    gpbert: Estimate
    linear: Estimate
    difference: Estimate  # GPBERT's minus the linear classifier's
    p_value: float


def predict_genres(classifiers: GenreClassifiers, test_songs: HeldOutSongs, cache: ResultCache) -> list[SongPrediction]:
    genres = classifiers.gpbert.genres

    def predict_genre(song: SongRecord) -> SongPrediction:
        score = test_songs.corpus.load_score(song)
        gpbert_genre = genres[classifiers.gpbert.compute_logits(score).argmax()]
        linear_genre = classifiers.linear.predict_genre(score)
        return SongPrediction(song.artist, song.genre, gpbert_genre == song.genre, linear_genre == song.genre)

    songs = {
        song.path: song
        for genre in genres
        for song in test_songs.select_genre_songs(genre, test_songs.subset)[:_MAX_SONGS_PER_GENRE]
    }
    job_key = (classifiers.digest, test_songs.corpus.identity)
    return cache.compute_results("classifying songs", job_key, songs, partial(map, predict_genre), SongPrediction)


def compare_classifiers(predictions: Sequence[SongPrediction]) -> ClassifierComparison:
    """The test permutes whole artists, because one artist's songs are not independent. `predictions` is not empty."""
    song_counts = Counter(prediction.genre for prediction in predictions)

    def estimate_accuracy(values: Sequence[float]) -> Estimate:
        observations: defaultdict[str, list[Observation]] = defaultdict(list)
        for prediction, value in zip(predictions, values, strict=True):
            observations[prediction.genre].append(Observation(value, prediction.artist))
        return estimate_balanced_mean(list(observations.values()))

    differences = [prediction.is_gpbert_correct - prediction.is_linear_correct for prediction in predictions]
    differences_by_artist: defaultdict[str, float] = defaultdict(float)
    for prediction, difference in zip(predictions, differences, strict=True):
        differences_by_artist[prediction.artist] += difference / song_counts[prediction.genre]
    return ClassifierComparison(
        gpbert=estimate_accuracy([prediction.is_gpbert_correct for prediction in predictions]),
        linear=estimate_accuracy([prediction.is_linear_correct for prediction in predictions]),
        difference=estimate_accuracy(differences),
        p_value=compute_paired_p_value(list(differences_by_artist.values())),
    )
