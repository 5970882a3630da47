"""GPBERT's fine-tuning: genre classification with a logit-adjusted loss."""

import math
from collections import Counter
from collections.abc import Sequence
from functools import cached_property
from itertools import accumulate, chain
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gtr_ctrl.corpus.database import SongRecord
from gtr_ctrl.corpus.genre_splits import select_labelled_songs
from gtr_ctrl.corpus.splits import TRAINING, VALIDATION
from gtr_ctrl.metrics.classification import compute_balanced_accuracy
from gtr_ctrl.models.config import BY_SONG
from gtr_ctrl.networks.base import Network
from gtr_ctrl.tokenization.classifier_inputs import MAX_CLASSES, build_classifier_windows
from gtr_ctrl.training.tasks.base import TrainingBatch
from gtr_ctrl.training.tasks.encoder import EncoderTask

_MAX_TOKEN_DROPOUT = 0.15  # so that the network cannot rely on a few tokens
_UNUSED_CLASS_LOG_PRIOR = -1e9
_VALIDATION_SONGS_PER_GENRE = 60
_VALIDATION_WINDOWS_PER_SONG = 3


class _SamplingDistribution(NamedTuple):
    examples: list[tuple[SongRecord, int]]  # each song with its genre index
    cumulative_weights: list[float]
    log_priors: NDArray[np.float32]  # [MAX_CLASSES]: the unnormalized log probability of drawing each genre


class GenreClassificationTask(EncoderTask):
    """Predicts a song's genre from one window of it."""

    metric_name = "balanced accuracy"
    metric_key = "validation_balanced_accuracy"

    def _select_songs(self, split: str) -> list[list[SongRecord]]:
        return select_labelled_songs(self._corpus, self._config.genres, split, self._config.variant == BY_SONG)

    @cached_property
    def _distribution(self) -> _SamplingDistribution:
        """Weight artists and genres by the square root of their size.

        A prolific artist must not represent a whole genre. A rare genre is still drawn less often than a common one,
        or its songs would be memorized. The loss adds the log priors, so that the logits favour no genre.
        """
        examples = []
        weights = []
        priors = np.zeros(MAX_CLASSES, np.float32)
        for genre_index, songs in enumerate(self._select_songs(TRAINING)):
            artist_counts = Counter(song.artist for song in songs)
            song_weights = [artist_counts[song.artist] ** -0.5 for song in songs]
            genre_weight = math.sqrt(sum(song_weights))
            priors[genre_index] = genre_weight
            examples += [(song, genre_index) for song in songs]
            weights += [weight / genre_weight for weight in song_weights]
        log_priors = np.log(priors, out=np.full_like(priors, _UNUSED_CLASS_LOG_PRIOR), where=priors > 0)
        return _SamplingDistribution(examples, list(accumulate(weights)), log_priors)

    def build_batch(self, sequence_indices: Sequence[int]) -> TrainingBatch:
        distribution = self._distribution
        inputs = []
        targets = []
        for rng in map(self._create_rng, sequence_indices):
            ((song, genre_index),) = rng.choices(distribution.examples, cum_weights=distribution.cumulative_weights)
            rows = self._sample_window(song, rng)
            dropped_count = round(rng.random() * _MAX_TOKEN_DROPOUT * self._context_length)
            rows[rng.sample(range(self._context_length), dropped_count)] = 0
            inputs.append(rows)
            targets.append(genre_index)
        return TrainingBatch(np.array(inputs), np.tile(distribution.log_priors, (len(inputs), 1)), np.array(targets))

    def compute_metric(self, network: Network) -> float | None:
        predictions_by_genre = []
        for songs in self._select_songs(VALIDATION):
            sample = self._exclude_leaked(songs)[:_VALIDATION_SONGS_PER_GENRE]
            local_predictions = [self._predict_genre_index(network, song) for song in self._get_shard(sample)]
            predictions_by_genre.append(list(chain.from_iterable(self._context.all_gather(local_predictions))))
        return compute_balanced_accuracy(predictions_by_genre)

    def _predict_genre_index(self, network: Network, song: SongRecord) -> int:
        windows = build_classifier_windows(
            self._corpus.load_score(song),
            self._config.tokenizer_name,
            self._context_length,
            _VALIDATION_WINDOWS_PER_SONG,
        )
        logits = network(self._to_tensor(np.array(windows))).mean(dim=0)
        return int(logits[: len(self._config.genres)].argmax())
