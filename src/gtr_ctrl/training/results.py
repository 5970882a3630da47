"""The results of the training functions, in a module that imports without torch."""

from pathlib import Path
from typing import NamedTuple


class TrainingResult(NamedTuple):
    """A model's totals, including earlier runs."""

    path: Path
    steps: int
    minutes: float
    bits_a_note: float | None  # bits per note on validation songs; None if there are none


class FinetuningResult(NamedTuple):
    """The song counts of a fine-tuning run, and its gain on the test songs."""

    path: Path
    songs: int  # training songs
    held_out: int  # test songs, which neither selected the weights nor were seen by the base model
    skipped: dict[str, str]  # files that could not be used, with the reason
    before: float | None  # bits per note on the test songs; None if there are none
    after: float | None
    minutes: float
    validation_song_count: int
    steps: int  # of the selected weights; 0 if no step improved on the base model


class ClassifierTrainingResult(NamedTuple):
    """`gpbert` and `linear` are balanced accuracies on the test songs, or None if there are none."""

    path: Path
    genres: tuple[str, ...]
    minutes: float
    gpbert: float | None
    linear: float | None
    by_song: bool
