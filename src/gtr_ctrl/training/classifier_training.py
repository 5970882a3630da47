"""Training GPBERT by masked-token pre-training and genre fine-tuning, and testing it against the linear baseline."""

import random
from collections.abc import Callable, Sequence
from itertools import chain
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace
from numpy.typing import NDArray

from gtr_ctrl.classification import GENRES, linear
from gtr_ctrl.classification.gpbert import Classifier
from gtr_ctrl.corpus.database import Corpus, SongRecord
from gtr_ctrl.corpus.genre_splits import select_labelled_songs
from gtr_ctrl.corpus.membership import TrainingSetIndex, read_seen_songs
from gtr_ctrl.corpus.splits import TEST, TRAINING, VALIDATION
from gtr_ctrl.errors import Parameter, RequestError
from gtr_ctrl.metrics.classification import compute_balanced_accuracy
from gtr_ctrl.models.config import BY_ARTIST, BY_SONG, MASKED, ModelConfig
from gtr_ctrl.models.serialization import CHECKPOINT_FILE, ModelArtifacts, read_config
from gtr_ctrl.networks.base import Network
from gtr_ctrl.score import Score
from gtr_ctrl.tokenization import dadagp
from gtr_ctrl.tokenization.classifier_inputs import MAX_CLASSES
from gtr_ctrl.training import leakage
from gtr_ctrl.training.checkpoint import TrainingRun
from gtr_ctrl.training.distributed import create_distributed_context
from gtr_ctrl.training.initialization import RunInitializer, has_model
from gtr_ctrl.training.logistic_regression import fit_linear_classifier
from gtr_ctrl.training.metadata import TrainingMetadata
from gtr_ctrl.training.presets import GPBERT_PRESETS
from gtr_ctrl.training.results import ClassifierTrainingResult
from gtr_ctrl.training.schedule import Budget
from gtr_ctrl.training.tasks.compact_lm import find_common_genres
from gtr_ctrl.training.trainer import run_training

_PRETRAINING_DIRECTORY = "pretraining"  # inside the output directory
_PRETRAINING_BUDGET_FRACTION = 1 / 3
_PAPER_PRETRAINING_EPOCHS = 50
_PAPER_FINETUNING_EPOCHS = 10
_FINETUNING_LR_FACTOR = 0.3  # of the preset's learning rate
_MAX_TEST_SONGS_PER_GENRE = 300
_LENGTH_SAMPLE_SIZE = 100  # songs from which the tokens per epoch are estimated
_MAX_NEW_TENSOR_COUNT = 2  # a decoder lacks only the encoder's pooling and genre layers


class ClassifierTrainingOptions(NamedTuple):
    size: str
    tokenizer_name: str
    by_song: bool
    start_from: Path | None
    seed: int
    device: str | None = None


class _PhaseInitializer(RunInitializer):
    """One phase of training. It resumes only from a checkpoint with the same configuration and corpus."""

    def __init__(
        self,
        corpus: Corpus,
        training_songs: Sequence[SongRecord],
        output_directory: Path,
        start_from: Path | None,
        new_run: TrainingRun,
    ) -> None:
        super().__init__(corpus, training_songs, output_directory, start_from)
        self.new_run = new_run

    def check_existing_model(self) -> None:
        directory = self.output_directory
        if has_model(directory):
            self._check_config(read_config(directory))
            if not (directory / CHECKPOINT_FILE).exists():
                raise RequestError(f"{directory} holds a model without its checkpoint; choose a new output directory")

    def create_run(self, source: ModelArtifacts | None) -> TrainingRun:
        return self.new_run

    def load_weights(self, network: Network, source: ModelArtifacts) -> None:
        initial_weights = network.export_weights()
        shared_weights = {name: weight for name, weight in source.weights.items() if name in initial_weights}
        has_same_shapes = all(weight.shape == initial_weights[name].shape for name, weight in shared_weights.items())
        if not has_same_shapes or len(initial_weights) - len(shared_weights) > _MAX_NEW_TENSOR_COUNT:
            raise RequestError(
                t"the model in {source.path} has another size or language; omit {Parameter('start_from')}",
                parameter="start_from",
            )
        network.load_weights(initial_weights | shared_weights)

    def configure_run(self, run: TrainingRun, is_resumed: bool, inherited_songs: TrainingSetIndex | None) -> None:
        self._check_config(run.config)

    def _check_config(self, config: ModelConfig) -> None:
        directory = self.output_directory
        if replace(config, training={}) != replace(self.new_run.config, training={}):
            raise RequestError(
                f"{directory} holds another model; give the same options as before, or choose a new output directory"
            )
        if TrainingMetadata.from_config(config, directory).corpus_identity != self.corpus.identity:
            raise RequestError(
                t"the corpus's songs, labels or splits have changed since {directory} was trained, so its training "
                t"songs could now be test songs; choose a new output directory, and add "
                t"{Parameter('start_from', str(directory))} to keep the weights"
            )

    def estimate_steps_per_epoch(self, tokens_per_song: float) -> float:
        tokens_per_step = self.new_run.batch_size * self.new_run.config.network.context_length
        return len(self.training_songs) * tokens_per_song / tokens_per_step


def train_classifier(
    corpus: Corpus, output_directory: Path, budget: Budget | None, options: ClassifierTrainingOptions, progress: bool
) -> ClassifierTrainingResult:
    """Train, or resume, both phases and the baseline. If `budget` is None, train for the paper's numbers of epochs."""
    genres = _select_genres(corpus)
    songs_by_genre = select_labelled_songs(corpus, genres, TRAINING, options.by_song)
    phases = _create_phases(corpus, output_directory, genres, list(chain.from_iterable(songs_by_genre)), options)
    for phase in phases:
        phase.check_existing_model()
    if budget:
        budgets = [budget.scale(_PRETRAINING_BUDGET_FRACTION), budget.scale(1 - _PRETRAINING_BUDGET_FRACTION)]
    else:
        tokens_per_song = _estimate_tokens_per_song(corpus)
        budgets = [
            Budget(steps=epoch_count * phase.estimate_steps_per_epoch(tokens_per_song))
            for phase, epoch_count in zip(phases, (_PAPER_PRETRAINING_EPOCHS, _PAPER_FINETUNING_EPOCHS), strict=True)
        ]
    minutes = 0.0
    with create_distributed_context(options.device) as context:
        leaked_paths = set(_find_leaked_paths(corpus, genres, options) if context.is_main_process else ())
        for phase, phase_budget in zip(phases, budgets, strict=True):
            phase.new_run.leaked_paths = sorted(leaked_paths)
            run = run_training(phase, phase_budget, context, progress)
            minutes += run.elapsed_seconds / 60
            leaked_paths.update(run.leaked_paths)
    if not context.is_main_process:
        return ClassifierTrainingResult(output_directory, genres, minutes, None, None, options.by_song)
    if not (output_directory / linear.FILE_NAME).exists():
        fit_linear_classifier(corpus, genres, songs_by_genre).save(output_directory)
    test_songs = [
        [song for song in songs if song.path not in leaked_paths][:_MAX_TEST_SONGS_PER_GENRE]
        for songs in select_labelled_songs(corpus, genres, TEST, options.by_song)
    ]
    return ClassifierTrainingResult(
        path=output_directory,
        genres=genres,
        minutes=minutes,
        gpbert=_measure_accuracy(corpus, test_songs, Classifier(output_directory).compute_logits),
        linear=_measure_accuracy(corpus, test_songs, linear.LinearClassifier.load(output_directory).compute_logits),
        by_song=options.by_song,
    )


def _select_genres(corpus: Corpus) -> tuple[str, ...]:
    """Return the paper's genres if the corpus has them all, and otherwise its most frequent ones."""
    common_genres = find_common_genres(corpus.get_split(TRAINING))
    if len(common_genres) < 2:
        raise RequestError(
            t"the corpus in {corpus.directory} has fewer than two genres; prepare it with {Parameter('labels')}"
        )
    return GENRES if set(GENRES) <= set(common_genres) else tuple(common_genres[:MAX_CLASSES])


def _create_phases(
    corpus: Corpus,
    output_directory: Path,
    genres: tuple[str, ...],
    labelled_songs: Sequence[SongRecord],
    options: ClassifierTrainingOptions,
) -> list[_PhaseInitializer]:
    """Return the pre-training phase, and the fine-tuning phase that starts from its weights."""
    preset = GPBERT_PRESETS[options.size]
    network = replace(preset.network, encoder_tokenizer=options.tokenizer_name)
    pretraining_config = ModelConfig(
        network=network,
        genres=(),
        training=TrainingMetadata(corpus.identity, seed=options.seed).to_dict(),
        tokenizer_id=network.required_tokenizer_id,
        variant=MASKED,
    )
    finetuning_config = replace(pretraining_config, genres=genres, variant=BY_SONG if options.by_song else BY_ARTIST)
    finetuning_rate = preset.learning_rate * _FINETUNING_LR_FACTOR
    pretraining_run = TrainingRun(pretraining_config, preset.batch_size, preset.learning_rate, options.seed)
    finetuning_run = TrainingRun(finetuning_config, preset.batch_size, finetuning_rate, options.seed)
    pretraining_directory = output_directory / _PRETRAINING_DIRECTORY
    training_songs = corpus.get_split(TRAINING)
    return [
        _PhaseInitializer(corpus, training_songs, pretraining_directory, options.start_from, pretraining_run),
        _PhaseInitializer(corpus, labelled_songs, output_directory, pretraining_directory, finetuning_run),
    ]


def _find_leaked_paths(corpus: Corpus, genres: tuple[str, ...], options: ClassifierTrainingOptions) -> list[str]:
    """Return the paths of the held-out songs that the `start_from` model was trained on."""
    if options.start_from is None:
        return []
    inherited_songs = read_seen_songs(options.start_from)
    if inherited_songs is None and has_model(options.start_from):
        leakage.warn_of_unknown_songs(options.start_from)
    if options.by_song:
        held_out_songs = [
            song
            for split in (VALIDATION, TEST)
            for song in chain.from_iterable(select_labelled_songs(corpus, genres, split, by_song=True))
        ]
        return leakage.find_leaked_paths(corpus, [], held_out_songs, inherited_songs)
    held_out_songs = corpus.get_split(VALIDATION) + corpus.get_split(TEST)
    return leakage.find_leaked_paths(corpus, corpus.get_split(TRAINING), held_out_songs, inherited_songs)


def _estimate_tokens_per_song(corpus: Corpus) -> float:
    """Count DadaGP tokens, in which the paper's epochs are measured."""
    songs = random.Random(0).choices(corpus.get_split(TRAINING), k=_LENGTH_SAMPLE_SIZE)
    return fmean(len(dadagp.encode_song(corpus.load_score(song), dadagp.UNCONDITIONAL, ())) for song in songs)


def _measure_accuracy(
    corpus: Corpus, songs_by_genre: list[list[SongRecord]], compute_logits: Callable[[Score], NDArray[np.float32]]
) -> float | None:
    return compute_balanced_accuracy(
        [int(compute_logits(corpus.load_score(song)).argmax()) for song in songs] for songs in songs_by_genre
    )
