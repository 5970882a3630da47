"""Classifying the genre of songs, and embedding them."""

from functools import cache, partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gtr_ctrl.api.loading import resolve_tab
from gtr_ctrl.api.results import ClassificationResult
from gtr_ctrl.api.tab_sets import TabResults, Tabs, TabSource, resolve_tab_set
from gtr_ctrl.api.validation import AnyPath
from gtr_ctrl.classification.gpbert import Classifier
from gtr_ctrl.errors import TabError
from gtr_ctrl.score import Score


def classify(
    tab: Score | AnyPath, model: Classifier | AnyPath | None = None, *, fast: bool = False
) -> ClassificationResult:
    """Classify a whole song with GPBERT. `model` is a `Classifier`, or a directory that `train_gpbert` wrote.

    `fast` reads fewer windows of a song whose genre is clear, so its `scores` are estimates.
    """
    score = resolve_tab(tab).score
    return _classify_score(resolve_classifier(model), fast, score, None if isinstance(tab, Score) else tab)


def classify_tabs(
    tabs: Tabs,
    model: Classifier | AnyPath | None = None,
    *,
    fast: bool = False,
    split: str | None = None,
    count: int | None = None,
    seed: int = 0,
    all_formats: bool = False,
) -> TabResults:
    """Yield the `genre` and `scores` of each tab, computed on all cores. See `evaluate_tabs` for the selection."""
    tab_set = resolve_tab_set(tabs, split, None, count, seed, all_formats)
    return tab_set.map_scores(partial(_compute_values, resolve_classifier(model), fast))


def embed_song(tab: Score | AnyPath, model: Classifier | AnyPath | None = None) -> NDArray[np.float32]:
    """Return GPBERT's embedding of a whole song: 256 numbers for the pretrained classifier."""
    score = resolve_tab(tab).score
    if not score.note_count:
        raise TabError("it has no notes, so its embedding is undefined", None if isinstance(tab, Score) else tab)
    return resolve_classifier(model).compute_embedding(score)


def _compute_values(classifier: Classifier, fast: bool, score: Score, source: TabSource) -> dict[str, Any]:
    return _classify_score(classifier, fast, score, source.name)._asdict()


def _classify_score(classifier: Classifier, fast: bool, score: Score, path: object) -> ClassificationResult:
    if not score.note_count:
        raise TabError("it has no notes, so its genre is undefined", path)
    probabilities = classifier.compute_scores(score, fast)
    return ClassificationResult(max(probabilities, key=probabilities.__getitem__), probabilities)


def resolve_classifier(model: Classifier | AnyPath | None) -> Classifier:
    """Return `model` itself, the classifier in that directory, or for None the pretrained classifier."""
    if model is None:
        return _load_pretrained_classifier()
    return model if isinstance(model, Classifier) else Classifier(model)


@cache
def _load_pretrained_classifier() -> Classifier:
    return Classifier()
