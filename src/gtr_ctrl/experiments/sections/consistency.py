"""The sections on pitch-class entropy and groove consistency, and the paper's omnibus tests."""

from collections.abc import Iterator, Sequence
from itertools import product
from statistics import fmean, pstdev

from gtr_ctrl.experiments.config import (
    BASELINES,
    CORPUS,
    INSTRUMENTS,
    PROMPTS,
    PUBLISHED_RESULTS,
    RANDOM,
    SAMPLING_EXPERIMENTS,
    Sample,
)
from gtr_ctrl.experiments.document import Block, Heading, Paragraph, Table
from gtr_ctrl.experiments.queries import (
    METRIC_TITLES,
    MISSING,
    format_metric,
    group_uip_by_band_size,
    group_values,
    select_samples,
)
from gtr_ctrl.experiments.statistics import compare_groups
from gtr_ctrl.metrics.intervals import estimate_median

_BASELINE_TITLES = {CORPUS: "Real songs", RANDOM: "Randomised"}


def build_consistency_section(samples: Sequence[Sample], systems: Sequence[str]) -> Iterator[Block]:
    if not samples:
        return
    yield Heading("Pitch-class entropy and groove consistency")
    yield Paragraph("Medians. The aim is the real songs' value: a lower PCE or a higher GC can mean more repetition.")
    for experiment in SAMPLING_EXPERIMENTS:
        rows = [
            (
                _BASELINE_TITLES.get(system, f"{system}, {prompt}"),
                *(format_metric(selected, metric, estimate_median) for metric in METRIC_TITLES),
            )
            for system, prompt in product((*systems, *BASELINES), (*PROMPTS, *BASELINES))
            if (selected := select_samples(samples, experiment=experiment, system=system, prompt=prompt))
        ]
        if rows:
            yield Table((experiment.capitalize(), *METRIC_TITLES.values()), rows)


def build_omnibus_section(samples: Sequence[Sample], systems: Sequence[str]) -> Iterator[Block]:
    if not samples:
        return
    yield Heading("Kruskal-Wallis tests")
    if band_samples := select_samples(samples, experiment=INSTRUMENTS):
        yield Table(("Instruments", "The paper", *systems), list(_iter_paper_test_rows(band_samples, systems)))
    rows = []
    for experiment, metric, prompt in product(SAMPLING_EXPERIMENTS, METRIC_TITLES, PROMPTS):
        groups = group_values(select_samples(samples, experiment=experiment, prompt=prompt), metric, "system", systems)
        if len(groups) > 1:
            rows.append((f"{METRIC_TITLES[metric]}: {experiment}, {prompt}", str(compare_groups(groups))))
    if rows:
        yield Table(("", "Between the models"), rows)


def _iter_paper_test_rows(samples: Sequence[Sample], systems: Sequence[str]) -> Iterator[Sequence[str]]:
    def get_published(name: str) -> str:
        return str(PUBLISHED_RESULTS.get(name, MISSING))

    columns = [select_samples(samples, system=system) for system in systems]
    baseline_samples = select_samples(samples, system=BASELINES)
    for metric, title in METRIC_TITLES.items():
        groups = [group_values(column + baseline_samples, metric, "prompt", PROMPTS + BASELINES) for column in columns]
        yield f"{title}, by source", get_published(metric), *(str(compare_groups(group)) for group in groups)
    cells = [str(compare_groups(group_values(column, "pip", "prompt", PROMPTS))) for column in columns]
    yield "PIP, by prompt", get_published("pip"), *cells
    cells = [str(compare_groups(group_uip_by_band_size(column))) for column in columns]
    yield "UIP, by number of instruments", get_published("uip"), *cells
    bar_counts = [[sample.metrics.bar_count for sample in column] for column in columns]
    cells = [f"{fmean(counts):.1f} \u00b1 {pstdev(counts):.1f}" if counts else MISSING for counts in bar_counts]
    yield "Bars, before truncation", get_published("length"), *cells
