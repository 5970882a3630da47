"""Testing whether a song was in a model's training set. The index has only hashes, so it reveals no notes."""

from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

import numpy as np
import safetensors
import safetensors.numpy
from numpy.typing import NDArray

from gtr_ctrl.corpus.deduplication import NgramHashes, compute_fingerprint
from gtr_ctrl.errors import ModelError
from gtr_ctrl.score import Score
from gtr_ctrl.utils.filesystem import resolve_file

FILE_NAME = "songs.safetensors"
_SKETCH_SIZE = 8  # a song's smallest n-gram hashes
_MIN_SHARED_COUNT = 6  # hashes of a sketch that another version of the song has
# A version has at most this many times as many n-grams: a long solo that contains an exercise's scale is not one.
_MAX_SIZE_RATIO = 3


class TrainingSetIndex(NamedTuple):
    """A digest and a bottom-k MinHash sketch of each training song. The field names are the stored tensor names."""

    digests: NDArray[np.uint64]
    sketches: NDArray[np.uint32]  # [songs that have enough n-grams, _SKETCH_SIZE]

    @classmethod
    def from_fingerprints(cls, fingerprints: Iterable[tuple[bytes, NgramHashes]]) -> TrainingSetIndex:
        digests, sketches = [], []
        for digest, ngram_hashes in fingerprints:
            digests.append(_truncate_digest(digest))
            if len(ngram_hashes) >= _SKETCH_SIZE:
                sketches.append(ngram_hashes[:_SKETCH_SIZE].tolist())
        return cls(np.array(digests, np.uint64), np.array(sketches, np.uint32).reshape(-1, _SKETCH_SIZE))

    @classmethod
    def load(cls, model_directory: Path) -> TrainingSetIndex:
        try:
            return cls(**safetensors.numpy.load_file(resolve_file(model_directory, FILE_NAME)))
        except (OSError, TypeError, safetensors.SafetensorError) as error:
            raise ModelError(
                f"{model_directory / FILE_NAME} is missing or damaged; copy or train the model again"
            ) from error

    @classmethod
    def deserialize(cls, data: bytes) -> TrainingSetIndex:
        try:
            return cls(**safetensors.numpy.load(data))
        except safetensors.SafetensorError as error:
            raise ValueError(f"invalid training set index: {error}") from error

    def serialize(self) -> bytes:
        return safetensors.numpy.save(self._asdict())

    def merge(self, other: TrainingSetIndex) -> TrainingSetIndex:
        sketches = np.unique(np.concatenate((self.sketches, other.sketches)), axis=0)
        return TrainingSetIndex(np.union1d(self.digests, other.digests), sketches)

    def subtract(self, other: TrainingSetIndex) -> TrainingSetIndex:
        other_sketches = {sketch.tobytes() for sketch in other.sketches}
        mask = np.array([sketch.tobytes() not in other_sketches for sketch in self.sketches], bool)
        return TrainingSetIndex(np.setdiff1d(self.digests, other.digests), self.sketches[mask])

    def contains(self, score: Score) -> bool:
        """Return whether `score` has the notes of a training song, or most of its n-grams in any key."""
        return self.has_fingerprint(*compute_fingerprint(score))

    def has_fingerprint(self, digest: bytes, ngram_hashes: NgramHashes) -> bool:
        if (self.digests == _truncate_digest(digest)).any():
            return True
        shared_counts = np.isin(self.sketches, ngram_hashes).sum(axis=1)
        # The number of hashes up to a sketch's largest one estimates the ratio of the two songs' sizes.
        ranks = np.searchsorted(ngram_hashes, self.sketches[shared_counts >= _MIN_SHARED_COUNT, -1], side="right")
        return bool((ranks <= _MAX_SIZE_RATIO * _SKETCH_SIZE).any())


def read_seen_songs(model_directory: Path | None) -> TrainingSetIndex | None:
    """Return the model's index, or None if there is no model or it has no record of its training songs."""
    if model_directory and resolve_file(model_directory, FILE_NAME).exists():
        return TrainingSetIndex.load(model_directory)
    return None


def _truncate_digest(digest: bytes) -> int:
    return int.from_bytes(digest[:8])
