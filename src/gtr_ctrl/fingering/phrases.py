"""The choice of a shape for every chord of a track.

A first search under the look-ahead network's costs gives an initial fingering. The generative model reads it, and a
second search adds its costs. A repeated phrase, a run of bars that ties, hammer-ons or slides join, is searched once.
"""

from collections.abc import Callable, Sequence
from itertools import pairwise

from gtr_ctrl.fingering.chords import BarChords
from gtr_ctrl.fingering.costs import FloatArray
from gtr_ctrl.fingering.network import compute_shape_costs
from gtr_ctrl.fingering.search import find_best_path
from gtr_ctrl.fingering.shapes import ChordNotes, FretboardSpec, Shape, find_shapes

type FingeredBar = tuple[BarChords, list[Shape]]
type StringCosts = dict[tuple[int, int], FloatArray]  # (bar index, pitch) -> the cost of each string, in nats
type CostPredictor = Callable[[Sequence[FingeredBar]], StringCosts]

_MODEL_WEIGHT = 0.15  # tuned on validation artists
_MAX_MODEL_BARS = 256  # distinct bars per track; bounds the time that a very long file takes


def choose_shapes(
    bars: Sequence[BarChords], fretboard: FretboardSpec, instrument: str, predict_costs: CostPredictor | None
) -> list[FingeredBar]:
    """Return the shapes of `bars`, each of which has chords."""
    if not bars:
        return []
    starts = [index for index, bar in enumerate(bars) if not _get_origin_indices(bar)]
    phrases = [bars[start:stop] for start, stop in pairwise([*starts, len(bars)])]
    distinct_phrases: dict[tuple[tuple[ChordNotes, ...], ...], Sequence[BarChords]] = {}
    originals = [distinct_phrases.setdefault(tuple(bar.chords for bar in phrase), phrase) for phrase in phrases]
    searched_bars = [bar for phrase in distinct_phrases.values() for bar in phrase]
    fingered_bars = _search_bars(searched_bars, fretboard, instrument, predict_costs)
    shapes_by_bar_index = {bar.bar_index: shapes for bar, shapes in fingered_bars}
    bar_shapes = [shapes_by_bar_index[bar.bar_index] for phrase in originals for bar in phrase]
    return _unify_repeated_bars(list(zip(bars, bar_shapes, strict=True)))


def _get_origin_indices(bar: BarChords) -> list[int]:
    """Return the notes of the preceding bar's last chord that `bar` is linked to."""
    return [note.origin_index for note in bar.chords[0] if note.origin_index is not None]


def _search_bars(
    bars: list[BarChords], fretboard: FretboardSpec, instrument: str, predict_costs: CostPredictor | None
) -> list[FingeredBar]:
    chords = [chord for bar in bars for chord in bar.chords]
    costs = compute_shape_costs(chords, fretboard, instrument)
    initial_bars = _split_path(bars, fretboard, find_best_path(chords, fretboard, costs))
    if predict_costs is None:
        return initial_bars
    first_bars: dict[tuple[ChordNotes, ...], FingeredBar] = {}
    for bar, shapes in initial_bars:
        first_bars.setdefault(bar.chords, (bar, shapes))
    string_costs = predict_costs(list(first_bars.values())[:_MAX_MODEL_BARS])
    bar_indices = [first_bars[bar.chords][0].bar_index for bar in bars for _ in bar.chords]
    for bar_index, chord, shape_costs in zip(bar_indices, chords, costs, strict=True):
        if (lowest_note_costs := string_costs.get((bar_index, chord[0].pitch))) is not None:
            shape_costs += (
                _MODEL_WEIGHT * lowest_note_costs[[shape[0][0] - 1 for shape in find_shapes(chord, fretboard)]]
            )
    return _split_path(bars, fretboard, find_best_path(chords, fretboard, costs))


def _split_path(bars: list[BarChords], fretboard: FretboardSpec, path: list[int]) -> list[FingeredBar]:
    shape_indices = iter(path)
    return [(bar, [find_shapes(chord, fretboard)[next(shape_indices)] for chord in bar.chords]) for bar in bars]


def _unify_repeated_bars(bars: list[FingeredBar]) -> list[FingeredBar]:
    """Give equal bars in different phrases the first one's shapes, where that keeps the strings of their links."""
    first_shapes: dict[object, list[Shape]] = {}
    unified_bars = []
    for index, (bar, shapes) in enumerate(bars):
        notes = zip(bar.chords[0], shapes[0], strict=True)
        incoming = tuple(location for note, location in notes if note.origin_index is not None)
        origin_indices = _get_origin_indices(bars[index + 1][0]) if index + 1 < len(bars) else []
        outgoing = tuple(shapes[-1][origin_index] for origin_index in origin_indices)
        unified_bars.append((bar, first_shapes.setdefault((bar.chords, incoming, outgoing), shapes)))
    return unified_bars
