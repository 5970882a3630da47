"""Training for a fixed budget, with periodic validation, checkpoints and model export."""

from pathlib import Path
from statistics import fmean

from msgspec.structs import replace
from tqdm import tqdm

from gtr_ctrl.corpus import membership
from gtr_ctrl.corpus.database import Corpus
from gtr_ctrl.models.serialization import CHECKPOINT_FILE, ModelArtifacts, write_model
from gtr_ctrl.networks import build_network
from gtr_ctrl.networks.decoder import Decoder
from gtr_ctrl.training import plotting, step_log
from gtr_ctrl.training.checkpoint import Checkpoint, LogEntry, TrainingRun, save_checkpoint
from gtr_ctrl.training.distributed import DistributedContext
from gtr_ctrl.training.initialization import RunInitializer, load_or_initialize_state
from gtr_ctrl.training.loop import ProgressBar, StepResult, TrainingLoop
from gtr_ctrl.training.metadata import TrainingMetadata
from gtr_ctrl.training.optimization import TrainingEngine
from gtr_ctrl.training.schedule import Budget, CheckpointSchedule, get_lr_multiplier
from gtr_ctrl.training.tasks.registry import get_task_class
from gtr_ctrl.training.upgrade import get_subgenre_rows
from gtr_ctrl.utils.filesystem import write_atomically

_WARMUP_STEPS = 40
_SUBGENRE_RATE_FRACTION = 0.25  # of `control_learning_rate`
_MIN_BUDGET_FOR_COMPILING = Budget(minutes=2, steps=500)  # a shorter run does not recover the compilation time
_PROGRESS_FORMAT = "{percentage:3.0f}%|{bar}| {remaining} left{postfix}"


def run_training(
    initializer: RunInitializer, budget: Budget, context: DistributedContext, progress: bool
) -> TrainingRun:
    """Start or resume a run, and train until `budget` is used. A signal raises KeyboardInterrupt after a checkpoint."""
    output_directory = initializer.output_directory
    # Only the main process reads the output directory, so the machines need not share a filesystem.
    checkpoint = context.call_on_main_process(lambda: load_or_initialize_state(initializer))
    run = checkpoint.run
    used_fraction = budget.get_progress(run.step, run.elapsed_seconds)
    if used_fraction >= 1:
        # A crash may have come between the last checkpoint and the export.
        if context.is_main_process and (output_directory / CHECKPOINT_FILE).exists():
            _export_model(output_directory, checkpoint)
        return run
    if run.is_finished:  # the budget was raised after the learning rate had decayed
        run.is_finished = False
        run.warmup_start_step = run.step
    loop = _BudgetedTrainingLoop(initializer.corpus, checkpoint, budget, context, output_directory)
    shows_progress = progress and context.is_main_process
    progress_bar = tqdm(
        total=1.0, initial=used_fraction, bar_format=_PROGRESS_FORMAT, mininterval=1, disable=not shows_progress
    )
    if not loop.train(progress_bar, context.loader_worker_count):
        raise KeyboardInterrupt
    return run


class _BudgetedTrainingLoop(TrainingLoop[TrainingRun]):
    def __init__(
        self,
        corpus: Corpus,
        checkpoint: Checkpoint[TrainingRun],
        budget: Budget,
        context: DistributedContext,
        output_directory: Path,
    ) -> None:
        run = checkpoint.run
        is_long = (
            budget.minutes >= _MIN_BUDGET_FOR_COMPILING.minutes and budget.steps >= _MIN_BUDGET_FOR_COMPILING.steps
        )
        network = build_network(run.config.network)
        engine = TrainingEngine(network, run.learning_rate, context, compiled=is_long and context.can_compile)
        engine.load_state(checkpoint.state)
        if run.control_learning_rate and isinstance(network, Decoder):
            controls = network.control_embedding.weight
            engine.set_row_learning_rate(controls, list(range(len(controls))), run.control_learning_rate)
            subgenre_rate = _SUBGENRE_RATE_FRACTION * run.control_learning_rate
            engine.set_row_learning_rate(network.embedding.weight, get_subgenre_rows(run.config), subgenre_rate)
        task = get_task_class(run.config)(corpus, run.config, run.seed, context)
        task.leaked_paths = set(run.leaked_paths)
        super().__init__(run, engine, task, context, output_directory)
        self._seen_songs = checkpoint.seen_songs
        self._budget = budget
        self._schedule = CheckpointSchedule(budget, run.elapsed_seconds)
        self._losses: list[float] = []  # since the last checkpoint
        self._lr_multiplier = 0.0  # of the latest step

    def on_train_start(self) -> None:
        if self.context.is_main_process:
            step_log.truncate_log(self.output_directory, self.run.step)

    def _get_progress(self) -> float:
        return self._budget.get_progress(self.run.step, self.run.elapsed_seconds)

    def is_finished(self) -> bool:
        return self._get_progress() >= 1

    def get_lr_multiplier(self) -> float:
        step_index = self.run.step - self.run.warmup_start_step
        self._lr_multiplier = get_lr_multiplier(step_index, _WARMUP_STEPS, self._get_progress())
        return self._lr_multiplier

    def on_step_end(self, result: StepResult, progress_bar: ProgressBar) -> None:
        run = self.run
        run.is_finished = self.is_finished()
        self._losses.append(result.loss)
        throughput = run.batch_size * run.config.network.context_length / result.seconds
        status = f"step {run.step}, loss {result.loss:.3f}, {throughput:,.0f} tokens/s"
        progress_bar.set_postfix_str(status, refresh=False)
        progress_bar.update(min(self._get_progress(), 1.0) - progress_bar.n)
        if not (run.is_finished or result.is_interrupted or self._schedule.is_checkpoint_due(run.elapsed_seconds)):
            self._log_step(result)
            return
        metric_value = None
        validation_seconds = 0.0
        if run.is_finished or (not result.is_interrupted and self._schedule.can_validate(run.elapsed_seconds)):
            metric_value = self.engine.evaluate(self.task)
            validation_seconds = self.measure_seconds_since_step()
        self._schedule.record_checkpoint(run.elapsed_seconds, validation_seconds)
        self._save_progress(metric_value)
        self._log_step(result, metric_value)
        if metric_value is not None and not progress_bar.disable:
            progress_bar.write(
                f"step {run.step}, {run.elapsed_seconds / 60:.1f} min: "
                f"{metric_value:.3f} {self.task.metric_name} on validation"
            )

    def _log_step(self, result: StepResult, metric_value: float | None = None) -> None:
        run = self.run
        record = {
            "step": run.step,
            "minutes": round(run.elapsed_seconds / 60, 3),
            "tokens": run.token_count,
            "learning_rate": run.learning_rate * self._lr_multiplier,
            "loss": round(result.loss, 4),
        }
        if metric_value is not None:
            record[self.task.metric_key] = round(metric_value, 4)
        if self.context.is_main_process:
            step_log.append_log_record(self.output_directory, record)

    def _save_progress(self, metric_value: float | None) -> None:
        run = self.run
        minutes = run.elapsed_seconds / 60
        run.history.append(LogEntry(run.step, minutes, run.token_count, fmean(self._losses), metric_value))
        self._losses.clear()
        if self.context.is_main_process:
            checkpoint = Checkpoint(run, self.engine.get_state(), self._seen_songs)
            save_checkpoint(self.output_directory / CHECKPOINT_FILE, checkpoint)
            _export_model(self.output_directory, checkpoint)


def _export_model(output_directory: Path, checkpoint: Checkpoint[TrainingRun]) -> None:
    """Write the model's files and the index of its training songs as one transaction, and then the loss plot."""
    run, state, seen_songs = checkpoint
    task_class = get_task_class(run.config)
    entry = run.history[-1]
    metadata = replace(
        TrainingMetadata.from_config(run.config, output_directory),
        step_count=entry.step,
        token_count=entry.token_count,
        minutes=round(entry.minutes, 2),
    )
    metric_value = None if entry.validation_metric is None else round(entry.validation_metric, 4)
    config = replace(run.config, training=metadata.to_dict() | {task_class.metric_key: metric_value})
    network = build_network(config.network)
    network.load_state_dict(state.network)
    model = ModelArtifacts(output_directory, config, network.export_weights())
    write_model(model, {membership.FILE_NAME: seen_songs.serialize()} if seen_songs else None)
    write_atomically(output_directory / plotting.FILE_NAME, plotting.plot_loss(run.history, task_class.metric_name))
