"""Generating and measuring a system's samples. They are cached apart from their metrics, as DadaGP text."""

import random
import zlib
from collections.abc import Iterator, Mapping
from functools import partial
from typing import NamedTuple

from gtr_ctrl.experiments.cache import ResultCache, compute_digest, compute_model_digest
from gtr_ctrl.experiments.config import (
    GUIDED,
    PROMPTS,
    UNCONDITIONAL,
    Condition,
    ExperimentSettings,
    Sample,
    SampleMetrics,
)
from gtr_ctrl.experiments.measurement import SampleMeasurer
from gtr_ctrl.experiments.prompts import Prompt, PromptSampler, count_prompt_bars
from gtr_ctrl.experiments.requests import build_request, resolve_sampling_params, supports_condition
from gtr_ctrl.formats.dadagp.reader import read_score
from gtr_ctrl.formats.dadagp.writer import write_score
from gtr_ctrl.generation.scheduler import generate_sequences
from gtr_ctrl.inference.model import Model

type ModelsByRole = Mapping[str, Model]  # the role is a sampling experiment's name, or UNCONDITIONAL

_SEED_LIMIT = 10**9


class _SampleSpec(NamedTuple):
    condition: Condition
    prompt_number: int  # 1-based, as in the names of the exported prompts
    prompt: Prompt | None
    seed: int

    def compute_key(self) -> str:
        return compute_digest((self.condition.prompt, self.seed, self.prompt and self.prompt.to_tokens()))


class SampleGenerator(NamedTuple):
    settings: ExperimentSettings
    prompt_sampler: PromptSampler
    measurer: SampleMeasurer
    cache: ResultCache

    def iter_samples(self, system: str, models: ModelsByRole) -> Iterator[Sample]:
        """A group's conditions share one job for each model, which keeps the decoding batches full."""
        for model in dict.fromkeys(models.values()):
            model_key = (compute_model_digest(model.path), resolve_sampling_params(model.config, self.settings))
            for group in self.settings.list_groups():
                conditions = [Condition(system, group, prompt_type) for prompt_type in (*PROMPTS, GUIDED)]
                specs = [
                    spec
                    for condition in conditions
                    if _get_model(models, condition) is model and supports_condition(model.config, condition)
                    for spec in self._iter_specs(condition)
                ]
                yield from self._run_job(model, model_key, group, specs)

    def _iter_specs(self, condition: Condition) -> Iterator[_SampleSpec]:
        """Every system gets the same prompts and seeds."""
        _, group, prompt_type = condition
        rng = random.Random(f"{self.settings.seed}/{group}/{prompt_type}")
        for prompt_number, prompt in enumerate(self.prompt_sampler.get_prompts(group, prompt_type), 1):
            yield _SampleSpec(condition, prompt_number, prompt, rng.randrange(_SEED_LIMIT))

    def _run_job(self, model: Model, model_key: object, group: str, specs: list[_SampleSpec]) -> Iterator[Sample]:
        specs_by_key = {spec.compute_key(): spec for spec in specs}
        job_key = (model_key, self.settings.bar_count)
        compressed_texts = self.cache.compute_results(
            f"sampling {group}", job_key, specs_by_key, partial(self._generate_texts, model), bytes
        )
        all_metrics = self.cache.compute_results(
            f"measuring {group}",
            (job_key, self.measurer.cache_key),
            {key: (specs_by_key[key], text) for key, text in zip(specs_by_key, compressed_texts, strict=True)},
            lambda items: (self._measure_text(spec.condition, text) for spec, text in items),
            SampleMetrics,
        )
        for spec, metrics in zip(specs_by_key.values(), all_metrics, strict=True):
            artist = spec.prompt.artist if spec.prompt else ""
            yield Sample(spec.condition, str(spec.seed), metrics, str(spec.prompt_number), artist)

    def _generate_texts(self, model: Model, specs: list[_SampleSpec]) -> Iterator[bytes]:
        requests = [
            (build_request(model.config, spec.condition, spec.prompt, self.settings), spec.seed) for spec in specs
        ]
        for sequence in generate_sequences(model, requests, lambda: None):
            yield zlib.compress(write_score(sequence.to_score(), None).data)

    def _measure_text(self, condition: Condition, compressed_text: bytes) -> SampleMetrics:
        score = read_score(zlib.decompress(compressed_text), None)
        return self.measurer.measure_score(score, condition.group, count_prompt_bars(condition.group, condition.prompt))


def _get_model(models: ModelsByRole, condition: Condition) -> Model | None:
    return models.get(UNCONDITIONAL if condition.prompt == UNCONDITIONAL else condition.experiment)
