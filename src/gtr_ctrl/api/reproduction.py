"""Reproducing the paper's experiments."""

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from gtr_ctrl import defaults
from gtr_ctrl.api.classification import resolve_classifier
from gtr_ctrl.api.model_loading import resolve_model
from gtr_ctrl.api.options import parse_sampling_options
from gtr_ctrl.api.validation import AnyPath, split_names, validate_int
from gtr_ctrl.corpus.database import Corpus
from gtr_ctrl.errors import RequestError
from gtr_ctrl.experiments import config
from gtr_ctrl.inference.model import Model
from gtr_ctrl.tokenization import dadagp
from gtr_ctrl.utils.choices import parse_choice
from gtr_ctrl.utils.extras import require_extra
from gtr_ctrl.utils.filesystem import check_output_directory

# One directory, a mapping from names to directories, or a sequence of directories and (name, directory) pairs.
NamedDirectories = AnyPath | Mapping[str, AnyPath] | Sequence[AnyPath | tuple[str, AnyPath]]

_ROLES_BY_VARIANT = {
    dadagp.INST: (config.INSTRUMENTS,),
    dadagp.GENRE: (config.STYLES,),
    dadagp.UNCONDITIONAL: (config.UNCONDITIONAL,),
}
_ALL_ROLES = (*config.SAMPLING_EXPERIMENTS, config.UNCONDITIONAL)  # of a model that takes either control or none
_PAPER_SYSTEM_NAME = "Transformer-XL"
_PRETRAINED_MODEL_NAME = "shipped"
_MIN_SAMPLE_BARS = 3
_MAX_SAMPLE_COUNT = 10_000
_MAX_SONG_COUNT = 1_000_000


def reproduce(
    corpus: AnyPath,
    output: AnyPath,
    *,
    models: NamedDirectories | None = None,
    samples: NamedDirectories | None = None,
    classifier: AnyPath | None = None,
    experiments: str | Sequence[str] | None = None,
    bars: int | None = None,
    count: int | None = None,
    songs: int | None = None,
    quick: bool = False,
    temperature: float | None = None,
    top_k: int | None = None,
    top_p: float | None = None,
    min_p: float | None = None,
    seed: int = 0,
    progress: bool = False,
) -> Path:
    """Run the paper's experiments, and return the path of the HTML report. A repeated call resumes.

    Args:
        models: model directories, or "shipped" (the default). To name them, pass a mapping or (name, directory) pairs.
            Variants of the paper's model with the same name, or with none, form one system, in which each variant
            runs the experiment that it was trained for.
        samples: directories of tabs from other models, named like `models`. Each has the layout GROUP/PROMPT/, such as
            dg-b-d/full/ or metal/empty/.
        experiments: any of "instruments", "genres", "likelihood" and "classifiers"; by default all.
        bars: the length to which every sample is truncated.
        count: samples for each group and prompt; by default 150 for an instrumentation and 100 for a genre.
        songs: the size of a random subset of the test songs, for the baselines, the likelihood and the classifiers.
        quick: use small defaults for `bars`, `count` and `songs`.
        temperature, top_k, top_p, min_p: as in `generate`, for every model; by default each model's own.
    """
    require_extra("reproduce", "paper", ("scipy", "matplotlib"))
    if bars is None:
        bars = config.QUICK_BARS if quick else config.BARS
    if count is None and quick:
        count = config.QUICK_COUNT
    if songs is None and quick:
        songs = config.QUICK_SONG_COUNT
    sample_counts = config.COUNTS
    if count is not None:
        sample_counts = dict.fromkeys(config.COUNTS, validate_int("count", count, 1, _MAX_SAMPLE_COUNT))
    settings = config.ExperimentSettings(
        experiments=_parse_experiments(experiments),
        bar_count=validate_int("bars", bars, _MIN_SAMPLE_BARS, defaults.MAX_BARS),
        sample_counts=sample_counts,
        song_count=None if songs is None else validate_int("songs", songs, 1, _MAX_SONG_COUNT),
        sampling=parse_sampling_options({"temperature": temperature, "top_k": top_k, "top_p": top_p, "min_p": min_p}),
        seed=validate_int("seed", seed, 0, defaults.MAX_SEED),
    )
    output_directory = Path(output)
    check_output_directory(output_directory)
    database = Corpus(corpus)
    systems = _load_systems(models or _PRETRAINED_MODEL_NAME)
    external_samples = [
        (name or _get_default_name(directory), Path(directory))
        for name, directory in _iter_named_directories(samples or ())
    ]
    names = [*systems, *(name for name, _ in external_samples), *config.BASELINES]
    if len(set(names)) < len(names):
        raise RequestError(
            f"each model and set of samples needs a unique name, other than {' or '.join(config.BASELINES)}"
        )

    from gtr_ctrl.experiments import report, runner  # they import the optional dependencies

    report.check_report_files(output_directory)
    experiment_config = runner.ExperimentConfig(
        database, systems, dict(external_samples), resolve_classifier(classifier), settings
    )
    results = runner.run_experiments(experiment_config, output_directory, progress)
    return report.write_report(experiment_config, results, output_directory)


def _parse_experiments(experiments: str | Sequence[str] | None) -> tuple[str, ...]:
    if experiments is None:
        return config.EXPERIMENTS
    names = split_names(experiments) or [""]  # an empty list is an unknown experiment
    return tuple(parse_choice("experiment", name, config.EXPERIMENTS, parameter="experiments") for name in names)


def _load_systems(models: NamedDirectories) -> dict[str, dict[str, Model]]:
    """Return, for each system name, the model that runs each experiment."""
    systems: dict[str, dict[str, Model]] = {}
    for name, directory in _iter_named_directories(models):
        model = resolve_model(None if os.fspath(directory) == _PRETRAINED_MODEL_NAME else directory)
        variant = model.config.variant
        default_name = _PAPER_SYSTEM_NAME if variant else _get_default_name(directory)
        system = systems.setdefault(name or default_name, {})
        roles = _ROLES_BY_VARIANT.get(variant, _ALL_ROLES)
        if system.keys() & roles:
            raise RequestError(f"{directory} has the same name as another model; give it a unique NAME", "models")
        system |= dict.fromkeys(roles, model)
    return systems


def _iter_named_directories(directories: NamedDirectories) -> Iterator[tuple[str, AnyPath]]:
    """Yield (name, directory) pairs. The name is empty if none was given."""
    if isinstance(directories, str | os.PathLike):
        directories = [directories]
    elif isinstance(directories, Mapping):
        directories = list(directories.items())
    for entry in directories:
        name, directory = entry if isinstance(entry, tuple) else ("", entry)
        yield _sanitize_name(str(name)), directory


def _get_default_name(directory: AnyPath) -> str:
    return _sanitize_name(Path(directory).resolve().name) or "model"


def _sanitize_name(name: str) -> str:
    """Strip the leading characters that make a spreadsheet evaluate a CSV cell as a formula."""
    return re.sub(r"^[\s=+@-]+", "", name).strip()
