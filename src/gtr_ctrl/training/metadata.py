"""The `training` section of model.json."""

from pathlib import Path
from typing import Annotated, Any

import msgspec

from gtr_ctrl.models.config import ModelConfig
from gtr_ctrl.models.serialization import CONFIG_FILE, CorruptModelError

_STORED_KEYS = {"corpus_identity": "corpus", "song_count": "songs", "step_count": "steps", "token_count": "tokens"}


class TrainingMetadata(msgspec.Struct, frozen=True, omit_defaults=True, rename=_STORED_KEYS):
    """How a model was trained. A run whose checkpoint was deleted restores its settings and progress from this.

    The section also has the last validation metric, under the task's `metric_key`.
    """

    corpus_identity: str | None = None
    song_count: int | None = None
    seed: int | None = None
    step_count: int = 0
    token_count: int = 0
    minutes: float | None = None
    batch_size: Annotated[int, msgspec.Meta(gt=0)] | None = None
    learning_rate: Annotated[float, msgspec.Meta(gt=0)] | None = None
    control_learning_rate: Annotated[float, msgspec.Meta(gt=0)] | None = None
    device: str | None = None  # of the latest run
    base: dict[str, Any] | None = None  # this section of the model that supplied the initial weights

    @classmethod
    def from_config(cls, config: ModelConfig, model_directory: Path) -> TrainingMetadata:
        try:
            return msgspec.convert(config.training, cls)
        except msgspec.ValidationError as error:
            raise CorruptModelError(model_directory, f"{CONFIG_FILE}: training: {error}") from error

    def to_dict(self) -> dict[str, Any]:
        fields: dict[str, Any] = msgspec.to_builtins(self)
        return fields
