"""Generate playable band tablature, steered by genre and instruments.

Each exported name is imported on first use, so that `import gtr_ctrl` is fast.
"""

from importlib import import_module

__version__ = "0.1.0"

TYPE_CHECKING = False  # importing `typing` would double the run time of `gtr-ctrl --version`
if TYPE_CHECKING:
    from gtr_ctrl.api.arrangement import Arrangement as Arrangement
    from gtr_ctrl.api.arrangement import describe_arrangement as describe_arrangement
    from gtr_ctrl.api.cell_rewriting import rewrite_cells as rewrite_cells
    from gtr_ctrl.api.cell_transforms import transform_cells as transform_cells
    from gtr_ctrl.api.cells import Cell as Cell
    from gtr_ctrl.api.classification import classify as classify
    from gtr_ctrl.api.classification import classify_tabs as classify_tabs
    from gtr_ctrl.api.classification import embed_song as embed_song
    from gtr_ctrl.api.conversion import convert as convert
    from gtr_ctrl.api.conversion import show as show
    from gtr_ctrl.api.editing import add_track as add_track
    from gtr_ctrl.api.editing import continue_song as continue_song
    from gtr_ctrl.api.editing import rewrite as rewrite
    from gtr_ctrl.api.evaluation import evaluate as evaluate
    from gtr_ctrl.api.evaluation import evaluate_tabs as evaluate_tabs
    from gtr_ctrl.api.exporting import export_corpus as export_corpus
    from gtr_ctrl.api.generation import generate as generate
    from gtr_ctrl.api.loading import LoadResult as LoadResult
    from gtr_ctrl.api.loading import load as load
    from gtr_ctrl.api.loading import loads as loads
    from gtr_ctrl.api.loading import resolve_tab as resolve_tab
    from gtr_ctrl.api.options import Options as Options
    from gtr_ctrl.api.reproduction import reproduce as reproduce
    from gtr_ctrl.api.results import ClassificationResult as ClassificationResult
    from gtr_ctrl.api.results import ConversionResult as ConversionResult
    from gtr_ctrl.api.results import Take as Take
    from gtr_ctrl.api.results import TransformResult as TransformResult
    from gtr_ctrl.api.streaming import PartialTake as PartialTake
    from gtr_ctrl.api.summaries import FrechetResult as FrechetResult
    from gtr_ctrl.api.summaries import Summary as Summary
    from gtr_ctrl.api.summaries import summarize_tabs as summarize_tabs
    from gtr_ctrl.api.tab_sets import TabResult as TabResult
    from gtr_ctrl.api.tab_sets import TabResults as TabResults
    from gtr_ctrl.api.tokenization import Tokenizer as Tokenizer
    from gtr_ctrl.api.training import finetune as finetune
    from gtr_ctrl.api.training import prepare as prepare
    from gtr_ctrl.api.training import train as train
    from gtr_ctrl.api.training import train_gpbert as train_gpbert
    from gtr_ctrl.api.transforms import simplify as simplify
    from gtr_ctrl.api.transforms import transpose as transpose
    from gtr_ctrl.api.transforms import vary as vary
    from gtr_ctrl.classification.gpbert import Classifier as Classifier
    from gtr_ctrl.corpus.database import Corpus as Corpus
    from gtr_ctrl.corpus.database import SongRecord as SongRecord
    from gtr_ctrl.corpus.preparation import PreparationResult as PreparationResult
    from gtr_ctrl.errors import CorpusError as CorpusError
    from gtr_ctrl.errors import GtrCtrlError as GtrCtrlError
    from gtr_ctrl.errors import ModelError as ModelError
    from gtr_ctrl.errors import OutputError as OutputError
    from gtr_ctrl.errors import RequestError as RequestError
    from gtr_ctrl.errors import TabError as TabError
    from gtr_ctrl.formats.feature_support import SerializationResult as SerializationResult
    from gtr_ctrl.formats.registry import dumps as dumps
    from gtr_ctrl.formats.registry import save as save
    from gtr_ctrl.inference.model import Model as Model
    from gtr_ctrl.metrics.aggregation import MetricSummary as MetricSummary
    from gtr_ctrl.metrics.frechet import compute_frechet_distance as compute_frechet_distance
    from gtr_ctrl.score import Score as Score
    from gtr_ctrl.training.results import ClassifierTrainingResult as ClassifierTrainingResult
    from gtr_ctrl.training.results import FinetuningResult as FinetuningResult
    from gtr_ctrl.training.results import TrainingResult as TrainingResult

_EXPORTS_BY_MODULE = {
    "api.arrangement": ("Arrangement", "describe_arrangement"),
    "api.cell_rewriting": ("rewrite_cells",),
    "api.cell_transforms": ("transform_cells",),
    "api.cells": ("Cell",),
    "api.classification": ("classify", "classify_tabs", "embed_song"),
    "api.conversion": ("convert", "show"),
    "api.editing": ("add_track", "continue_song", "rewrite"),
    "api.evaluation": ("evaluate", "evaluate_tabs"),
    "api.exporting": ("export_corpus",),
    "api.generation": ("generate",),
    "api.loading": ("LoadResult", "load", "loads", "resolve_tab"),
    "api.options": ("Options",),
    "api.reproduction": ("reproduce",),
    "api.results": ("ClassificationResult", "ConversionResult", "Take", "TransformResult"),
    "api.streaming": ("PartialTake",),
    "api.summaries": ("FrechetResult", "Summary", "summarize_tabs"),
    "api.tab_sets": ("TabResult", "TabResults"),
    "api.tokenization": ("Tokenizer",),
    "api.training": ("finetune", "prepare", "train", "train_gpbert"),
    "api.transforms": ("simplify", "transpose", "vary"),
    "classification.gpbert": ("Classifier",),
    "corpus.database": ("Corpus", "SongRecord"),
    "corpus.preparation": ("PreparationResult",),
    "errors": ("CorpusError", "GtrCtrlError", "ModelError", "OutputError", "RequestError", "TabError"),
    "formats.feature_support": ("SerializationResult",),
    "formats.registry": ("dumps", "save"),
    "inference.model": ("Model",),
    "metrics.aggregation": ("MetricSummary",),
    "metrics.frechet": ("compute_frechet_distance",),
    "score": ("Score",),
    "training.results": ("ClassifierTrainingResult", "FinetuningResult", "TrainingResult"),
}
_MODULE_BY_EXPORT = {name: module for module, names in _EXPORTS_BY_MODULE.items() for name in names}
__all__ = list(_MODULE_BY_EXPORT)


def __getattr__(name: str) -> object:
    if name not in _MODULE_BY_EXPORT:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULE_BY_EXPORT[name]}"), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
