"""The section that checks each system against the paper's claims."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import product
from statistics import median
from typing import NamedTuple

from gtr_ctrl.experiments.config import (
    BASELINES,
    CONTROLLED_PROMPTS,
    CORPUS,
    INSTRUMENTS,
    PROMPTS,
    RANDOM,
    SAMPLING_EXPERIMENTS,
    Sample,
)
from gtr_ctrl.experiments.document import Block, Heading, Paragraph, Table
from gtr_ctrl.experiments.likelihood import SongLikelihood
from gtr_ctrl.experiments.queries import (
    METRIC_TITLES,
    MISSING,
    compute_control_effect,
    estimate_bits_per_note,
    estimate_metric,
    group_values,
    select_samples,
)
from gtr_ctrl.experiments.runner import ExperimentConfig, ExperimentResults
from gtr_ctrl.experiments.statistics import ALPHA, format_p_value
from gtr_ctrl.metrics.intervals import estimate_mean, estimate_median

_MIN_CELL_SIZE = 30
_MIN_MEDIAN_PIP = 0.7
_MAX_MEAN_UIP = 0.07
_MAX_BITS_PER_NOTE = 2.0


class SystemResults(NamedTuple):
    samples: Sequence[Sample]
    baseline_samples: Sequence[Sample]
    likelihoods: Sequence[Sequence[SongLikelihood]]  # for each of the system's models


class Verdict(NamedTuple):
    is_met: bool
    evidence: str

    def __str__(self) -> str:
        return f"{'Yes' if self.is_met else 'No'}: {self.evidence}"


def _check_cell_size(results: SystemResults) -> Verdict | None:
    size = min(Counter(sample.condition for sample in results.samples).values(), default=0)
    return Verdict(size >= _MIN_CELL_SIZE, str(size)) if size else None


def _check_pip(results: SystemResults) -> Verdict | None:
    estimates = [
        estimate
        for prompt in CONTROLLED_PROMPTS
        if (estimate := estimate_metric(select_samples(results.samples, prompt=prompt), "pip", estimate_median))
    ]
    lowest = min(estimates, key=lambda estimate: estimate.value, default=None)
    return Verdict(lowest.value >= _MIN_MEDIAN_PIP, f"{lowest.format_value('.1%')} at worst") if lowest else None


def _check_uip(results: SystemResults) -> Verdict | None:
    samples = select_samples(results.samples, experiment=INSTRUMENTS, prompt=CONTROLLED_PROMPTS)
    estimate = estimate_metric(samples, "uip", estimate_mean)
    return Verdict(estimate.value <= _MAX_MEAN_UIP, estimate.format_value(".2%")) if estimate else None


def _check_control_effect(results: SystemResults) -> Verdict | None:
    if not (effect := compute_control_effect(results.samples)):
        return None
    evidence = (
        f"{effect.controlled.value:.2%} against {effect.uncontrolled.value:.2%}, {format_p_value(effect.p_value)}"
    )
    return Verdict(effect.difference.value < 0 and effect.p_value < ALPHA, evidence)


def _check_nearness(metric: str, results: SystemResults) -> Verdict | None:
    """The median of every experiment and prompt must be nearer that of the real songs than the randomised one."""
    outcomes = []
    for experiment, prompt in product(SAMPLING_EXPERIMENTS, PROMPTS):
        samples = select_samples([*results.samples, *results.baseline_samples], experiment=experiment)
        sources = (prompt, CORPUS, RANDOM)
        if len(groups := group_values(samples, metric, "prompt", sources)) == len(sources):
            generated, real, randomised = map(median, groups.values())
            outcomes.append(abs(generated - real) < abs(generated - randomised))
    return Verdict(all(outcomes), f"{sum(outcomes)} of {len(outcomes)} prompts") if outcomes else None


def _check_likelihood(results: SystemResults) -> Verdict | None:
    estimates = map(estimate_bits_per_note, filter(None, results.likelihoods))
    highest = max(estimates, key=lambda estimate: estimate.value, default=None)
    return Verdict(highest.value <= _MAX_BITS_PER_NOTE, highest.format_value(".2f")) if highest else None


_CHECKS: dict[str, Callable[[SystemResults], Verdict | None]] = {
    f"At least {_MIN_CELL_SIZE} samples for each group and prompt": _check_cell_size,
    f"Median PIP of at least {_MIN_MEDIAN_PIP:.0%} for each prompt with controls": _check_pip,
    f"Mean UIP of at most {_MAX_MEAN_UIP:.0%} with controls": _check_uip,
    "UIP is lower with controls than without": _check_control_effect,
    **{
        f"Nearer the real songs than the randomised: {title}": partial(_check_nearness, metric)
        for metric, title in METRIC_TITLES.items()
    },
    f"At most {_MAX_BITS_PER_NOTE} bits per note": _check_likelihood,
}


def build_target_section(config: ExperimentConfig, results: ExperimentResults) -> Iterator[Block]:
    baseline_samples = select_samples(results.samples, system=BASELINES)
    columns = {
        system: SystemResults(
            select_samples(results.samples, system=system),
            baseline_samples,
            [results.likelihoods.get(model, ()) for model in config.list_models(system)],
        )
        for system in config.list_system_names()
    }
    verdicts = {title: list(map(check, columns.values())) for title, check in _CHECKS.items()}
    rows = [(title, *(str(verdict or MISSING) for verdict in row)) for title, row in verdicts.items() if any(row)]
    if rows:
        yield Heading("Targets")
        yield Paragraph(
            "The targets for PIP, UIP, PCE and GC follow the paper's results; the others are gtr-ctrl's own. "
            "A verdict is on the estimate, not on its interval."
        )
        yield Table(("", *columns), rows)
