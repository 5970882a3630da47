"""GPBERT's pre-training: masked language modelling (MLM), with BERT's probabilities."""

import math
from collections.abc import Sequence

import numpy as np

from gtr_ctrl.corpus.database import SongRecord
from gtr_ctrl.corpus.splits import VALIDATION
from gtr_ctrl.networks.base import Network
from gtr_ctrl.tokenization.compact.features import Feature
from gtr_ctrl.tokenization.compact.vocabulary import PAD
from gtr_ctrl.training.tasks.base import TrainingBatch
from gtr_ctrl.training.tasks.encoder import EncoderTask

_MLM_PROBABILITY = 0.15  # that a token is a target
_MASK_REPLACE_PROBABILITY = 0.8  # that a target's input is masked
_RANDOM_REPLACE_PROBABILITY = 0.1  # that a target's input is another token of the window
_VALIDATION_SEQUENCE_COUNT = 64


class MaskedLMTask(EncoderTask):
    """Predicts the original tokens at corrupted positions."""

    metric_name = "bits per masked token"
    metric_key = "validation_bits_a_masked_token"

    def build_batch(self, sequence_indices: Sequence[int]) -> TrainingBatch:
        return self._build_masked_batch(sequence_indices, self._training_songs)

    def _build_masked_batch(self, sequence_indices: Sequence[int], songs: Sequence[SongRecord]) -> TrainingBatch:
        inputs = []
        targets = []
        for rng in map(self._create_rng, sequence_indices):
            rows = self._sample_window(rng.choice(songs), rng)
            numpy_rng = np.random.default_rng(rng.getrandbits(64))
            # Shuffled ranks make the fractions exact. They are scaled so that the targets' ranks fill [0, 1).
            ranks = numpy_rng.permutation(len(rows)) / (_MLM_PROBABILITY * len(rows))
            targets.append(np.where(ranks < 1, rows[:, Feature.TOKEN], PAD))
            is_replaced = ranks[:, None] < _MASK_REPLACE_PROBABILITY + _RANDOM_REPLACE_PROBABILITY
            rows = np.where(is_replaced, numpy_rng.permutation(rows), rows)
            inputs.append(np.where(ranks[:, None] < _MASK_REPLACE_PROBABILITY, 0, rows))
        return TrainingBatch(np.array(inputs), np.empty((len(inputs), 0), np.float32), np.array(targets))

    def compute_metric(self, network: Network) -> float | None:
        songs = self._exclude_leaked(self._corpus.get_split(VALIDATION))
        if not songs:
            return None
        local_nats = sum(
            network(*map(self._to_tensor, self._build_masked_batch([index], songs))).item()
            for index in self._get_shard(range(_VALIDATION_SEQUENCE_COUNT))
        )
        (total_nats,) = self._context.all_reduce_sum(local_nats)
        return total_nats / _VALIDATION_SEQUENCE_COUNT / math.log(2)
