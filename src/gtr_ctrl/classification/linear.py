"""A linear classifier on hashed features. It is GPBERT's baseline, and fast enough to run before every edit."""

from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
import safetensors
import safetensors.numpy
from numpy.typing import NDArray

from gtr_ctrl.classification.features import extract_features
from gtr_ctrl.models.serialization import PRETRAINED_CLASSIFIER_DIRECTORY, CorruptModelError
from gtr_ctrl.score import Score
from gtr_ctrl.utils.filesystem import write_atomically

FILE_NAME = "linear.safetensors"


class LinearClassifier(NamedTuple):
    genres: tuple[str, ...]
    weights: NDArray[np.float16]  # [genres, FEATURE_COUNT + 1]; the last column is the bias

    @classmethod
    def load(cls, directory: Path) -> LinearClassifier:
        try:
            with safetensors.safe_open(directory / FILE_NAME, "numpy") as file:
                return cls(tuple(file.metadata()["genres"].split("\n")), file.get_tensor("weights"))
        except (OSError, KeyError, TypeError, safetensors.SafetensorError) as error:
            raise CorruptModelError(directory, f"{FILE_NAME}: {error}") from error

    def save(self, directory: Path) -> None:
        data = safetensors.numpy.save({"weights": self.weights}, {"genres": "\n".join(self.genres)})
        write_atomically(directory / FILE_NAME, data)

    def compute_logits(self, score: Score) -> NDArray[np.float32]:
        return np.asarray(self.weights @ np.append(extract_features(score), np.float32(1)), np.float32)

    def predict_genre(self, score: Score) -> str:
        return self.genres[int(self.compute_logits(score).argmax())]


@cache
def load_default_classifier() -> LinearClassifier:
    return LinearClassifier.load(PRETRAINED_CLASSIFIER_DIRECTORY)
