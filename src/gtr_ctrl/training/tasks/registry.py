"""The training task of each architecture."""

from gtr_ctrl.models.config import MASKED, Architecture, ModelConfig
from gtr_ctrl.training.tasks.base import Task
from gtr_ctrl.training.tasks.compact_lm import CompactLMTask
from gtr_ctrl.training.tasks.dadagp_lm import DadaGPExcerptTask, DadaGPLMTask
from gtr_ctrl.training.tasks.genre_classification import GenreClassificationTask
from gtr_ctrl.training.tasks.masked_lm import MaskedLMTask

_TASK_CLASSES: dict[Architecture, type[Task]] = {
    Architecture.DECODER: CompactLMTask,
    Architecture.TRANSFORMER_XL: DadaGPLMTask,
    Architecture.ENCODER: GenreClassificationTask,
}


def get_task_class(config: ModelConfig) -> type[Task]:
    if config.variant == MASKED:  # the encoder's pre-training phase
        return MaskedLMTask
    if config.network.is_windowed:
        return DadaGPExcerptTask
    return _TASK_CLASSES[config.network.architecture]
