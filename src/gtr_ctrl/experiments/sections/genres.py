"""The sections of the genre experiment, which the classifiers judge."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import product

from gtr_ctrl.experiments.config import CORPUS, GROUPS, GUIDED, PROMPTS, STYLES, Sample
from gtr_ctrl.experiments.document import Block, Heading, Paragraph, Table
from gtr_ctrl.experiments.queries import MISSING, format_estimate, select_samples
from gtr_ctrl.metrics.intervals import Estimate, Observation, estimate_balanced_mean

_SOURCES = (*PROMPTS, GUIDED, CORPUS)


def build_genre_section(samples: Sequence[Sample], systems: Sequence[str]) -> Iterator[Block]:
    sources = list(_iter_sources(samples, systems))
    if not sources:
        return
    yield Heading("Genres")
    yield Paragraph(
        "Table 2: GPBERT's mean score for the requested genre. The guided row is the empty prompt with classifier-free "
        "guidance. A score above the real songs' shows a sample that is typical of the classifier's training songs, "
        "not a better one."
    )
    rows = []
    for title, source_samples in sources:
        columns = [select_samples(source_samples, group=genre) for genre in GROUPS[STYLES]]
        rows.append((title, *(format_estimate(_estimate_mean(column, _get_score), ".2f") for column in columns)))
    yield Table(("", *GROUPS[STYLES]), rows)
    yield Paragraph(
        "Balanced accuracy: how often each classifier names the requested genre. The pretrained GPBERT started from "
        "the pretrained generator's weights, so it may favour that model. The linear classifier shares no weights."
    )
    rows = [
        (title, *(format_estimate(_estimate_mean(selected, judge), ".0%") for judge in (_is_top_score, _is_linear_hit)))
        for title, selected in sources
    ]
    yield Table(("", "GPBERT", "Linear classifier"), rows)


def build_confusion_section(
    samples: Sequence[Sample], systems: Sequence[str], genres: Sequence[str]
) -> Iterator[Block]:
    """`genres` are the classifier's."""
    rows = []
    for (title, source_samples), requested_genre in product(_iter_sources(samples, systems), GROUPS[STYLES]):
        if selected := select_samples(source_samples, group=requested_genre):
            estimates = [_estimate_mean(selected, partial(_get_score, genre=genre)) for genre in genres]
            cells = [estimate.format_value(".2f") if estimate else MISSING for estimate in estimates]
            rows.append((title, requested_genre, str(len(selected)), *cells))
    if rows:
        yield Heading("GPBERT's mean score for every genre")
        yield Table(("", "Requested", "n", *genres), rows)


def _iter_sources(samples: Sequence[Sample], systems: Sequence[str]) -> Iterator[tuple[str, list[Sample]]]:
    """Yield a title and the samples for each system and prompt that has any, and then for the real songs."""
    for system, prompt in product((*systems, CORPUS), _SOURCES):
        if selected := select_samples(samples, experiment=STYLES, system=system, prompt=prompt):
            yield "Real songs" if system == CORPUS else f"{system}, {prompt}", selected


def _estimate_mean(samples: Sequence[Sample], get_value: Callable[[Sample], float]) -> Estimate | None:
    """Every requested genre has the same weight."""
    strata = [
        [Observation(get_value(sample), sample.artist) for sample in selected]
        for genre in GROUPS[STYLES]
        if (selected := select_samples(samples, group=genre))
    ]
    return estimate_balanced_mean(strata) if strata else None


def _get_score(sample: Sample, genre: str | None = None) -> float:
    """Return GPBERT's score for `genre`, by default the requested one. It is 0 for a broken sample."""
    return sample.metrics.scores.get(genre or sample.condition.group, 0.0)


def _is_top_score(sample: Sample) -> bool:
    scores = sample.metrics.scores
    return max(scores, key=scores.__getitem__, default=None) == sample.condition.group


def _is_linear_hit(sample: Sample) -> bool:
    return sample.metrics.linear_genre == sample.condition.group
