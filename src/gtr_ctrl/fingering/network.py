"""A small convolutional network that reads the pitches before and after each chord, and scores every string and fret.

The generative model reads only the past, but the best position for a note depends on the notes that follow it.
benchmarks/fingering_network.py trains the weights.
"""

from collections.abc import Sequence
from functools import cache
from itertools import accumulate
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from safetensors.numpy import load_file

from gtr_ctrl.fingering.costs import FloatArray, to_costs
from gtr_ctrl.fingering.shapes import ChordNotes, FretboardSpec, find_shapes
from gtr_ctrl.score.instruments import INSTRUMENTS
from gtr_ctrl.score.playability import MAX_FRET

WEIGHTS_PATH = Path(__file__).with_name("network.safetensors")
DILATIONS = (1, 2, 4, 8, 16, 32)
STRING_COUNT = 8  # further strings share the outputs of the last
FRET_COUNT = MAX_FRET + 1
MAX_CHORD_SIZE = 6

_PITCH_COUNT = 64  # pitches are relative to string 1, and the first of them is this far below it:
_PITCH_OFFSET = 39
_MAX_INTERVAL = 14
_MAX_CHORD_INTERVAL = 31
# The sizes of the one-hot groups: pitches, intervals in the chord, intervals from the previous and to the next chord,
# open strings, instrument, and capo. Index 0 is padding.
_GROUP_SIZES = (_PITCH_COUNT, _MAX_CHORD_INTERVAL + 1, *[2 * _MAX_INTERVAL + 1] * 2, _PITCH_COUNT, len(INSTRUMENTS), 2)
*_GROUP_OFFSETS, INPUT_SIZE = np.cumsum((1, *_GROUP_SIZES)).tolist()


def encode_chords(chords: Sequence[Sequence[int]], fretboard: FretboardSpec, instrument: str) -> NDArray[np.int16]:
    """Return the indices of the active inputs, [chord, index]. Each chord is a non-empty list of ascending pitches."""
    padding = [-1] * MAX_CHORD_SIZE
    pitches = np.array([[*chord, *padding][:MAX_CHORD_SIZE] for chord in chords])
    is_note = pitches >= 0
    bass = pitches[:, :1]
    origin = fretboard.open_pitches[0] - _PITCH_OFFSET
    intervals = np.clip(np.diff(bass, axis=0, prepend=bass[:1], append=bass[-1:]), -_MAX_INTERVAL, _MAX_INTERVAL)
    ones = np.ones_like(bass)
    groups = [
        np.clip(pitches - origin, 0, _PITCH_COUNT - 1),
        np.clip(pitches - bass, 0, _MAX_CHORD_INTERVAL),
        intervals[:-1] + _MAX_INTERVAL,
        intervals[1:] + _MAX_INTERVAL,
        ones * np.clip(np.array(fretboard.open_pitches[-4:]) - origin, 0, _PITCH_COUNT - 1),
        ones * INSTRUMENTS.index(instrument),
        ones * (fretboard.capo > 0),
    ]
    indices = np.hstack([group + offset for group, offset in zip(groups, _GROUP_OFFSETS, strict=True)])
    indices[:, : 2 * MAX_CHORD_SIZE] *= np.hstack([is_note, is_note])
    return indices.astype(np.int16)


@cache
def _load_weights() -> dict[str, FloatArray]:
    return {name: weight.astype(np.float32) for name, weight in load_file(WEIGHTS_PATH).items()}


def compute_fretboard_logits(chords: Sequence[Sequence[int]], fretboard: FretboardSpec, instrument: str) -> FloatArray:
    """Return [chord, string index, fret]. A softmax over the locations of one pitch gives its string's probability."""
    weights = _load_weights()
    hidden = weights["embedding.weight"][encode_chords(chords, fretboard, instrument)].sum(axis=1)
    for index, dilation in enumerate(DILATIONS):
        padded = np.pad(_apply_layer_norm(hidden), ((dilation, dilation), (0, 0)))
        taps = np.hstack([padded[start : start + len(hidden)] for start in (0, dilation, 2 * dilation)])
        hidden += np.maximum(taps @ weights[f"layers.{index}.weight"].T + weights[f"layers.{index}.bias"], 0)
    logits: FloatArray = _apply_layer_norm(hidden) @ weights["head.weight"].T + weights["head.bias"]
    return logits.reshape(len(chords), STRING_COUNT, FRET_COUNT)


def compute_shape_costs(chords: Sequence[ChordNotes], fretboard: FretboardSpec, instrument: str) -> list[FloatArray]:
    """Return, for each chord, the sum over its new notes of the negative log-probability of each shape's strings."""
    pitch_lists = [[note.pitch for note in chord if not note.is_held] or [chord[0].pitch] for chord in chords]
    logits = compute_fretboard_logits(pitch_lists, fretboard, instrument)
    chord_indices = np.repeat(range(len(chords)), [len(chord) for chord in chords])
    frets = np.subtract.outer([note.pitch for chord in chords for note in chord], fretboard.open_pitches)
    string_indices = np.arange(len(fretboard.open_pitches)).clip(max=STRING_COUNT - 1)
    note_logits = logits[chord_indices[:, None], string_indices, frets.clip(0, MAX_FRET)]
    note_costs = to_costs(note_logits, (frets >= 0) & (frets <= MAX_FRET))
    note_costs[[note.is_held for chord in chords for note in chord]] = 0
    shape_strings = {chord: np.array(find_shapes(chord, fretboard))[..., 0] - 1 for chord in set(chords)}
    starts = accumulate(map(len, chords), initial=0)
    return [
        note_costs[np.arange(start, start + len(chord)), shape_strings[chord]].sum(axis=1)
        for chord, start in zip(chords, starts, strict=False)
    ]


def _apply_layer_norm(hidden: FloatArray) -> FloatArray:
    normalized: FloatArray = (hidden - hidden.mean(1, keepdims=True)) / np.sqrt(hidden.var(1, keepdims=True) + 1e-5)
    return normalized
