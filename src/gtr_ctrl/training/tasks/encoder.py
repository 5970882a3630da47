"""What GPBERT's two tasks share."""

import random

import numpy as np
import torch
from numpy.typing import NDArray

from gtr_ctrl.corpus.database import SongRecord
from gtr_ctrl.score.sections import find_sounding_bars
from gtr_ctrl.tokenization.classifier_inputs import build_classifier_window
from gtr_ctrl.training.tasks.base import Task


class EncoderTask(Task):
    """A task on fixed-length windows of songs. A masked token's row is all zeros."""

    def _sample_window(self, song: SongRecord, rng: random.Random) -> NDArray[np.int64]:
        """Return rows [context_length, columns] that start at a random bar with notes."""
        score = self._corpus.load_score(song)
        bar_index = rng.choice(find_sounding_bars(score))
        return build_classifier_window(score, bar_index, self._config.tokenizer_name, self._context_length)

    def _to_tensor(self, array: NDArray[np.generic]) -> torch.Tensor:
        return torch.as_tensor(array, device=self._context.device)
