"""Choose among the rhythm candidates of an imported tab by the model's likelihood."""

from collections import defaultdict
from collections.abc import Sequence
from math import log

import numpy as np

from gtr_ctrl.formats.importing import RhythmCandidates
from gtr_ctrl.inference.kv_cache import KVCache, Logits
from gtr_ctrl.inference.model import Model
from gtr_ctrl.score import Score, TrackBar, replace
from gtr_ctrl.tokenization.compact.context_window import ContextWindow
from gtr_ctrl.tokenization.compact.encoding import ExcerptEncoder
from gtr_ctrl.tokenization.compact.features import FeatureRow
from gtr_ctrl.tokenization.likelihood import ScoringInput, compute_nll_bits

_CONTEXT_BAR_COUNT = 1
_MAX_ROW_COUNT = 10_000  # the tokens that the model reads for one tab, which bounds the time
_MODEL_WEIGHT = 0.5  # of the model's negative log-likelihood, relative to the cost of the spacing


def select_rhythms(score: Score, candidates: Sequence[RhythmCandidates], model: Model) -> Score:
    """Return `score` with the most probable reading of each bar, given the spacing and the preceding bar.

    The tracks of one bar take the reading with the same index, so that they stay aligned. The most ambiguous bars come
    first; once `_MAX_ROW_COUNT` is reached, the others keep their first reading.
    """
    candidates_by_bar = defaultdict(list)
    for item in candidates:
        candidates_by_bar[item.bar_index].append(item)
    track_bars = [list(track.bars) for track in score.tracks]
    choices: dict[tuple[tuple[TrackBar, ...], ...], int] = {}  # so that a riff has one rhythm wherever it recurs
    row_count = 0
    for group in sorted(candidates_by_bar.values(), key=lambda group: _get_margin(group[0])):
        key = tuple(item.readings for item in group)
        if key not in choices and row_count < _MAX_ROW_COUNT:
            windows = [_encode_reading(score, track_bars, group, index) for index in range(len(group[0].readings))]
            choices[key] = 0
            if max(len(window.rows) for window in windows) <= model.config.network.context_length:
                nats = _compute_nats(windows, model)
                choices[key] = int(np.argmin(_MODEL_WEIGHT * np.array(nats) + (group[0].costs or 0.0)))
            row_count += sum(len(window.rows) for window in windows)
        for item in group:
            track_bars[item.track_index][item.bar_index] = item.readings[choices.get(key, 0)]
    tracks = (replace(track, bars=tuple(bars)) for track, bars in zip(score.tracks, track_bars, strict=True))
    return replace(score, tracks=tuple(tracks))


def _get_margin(item: RhythmCandidates) -> float:
    return item.costs[1] - item.costs[0] if item.costs else 0.0


def _encode_reading(
    score: Score, track_bars: Sequence[list[TrackBar]], group: Sequence[RhythmCandidates], reading_index: int
) -> ContextWindow:
    """Encode the tracks of `group`: the preceding bars, and then one reading of its bar."""
    bar_index = group[0].bar_index
    start = max(bar_index - _CONTEXT_BAR_COUNT, 0)
    tracks = tuple(
        replace(
            score.tracks[item.track_index],
            bars=(*track_bars[item.track_index][start:bar_index], item.readings[reading_index]),
        )
        for item in group
    )
    excerpt = ExcerptEncoder(Score(score.bars[start : bar_index + 1], tracks, score.tempo))
    window = ContextWindow(excerpt.header)
    for bar in excerpt:
        window.append_bar(bar)
    return window


def _compute_nats(windows: Sequence[ContextWindow], model: Model) -> list[float]:
    """Return the negative log-likelihood of each window after their common prefix, which the model reads once."""
    columns = zip(*(window.rows[:-1] for window in windows), strict=False)
    shared_count = next((index for index, rows in enumerate(columns) if len(set(rows)) > 1), None)
    first_index = max((shared_count or min(len(window.rows) - 1 for window in windows)) - 1, 0)
    cache = KVCache(model, 1, max(len(window.rows) for window in windows))
    if first_index:
        cache.prefill(0, windows[0].rows[:first_index], first_output=-1)

    def predict(rows: Sequence[FeatureRow]) -> Logits:
        cache.add_sequence(cache.get_past(0))
        logits = np.zeros((len(rows), model.vocab_size), np.float32)
        logits[first_index:] = cache.prefill(1, rows[first_index:])
        cache.remove_sequence(1)
        return logits

    return [log(2) * compute_nll_bits(ScoringInput([(window, first_index)], 0), predict) for window in windows]
