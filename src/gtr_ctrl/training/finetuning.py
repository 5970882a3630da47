"""Fine-tuning a model on a few tabs. Validation songs select the weights, and separate test songs measure the gain."""

import copy
import hashlib
import tempfile
import time
from collections import Counter
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import msgspec
import torch
from msgspec.structs import replace
from tqdm import tqdm

from gtr_ctrl.classification.linear import load_default_classifier
from gtr_ctrl.corpus import membership
from gtr_ctrl.corpus.database import Corpus
from gtr_ctrl.corpus.preparation import prepare_corpus
from gtr_ctrl.corpus.scanning import TabImporter
from gtr_ctrl.corpus.splits import SPLITS, TEST, TRAINING, hold_out_songs
from gtr_ctrl.errors import CorpusError, ModelError, OutputError, Parameter, RequestError
from gtr_ctrl.models.config import Architecture
from gtr_ctrl.models.serialization import CONFIG_FILE, ModelArtifacts, Weights, read_config, write_model
from gtr_ctrl.networks import build_network
from gtr_ctrl.training.checkpoint import Checkpoint, TrainingRun, TrainingState, load_checkpoint, save_checkpoint
from gtr_ctrl.training.distributed import DistributedContext, create_distributed_context
from gtr_ctrl.training.initialization import has_model
from gtr_ctrl.training.leakage import collect_seen_songs
from gtr_ctrl.training.loop import ProgressBar, StepResult, TrainingLoop
from gtr_ctrl.training.optimization import TrainingEngine
from gtr_ctrl.training.results import FinetuningResult
from gtr_ctrl.training.schedule import Budget, CheckpointSchedule, EarlyStopping, get_lr_multiplier
from gtr_ctrl.training.tasks.compact_lm import CompactLMTask
from gtr_ctrl.utils.filesystem import check_output_path, create_directory, resolve_file

FINETUNING_CHECKPOINT_FILE = "finetune-checkpoint.pt"  # exists only while a run is unfinished
_HELD_OUT_SONGS_PER_MINUTE = 1.5  # with more, evaluation would take too much of the budget
_MIN_HELD_OUT_LIMIT = 4
_BATCH_SIZE = 4
_LEARNING_RATE = 0.001
_WARMUP_STEPS = 5
_EMA_WINDOW_STEPS = 20
_VALIDATION_INTERVAL_STEPS = 10
_EARLY_STOPPING_PATIENCE = 4  # validations
_GENRE_SAMPLE_SIZE = 50  # songs


class FinetuningOptions(NamedTuple):
    minutes: float
    seed: int = 0
    force: bool = False
    device: str | None = None
    importer: TabImporter | None = None


class _FinetuningRun(TrainingRun, kw_only=True):
    max_held_out_count: int  # stored, so that a resumed run with another budget has the same splits
    input_digest: str  # of the songs, their splits, the base weights and the seed
    early_stopping: EarlyStopping


class _FinetuningRecord(msgspec.Struct, omit_defaults=True):
    """The `training.fine_tuning` section of model.json. The field names are its keys."""

    songs: int
    validation_songs: int
    steps: int
    interrupted: bool = False
    test_songs: int | None = None
    test_bits_a_note: list[float] | msgspec.UnsetType | None = msgspec.UNSET  # before and after


class _FinetuningLoop(TrainingLoop[_FinetuningRun]):
    """Keeps an exponential moving average (EMA) of the weights, and the EMA with the lowest validation loss."""

    def __init__(
        self,
        corpus: Corpus,
        base: ModelArtifacts,
        run: _FinetuningRun,
        budget: Budget,
        context: DistributedContext,
        output_directory: Path,
    ) -> None:
        network = build_network(base.config.network).to(context.device)
        network.load_weights(base.weights)
        self.best_network = copy.deepcopy(network)
        self._ema_network = copy.deepcopy(network)
        engine = TrainingEngine(network, run.learning_rate, context, compiled=False)
        super().__init__(run, engine, CompactLMTask(corpus, base.config, run.seed, context), context, output_directory)
        self._test_task = CompactLMTask(corpus, base.config, run.seed, context)
        self._test_task.evaluation_split = TEST
        self._test_task.max_evaluation_songs = len(corpus.get_split(TEST))
        self._budget = budget
        self._schedule = CheckpointSchedule(budget, run.elapsed_seconds)

    def load_state(self, state: TrainingState) -> None:
        self.engine.load_state(state)
        self._ema_network.load_state_dict(state.ema_network or state.network)
        self.best_network.load_state_dict(state.best_network or state.network)

    def is_finished(self) -> bool:
        run = self.run
        if run.step == 0:  # preparing the tabs may have used the whole budget
            return False
        return run.early_stopping.should_stop(run.step) or self._budget.get_progress(run.step, run.elapsed_seconds) >= 1

    def get_lr_multiplier(self) -> float:
        return get_lr_multiplier(self.run.step, _WARMUP_STEPS)  # without decay, because the EMA removes the noise

    def on_train_start(self) -> None:
        if self.run.early_stopping.best_loss is None:
            self._validate_ema()

    def on_step_end(self, result: StepResult, progress_bar: ProgressBar) -> None:
        run = self.run
        self._update_ema()
        if run.step % _VALIDATION_INTERVAL_STEPS == 0 or self.is_finished() or result.is_interrupted:
            self._validate_ema()
            best_step = run.early_stopping.best_step
            progress_bar.set_postfix_str(f"step {run.step}, best validation loss at step {best_step}")
        if self.is_finished() or result.is_interrupted or self._schedule.is_checkpoint_due(run.elapsed_seconds):
            state = self.engine.get_state()._replace(
                ema_network=self._ema_network.state_dict(), best_network=self.best_network.state_dict()
            )
            save_checkpoint(self.output_directory / FINETUNING_CHECKPOINT_FILE, Checkpoint(run, state))
            self._schedule.record_checkpoint(run.elapsed_seconds)

    def _update_ema(self) -> None:
        """Until the window is full this is the arithmetic mean, so that the base weights do not bias it."""
        new_weight_fraction = 1 / min(self.run.step, _EMA_WINDOW_STEPS)
        with torch.no_grad():
            for average, weight in zip(self._ema_network.parameters(), self.engine.network.parameters(), strict=True):
                average.lerp_(weight, new_weight_fraction)

    def _validate_ema(self) -> None:
        if self.run.early_stopping.record_loss(self.run.step, self.engine.evaluate(self.task, self._ema_network)):
            self.best_network.load_state_dict(self._ema_network.state_dict())

    def measure_test_bits(self, weights: Weights) -> float | None:
        """Return bits per note on the test songs, or None if there are none."""
        network = copy.deepcopy(self.best_network)
        network.load_weights(weights)
        return self.engine.evaluate(self._test_task, network)


def finetune_model(
    tab_directory: Path, output_directory: Path, base: ModelArtifacts, options: FinetuningOptions, progress: bool
) -> FinetuningResult:
    """Start or resume a run. After a signal it saves the best weights so far, and raises KeyboardInterrupt."""
    start_time = time.monotonic()
    if base.config.network.architecture is not Architecture.DECODER:
        raise RequestError(
            t"{base.path} cannot be fine-tuned this way; use gtr-ctrl train with {Parameter('start_from')}",
            parameter="model",
        )
    if has_model(output_directory) and not _has_interrupted_model(output_directory):
        check_output_path(resolve_file(output_directory, CONFIG_FILE), options.force)
    checkpoint = load_checkpoint(output_directory / FINETUNING_CHECKPOINT_FILE, _FinetuningRun)
    if checkpoint:
        max_held_out_count = checkpoint.run.max_held_out_count
    else:
        max_held_out_count = max(round(_HELD_OUT_SONGS_PER_MINUTE * options.minutes), _MIN_HELD_OUT_LIMIT)
    base_songs = membership.read_seen_songs(base.path)
    splitter = partial(hold_out_songs, max_count=max_held_out_count, base_songs=base_songs)
    with tempfile.TemporaryDirectory() as corpus_directory, create_distributed_context(options.device) as context:
        preparation = prepare_corpus(
            tab_directory, Path(corpus_directory), None, None, progress, splitter, options.importer
        )
        with Corpus(corpus_directory) as corpus:
            song_count, validation_count, test_count = (len(corpus.get_split(split)) for split in SPLITS)
            if not validation_count:
                raise CorpusError(f"{tab_directory} holds only one song; give at least two, and preferably twenty")
            run = _create_run(corpus, base, options.seed, max_held_out_count)
            if checkpoint and checkpoint.run.input_digest == run.input_digest:
                run = checkpoint.run
            elif checkpoint and not options.force:
                raise OutputError(
                    t"{output_directory} holds an unfinished run with other tabs, {Parameter('model')} or "
                    t"{Parameter('seed')}; repeat its options, or discard it with {Parameter('force', True)}"
                )
            create_directory(output_directory)
            # The tabs are one style, so the model learns to choose their genre when none is requested.
            corpus.override_genre(_predict_common_genre(corpus))
            loop = _FinetuningLoop(corpus, base, run, Budget(minutes=options.minutes), context, output_directory)
            if checkpoint and run is checkpoint.run:
                loop.load_state(checkpoint.state)
            # Validation songs select the weights, so a later metric on them would be biased too.
            seen_songs = collect_seen_songs(corpus, [song for song in corpus.songs if song.split != TEST], base_songs)
            start_time -= run.elapsed_seconds
            run.elapsed_seconds = time.monotonic() - start_time  # preparation counts towards the budget

            is_complete = loop.train(tqdm(bar_format="{elapsed}{postfix}", disable=not progress))
            weights = loop.best_network.export_weights()
            record = _FinetuningRecord(song_count, validation_count, run.early_stopping.best_step)
            write = partial(_write_finetuned_model, output_directory, base, weights, seen_songs)
            if not is_complete:
                if _has_interrupted_model(output_directory) or not has_model(output_directory):
                    write(replace(record, interrupted=True), options.force)  # never over a finished model
                raise KeyboardInterrupt
            bits_before = loop.measure_test_bits(base.weights)
            bits_after = loop.measure_test_bits(weights)
    test_bits = None if bits_before is None or bits_after is None else [round(bits_before, 4), round(bits_after, 4)]
    write(replace(record, test_songs=test_count, test_bits_a_note=test_bits), options.force)
    (output_directory / FINETUNING_CHECKPOINT_FILE).unlink(missing_ok=True)
    return FinetuningResult(
        path=output_directory,
        songs=song_count,
        held_out=test_count,
        skipped=preparation.problems,
        before=bits_before,
        after=bits_after,
        minutes=(time.monotonic() - start_time) / 60,
        validation_song_count=validation_count,
        steps=record.steps,
    )


def _create_run(corpus: Corpus, base: ModelArtifacts, seed: int, max_held_out_count: int) -> _FinetuningRun:
    digest = hashlib.sha256(f"{corpus.identity}/{seed}".encode())
    for song_digest, _ in corpus.iter_fingerprints(corpus.songs):
        digest.update(song_digest)
    for name in sorted(base.weights):
        digest.update(base.weights[name].data)
    return _FinetuningRun(
        base.config,
        _BATCH_SIZE,
        _LEARNING_RATE,
        seed,
        sequence_count=_BATCH_SIZE,  # the 1-based step n uses batch n, which fixes each seed's result
        max_held_out_count=max_held_out_count,
        input_digest=digest.hexdigest(),
        early_stopping=EarlyStopping(_EARLY_STOPPING_PATIENCE * _VALIDATION_INTERVAL_STEPS),
    )


def _predict_common_genre(corpus: Corpus) -> str:
    songs = corpus.get_split(TRAINING)[:_GENRE_SAMPLE_SIZE]
    counts = Counter(load_default_classifier().predict_genre(corpus.load_score(song)) for song in songs)
    ((genre, _),) = counts.most_common(1)
    return genre


def _has_interrupted_model(output_directory: Path) -> bool:
    """Return whether the directory has the provisional model of a run that can be resumed."""
    try:
        record = read_config(output_directory).training.get("fine_tuning", {})
    except ModelError:
        return False
    return "interrupted" in record and (output_directory / FINETUNING_CHECKPOINT_FILE).exists()


def _write_finetuned_model(
    output_directory: Path,
    base: ModelArtifacts,
    weights: Weights,
    seen_songs: membership.TrainingSetIndex,
    record: _FinetuningRecord,
    force: bool,
) -> None:
    """Without `force`, replace only a provisional model: another one may have been written during the run."""
    metadata: dict[str, Any] = {"fine_tuning": msgspec.to_builtins(record), "base": base.config.training}
    model = ModelArtifacts(output_directory, replace(base.config, training=metadata), weights)
    overwrite = force or _has_interrupted_model(output_directory)
    write_model(model, {membership.FILE_NAME: seen_songs.serialize()}, overwrite=overwrite)
