"""Chroma features, and key and chord estimation by template matching."""

from collections.abc import Sequence
from functools import cache

import numpy as np
from numpy.typing import NDArray

from gtr_ctrl.score import QUARTER, Score, Track, TrackBar
from gtr_ctrl.score.harmony import COMMON_MODES, MODES, Chord, Key
from gtr_ctrl.score.progressions import find_blues_key

# Shape [bar, half of the bar, channel, pitch class], in quarter notes of duration. Channel _ALL_NOTES counts every
# note. Channel _BASS_NOTES counts the lowest note of each beat, with a weight that doubles for each octave down.
Chroma = NDArray[np.float64]
_ALL_NOTES = 0
_BASS_NOTES = 1
_CHROMA_SHAPE = (2, 2, 12)  # of one bar
_HALF_BAR_SIZE = 2 * 12
_BASS_REFERENCE_PITCH = 40  # has weight 1

MIN_CHORD_TONE_SHARE = 0.7  # a chord fits a bar if its tones make up at least this fraction

_KEYS = [Key(tonic, mode) for mode in COMMON_MODES for tonic in range(12)]
_DEGREE_PROBABILITIES = (0.25, 0.09, 0.13, 0.11, 0.18, 0.10, 0.10)
_OUT_OF_KEY_PROBABILITY = 0.008  # of each of the other five pitch classes
_MODE_PENALTIES = {"major": 0.0, "minor": 0.0, "lydian": 0.2, "locrian": 0.2}  # in nats; rare modes cost more
_DEFAULT_MODE_PENALTY = 0.08
_TONIC_BASS_WEIGHT = 0.5
_FIRST_AND_LAST_BAR_WEIGHTS = np.array([0.25, 0.1])

_CHORDS = [Chord(root, quality) for quality in ("", "m", "7", "maj7", "m7", "sus4", "dim") for root in range(12)]
_DIATONIC_CHORD_BONUS = 0.03
_COMPLEX_CHORD_PENALTY = 0.2  # for every quality except the major and minor triads
_ROOT_BASS_WEIGHT = 0.3
_MIN_SPLIT_GAIN = 0.15  # in chord tone share, for two chords in a bar to replace one


def _to_multi_hot(pitch_class_sets: Sequence[int]) -> NDArray[np.float64]:
    """Return shape [len(pitch_class_sets), 12]."""
    return np.array([[mask >> bit & 1 for bit in range(12)] for mask in pitch_class_sets], np.float64)


def _normalize_rows(weights: NDArray[np.float64]) -> NDArray[np.float64]:
    """Scale the last axis to sum to 1. A row of zeros stays zero."""
    normalized: NDArray[np.float64] = weights / np.maximum(weights.sum(axis=-1, keepdims=True), 1e-12)
    return normalized


def _compute_bar_chroma(track: Track, bar: TrackBar, middle_tick: int) -> list[float]:
    """Return the chroma of one bar, flattened from _CHROMA_SHAPE."""
    weights = [0.0] * (2 * _HALF_BAR_SIZE)
    for tick, beat in bar.timed_beats():
        if pitches := [track.pitch(note.string, note.fret) for note in beat.notes if not note.dead]:
            beat_ticks = beat.ticks
            first_half_ticks = min(max(middle_tick - tick, 0), beat_ticks)
            bass_pitch = min(pitches)
            bass_weight = 2 ** ((_BASS_REFERENCE_PITCH - bass_pitch) / 12)
            for offset, ticks in ((0, first_half_ticks), (_HALF_BAR_SIZE, beat_ticks - first_half_ticks)):
                if ticks:
                    quarters = ticks / QUARTER
                    for pitch in pitches:
                        weights[offset + pitch % 12] += quarters
                    weights[offset + 12 + bass_pitch % 12] += quarters * bass_weight
    return weights


def compute_chroma(score: Score, bar_indices: Sequence[int] | None = None) -> Chroma:
    """Return the chroma of the bars `bar_indices` (default: all), summed over all tracks except drums."""
    if bar_indices is None:
        bar_indices = range(len(score.bars))
    chroma = np.zeros((len(bar_indices), 2 * _HALF_BAR_SIZE))
    for track in score.tracks:
        if not track.drums and bar_indices:
            keys = [(track.bars[index], score.bars[index].metre.ticks // 2) for index in bar_indices]
            row_indices = {key: index for index, key in enumerate(dict.fromkeys(keys))}
            distinct_rows = np.array([_compute_bar_chroma(track, *key) for key in row_indices])
            chroma += distinct_rows[[row_indices[key] for key in keys]]
    return chroma.reshape(-1, *_CHROMA_SHAPE)


def _compute_pitch_class_distribution(chroma: Chroma) -> NDArray[np.float64]:
    return _normalize_rows(chroma[:, :, _ALL_NOTES].sum(axis=(0, 1)))


def find_bar_roots(chroma: Chroma) -> list[int | None]:
    """Return the main bass pitch class of the first half of each bar, or None where that half is silent."""
    return [int(bass.argmax()) if bass.any() else None for bass in chroma[:, 0, _BASS_NOTES]]


def compute_share_within(chroma: Chroma, pitch_classes: int) -> float:
    """Return the fraction of the total note duration that is in the set `pitch_classes`."""
    return float(_compute_pitch_class_distribution(chroma) @ _to_multi_hot([pitch_classes])[0])


def find_common_pitch_classes(chroma: Chroma, min_share: float) -> int:
    """Return the set of pitch classes that each have at least `min_share` of the total note duration."""
    is_common = _compute_pitch_class_distribution(chroma) >= min_share
    return sum(1 << int(pitch_class) for pitch_class in np.flatnonzero(is_common))


@cache
def _build_key_profiles() -> NDArray[np.float64]:
    """Return log probabilities minus the mode penalty, with shape [key, pitch class]."""
    profiles = np.full((len(_KEYS), 12), _OUT_OF_KEY_PROBABILITY)
    for profile, key in zip(profiles, _KEYS, strict=True):
        profile[[(key.tonic + interval) % 12 for interval in MODES[key.mode].intervals]] = _DEGREE_PROBABILITIES
        profile *= np.exp(-_MODE_PENALTIES.get(key.mode, _DEFAULT_MODE_PENALTY))
    np.log(profiles, out=profiles)
    return profiles


def estimate_key(chroma: Chroma) -> Key | None:
    """Return the key with the highest score, or None without notes.

    The score is the mean log-likelihood of the notes, plus a bonus for the tonic's share of the bass notes: overall,
    in the first bar and in the last bar.
    """
    sounding_bars = chroma[chroma.any(axis=(1, 2, 3))].sum(axis=1)  # [bar, channel, pitch class]
    if not len(sounding_bars):
        return None
    note_shares, bass_shares = _normalize_rows(sounding_bars.sum(axis=0))
    edge_bass_shares = _normalize_rows(sounding_bars[[0, -1], _BASS_NOTES])
    tonic_bonuses = _TONIC_BASS_WEIGHT * bass_shares + _FIRST_AND_LAST_BAR_WEIGHTS @ edge_bass_shares
    key_scores = _build_key_profiles() @ note_shares + np.tile(tonic_bonuses, len(COMMON_MODES))
    return _KEYS[int(key_scores.argmax())]


def estimate_key_from_chords(chords: Sequence[Sequence[Chord]]) -> Key | None:
    """Return the key of a progression, given as chords per bar. It is cyclic, so it ends on its first chord."""
    progression = [chord for bar_chords in chords for chord in bar_chords]
    if blues_key := find_blues_key(progression):
        return blues_key
    tones = _to_multi_hot([chord.pitch_classes for chord in progression])
    roots = _to_multi_hot([1 << chord.root for chord in progression])
    chroma = np.stack([tones, roots], axis=1)  # [chord, channel, pitch class]
    return estimate_key(np.concatenate((chroma, chroma[:1]))[:, None])


def _get_chord_prior(chord: Chord, key: Key | None) -> float:
    is_diatonic = key is not None and not chord.pitch_classes & ~key.pitch_classes
    bonus = _DIATONIC_CHORD_BONUS if is_diatonic else 0.0
    return bonus if chord.quality in ("", "m") else bonus - _COMPLEX_CHORD_PENALTY


def estimate_chords(chroma: Chroma, key: Key | None) -> list[tuple[Chord, ...]]:
    """Return for each bar one chord, one for each half, or none if none fits. `key` decides a power chord's third."""
    templates = _to_multi_hot([chord.pitch_classes for chord in _CHORDS])
    # [bar, span, channel, pitch class]. The spans are the whole bar, its first half and its second half.
    spans = _normalize_rows(np.concatenate((chroma.sum(axis=1, keepdims=True), chroma), axis=1))
    tone_shares = spans[:, :, _ALL_NOTES] @ templates.T  # [bar, span, chord]
    root_shares = spans[:, :, _BASS_NOTES][..., [chord.root for chord in _CHORDS]]
    chord_scores = tone_shares + _ROOT_BASS_WEIGHT * root_shares + [_get_chord_prior(chord, key) for chord in _CHORDS]
    best_indices = chord_scores.argmax(axis=2)  # [bar, span]
    best_shares = np.take_along_axis(tone_shares, best_indices[..., None], 2)[..., 0]
    chords: list[tuple[Chord, ...]] = []
    for (whole, first, second), (whole_share, *half_shares) in zip(
        best_indices.tolist(), best_shares.tolist(), strict=True
    ):
        if first != second and min(half_shares) >= max(whole_share + _MIN_SPLIT_GAIN, MIN_CHORD_TONE_SHARE):
            chords.append((_CHORDS[first], _CHORDS[second]))
        elif whole_share >= MIN_CHORD_TONE_SHARE:
            chords.append((_CHORDS[whole],))
        else:
            chords.append(())
    return chords
