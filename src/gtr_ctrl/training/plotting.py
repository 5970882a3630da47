"""The loss plot."""

import io
from collections.abc import Sequence

from matplotlib.figure import Figure

from gtr_ctrl.training.checkpoint import LogEntry

FILE_NAME = "loss.png"


def plot_loss(history: Sequence[LogEntry], metric_name: str) -> bytes:
    """Return a PNG of the training loss and the validation metric against the number of tokens."""
    figure = Figure(figsize=(9, 3.4), layout="constrained")
    curves = {
        "Training, loss in bits": [(entry.token_count, entry.loss) for entry in history],
        f"Validation, {metric_name}": [
            (entry.token_count, entry.validation_metric) for entry in history if entry.validation_metric is not None
        ],
    }
    for axes, (title, points) in zip(figure.subplots(1, 2), curves.items(), strict=True):
        axes.plot([tokens / 1e6 for tokens, _ in points], [value for _, value in points], marker=".")
        axes.set(title=title, xlabel="million tokens")
        axes.grid(alpha=0.3)
    buffer = io.BytesIO()
    figure.savefig(buffer, format="png", dpi=110)
    return buffer.getvalue()
