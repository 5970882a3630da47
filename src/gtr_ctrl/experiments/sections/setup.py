"""The sections that state what was compared, and how."""

from collections import Counter
from collections.abc import Iterator

from gtr_ctrl.experiments.config import GUIDANCE_SCALE, SampleStatus
from gtr_ctrl.experiments.document import Block, BulletList, Heading, Paragraph, Table
from gtr_ctrl.experiments.queries import MISSING, select_samples
from gtr_ctrl.experiments.requests import resolve_sampling_params
from gtr_ctrl.experiments.runner import ExperimentConfig, ExperimentResults
from gtr_ctrl.generation.token_sampling import SamplingParams
from gtr_ctrl.inference.model import Model
from gtr_ctrl.metrics.intervals import RESAMPLE_COUNT
from gtr_ctrl.models.config import COMPACT

_METHOD_ITEMS = (
    (
        "Prompts come from test songs. Instruments: the full prompt has one quarter note for each instrument, and the "
        "partial for the first alone. Genres: the full prompt has a song's first two bars, and the partial its first "
        "note. The empty prompt has the controls alone, and the unconditional the full prompt's notes alone. The paper "
        "names these prompts; their contents, and six of its eight bands, are assumed."
    ),
    (
        "Every model writes a song's opening, and is given only the instruments or only the genre. A compact model's "
        "header must list its tracks, so it has no unconditional instrument result. From a partial or empty genre "
        "prompt it samples that list, which starts with a guitar."
    ),
    (
        "The instrument mask is off. Even so, a compact model can add only the instrument classes that its header "
        "lacks, while a DadaGP model can also add a second guitar. UIP by class ignores such further tracks."
    ),
    (
        "Every sample and real song passes through DadaGP before it is measured, so that the classifiers see no MIDI "
        "program or tuning that only one model can write."
    ),
    (
        "Real songs are the openings of test songs, one transcription of each, that have the genre or exactly the "
        "band's tracks. So their UIP is 0, and their bands are unevenly represented. Randomised is the same songs "
        "with random frets for PCE, and random durations for GC."
    ),
    (
        "The missing bars of a short sample are silent for PIP. A broken sample is unreadable, or has no note after "
        "its prompt: its PIP and genre score are 0, and it has no other metric. The models here may not end a song, so "
        "only external samples can be short."
    ),
    (
        "PCE and GC are MusPy 0.5.0's; GC has 960 cells a quarter, in bars of the opening metre. The paper gives no "
        "grid, so GC in sixteenths, along the real bar lines, stands beside it."
    ),
    (
        f"Parentheses hold 95% percentile intervals from {RESAMPLE_COUNT:,} bootstrap resamples. Real songs and the "
        "samples that they prompt in the genre experiment are resampled by artist, and with few artists the interval "
        "is too narrow. No interval covers the variation between training runs."
    ),
    (
        "Paired tests are two-sided sign-flip permutation tests. The others are the paper's: Kruskal-Wallis, then "
        "two-sided Wilcoxon rank sums with Bonferroni's correction, for all of a panel's pairs or for the three in a "
        "row of Table 1: * p < .05, ** p < .01, *** p < .001. They treat all samples as independent."
    ),
)


def name_model(config: ExperimentConfig, system: str, model: Model) -> str:
    """Return the system's name, with the variant if the system has several models."""
    return system if len(config.list_models(system)) == 1 else f"{system}, {model.config.variant}"


def build_setup_section(config: ExperimentConfig, results: ExperimentResults) -> Iterator[Block]:
    settings = config.settings
    yield Heading("Models and samplers")
    yield Paragraph(
        f"The experiments of Sarmento et al. (2023), arXiv 2302.05393, on {settings.bar_count} bars with seed "
        f"{settings.seed}. Real songs are from {results.song_count:,} test songs; {results.excluded_song_count:,} "
        "that resemble a model's training songs are left out. A model uses one sampler for every prompt. "
        f"Classifier-free guidance is off, except in the guided rows, which use scale {GUIDANCE_SCALE:g} in every bar."
    )
    rows: list[tuple[str, ...]] = []
    for system in config.systems:
        for model in config.list_models(system):
            token_count = _count_training_tokens(model.config.training)
            rows.append(
                (
                    name_model(config, system, model),
                    model.config.tokenizer_name,
                    f"{model.parameter_count / 1e6:.1f}M",
                    f"{token_count / 1e6:,.1f}M" if token_count else MISSING,
                    _format_sampler(resolve_sampling_params(model.config, settings)),
                    "Grammar and playability" if model.config.tokenizer_id == COMPACT else "Token order, no duplicates",
                )
            )
    rows += [(system, *[MISSING] * 3, "External, so unknown", MISSING) for system in config.external_samples]
    yield Table(("Model", "Tokens", "Parameters", "Training tokens", "Sampler", "Constraints"), rows)
    if results.samples:
        yield _build_status_table(config, results)


def _count_training_tokens(training: object) -> int:
    """Sum the `training` section of model.json and those of the models that supplied the initial weights."""
    if not isinstance(training, dict):
        return 0
    token_count = training.get("tokens")
    return (token_count if isinstance(token_count, int) else 0) + _count_training_tokens(training.get("base"))


def _format_sampler(params: SamplingParams) -> str:
    top_p = "off" if params.top_p == 1 else params.top_p
    return (
        f"temperature {params.temperature:g}, top-k {params.top_k or 'off'}, top-p {top_p}, "
        f"min-p {params.min_p or 'off'}"
    )


def _build_status_table(config: ExperimentConfig, results: ExperimentResults) -> Table:
    rows = []
    for system in config.list_system_names():
        samples = select_samples(results.samples, system=system)
        cell_sizes = Counter(sample.condition for sample in samples).values()
        size_range = dict.fromkeys((min(cell_sizes, default=0), max(cell_sizes, default=0)))
        status_counts = Counter(sample.metrics.status for sample in samples)
        rows.append((system, " to ".join(map(str, size_range)), *(f"{status_counts[name]:,}" for name in SampleStatus)))
    return Table(("Samples", "For each group and prompt", *(name.capitalize() for name in SampleStatus)), rows)


def build_method_section() -> Iterator[Block]:
    yield Heading("Method")
    yield BulletList(_METHOD_ITEMS)
