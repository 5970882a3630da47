"""Best-of-n sampling of phrases. Conditioning only makes a requested level more likely, so misses are resampled."""

import math
from collections.abc import Callable, Iterator
from itertools import chain, groupby, islice, repeat, tee
from typing import NamedTuple, Protocol

from gtr_ctrl.analysis import attributes, harmony
from gtr_ctrl.generation.bar_decoder import DecodedBar
from gtr_ctrl.generation.request import BarPlan, GenerationRequest, MusicalControls
from gtr_ctrl.generation.sequence import DecodingSteps
from gtr_ctrl.metrics import rhythm
from gtr_ctrl.score import Score, replace
from gtr_ctrl.tokenization.compact.attribute_extraction import LEVEL_BOUNDS, PERIOD_BARS
from gtr_ctrl.tokenization.compact.encoding import decode_score
from gtr_ctrl.tokenization.compact.header import Header

MAX_ATTEMPTS = 8  # per phrase; then the attempt with the lowest error is kept
_WRONG_TONIC_ERROR = 0.2
# A passage introduces its riffs first and repeats them later: its distinct bar count grows as its length to this power.
_DISTINCT_BAR_EXPONENT = 0.35


class ResamplableSequence(Protocol):
    """A take that is decoded bar by bar and can be rolled back."""

    header: Header
    bars: list[DecodedBar]

    def decode_bar(self, plan: BarPlan) -> DecodingSteps:
        """Append one bar to `bars`."""

    def start_phrase(self) -> None:
        """Save the state to which `replace_phrase` returns."""

    def replace_phrase(self, bars: list[DecodedBar]) -> None:
        """Replace the bars since `start_phrase`, so that decoding resumes after `bars`."""


class _Attempt(NamedTuple):
    error: float
    bars: list[DecodedBar]


class PhraseResampler:
    """Decodes the bars of `sequence` in phrases, and resamples each phrase that misses the controls of `request`."""

    def __init__(self, sequence: ResamplableSequence, request: GenerationRequest) -> None:
        self._sequence = sequence
        self._request = request
        # Of the passage that is being decoded:
        self._controls = request.musical_controls
        self._bar_indices = range(request.bar_count)

    def decode(self, plans: Iterator[BarPlan], on_bar: Callable[[], object]) -> DecodingSteps:
        """Decode one bar per plan, and call `on_bar` for each bar once it is final."""
        for controls, bar_indices in split_passages(self._request):
            self._controls, self._bar_indices = controls, bar_indices
            yield from self._decode_passage(plans, on_bar)

    def _decode_passage(self, plans: Iterator[BarPlan], on_bar: Callable[[], object]) -> DecodingSteps:
        for max_length in iter_phrase_lengths(self._controls):
            length = min(max_length, self._bar_indices.stop - len(self._sequence.bars))
            if length == 0:
                return
            yield from self._decode_phrase(islice(plans, length))
            for _ in range(length):
                on_bar()

    def _decode_phrase(self, plans: Iterator[BarPlan]) -> DecodingSteps:
        sequence = self._sequence
        start_index = len(sequence.bars)
        sequence.start_phrase()
        attempts: list[_Attempt] = []
        # `tee` keeps the plans lazy: each is computed during the first attempt, from the bars before it.
        for attempt_plans in tee(plans, MAX_ATTEMPTS):
            if attempts:
                sequence.replace_phrase([])
            for plan in attempt_plans:
                yield from sequence.decode_bar(plan)
            attempt = _Attempt(self._compute_error(), sequence.bars[start_index:])
            attempts.append(attempt)
            if attempt.error == 0 or all(bar.is_forced for bar in attempt.bars):
                break
        best = min(attempts, key=lambda attempt: attempt.error)
        if best is not attempts[-1]:
            sequence.replace_phrase(best.bars)

    def _compute_error(self) -> float:
        """Return the control error of the generated tracks in the latest bars of the passage."""
        controls = self._controls
        if not needs_resampling(controls):
            return 0.0
        latest_bars = self._sequence.bars[self._bar_indices.start :][-PERIOD_BARS:]
        score = decode_score(self._sequence.header, [bar.parsed_bar for bar in latest_bars])
        edit_context = self._request.edit_context
        if edit_context and edit_context.context_track_count:
            score = replace(score, tracks=score.tracks[edit_context.context_track_count :])
            controls = controls._replace(key=None)  # the existing tracks already determine the tonic
        return compute_control_error(controls, score, len(self._bar_indices))


def split_passages(request: GenerationRequest) -> Iterator[tuple[MusicalControls, range]]:
    """Yield each run of bars that has the same chords and levels, with its controls."""
    controls = request.musical_controls
    bar_controls = [
        section_controls
        for section in controls.form
        for section_controls in repeat(controls.apply_section(section), section.bar_count)
    ] or [controls] * request.bar_count
    start = 0
    for passage_controls, bars in groupby(bar_controls[-request.bar_count :]):  # a continuation omits the first bars
        stop = start + len(list(bars))
        yield passage_controls, range(start, stop)
        start = stop


def iter_phrase_lengths(controls: MusicalControls) -> Iterator[int]:
    """Yield phrase lengths in bars, without end. The first phrases are short, because all later bars imitate them."""
    return chain((2, 2), repeat(4)) if needs_resampling(controls) else repeat(1)


def needs_resampling(controls: MusicalControls) -> bool:
    """Return whether `compute_control_error` measures any of `controls`."""
    levels = (controls.density, controls.variation, controls.difficulty)
    return any(level is not None for level in levels) or bool(controls.key and not controls.chords)


def compute_control_error(controls: MusicalControls, latest_bars: Score, total_bar_count: int) -> float:
    """Return how far `latest_bars` (at most PERIOD_BARS) are from `controls`, or 0 if they satisfy them.

    `total_bar_count` is the length of the finished passage.
    """
    error = 0.0
    if controls.density is not None:
        density = attributes.compute_density(latest_bars)
        error += _compute_log_distance(density, *_get_level_bounds("density", controls.density))
    if controls.difficulty is not None:
        difficulty = attributes.compute_difficulty(latest_bars)
        error += _compute_log_distance(difficulty, *_get_level_bounds("difficulty", controls.difficulty))
    if controls.variation is not None:
        lower, upper = _get_level_bounds("variation", controls.variation)
        # An incomplete passage has a larger share of distinct bars than it will have when complete.
        scale = (min(total_bar_count, PERIOD_BARS) / len(latest_bars.bars)) ** (1 - _DISTINCT_BAR_EXPONENT)
        distinct_share = rhythm.compute_distinct_bar_share(latest_bars)
        error += _compute_log_distance(distinct_share, lower * scale**0.25, upper * scale)
    if controls.key and not controls.chords:
        estimated_key = harmony.estimate_key(harmony.compute_chroma(latest_bars))
        if estimated_key and estimated_key.tonic != controls.key.tonic:
            error += _WRONG_TONIC_ERROR
    return error


def _get_level_bounds(control_name: str, level: int) -> tuple[float, float]:
    bounds = (0.0, *LEVEL_BOUNDS[control_name], math.inf)
    return bounds[level], bounds[level + 1]


def _compute_log_distance(value: float | None, lower: float, upper: float) -> float:
    """Return the log ratio between `value` and the nearest point of [lower, upper]; 0 if `value` is None or 0."""
    if not value:
        return 0.0
    return abs(math.log(min(max(value, lower), upper) / value))
