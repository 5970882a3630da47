"""Viterbi search over the shape and the hand position of each chord."""

from collections.abc import Sequence
from itertools import pairwise

from gtr_ctrl.fingering.costs import SHIFT_COSTS, FloatArray, compute_hand_costs, compute_transition_costs
from gtr_ctrl.fingering.shapes import ChordNotes, FretboardSpec


def find_best_path(
    chords: Sequence[ChordNotes], fretboard: FretboardSpec, shape_costs: Sequence[FloatArray]
) -> list[int]:
    """Return each chord's index into `find_shapes`. The path minimizes `shape_costs` plus the costs of the hand."""
    states = [
        compute_hand_costs(chord, fretboard) + costs[:, None] for chord, costs in zip(chords, shape_costs, strict=True)
    ]
    transitions = [compute_transition_costs(previous, chord, fretboard) for previous, chord in pairwise(chords)]
    totals = [states[0]]  # for each chord, [shape, hand position]
    for transition, state in zip(transitions, states[1:], strict=True):
        shifted = (totals[-1][..., None] + SHIFT_COSTS).min(axis=1)
        shifted -= shifted.min()  # keeps the precision of float32 in a long track
        totals.append((shifted[:, None] + transition[..., None]).min(axis=0) + state)
    shape_index, position_index = divmod(int(totals.pop().argmin()), len(SHIFT_COSTS))
    path = [shape_index]
    for transition in reversed(transitions):
        costs = totals.pop() + transition[:, shape_index, None] + SHIFT_COSTS[position_index]
        shape_index, position_index = divmod(int(costs.argmin()), len(SHIFT_COSTS))
        path.append(shape_index)
    return path[::-1]
