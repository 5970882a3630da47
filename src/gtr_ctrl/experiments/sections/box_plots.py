"""The section with the paper's Figures 1 to 3 for each system."""

from collections.abc import Iterator, Sequence

from gtr_ctrl.experiments.config import BANDS, BASELINES, CORPUS, INSTRUMENTS, PROMPTS, SAMPLING_EXPERIMENTS, Sample
from gtr_ctrl.experiments.document import Block, Heading, Image
from gtr_ctrl.experiments.figures import render_box_plots
from gtr_ctrl.experiments.queries import METRIC_TITLES, group_uip_by_band_size, group_values, select_samples
from gtr_ctrl.experiments.statistics import GroupedValues

_COLUMN_COUNT = 3
_CAPTIONS = (
    "Pitch-class entropy and groove consistency, by source.",
    "Prompted instrument presence, by band and prompt.",
    "Unprompted instrument presence, by band and prompt.",
)


def build_figure_section(samples: Sequence[Sample], systems: Sequence[str]) -> Iterator[Block]:
    if samples:
        yield Heading("Figures")
    for system_number, system in enumerate(systems, 1):
        all_panels = _iter_figure_panels(select_samples(samples, system=(system, *BASELINES)))
        for figure_number, (caption, panels) in enumerate(zip(_CAPTIONS, all_panels, strict=True), 1):
            if panels := {title: groups for title, groups in panels.items() if groups.keys() - set(BASELINES)}:
                yield Image(
                    f"Figure {figure_number} for {system}. {caption}",
                    f"figure-{figure_number}-model-{system_number}.png",
                    render_box_plots(panels, _COLUMN_COUNT),
                )


def _iter_figure_panels(samples: Sequence[Sample]) -> Iterator[dict[str, GroupedValues]]:
    """Yield the panels of each figure, by title."""
    yield {
        f"{title}: {experiment}": group_values(
            select_samples(samples, experiment=experiment), metric, "prompt", PROMPTS + BASELINES
        )
        for experiment in SAMPLING_EXPERIMENTS
        for metric, title in METRIC_TITLES.items()
    }
    band_samples = select_samples(samples, experiment=INSTRUMENTS)

    def group_by_band(metric: str) -> dict[str, GroupedValues]:
        return {
            band: group_values(select_samples(band_samples, group=band), metric, "prompt", PROMPTS) for band in BANDS
        }

    yield group_by_band("pip") | {"All bands": group_values(band_samples, "pip", "prompt", (*PROMPTS, CORPUS))}
    yield group_by_band("uip") | {"With controls, by number of instruments": group_uip_by_band_size(band_samples)}
