"""The generative model's probability of each string, with a note's pitch fixed and an initial fingering as context."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import TYPE_CHECKING

import numpy as np

from gtr_ctrl.fingering.costs import FloatArray, to_costs
from gtr_ctrl.fingering.phrases import FingeredBar, StringCosts
from gtr_ctrl.fingering.relocation import get_locations, relocate_notes
from gtr_ctrl.score import Bar, Score, Track, replace
from gtr_ctrl.tokenization.compact.context_window import ContextWindow
from gtr_ctrl.tokenization.compact.encoding import ExcerptEncoder
from gtr_ctrl.tokenization.compact.features import Feature
from gtr_ctrl.tokenization.compact.header import get_fretboard
from gtr_ctrl.tokenization.compact.vocabulary import BAR, PAD, TOKEN_TYPES, TOKEN_VALUES

if TYPE_CHECKING:
    from gtr_ctrl.inference.model import Model

_WINDOW_LENGTH = 256  # tokens. Attention is cheaper in a short window, and the hints still reach earlier bars.


def predict_string_costs(
    model: Model, score: Score, source: Track, target: Track, initial_bars: Sequence[FingeredBar]
) -> StringCosts:
    """Return the costs for the lowest note of each beat, when `target` alone plays `initial_bars` in succession.

    `source` has the notes. The costs of equal pitches in one bar are averaged.
    """
    locations = get_locations(initial_bars)
    bar_indices = [bar.bar_index for bar, _ in initial_bars]
    track = replace(target, bars=tuple(relocate_notes(source, target, index, locations) for index in bar_indices))
    bars = tuple(Bar(score.bars[index].metre) for index in bar_indices)
    excerpt = ExcerptEncoder(Score(bars, (track,), score.tempo), tracks=[0])
    fretboard = get_fretboard(track.open_pitches, excerpt.header.global_transposition)
    costs: defaultdict[tuple[int, int], list[FloatArray]] = defaultdict(list)
    for excerpt_bar_index, token, logits in _predict_lowest_notes(model, excerpt):
        string_index, step = TOKEN_VALUES[token]
        fret = step - fretboard.open_string_offsets[string_index]
        pitch = track.pitch(fretboard.get_string_number(string_index), fret)
        tokens = np.array(
            [
                fretboard.get_note_token(string, pitch - open_pitch, tie=False) or PAD
                for string, open_pitch in enumerate(track.open_pitches, 1)
            ]
        )
        costs[bar_indices[excerpt_bar_index], pitch].append(to_costs(logits[tokens], tokens != PAD))
    return {key: np.mean(values, axis=0) for key, values in costs.items()}


def _predict_lowest_notes(model: Model, excerpt: ExcerptEncoder) -> Iterator[tuple[int, int, FloatArray]]:
    """Yield the bar index, the token and the logits that predict it, for each note that starts a beat."""
    window = ContextWindow(excerpt.header)
    bar_index = -1
    for bar_count, bar in enumerate(excerpt, 1):
        window.append_bar(bar)
        if bar_count == len(excerpt.bar_indices) or window.is_full(_WINDOW_LENGTH):
            tokens = [row[Feature.TOKEN] for row in window.rows]
            logits = model.compute_logits(window.rows[:-1])
            for row_index, (token, next_token) in enumerate(pairwise(tokens)):
                bar_index += token == BAR
                if TOKEN_TYPES[token] == "duration" and TOKEN_TYPES[next_token] == "note":
                    yield bar_index, next_token, logits[row_index]
            window = window.slide(0)  # keeps the header only
