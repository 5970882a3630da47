"""Evaluation metrics, as pure functions of a Score. Repeats are not expanded. An undefined metric is None."""
