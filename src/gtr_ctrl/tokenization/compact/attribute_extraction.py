"""Derive conditioning from existing music, as labels for training and as context for editing."""

from bisect import bisect_right
from collections.abc import Callable, Collection, Sequence
from itertools import pairwise
from typing import Any

from gtr_ctrl.analysis import attributes, harmony
from gtr_ctrl.metrics import rhythm
from gtr_ctrl.score import Score, Track
from gtr_ctrl.score.harmony import Chord, Key
from gtr_ctrl.score.sections import find_section_starts, get_section_kind, get_sounding_length
from gtr_ctrl.tokenization.compact.conditioning import END, NO_CONDITIONING, SECTION, BarConditioning

# Quintile boundaries in the pretrained model's corpus: over periods for variation, and over phrases otherwise.
LEVEL_BOUNDS = {
    "density": (1.2, 1.5, 1.86, 2.38),
    "variation": (0.42, 0.52, 0.62, 0.74),
    "difficulty": (2.55, 3.36, 4.24, 5.44),
}
_PHRASE_BARS = 4
PERIOD_BARS = 16
_MIN_IN_KEY_SHARE = 0.9  # of the chroma weight; a period with less gets no key


def extract_bar_conditioning(score: Score, bar_indices: range, controls: Collection[str]) -> list[BarConditioning]:
    """Return the conditioning of each bar in `bar_indices`.

    `controls` names the fields of BarConditioning to fill. "section" also fills the bar index and the countdown.
    """
    values_by_field = _extract_harmony(score, bar_indices, controls) | _extract_levels(score, bar_indices, controls)
    if "section" in controls:
        conditionings = _extract_sections(score, bar_indices)
    else:
        conditionings = [NO_CONDITIONING] * len(bar_indices)
    if not values_by_field:
        return conditionings
    return [
        conditioning._replace(**{field: values[index] for field, values in values_by_field.items()})
        for index, conditioning in enumerate(conditionings)
    ]


def compute_presence(track: Track, bar_indices: range) -> str:
    """Return the `presence` value for the share of `bar_indices` in which `track` has notes."""
    share = sum(track.bars[index].has_notes for index in bar_indices) / len(bar_indices)
    if share > 0.85:
        return "throughout"
    return "partly" if share > 0.3 else "seldom"


def _extract_harmony(score: Score, bar_indices: range, controls: Collection[str]) -> dict[str, Sequence[Any]]:
    """Return per-bar values for those of key, chords and next_root that are in `controls`."""
    if {"key", "chords", "next_root"}.isdisjoint(controls):
        return {}
    # One more bar, for the last bar's next_root.
    chroma = harmony.compute_chroma(score, range(bar_indices.start, min(bar_indices.stop + 1, len(score.bars))))
    keys: list[Key | None] = []
    chords: list[tuple[Chord, ...]] = []
    needs_key = "key" in controls or "chords" in controls
    for start in range(0, len(bar_indices), PERIOD_BARS) if needs_key else ():
        period = chroma[start : start + PERIOD_BARS]
        key = harmony.estimate_key(period)
        is_tonal = key is not None and harmony.compute_share_within(period, key.pitch_classes) >= _MIN_IN_KEY_SHARE
        keys += [key if is_tonal else None] * PERIOD_BARS
        if "chords" in controls:
            chords += harmony.estimate_chords(period, key)
    next_roots = [*harmony.find_bar_roots(chroma)[1:], None]
    values_by_field: dict[str, Sequence[Any]] = {"key": keys, "chords": chords, "next_root": next_roots}
    return {field: values for field, values in values_by_field.items() if field in controls}


def _extract_levels(score: Score, bar_indices: range, controls: Collection[str]) -> dict[str, Sequence[Any]]:
    """Return per-bar levels for those of density, difficulty and variation that are in `controls`."""
    tempos = score.bar_tempos if "difficulty" in controls else ()

    def measure_variation(span: range) -> float | None:
        return rhythm.compute_distinct_bar_share(score, span) if len(span) == PERIOD_BARS else None

    measures: list[tuple[str, int, Callable[[range], float | None]]] = [
        ("density", _PHRASE_BARS, lambda span: attributes.compute_density(score, span)),
        ("difficulty", _PHRASE_BARS, lambda span: attributes.compute_difficulty(score, span, tempos)),
        ("variation", PERIOD_BARS, measure_variation),
    ]
    levels_by_field: dict[str, Sequence[Any]] = {}
    for field, span_length, measure in measures:
        if field not in controls:
            continue
        levels: list[int | None] = []
        for start in range(0, len(bar_indices), span_length):
            value = measure(bar_indices[start : start + span_length])
            levels += [None if value is None else bisect_right(LEVEL_BOUNDS[field], value)] * span_length
        levels_by_field[field] = levels
    return levels_by_field


def _extract_sections(score: Score, bar_indices: range) -> list[BarConditioning]:
    """Return the section fields for each of `bar_indices`. Trailing silent bars have none."""
    sounding_length = get_sounding_length(score)
    section_starts = [start for start in find_section_starts(score) if start < sounding_length]
    conditionings = []
    for start, stop in pairwise([0, *section_starts, sounding_length]):
        marker = score.bars[start].marker
        section = get_section_kind(marker.text if marker else "")
        goal = END if stop == sounding_length else SECTION
        conditionings += [
            BarConditioning(bar_index - start, section=section, goal=goal, bars_to_goal=stop - bar_index)
            for bar_index in range(max(start, bar_indices.start), min(stop, bar_indices.stop))
        ]
    return conditionings + [NO_CONDITIONING] * (len(bar_indices) - len(conditionings))
