"""Selecting samples, and the statistics of a selection that several sections of the report share."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from typing import NamedTuple

from gtr_ctrl.experiments.config import BANDS_BY_SIZE, CONTROLLED_PROMPTS, FULL, INSTRUMENTS, UNCONDITIONAL, Sample
from gtr_ctrl.experiments.likelihood import SongLikelihood
from gtr_ctrl.experiments.statistics import GroupedValues, compute_paired_p_value
from gtr_ctrl.metrics.intervals import Estimate, Observation, estimate_mean

type Estimator = Callable[[Sequence[Observation]], Estimate]

MISSING = "-"  # the text of a cell without samples
METRIC_TITLES = {"pce": "PCE", "gc": "GC, MusPy's", "gc_sixteenths": "GC, in sixteenths"}
METRIC_FORMATS = {"pce": ".2f", "gc": ".4f", "gc_sixteenths": ".3f", "pip": ".1%", "uip": ".2%", "uip_classes": ".2%"}


class ControlEffect(NamedTuple):
    """Mean UIP for the same prompts, with and without the instrument controls."""

    controlled: Estimate
    uncontrolled: Estimate
    difference: Estimate
    p_value: float


def select_samples(samples: Iterable[Sample], **expected: str | Collection[str]) -> list[Sample]:
    """Return the samples whose condition has, for each attribute in `expected`, that value or one of those values."""
    allowed = {name: {value} if isinstance(value, str) else set(value) for name, value in expected.items()}
    return [
        sample
        for sample in samples
        if all(getattr(sample.condition, name) in values for name, values in allowed.items())
    ]


def list_observations(samples: Iterable[Sample], metric: str) -> list[Observation]:
    """Return the defined values of `metric`."""
    return [
        Observation(value, sample.artist)
        for sample in samples
        if (value := getattr(sample.metrics, metric)) is not None
    ]


def group_values(samples: Sequence[Sample], metric: str, attribute: str, names: Iterable[str]) -> GroupedValues:
    """Return the defined values of `metric` for each of `names` that the condition's `attribute` takes."""
    groups = {name: list_observations(select_samples(samples, **{attribute: name}), metric) for name in names}
    return _extract_values(groups)


def group_uip_by_band_size(samples: Sequence[Sample]) -> GroupedValues:
    """Return the UIP values of the prompts with controls, by the number of instruments."""
    groups = {
        str(size): list_observations(select_samples(samples, group=bands, prompt=CONTROLLED_PROMPTS), "uip")
        for size, bands in BANDS_BY_SIZE.items()
    }
    return _extract_values(groups)


def _extract_values(groups: Mapping[str, Sequence[Observation]]) -> GroupedValues:
    return {name: [observation.value for observation in group] for name, group in groups.items() if group}


def estimate_metric(samples: Iterable[Sample], metric: str, estimator: Estimator) -> Estimate | None:
    observations = list_observations(samples, metric)
    return estimator(observations) if observations else None


def format_estimate(estimate: Estimate | None, format_spec: str) -> str:
    return f"{estimate.format_value(format_spec)}, {estimate.format_size()}" if estimate else MISSING


def format_metric(samples: Iterable[Sample], metric: str, estimator: Estimator) -> str:
    return format_estimate(estimate_metric(samples, metric, estimator), METRIC_FORMATS[metric])


def estimate_bits_per_note(likelihoods: Sequence[SongLikelihood], is_untrained: bool = False) -> Estimate:
    return estimate_mean(
        [
            Observation(song.untrained_bits if is_untrained else song.bits, song.artist, song.note_count)
            for song in likelihoods
        ]
    )


def compute_control_effect(system_samples: Sequence[Sample]) -> ControlEffect | None:
    """Pair each full prompt's sample with the unconditional sample of that prompt. Return None without any pair."""
    controlled, uncontrolled = (
        {
            (sample.condition.group, sample.prompt_id): sample.metrics.uip
            for sample in select_samples(system_samples, experiment=INSTRUMENTS, prompt=prompt_type)
            if sample.metrics.uip is not None
        }
        for prompt_type in (FULL, UNCONDITIONAL)
    )
    rows = [(uip, uncontrolled[key], uip - uncontrolled[key]) for key, uip in controlled.items() if key in uncontrolled]
    if not rows:
        return None
    first, second, difference = (estimate_mean(list(map(Observation, column))) for column in zip(*rows, strict=True))
    return ControlEffect(first, second, difference, compute_paired_p_value([row[-1] for row in rows]))
