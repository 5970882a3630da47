"""The public functions that prepare a corpus and train models. They import torch only when they are called."""

import math
import re
from pathlib import Path

from gtr_ctrl import defaults
from gtr_ctrl.api.loading import load
from gtr_ctrl.api.validation import AnyPath, validate_float, validate_int
from gtr_ctrl.corpus.database import Corpus
from gtr_ctrl.corpus.preparation import PreparationResult, prepare_corpus
from gtr_ctrl.errors import OutputError, RequestError
from gtr_ctrl.models.config import COMPACT, DADAGP
from gtr_ctrl.models.serialization import CHECKPOINT_FILE, PRETRAINED_MODEL_DIRECTORY, read_model
from gtr_ctrl.tokenization.dadagp import ALL_VARIANTS, GENRE, INST, VARIANTS
from gtr_ctrl.training.network_options import HEAD_DIM, NetworkOptions
from gtr_ctrl.training.results import ClassifierTrainingResult, FinetuningResult, TrainingResult
from gtr_ctrl.training.schedule import Budget
from gtr_ctrl.utils.choices import parse_choice
from gtr_ctrl.utils.extras import require_extra
from gtr_ctrl.utils.filesystem import check_output_directory

_MAX_MINUTES = 365 * 24 * 60
_MAX_BATCH_SIZE = 1024
_MAX_LAYER_COUNT = 48
_MAX_WIDTH = 2048
_CONTEXT_LENGTH_BOUNDS = (256, 8192)
_MEMORY_LENGTH_BOUNDS = (32, 4096)


def prepare(
    tabs: AnyPath,
    output: AnyPath,
    labels: AnyPath | None = None,
    *,
    split: AnyPath | None = None,
    all_formats: bool = False,
    progress: bool = False,
) -> PreparationResult:
    """Parse a directory of tabs into a corpus, on all cores. A repeated call parses only new and changed files.

    `split` keeps a given split: a corpus's `split.csv`, or DadaGP's metadata.
    `all_formats` also imports text tab, MIDI and MusicXML files.
    It starts processes, so call it from under `if __name__ == "__main__":`.
    """
    labels_path = None if labels is None else Path(labels)
    split_path = None if split is None else Path(split)
    return prepare_corpus(
        Path(tabs), Path(output), labels_path, split_path, progress, importer=load if all_formats else None
    )


def train(
    corpus: AnyPath,
    output: AnyPath,
    *,
    size: str | None = None,
    layers: int | None = None,
    width: int | None = None,
    context: int | None = None,
    memory: int | None = None,
    variant: str | None = None,
    tag_songs: int = defaults.TAG_SONGS,
    minutes: float | None = None,
    steps: int | None = None,
    learning_rate: float | None = None,
    batch_size: int | None = None,
    start_from: AnyPath | None = None,
    seed: int | None = None,
    device: str | None = None,
    progress: bool = False,
) -> TrainingResult:
    """Train a model. A repeated call with the same `output` resumes the run.

    Args:
        size: a preset, for a new model. "xl-small" and "xl-large" are the paper's Transformer-XL, and "paper-small"
            and "paper" also have its training settings.
        layers, width: override the preset's. The width is a multiple of 64, with one attention head for each 64.
        context: the tokens of a training sequence.
        memory: for Transformer-XL, the number of preceding tokens that attention reaches.
        variant: for Transformer-XL, "unconditional", "inst-ctrl", "genre-ctrl", or "all" for one model of the three.
        tag_songs: for genre controls, a tag with more songs than this is a genre too.
        minutes, steps: limits on the total training, including earlier runs. The first that is reached ends the run.
        learning_rate: the peak rate. By default the preset's, or less with `start_from`.
        batch_size: sequences per step, over all processes; by default the preset's.
        start_from: a model directory with the initial weights, or "shipped". A decoder without track controls or
            subgenres gains them.
        seed: for the initial weights and the data order. By default 0, or 1 more than the seed of `start_from`.
        device: "cpu", "cuda" or "cuda:N". By default CUDA if torch can run on it, and otherwise the CPU.
    """
    _require_training_extra()
    device = _parse_device(device)
    budget = _parse_budget(minutes, steps, defaults.TRAINING_MINUTES)
    network = NetworkOptions(
        size=None if size is None else parse_choice("size", size, defaults.SIZES),
        layers=None if layers is None else validate_int("layers", layers, 1, _MAX_LAYER_COUNT),
        width=None if width is None else validate_int("width", width, HEAD_DIM, _MAX_WIDTH),
        context=None if context is None else validate_int("context", context, *_CONTEXT_LENGTH_BOUNDS),
        memory=None if memory is None else validate_int("memory", memory, *_MEMORY_LENGTH_BOUNDS),
    )
    seed = None if seed is None else validate_int("seed", seed, 0, defaults.MAX_SEED)
    if variant is not None:
        variant = parse_choice("variant", variant, (*VARIANTS, ALL_VARIANTS), {"inst": INST, "genre": GENRE})
    tag_songs = validate_int("tag_songs", tag_songs, 0, 10**9)
    learning_rate = None if learning_rate is None else validate_float("learning_rate", learning_rate, 1e-6, 1)
    batch_size = None if batch_size is None else validate_int("batch_size", batch_size, 1, _MAX_BATCH_SIZE)
    with Corpus(corpus) as opened_corpus:
        from gtr_ctrl.training.lm_training import TrainingOptions, train_language_model

        options = TrainingOptions(
            network, variant, _resolve_model_directory(start_from), seed, tag_songs, device, learning_rate, batch_size
        )
        return train_language_model(opened_corpus, Path(output), budget, options, progress)


def finetune(
    tabs: AnyPath,
    output: AnyPath,
    *,
    minutes: float = defaults.FINETUNING_MINUTES,
    model: AnyPath | None = None,
    seed: int = 0,
    device: str | None = None,
    all_formats: bool = False,
    force: bool = False,
    progress: bool = False,
) -> FinetuningResult:
    """Fine-tune a model on a directory of tabs in one style.

    Validation songs select the weights and stop it early. `before` and `after` are measured on test songs that the
    base model has not seen, and are None if there are none. Called again after an interruption, it resumes.
    `model` is the base model; by default the shipped one. `device` is as for `train`, `all_formats` for `prepare`.
    It starts processes, so call it from under `if __name__ == "__main__":`.
    """
    _require_training_extra()
    budget = _parse_budget(minutes, None, defaults.FINETUNING_MINUTES)
    seed = validate_int("seed", seed, 0, defaults.MAX_SEED)
    device = _parse_device(device)
    output = Path(output)
    check_output_directory(output)
    if (output / CHECKPOINT_FILE).exists():
        raise OutputError(f"{output} holds a training run; choose a new output directory")
    base = read_model(_resolve_model_directory(model) or PRETRAINED_MODEL_DIRECTORY)

    from gtr_ctrl.training.finetuning import FinetuningOptions, finetune_model

    options = FinetuningOptions(budget.minutes, seed, force, device, load if all_formats else None)
    return finetune_model(Path(tabs), output, base, options, progress)


def train_gpbert(
    corpus: AnyPath,
    output: AnyPath,
    *,
    size: str = "medium",
    language: str | None = None,
    by_song: bool | None = None,
    minutes: float | None = None,
    steps: int | None = None,
    start_from: AnyPath | None = None,
    seed: int = 0,
    device: str | None = None,
    progress: bool = False,
) -> ClassifierTrainingResult:
    """Train a genre classifier: masked-token pre-training, then genres. A repeated call resumes the run.

    Args:
        size: a preset. "paper" selects the paper's language, split and epochs, unless others are given.
        language: "compact" or "dadagp".
        by_song: use the paper's split, 80/10/10 of up to 800 songs a genre, in place of the corpus's by artist.
        minutes, steps: the budget, a third of which is for masked tokens.
        start_from: a model of the same size with the initial weights, or "shipped".
        device: as for `train`.
    """
    _require_training_extra()
    device = _parse_device(device)
    size = parse_choice("size", size, defaults.GPBERT_SIZES)
    is_paper_size = size == "paper"
    uses_paper_epochs = is_paper_size and minutes is None and steps is None
    budget = None if uses_paper_epochs else _parse_budget(minutes, steps, defaults.GPBERT_MINUTES)
    if language is None:
        language, _ = DADAGP if is_paper_size else COMPACT
    language = parse_choice("language", language, defaults.LANGUAGES)
    by_song = is_paper_size if by_song is None else by_song
    seed = validate_int("seed", seed, 0, defaults.MAX_SEED)
    with Corpus(corpus) as opened_corpus:
        from gtr_ctrl.training.classifier_training import ClassifierTrainingOptions, train_classifier

        options = ClassifierTrainingOptions(size, language, by_song, _resolve_model_directory(start_from), seed, device)
        return train_classifier(opened_corpus, Path(output), budget, options, progress)


def _require_training_extra() -> None:
    require_extra("training", "train", ("torch", "onnx", "matplotlib"))


def _parse_device(device: object) -> str | None:
    name = "auto" if device is None else str(device).strip().lower()
    if not re.fullmatch(r"auto|cpu|cuda(:[0-9]{1,2})?", name):
        raise RequestError(
            f"unknown device {str(device)!r}; choose from auto, cpu, cuda, or cuda:N such as cuda:1", parameter="device"
        )
    return None if name == "auto" else name


def _parse_budget(minutes: float | None, steps: int | None, default_minutes: float) -> Budget:
    if minutes is None and steps is None:
        minutes = default_minutes
    return Budget(
        minutes=math.inf if minutes is None else validate_float("minutes", minutes, 0.01, _MAX_MINUTES),
        steps=math.inf if steps is None else validate_int("steps", steps, 1, 10**9),
    )


def _resolve_model_directory(model: AnyPath | None) -> Path | None:
    if model is None:
        return None
    return PRETRAINED_MODEL_DIRECTORY if model == "shipped" else Path(model)
