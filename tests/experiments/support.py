"""Builders of the experiments' inputs."""

from gtr_ctrl.corpus.database import Corpus
from gtr_ctrl.experiments import config
from gtr_ctrl.experiments.prompts import PromptSampler
from gtr_ctrl.experiments.songs import HeldOutSongs
from gtr_ctrl.generation.token_sampling import SamplingOptions


def make_settings(sample_count=1):
    sample_counts = dict.fromkeys(config.SAMPLING_EXPERIMENTS, sample_count)
    return config.ExperimentSettings(config.EXPERIMENTS, 3, sample_counts, None, SamplingOptions(), 0)


def make_prompt_sampler(corpus_directory, sample_count=1, excluded_paths=()):
    return PromptSampler(HeldOutSongs(Corpus(corpus_directory), 0, excluded_paths), make_settings(sample_count))
