"""The interface of a training objective: its batches and its validation metric."""

import random
from abc import ABC, abstractmethod
from collections.abc import Collection, Sequence
from functools import cached_property
from typing import ClassVar, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray

from gtr_ctrl.corpus.database import Corpus, SongRecord
from gtr_ctrl.corpus.splits import TRAINING, VALIDATION
from gtr_ctrl.models.config import ModelConfig
from gtr_ctrl.networks.base import Network
from gtr_ctrl.tokenization import likelihood
from gtr_ctrl.tokenization.compact.features import FeatureRow
from gtr_ctrl.tokenization.registry import get_tokenizer
from gtr_ctrl.training.distributed import DistributedContext


class TrainingBatch(NamedTuple):
    """The arguments of `Network.forward`, in order."""

    inputs: NDArray[np.int64]  # [batch, time, columns]
    # The grammar's masks [batch, time, vocabulary], a classifier's log priors [batch, classes], or empty [batch, 0].
    logit_adjustments: NDArray[np.bool_ | np.float32]
    targets: NDArray[np.int64]  # token IDs [batch, time], or class indices [batch]


class Task(ABC):
    """A training objective on a corpus."""

    metric_name: ClassVar[str]  # for display
    metric_key: ClassVar[str]  # in model.json
    leaked_paths: Collection[str] = ()  # songs that `compute_metric` must exclude

    def __init__(self, corpus: Corpus, config: ModelConfig, seed: int, context: DistributedContext) -> None:
        self._corpus = corpus
        self._config = config
        self._seed = seed
        self._context = context
        self._context_length = config.network.context_length
        self._training_songs = corpus.get_split(TRAINING)

    def __reduce__(self) -> tuple[type[Task], tuple[Corpus, ModelConfig, int, DistributedContext]]:
        """Pickle only the arguments. The song records would fill the pipe, and the workers would start serially."""
        return type(self), (self._corpus, self._config, self._seed, self._context)

    @abstractmethod
    def build_batch(self, sequence_indices: Sequence[int]) -> TrainingBatch:
        """Return one sequence of the model's context length for each index."""

    @abstractmethod
    def compute_metric(self, network: Network) -> float | None:
        """Return the metric, or None if there are no held-out songs. Every process must call this, for its shard."""

    def _create_rng(self, sequence_index: int) -> random.Random:
        """A sequence depends only on the seed and its index, so runs are resumable and independent of sharding."""
        return random.Random(f"{self._seed}/{sequence_index}")

    def _exclude_leaked(self, songs: Sequence[SongRecord]) -> list[SongRecord]:
        return [song for song in songs if song.path not in self.leaked_paths]

    def _get_shard[T](self, items: Sequence[T]) -> Sequence[T]:
        return items[self._context.rank :: self._context.world_size]


class CausalLMTask(Task):
    """Next-token prediction."""

    metric_name = "bits per note"
    metric_key = "validation_bits_a_note"
    max_evaluation_songs: int
    evaluation_split = VALIDATION

    @cached_property
    def _scoring_inputs(self) -> list[likelihood.ScoringInput]:
        songs = self._exclude_leaked(self._corpus.get_split(self.evaluation_split))
        sample = random.Random(0).sample(songs, min(len(songs), self.max_evaluation_songs))
        tokenizer = get_tokenizer(self._config.tokenizer_name)
        return [
            tokenizer.build_scoring_input(
                self._corpus.load_score(song),
                self._config.get_genre_index(song.genre),
                context_length=self._context_length,
                variant=self._config.variant,
            )
            for song in self._get_shard(sample)
        ]

    def compute_metric(self, network: Network) -> float | None:
        def compute_logits(rows: Sequence[FeatureRow]) -> NDArray[np.float32]:
            logits: NDArray[np.float32] = network(torch.tensor([rows], device=self._context.device))[0].cpu().numpy()
            return logits

        total_bits, note_count = self._context.all_reduce_sum(
            sum(likelihood.compute_nll_bits(song, compute_logits) for song in self._scoring_inputs),
            sum(song.note_count for song in self._scoring_inputs),
        )
        return total_bits / note_count if note_count else None
