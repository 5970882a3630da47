"""The sections of the instrument experiment: PIP, UIP, and the effect of the controls."""

from collections.abc import Iterator, Sequence
from typing import Any

from gtr_ctrl.experiments.config import (
    BANDS,
    BANDS_BY_SIZE,
    CONTROLLED_PROMPTS,
    CORPUS,
    INSTRUMENTS,
    PROMPTS,
    PUBLISHED_RESULTS,
    UNCONDITIONAL,
    Sample,
)
from gtr_ctrl.experiments.document import Block, Heading, Paragraph, Table
from gtr_ctrl.experiments.queries import (
    MISSING,
    compute_control_effect,
    format_estimate,
    format_metric,
    group_values,
    select_samples,
)
from gtr_ctrl.experiments.statistics import compute_corrected_p_value, format_p_value, format_significance
from gtr_ctrl.metrics.intervals import estimate_mean, estimate_median

_PUBLISHED: dict[str, Any] = PUBLISHED_RESULTS


def build_instrument_section(samples: Sequence[Sample], systems: Sequence[str]) -> Iterator[Block]:
    samples = select_samples(samples, experiment=INSTRUMENTS)
    columns = {system: selected for system in systems if (selected := select_samples(samples, system=system))}
    if not columns:
        return
    real_samples = select_samples(samples, system=CORPUS)
    yield Heading("Instruments")
    yield Paragraph(
        "PIP is the share of all instruments' bars in which the prompted ones play, and UIP the share of sounding bars "
        "that others play. The paper does not say which prompts its mean UIP includes. The real songs' median PIP is "
        f"{format_metric(real_samples, 'pip', estimate_median)}: real bands rest, so a higher PIP is not more "
        "realistic."
    )
    yield Table(("", "The paper", *columns), list(_iter_summary_rows(list(columns.values()))))
    yield from _build_control_effect_blocks(columns)
    for system, system_samples in columns.items():
        yield Paragraph(f"Table 1 for {system}: mean PIP. Asterisks mark a difference from the unconditional prompt.")
        yield _build_presence_table(system_samples, real_samples)


def _iter_summary_rows(columns: Sequence[Sequence[Sample]]) -> Iterator[Sequence[str]]:
    def format_uip(metric: str = "uip", **expected: str | Sequence[str]) -> list[str]:
        return [format_metric(select_samples(column, **expected), metric, estimate_mean) for column in columns]

    for prompt in PROMPTS:
        cells = [format_metric(select_samples(column, prompt=prompt), "pip", estimate_median) for column in columns]
        yield f"Median PIP, {prompt} prompt", _PUBLISHED["median pip"][prompt], *cells
    for prompt in PROMPTS:
        yield f"Mean UIP, {prompt} prompt", MISSING, *format_uip(prompt=prompt)
    for size, bands in BANDS_BY_SIZE.items():
        cells = format_uip(group=bands, prompt=CONTROLLED_PROMPTS)
        yield f"Mean UIP with controls, {size} instruments", _PUBLISHED["mean uip"][size], *cells
    yield "Mean UIP by class, with controls", MISSING, *format_uip("uip_classes", prompt=CONTROLLED_PROMPTS)


def _build_control_effect_blocks(columns: dict[str, list[Sample]]) -> Iterator[Block]:
    rows = [
        (
            system,
            effect.controlled.format_value(".2%"),
            effect.uncontrolled.format_value(".2%"),
            format_estimate(effect.difference, ".2%"),
            format_p_value(effect.p_value),
        )
        for system, samples in columns.items()
        if (effect := compute_control_effect(samples))
    ]
    if rows:
        yield Table(
            ("Mean UIP on the same full prompts", "With controls", "Without", "Difference", "Paired test"), rows
        )


def _build_presence_table(samples: Sequence[Sample], real_samples: Sequence[Sample]) -> Table:
    prompts = [prompt for prompt in PROMPTS if select_samples(samples, prompt=prompt)]
    rows = []
    for band in BANDS:
        band_samples = select_samples(samples, group=band)
        groups = group_values(band_samples, "pip", "prompt", prompts)
        row = [band]
        for prompt in prompts:
            cell = format_metric(select_samples(band_samples, prompt=prompt), "pip", estimate_mean)
            if prompt in groups and prompt != UNCONDITIONAL and UNCONDITIONAL in groups:
                p_value = compute_corrected_p_value(groups[prompt], groups[UNCONDITIONAL], len(groups) - 1)
                cell = f"{cell} {format_significance(p_value)}".rstrip()
            row.append(cell)
        rows.append((*row, format_metric(select_samples(real_samples, group=band), "pip", estimate_mean)))
    return Table(("Band", *prompts, "Real songs"), rows)
