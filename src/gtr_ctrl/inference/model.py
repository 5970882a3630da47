"""A generative model, loaded for inference with int8 weights."""

import os
from collections.abc import Sequence
from typing import TYPE_CHECKING

from gtr_ctrl.errors import ModelError
from gtr_ctrl.inference.kv_cache import KVCache, Logits
from gtr_ctrl.inference.session import SessionCache
from gtr_ctrl.models.config import Architecture
from gtr_ctrl.models.serialization import PRETRAINED_MODEL_DIRECTORY, CorruptModelError, read_model
from gtr_ctrl.tokenization.compact.features import FeatureRow
from gtr_ctrl.utils.cpu_count import get_worker_count

if TYPE_CHECKING:
    from onnxruntime import InferenceSession

_LARGE_PARAMETER_COUNT = 20_000_000  # above this, a forward pass always benefits from several threads
_MAX_THREADS = 2  # per forward pass
_MAX_THREADS_IF_LARGE = 4


class Model:
    """The trained model in the directory `path`, by default the pretrained one.

    Loading quantizes the weights, so reuse one instance for many calls. It is thread-safe.
    """

    _is_quantized = True

    def __init__(self, path: str | os.PathLike[str] | None = None) -> None:
        artifacts = read_model(PRETRAINED_MODEL_DIRECTORY if path is None else path)
        self.path = artifacts.path
        self.config = artifacts.config
        if self.config.network.architecture is Architecture.ENCODER:
            raise ModelError(f"{self.path} holds a classifier, which cannot generate music; use it with classify")
        self.parameter_count = sum(weight.size for weight in artifacts.weights.values())
        self.is_large = self.parameter_count > _LARGE_PARAMETER_COUNT
        self._sessions = SessionCache(artifacts, self._is_quantized)
        session = self.get_session(self.is_large)
        try:
            self.feature_count: int = session.get_inputs()[0].shape[2]
            self.vocab_size: int = session.get_outputs()[0].shape[2]
            self.compute_logits([(0,) * self.feature_count])  # detects a graph that does not match the config
        except Exception as error:  # ONNX Runtime's exceptions have no narrower common base
            raise CorruptModelError(self.path, error) from error

    def __reduce__(self) -> tuple[type[Model], tuple[object]]:
        """Pickle only the path; the receiving process loads the model again."""
        return type(self), (self.path,)

    @property
    def genres(self) -> tuple[str, ...]:
        return self.config.genres

    def get_session(self, multithreaded: bool) -> InferenceSession:
        """Return a session that uses several CPUs or one. The logits are the same either way."""
        if not multithreaded:
            return self._sessions.get_session(1)
        return self._sessions.get_session(get_worker_count(_MAX_THREADS_IF_LARGE if self.is_large else _MAX_THREADS))

    def compute_logits(self, rows: Sequence[FeatureRow], first_output: int = 0) -> Logits:
        """Return the next-token logits after `rows[first_output:]` of one sequence, [outputs, vocab_size]."""
        has_memory = self.config.network.architecture is Architecture.TRANSFORMER_XL
        return KVCache(self, 1, None if has_memory else len(rows)).prefill(0, rows, first_output)


class Float32Model(Model):
    """A model without quantization. It is slower, and gives the likelihood of the stored weights."""

    _is_quantized = False
