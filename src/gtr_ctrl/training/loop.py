"""The training loop that `train`, `train_gpbert` and `finetune` share."""

import gc
import math
import time
from abc import ABC, abstractmethod
from contextlib import ExitStack
from pathlib import Path
from typing import NamedTuple, NoReturn

from torch.utils.data import Dataset
from tqdm import tqdm

from gtr_ctrl.errors import ModelError
from gtr_ctrl.training.checkpoint import TrainingRun
from gtr_ctrl.training.distributed import DistributedContext
from gtr_ctrl.training.interruption import defer_stop_signals, load_batches
from gtr_ctrl.training.optimization import TrainingEngine
from gtr_ctrl.training.tasks.base import Task, TrainingBatch

type ProgressBar = tqdm[NoReturn]

_MAX_SEQUENCE_INDEX = 2**62


class StepResult(NamedTuple):
    """The values are the same in every process."""

    loss: float  # bits per target
    seconds: float
    is_interrupted: bool  # a signal makes this the last step


class _BatchDataset(Dataset[TrainingBatch]):
    """This process's shard of each global batch, keyed by the index of the batch's first sequence."""

    def __init__(self, task: Task, batch_size: int, context: DistributedContext) -> None:
        self._task = task
        self._offsets = range(context.rank, batch_size, context.world_size)
        self.batch_fraction = len(self._offsets) / batch_size

    def __getitem__(self, index: int) -> TrainingBatch:
        return self._task.build_batch([index + offset for offset in self._offsets])


class TrainingLoop[Run: TrainingRun](ABC):
    """Loads batches, takes steps, keeps time and defers signals. A subclass schedules, validates and saves."""

    def __init__(
        self, run: Run, engine: TrainingEngine, task: Task, context: DistributedContext, output_directory: Path
    ) -> None:
        self.run = run
        self.engine = engine
        self.task = task
        self.context = context
        self.output_directory = output_directory
        self._step_end_time = 0.0

    @abstractmethod
    def is_finished(self) -> bool: ...

    @abstractmethod
    def get_lr_multiplier(self) -> float:
        """Return the factor of the learning rate for the next step."""

    def on_train_start(self) -> None:  # noqa: B027
        """Called before the first step. Its time counts towards the budget."""

    @abstractmethod
    def on_step_end(self, result: StepResult, progress_bar: ProgressBar) -> None:
        """Called after `run` is updated. It must save a checkpoint if the run is finished or interrupted."""

    def train(self, progress_bar: ProgressBar, loader_worker_count: int = 0) -> bool:
        """Take steps until the run is finished. Returns False if SIGINT or SIGTERM arrived, even in the last step."""
        run = self.run
        run.batch_size = max(run.batch_size, self.context.world_size)
        dataset = _BatchDataset(self.task, run.batch_size, self.context)
        first_indices = range(run.sequence_count, _MAX_SEQUENCE_INDEX, run.batch_size)
        first_step = run.step + 1
        self._step_end_time = time.monotonic()
        with (
            defer_stop_signals() as stop_event,
            load_batches(dataset, first_indices, loader_worker_count) as batches,
            progress_bar,
            ExitStack() as cleanup,
        ):
            self.on_train_start()
            while not self.is_finished():
                batch = next(batches)
                # Dropout must not depend on the step at which the run resumed.
                self.context.seed_rng(hash((run.seed, run.step, self.context.rank)))
                loss = self.engine.train_step(batch, dataset.batch_fraction, self.get_lr_multiplier())
                result = self._record_step(loss, stop_event.is_set())
                # Otherwise each collection traverses torch and every song record. A caller's own freeze is kept.
                if run.step == first_step and not gc.get_freeze_count():
                    gc.freeze()
                    cleanup.callback(gc.unfreeze)
                self.on_step_end(result, progress_bar)
                if result.is_interrupted:
                    break
        (signal_count,) = self.context.all_reduce_sum(stop_event.is_set())
        return signal_count == 0

    def measure_seconds_since_step(self) -> float:
        """Return the time since the last step ended, by the main process's clock. Every process must call this."""
        (seconds,) = self.context.all_reduce_sum(self._read_main_clock(time.monotonic()))
        return seconds

    def _read_main_clock(self, now: float) -> float:
        """Return this process's term of a sum in which only the main process's clock counts."""
        return now - self._step_end_time if self.context.is_main_process else 0.0

    def _record_step(self, local_loss: float, has_signal: bool) -> StepResult:
        now = time.monotonic()
        loss, seconds, signal_count = self.context.all_reduce_sum(local_loss, self._read_main_clock(now), has_signal)
        if not math.isfinite(loss):
            raise ModelError(
                f"training diverged at step {self.run.step + 1}; "
                f"the last checkpoint in {self.output_directory} is intact"
            )
        self._step_end_time = now
        self.run.elapsed_seconds += seconds
        self.run.step += 1
        self.run.sequence_count += self.run.batch_size
        return StepResult(loss, seconds, signal_count > 0)
