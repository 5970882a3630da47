"""The costs of holding a shape and of moving to the next, in nats."""

from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from gtr_ctrl.fingering.shapes import ChordNotes, FretboardSpec, Shape, compute_shape_stretch, find_shapes
from gtr_ctrl.score.playability import FINGERS, MAX_FRET

type FloatArray = NDArray[np.float32]

_MAX_STRING_COST = 12
_BROKEN_LINK_COST = 1000
_BROKEN_TIE_COST = 20_000  # with `allows_stretch`; above the cost of a run of stretched chords
_CUT_NOTE_COST = 8  # a note of another voice takes the string of one that still sounds
_OUT_OF_REACH_COST = 100
_HELD_OUT_OF_REACH_COST = 2
_EXCESS_STRETCH_COST = 100  # per fret or finger beyond one hand
_MOVED_PITCH_COST = 0.5  # a repeated pitch changes its string
_SKIPPED_STRING_COST = 0.5
_STRETCH_COST = 0.3
_SHIFT_COST = 0.2  # per fret

_HAND_POSITIONS = np.arange(1, MAX_FRET - FINGERS + 2, dtype=np.float32)  # the fret of the index finger
SHIFT_COSTS = _SHIFT_COST * abs(_HAND_POSITIONS[:, None] - _HAND_POSITIONS)


def to_costs(logits: FloatArray, is_valid: NDArray[np.bool]) -> FloatArray:
    """Return the negative log-probabilities along the last axis, bounded and relative to the likeliest valid entry."""
    best_logits = logits.max(axis=-1, keepdims=True, where=is_valid, initial=logits.min())
    costs: FloatArray = np.where(is_valid, best_logits - logits, _MAX_STRING_COST).clip(max=_MAX_STRING_COST)
    return costs


@lru_cache(maxsize=4096)
def compute_hand_costs(chord: ChordNotes, fretboard: FretboardSpec) -> FloatArray:
    """Return the costs [shape, hand position]."""
    return np.array([_compute_position_costs(chord, shape) for shape in find_shapes(chord, fretboard)], np.float32)


def _compute_position_costs(chord: ChordNotes, shape: Shape) -> FloatArray:
    costs = np.full_like(_HAND_POSITIONS, _EXCESS_STRETCH_COST * compute_shape_stretch(chord, shape))
    strings = [string for note, (string, _) in zip(chord, shape, strict=True) if not note.is_held]
    if strings and max(strings) - min(strings) >= len(strings):
        costs += _SKIPPED_STRING_COST
    for note, (_, fret) in zip(chord, shape, strict=True):
        if fret:
            costs += _compute_reach_costs(fret, note.is_held)
    return costs


@lru_cache(maxsize=256)
def _compute_reach_costs(fret: int, is_held: bool) -> FloatArray:
    """The hand covers one fret per finger, and stretches to one more on either side."""
    distances = np.maximum(_HAND_POSITIONS - fret, fret - _HAND_POSITIONS - FINGERS + 1)
    out_of_reach_cost = _HELD_OUT_OF_REACH_COST if is_held else _OUT_OF_REACH_COST
    return np.select([distances > 1, distances == 1], [out_of_reach_cost, _STRETCH_COST]).astype(np.float32)


@lru_cache(maxsize=8192)
def compute_transition_costs(previous: ChordNotes, chord: ChordNotes, fretboard: FretboardSpec) -> FloatArray:
    """Return the costs [previous shape, shape] of the notes that should keep their string and do not."""
    previous_shapes, shapes = find_shapes(previous, fretboard), find_shapes(chord, fretboard)
    costs = np.zeros((len(previous_shapes), len(shapes)), np.float32)
    previous_indices = {note.pitch: index for index, note in enumerate(previous)}
    for index, note in enumerate(chord):
        if note.origin_index is None:
            origin_index, cost = previous_indices.get(note.pitch), _MOVED_PITCH_COST
        else:
            origin_index, cost = note.origin_index, _BROKEN_LINK_COST if note.is_linked else _CUT_NOTE_COST
        if fretboard.allows_stretch and note.is_linked and (note.is_tied or note.is_held):
            cost = _BROKEN_TIE_COST
        if origin_index is not None:
            previous_strings = [shape[origin_index][0] for shape in previous_shapes]
            costs += cost * np.not_equal.outer(previous_strings, [shape[index][0] for shape in shapes])
    return costs
