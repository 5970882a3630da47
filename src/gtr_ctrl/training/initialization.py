"""The initial state of a run: from its checkpoint, from a model's weights, or from random weights."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from pathlib import Path

import torch

from gtr_ctrl.corpus.database import Corpus, SongRecord
from gtr_ctrl.corpus.membership import TrainingSetIndex, read_seen_songs
from gtr_ctrl.errors import Parameter, RequestError
from gtr_ctrl.models.serialization import CHECKPOINT_FILE, CONFIG_FILE, ModelArtifacts, read_model
from gtr_ctrl.networks import build_network
from gtr_ctrl.networks.base import Network
from gtr_ctrl.training.checkpoint import Checkpoint, TrainingRun, TrainingState, load_checkpoint
from gtr_ctrl.training.leakage import collect_seen_songs
from gtr_ctrl.utils.filesystem import check_output_directory, create_directory, resolve_file


class RunInitializer(ABC):
    """The parts of `load_or_initialize_state` that differ between language models and classifiers."""

    def __init__(
        self, corpus: Corpus, training_songs: Sequence[SongRecord], output_directory: Path, start_from: Path | None
    ) -> None:
        self.corpus = corpus
        self.training_songs = training_songs
        self.output_directory = output_directory
        self.start_from = start_from

    @abstractmethod
    def create_run(self, source: ModelArtifacts | None) -> TrainingRun:
        """Return a run without a checkpoint. `source` is the model in `start_from` or in `output_directory`."""

    @abstractmethod
    def load_weights(self, network: Network, source: ModelArtifacts) -> None: ...

    @abstractmethod
    def configure_run(self, run: TrainingRun, is_resumed: bool, inherited_songs: TrainingSetIndex | None) -> None:
        """Check that a new or resumed `run` matches the request, and update it for the corpus.

        `inherited_songs` has the songs that the initial weights were trained on, if they are known.
        """


def has_model(directory: Path) -> bool:
    return resolve_file(directory, CONFIG_FILE).exists()


def load_or_initialize_state(initializer: RunInitializer) -> Checkpoint[TrainingRun]:
    """Return the state to train from. The output directory is created only after every check has passed."""
    output_directory = initializer.output_directory
    check_output_directory(output_directory)
    checkpoint = load_checkpoint(output_directory / CHECKPOINT_FILE, TrainingRun)
    is_resumed = checkpoint is not None or has_model(output_directory)
    # The index of a resumed model already includes the songs of its base model.
    source_directory = output_directory if is_resumed else initializer.start_from
    if checkpoint is None:
        if is_resumed and initializer.start_from:
            raise RequestError(
                t"{output_directory} already holds a model; omit {Parameter('start_from')} to resume training it, "
                t"or choose a new output directory",
                parameter="start_from",
            )
        checkpoint = _initialize_state(initializer, read_model(source_directory) if source_directory else None)
    inherited_songs = checkpoint.seen_songs or read_seen_songs(source_directory)
    initializer.configure_run(checkpoint.run, is_resumed, inherited_songs)
    create_directory(output_directory)
    seen_songs = collect_seen_songs(initializer.corpus, initializer.training_songs, inherited_songs)
    return checkpoint._replace(seen_songs=seen_songs)


def _initialize_state(initializer: RunInitializer, source: ModelArtifacts | None) -> Checkpoint[TrainingRun]:
    run = initializer.create_run(source)
    torch.default_generator.manual_seed(run.seed)
    network = build_network(run.config.network)
    if source:
        initializer.load_weights(network, source)
    return Checkpoint(run, TrainingState(network.state_dict()))
