"""The results of generating, editing, converting and classifying."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from gtr_ctrl.errors import ErrorMessage
from gtr_ctrl.score import Score


class Take(NamedTuple):
    """One generated or edited song."""

    score: Score
    seed: int  # reproduces this take with takes=1
    genre: str | None  # None if the model was trained without genres
    key: str | None  # as requested, or else estimated from the notes
    bars: range  # 1-based numbers of the generated bars, from the first to the last
    tracks: tuple[int, ...]  # 1-based numbers of the generated tracks
    path: Path | None = None  # the output file, if one was written
    left_out: Sequence[str] = ()  # features that the output format or the edit dropped
    remarks: Sequence[str] = ()  # warnings for the user
    bar_ranges: Sequence[range] = ()  # `bars` without gaps: one range, or one for each occurrence of a section


class TransformResult(NamedTuple):
    """A transposed or simplified song. The fields are those of a `Take`."""

    score: Score
    bars: range  # from the first selected bar to the last
    tracks: tuple[int, ...]
    path: Path | None = None
    left_out: Sequence[str] = ()
    remarks: Sequence[str] = ()


class ConversionResult(NamedTuple):
    """The outcome of converting one file."""

    source: Path
    output: Path
    left_out: list[str]  # features that the output format cannot store
    error: ErrorMessage | None = None  # a str; set if nothing was written
    remarks: Sequence[str] = ()  # what the import estimated or changed


class ClassificationResult(NamedTuple):
    """The most probable genre of a song, and the probabilities of all genres."""

    genre: str
    scores: dict[str, float]  # for each genre of the classifier; they sum to 1
