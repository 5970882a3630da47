"""Metrics of a classifier's predictions."""

from collections.abc import Iterable, Sequence
from statistics import fmean


def compute_balanced_accuracy(predictions_by_class: Iterable[Sequence[int]]) -> float | None:
    """Return the mean recall over the classes that have examples, or None if there are no examples.

    Element i of `predictions_by_class` has the predicted class index of each example whose true class is i.
    """
    recalls = [
        predictions.count(class_index) / len(predictions)
        for class_index, predictions in enumerate(predictions_by_class)
        if predictions
    ]
    return fmean(recalls) if recalls else None
