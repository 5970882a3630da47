"""When training stops, validates and saves, and its learning-rate schedule. Nothing here needs torch."""

import math
from typing import NamedTuple

import msgspec

_DECAY_FRACTION = 0.6  # of the budget
_CHECKPOINTS_PER_RUN = 10
_MIN_CHECKPOINT_INTERVAL_SECONDS = 60.0
_MAX_CHECKPOINT_INTERVAL_SECONDS = 600.0
_MAX_VALIDATION_TIME_FRACTION = 0.1


class Budget(NamedTuple):
    """Limits on a model's total training, including earlier runs. The first limit that is reached ends the run."""

    minutes: float = math.inf
    steps: float = math.inf

    def get_progress(self, step: int, elapsed_seconds: float) -> float:
        """Return the fraction of the budget that is used. It is at least 1 when a limit is reached."""
        return max(elapsed_seconds / 60 / self.minutes, step / self.steps)

    def scale(self, factor: float) -> Budget:
        return Budget(self.minutes * factor, self.steps * factor)


def get_lr_multiplier(step_index: int, warmup_steps: int, progress: float = 0.0) -> float:
    """Return the factor of a warmup-stable-decay schedule, in which both ramps are linear.

    `step_index` counts from the start of the warmup. The factor falls to 0 as `progress`, the used fraction of the
    budget, reaches 1.
    """
    warmup_factor = min((step_index + 1) / warmup_steps, 1.0)
    decay_factor = min((1 - progress) / _DECAY_FRACTION, 1.0)
    return warmup_factor * decay_factor


class CheckpointSchedule:
    """Decides when to save and to validate. All times are seconds of training, including earlier runs.

    If validation is slow, some checkpoints omit it, so that it takes a bounded fraction of the budget.
    """

    def __init__(self, budget: Budget, elapsed_seconds: float) -> None:
        interval = budget.minutes * 60 / _CHECKPOINTS_PER_RUN
        self._interval = min(max(interval, _MIN_CHECKPOINT_INTERVAL_SECONDS), _MAX_CHECKPOINT_INTERVAL_SECONDS)
        self._last_checkpoint_time = elapsed_seconds
        self._next_validation_time = elapsed_seconds

    def is_checkpoint_due(self, elapsed_seconds: float) -> bool:
        return elapsed_seconds - self._last_checkpoint_time >= self._interval

    def can_validate(self, elapsed_seconds: float) -> bool:
        return elapsed_seconds >= self._next_validation_time

    def record_checkpoint(self, elapsed_seconds: float, validation_seconds: float = 0.0) -> None:
        """Record a checkpoint whose validation, if it had one, began at `elapsed_seconds`."""
        self._last_checkpoint_time = elapsed_seconds + validation_seconds
        if validation_seconds:
            self._next_validation_time = elapsed_seconds + validation_seconds / _MAX_VALIDATION_TIME_FRACTION


class EarlyStopping(msgspec.Struct):
    """Tracks the lowest validation loss, and stops after `patience_steps` steps without a lower one."""

    patience_steps: int
    best_step: int = 0
    best_loss: float | None = None

    def record_loss(self, step: int, loss: float | None) -> bool:
        """Return whether `loss` is the lowest so far. None and NaN never are."""
        best_loss = math.inf if self.best_loss is None else self.best_loss
        is_best = loss is not None and loss < best_loss
        if is_best:
            self.best_step = step
            self.best_loss = loss
        return is_best

    def should_stop(self, step: int) -> bool:
        return step - self.best_step >= self.patience_steps
