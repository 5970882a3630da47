"""Running the selected experiments. Every result is cached, so a repeated run computes only what is missing."""

from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from gtr_ctrl.classification.gpbert import Classifier
from gtr_ctrl.corpus.database import Corpus
from gtr_ctrl.experiments.baselines import measure_baselines
from gtr_ctrl.experiments.cache import ResultCache
from gtr_ctrl.experiments.classifier_comparison import SongPrediction, predict_genres
from gtr_ctrl.experiments.config import CLASSIFIERS, LIKELIHOOD, SAMPLING_EXPERIMENTS, ExperimentSettings, Sample
from gtr_ctrl.experiments.external_samples import find_sample_files, measure_sample_files
from gtr_ctrl.experiments.likelihood import SongLikelihood, measure_likelihoods
from gtr_ctrl.experiments.measurement import GenreClassifiers, SampleMeasurer
from gtr_ctrl.experiments.model_samples import ModelsByRole, SampleGenerator
from gtr_ctrl.experiments.prompts import PromptSampler, write_prompts
from gtr_ctrl.experiments.songs import HeldOutSongs, find_seen_test_paths
from gtr_ctrl.inference.model import Model
from gtr_ctrl.models.serialization import PRETRAINED_CLASSIFIER_DIRECTORY, PRETRAINED_MODEL_DIRECTORY

_CACHE_DIRECTORY = "parts"
_PROMPT_DIRECTORY = "prompts"


class ExperimentConfig(NamedTuple):
    corpus: Corpus
    systems: Mapping[str, ModelsByRole]  # by display name
    external_samples: Mapping[str, Path]  # directories of samples from other models, by display name
    classifier: Classifier
    settings: ExperimentSettings

    def list_system_names(self) -> list[str]:
        return [*self.systems, *self.external_samples]

    def list_models(self, system: str) -> list[Model]:
        """Return the distinct models of `system`. External samples have none."""
        return list(dict.fromkeys(self.systems.get(system, {}).values()))


class ExperimentResults(NamedTuple):
    samples: list[Sample]
    likelihoods: dict[Model, list[SongLikelihood]]
    predictions: list[SongPrediction]
    song_count: int  # test songs in the subset
    excluded_song_count: int  # test songs that a model or the classifier was trained on


def run_experiments(config: ExperimentConfig, output_directory: Path, progress: bool) -> ExperimentResults:
    """Return the results of `config.settings.experiments`, and write the prompts."""
    settings = config.settings
    groups = settings.list_groups()
    sample_files = [
        [file for file in find_sample_files(system, directory) if file.condition.group in groups]
        for system, directory in config.external_samples.items()
    ]
    models = [model for system in config.systems for model in config.list_models(system)]
    # The pretrained classifier has no index of its own, and shares its training songs with the pretrained model.
    is_pretrained = config.classifier.path == PRETRAINED_CLASSIFIER_DIRECTORY
    classifier_directory = PRETRAINED_MODEL_DIRECTORY if is_pretrained else config.classifier.path
    seen_paths = find_seen_test_paths(config.corpus, [*(model.path for model in models), classifier_directory])
    test_songs = HeldOutSongs(config.corpus, settings.seed, seen_paths, settings.song_count)
    prompt_sampler = PromptSampler(test_songs, settings)
    write_prompts(prompt_sampler, output_directory / _PROMPT_DIRECTORY)

    cache = ResultCache(output_directory / _CACHE_DIRECTORY, progress)
    classifiers = GenreClassifiers(config.classifier)
    measurer = SampleMeasurer(settings.bar_count, classifiers)
    results = ExperimentResults([], {}, [], len(test_songs.subset), len(seen_paths))
    for files in sample_files:
        results.samples.extend(measure_sample_files(files, prompt_sampler, measurer, cache))
    for experiment in SAMPLING_EXPERIMENTS:
        if experiment in settings.experiments:
            results.samples.extend(measure_baselines(test_songs, experiment, measurer, cache))
    generator = SampleGenerator(settings, prompt_sampler, measurer, cache)
    for system, models_by_role in config.systems.items():
        results.samples.extend(generator.iter_samples(system, models_by_role))
    if LIKELIHOOD in settings.experiments:
        results.likelihoods.update({model: measure_likelihoods(model, test_songs, cache) for model in models})
    if CLASSIFIERS in settings.experiments:
        results.predictions.extend(predict_genres(classifiers, test_songs, cache))
    return results
