"""Everything that a run needs to resume exactly, in one file that is replaced atomically."""

import io
import pickle
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import msgspec
import torch

from gtr_ctrl.corpus.membership import TrainingSetIndex
from gtr_ctrl.errors import ModelError
from gtr_ctrl.models.config import ModelConfig
from gtr_ctrl.utils.filesystem import write_atomically

FORMAT_VERSION = 1

type StateDict = dict[str, Any]

# Attribute name -> key in the checkpoint. The keys are part of format version 1.
_STORED_KEYS = {
    "config": "description",
    "batch_size": "batch",
    "learning_rate": "rate",
    "sequence_count": "sequences",
    "elapsed_seconds": "seconds",
    "warmup_start_step": "warm_from",
    "is_finished": "finished",
    "token_count": "tokens",
    "validation_metric": "figure",
}


class LogEntry(msgspec.Struct, rename=_STORED_KEYS):
    """The progress of a run at one checkpoint."""

    step: int
    minutes: float
    token_count: int
    loss: float  # the mean training loss since the previous entry, in bits per target
    validation_metric: float | None


class TrainingRun(msgspec.Struct, rename=_STORED_KEYS):
    """The hyperparameters and progress of a run."""

    config: ModelConfig
    batch_size: int  # sequences per step, over all processes
    learning_rate: float
    seed: int
    step: int = 0  # completed steps
    sequence_count: int = 0  # with `seed`, this determines the next batch
    elapsed_seconds: float = 0.0
    warmup_start_step: int = 0  # of the latest warmup
    is_finished: bool = False
    history: list[LogEntry] = []
    leaked_paths: list[str] = []  # held-out songs that the weights were trained on; every metric excludes them
    control_learning_rate: float | None = None  # of the track-control vectors; None derives it from `learning_rate`

    @property
    def token_count(self) -> int:
        return self.sequence_count * self.config.network.context_length


class TrainingState(NamedTuple):
    """The tensors of a run."""

    network: StateDict
    optimizers: Sequence[StateDict] = ()  # empty if the optimizers start anew
    ema_network: StateDict | None = None  # only in fine-tuning
    best_network: StateDict | None = None  # only in fine-tuning


class Checkpoint[Run: TrainingRun](NamedTuple):
    run: Run
    state: TrainingState
    # The model's files have this index too, but a crash can come between the checkpoint and them.
    seen_songs: TrainingSetIndex | None = None


def save_checkpoint[Run: TrainingRun](path: Path, checkpoint: Checkpoint[Run]) -> None:
    run, state, seen_songs = checkpoint
    stored = {
        "format_version": FORMAT_VERSION,
        "run": msgspec.json.encode(run).decode(),
        "states": [state.network, *state.optimizers],
        "ema_network": state.ema_network,
        "best_network": state.best_network,
    }
    if seen_songs:
        stored["seen_songs"] = torch.frombuffer(bytearray(seen_songs.serialize()), dtype=torch.uint8)
    buffer = io.BytesIO()
    torch.save(stored, buffer)
    write_atomically(path, buffer.getvalue())


def load_checkpoint[Run: TrainingRun](path: Path, run_type: type[Run]) -> Checkpoint[Run] | None:
    """Return None if `path` does not exist. Loading runs no code from the file."""
    if not path.exists():
        return None
    try:
        stored = torch.load(path, map_location="cpu", weights_only=True)
        if (version := stored["format_version"]) != FORMAT_VERSION:
            raise ModelError(
                f"{path} has format version {version}, and this gtr-ctrl reads {FORMAT_VERSION}; upgrade gtr-ctrl"
            )
        network, *optimizers = stored["states"]
        state = TrainingState(network, optimizers, stored.get("ema_network"), stored.get("best_network"))
        seen_songs = None
        if "seen_songs" in stored:
            seen_songs = TrainingSetIndex.deserialize(stored["seen_songs"].numpy().tobytes())
        return Checkpoint(msgspec.json.decode(stored["run"], type=run_type), state, seen_songs)
    except (OSError, RuntimeError, EOFError, LookupError, TypeError, ValueError, pickle.UnpicklingError) as error:
        raise ModelError(f"{path} is damaged; delete it to resume from the model's weights") from error
