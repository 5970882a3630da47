import pytest

from gtr_ctrl.metrics.classification import compute_balanced_accuracy


def test_balanced_accuracy_weights_classes_equally():
    assert compute_balanced_accuracy([[0] * 9 + [1], [1, 0], []]) == pytest.approx(0.7)


def test_balanced_accuracy_is_none_without_examples():
    assert compute_balanced_accuracy([[], []]) is None
