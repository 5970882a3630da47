"""GPBERT on ONNX Runtime."""

import math
import os
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from gtr_ctrl.errors import ModelError
from gtr_ctrl.inference.session import SessionCache
from gtr_ctrl.models.config import CLASSIFIER_VARIANTS
from gtr_ctrl.models.positional_encoding import build_rotary_tables
from gtr_ctrl.models.serialization import PRETRAINED_CLASSIFIER_DIRECTORY, read_model
from gtr_ctrl.score import Score
from gtr_ctrl.tokenization.classifier_inputs import build_classifier_window, find_window_starts
from gtr_ctrl.utils.cpu_count import get_worker_count

_WINDOW_ORDER = (2, 6, 4, 0, 7, 3, 5, 1)  # every prefix is spread over the song
_MAX_WINDOW_COUNT = len(_WINDOW_ORDER)
_MIN_FAST_WINDOW_COUNT = 3
_DECISIVE_MARGIN = 3.0  # in logits; chosen on validation songs
_MAX_THREAD_COUNT = 4


class Classifier:
    """A trained GPBERT. Loading is slow, so reuse one instance for many calls. It is thread-safe."""

    def __init__(self, path: str | os.PathLike[str] | None = None) -> None:
        artifacts = read_model(PRETRAINED_CLASSIFIER_DIRECTORY if path is None else path)
        if artifacts.config.variant not in CLASSIFIER_VARIANTS:
            raise ModelError(f"{artifacts.path} holds no finished classifier; name one that gtr-ctrl train-gpbert made")
        self.path = artifacts.path
        self.genres = artifacts.config.genres
        self._network_config = artifacts.config.network
        self._sessions = SessionCache(artifacts)  # owns the memory of the session's initializers
        self._session = self._sessions.get_session(get_worker_count(_MAX_THREAD_COUNT))

    def __reduce__(self) -> tuple[type[Classifier], tuple[object]]:
        """Pickle only the path: another process loads the model again."""
        return Classifier, (self.path,)

    def compute_logits(self, score: Score, fast: bool = False) -> NDArray[np.float32]:
        """Return logits [genres], averaged over windows that span `score`, which must have notes.

        With `fast`, the remaining windows are skipped once they are unlikely to change the most probable genre.
        """
        start_indices = find_window_starts(score, _MAX_WINDOW_COUNT)
        window_logits = []
        for window_index in _WINDOW_ORDER:
            if window_index < len(start_indices):
                window_logits.append(self._run_window(score, start_indices[window_index], "logits")[: len(self.genres)])
                if fast and is_decisive(window_logits, len(start_indices)):
                    break
        logits: NDArray[np.float32] = np.mean(window_logits, axis=0)
        return logits

    def compute_scores(self, score: Score, fast: bool = False) -> dict[str, float]:
        """Return the probability of each genre: the softmax of the logits."""
        logits = self.compute_logits(score, fast).astype(np.float64)
        exponentials = np.exp(logits - logits.max())
        return dict(zip(self.genres, (exponentials / exponentials.sum()).tolist(), strict=True))

    def compute_embedding(self, score: Score) -> NDArray[np.float32]:
        """Return the input of the genre head [hidden_size], averaged over the windows. `score` must have notes."""
        start_indices = find_window_starts(score, _MAX_WINDOW_COUNT)
        window_embeddings = [self._run_window(score, start_index, "embedding") for start_index in start_indices]
        embedding: NDArray[np.float32] = np.mean(window_embeddings, axis=0)
        return embedding

    def _run_window(self, score: Score, start_bar_index: int, output_name: str) -> NDArray[np.float32]:
        config = self._network_config
        rows = build_classifier_window(score, start_bar_index, config.encoder_tokenizer, config.context_length)
        cos, sin = build_rotary_tables(config.context_length, config.head_dim)
        output: NDArray[np.float32] = self._session.run([output_name], {"rows": rows[None], "cos": cos, "sin": sin})[0]
        return output.reshape(-1)


def is_decisive(window_logits: Sequence[NDArray[np.float32]], window_count: int) -> bool:
    """Return whether the mean of `window_logits` very likely has the same argmax as that of all `window_count`."""
    if len(window_logits) < _MIN_FAST_WINDOW_COUNT:
        return False
    top_logits = np.sort(np.mean(window_logits, axis=0))[-2:]
    # The standard error of a mean that is sampled without replacement is proportional to this.
    relative_error = math.sqrt(1 / len(window_logits) - 1 / window_count)
    return bool(np.ptp(top_logits) > _DECISIVE_MARGIN * relative_error)
