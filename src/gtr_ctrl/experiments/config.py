"""The experimental conditions, and the paper's published results."""

from collections.abc import Mapping
from enum import StrEnum, auto
from typing import NamedTuple

from gtr_ctrl.classification import GENRES
from gtr_ctrl.generation.token_sampling import SamplingOptions
from gtr_ctrl.score.instruments import BASS, CLEAN, DISTORTED, DRUMS, PIANO, get_instrument_family

# These strings appear in samples.csv and in directory names.
INSTRUMENTS = "instruments"
STYLES = "genres"
SAMPLING_EXPERIMENTS = (INSTRUMENTS, STYLES)
LIKELIHOOD = "likelihood"
CLASSIFIERS = "classifiers"
EXPERIMENTS = (*SAMPLING_EXPERIMENTS, LIKELIHOOD, CLASSIFIERS)

FULL = "full"
PARTIAL = "partial"
EMPTY = "empty"
UNCONDITIONAL = "unconditional"
CONTROLLED_PROMPTS = (FULL, PARTIAL, EMPTY)
PROMPTS = (*CONTROLLED_PROMPTS, UNCONDITIONAL)  # the paper's, all sampled without guidance
GUIDED = "guided"  # the genre experiment's empty prompt, with classifier-free guidance
GUIDANCE_SCALE = 2.0

CORPUS = "corpus"
RANDOM = "randomised"
BASELINES = (CORPUS, RANDOM)

_INSTRUMENT_ABBREVIATIONS = {"dg": DISTORTED, "cg": CLEAN, "p": PIANO, "b": BASS, "d": DRUMS}
# The paper names dg-p-d and dg-p-b-d; the other six are assumed.
BANDS = {
    name: tuple(_INSTRUMENT_ABBREVIATIONS[part] for part in name.split("-"))
    for name in ("b-d", "dg-d", "dg-b-d", "cg-b-d", "dg-p-d", "dg-dg-b-d", "cg-dg-b-d", "dg-p-b-d")
}
BANDS_BY_SIZE = {size: [name for name, band in BANDS.items() if len(band) == size] for size in (2, 3, 4)}
GROUPS = {INSTRUMENTS: tuple(BANDS), STYLES: GENRES}
# Samples per group and prompt. The paper's H of 3169.6 needs over 3,169 samples, so its 1,200 must be per prompt.
COUNTS = {INSTRUMENTS: 150, STYLES: 100}
BARS = 34
QUICK_COUNT = 5
QUICK_BARS = 8
QUICK_SONG_COUNT = 50

PUBLISHED_RESULTS = {
    "length": "samples 34.4 \u00b1 24.6 bars, corpus 84.6 \u00b1 57.0",
    "pce": "H(5) = 3169.6",
    "gc": "H(5) = 3666.9",
    "pip": "H(3) = 304.93",
    "uip": "H(2) = 352.6",
    "median pip": {FULL: "78.2%", PARTIAL: "over 70%", EMPTY: "over 70%", UNCONDITIONAL: "over 70%"},
    "mean uip": {2: "6.9%", 3: "4.35%", 4: "2.69%"},
}


class ExperimentSettings(NamedTuple):
    experiments: tuple[str, ...]  # members of EXPERIMENTS
    bar_count: int  # to which every sample is truncated
    sample_counts: Mapping[str, int]  # per condition, by experiment
    song_count: int | None  # the size of a random subset of the test songs; None selects all
    sampling: SamplingOptions  # overrides the defaults of every model
    seed: int

    def list_groups(self) -> list[str]:
        """Return the bands and genres of the selected experiments."""
        return [group for name, groups in GROUPS.items() if name in self.experiments for group in groups]

    def get_sample_count(self, group: str) -> int:
        return self.sample_counts[get_experiment(group)]


def get_experiment(group: str) -> str:
    return INSTRUMENTS if group in BANDS else STYLES


def get_band_instruments(group: str) -> list[str]:
    """Return the instrument class of each track of a band. A genre has none."""
    return [get_instrument_family(name) for name in BANDS.get(group, ())]


class Condition(NamedTuple):
    """One cell of the experimental grid."""

    system: str  # a model's name, or one of BASELINES
    group: str  # a band, or a genre
    prompt: str  # for a baseline, its name again

    @property
    def experiment(self) -> str:
        return get_experiment(self.group)


class SampleStatus(StrEnum):
    COMPLETE = auto()
    SHORT = auto()  # it has fewer bars than requested
    BROKEN = auto()  # it is unreadable, or has no note after the bars of its prompt


class SampleMetrics(NamedTuple):
    """The metrics of one sample; None where undefined. Cached results store the fields by position."""

    status: SampleStatus
    bar_count: int  # before truncation
    pce: float | None = None  # pitch-class entropy
    gc: float | None = None  # groove consistency
    gc_sixteenths: float | None = None
    pip: float | None = None  # prompted instrument presence
    uip: float | None = None  # unprompted instrument presence
    uip_classes: float | None = None  # UIP in which a further track of a prompted instrument class counts as prompted
    scores: Mapping[str, float] = {}  # GPBERT's probability of each genre
    linear_genre: str = ""  # the linear classifier's prediction


class Sample(NamedTuple):
    condition: Condition
    source: str  # its seed, or its file
    metrics: SampleMetrics
    prompt_id: str = ""  # equal for the samples of one group whose prompts have the same source
    artist: str = ""  # of a real song, or of the song that a genre prompt is taken from
