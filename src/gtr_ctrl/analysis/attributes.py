"""Estimates of note density, difficulty and a guitar's role."""

from collections.abc import Sequence
from functools import lru_cache
from statistics import fmean, median

from gtr_ctrl.score import QUARTER, Beat, Note, Score, Track, TrackBar
from gtr_ctrl.score.instruments import BASS, CLEAN, DISTORTED, LEAD, RHYTHM, get_program_instrument

# The cost model for difficulty. The unit is one onset on a new single note: _ONSET_COST + _FINGERING_CHANGE_COST.
_ONSET_COST = 0.5
_FINGERING_CHANGE_COST = 0.5
_EXTRA_FINGER_COST = 0.3
_SHIFT_COST_PER_FRET = 0.3
_EASY_TECHNIQUE_COST = 0.5
_MEDIUM_TECHNIQUE_COST = 1.5
_HARD_TECHNIQUE_COST = 3.0
_FREE_SPAN_FRETS = 2  # each further fret of stretch costs 1
_FREE_SHIFT_FRETS = 2


def _list_onset_beats(bar: TrackBar) -> list[Beat]:
    """Return the beats that have a note that is not tied."""
    return [beat for voice in bar.voices for beat in voice if any(not note.tie for note in beat.notes)]


@lru_cache(maxsize=4096)
def _count_onsets(bar: TrackBar) -> int:
    return len(_list_onset_beats(bar))


def compute_density(score: Score, bar_indices: Sequence[int] | None = None) -> float | None:
    """Return onsets per quarter note, averaged over every track's bars with onsets. None if there are none."""
    densities = [
        onset_count * QUARTER / score.bars[bar_index].metre.ticks
        for bar_index in (range(len(score.bars)) if bar_indices is None else bar_indices)
        for track in score.tracks
        if (onset_count := _count_onsets(track.bars[bar_index]))
    ]
    return fmean(densities) if densities else None


def _compute_technique_cost(note: Note) -> float:
    cost = 0.0
    if note.hammer or note.slides or note.vibrato or note.grace:
        cost += _EASY_TECHNIQUE_COST
    if note.bend or note.harmonic:
        cost += _MEDIUM_TECHNIQUE_COST
    if note.trill or note.tremolo:
        cost += _HARD_TECHNIQUE_COST
    return cost


@lru_cache(maxsize=4096)
def _compute_bar_cost(bar: TrackBar) -> float:
    cost = 0.0
    hand_position = 0  # the lowest fret of the latest fretted chord; 0 before the first
    previous_fingering: list[tuple[int, int]] = []
    for beat in _list_onset_beats(bar):
        beat_technique_cost = _MEDIUM_TECHNIQUE_COST if beat.technique or beat.whammy else 0.0
        cost += max(map(_compute_technique_cost, beat.notes)) + beat_technique_cost + _ONSET_COST
        fingering = [(note.string, note.fret) for note in beat.notes]
        if fingering == previous_fingering:
            continue
        previous_fingering = fingering
        cost += _FINGERING_CHANGE_COST
        if frets := [note.fret for note in beat.notes if note.fret and not note.dead]:
            lowest_fret = min(frets)
            shift = abs(lowest_fret - hand_position) if hand_position else 0
            cost += (
                _EXTRA_FINGER_COST * (len(frets) - 1)
                + max(max(frets) - lowest_fret - _FREE_SPAN_FRETS, 0)
                + _SHIFT_COST_PER_FRET * max(shift - _FREE_SHIFT_FRETS, 0)
            )
            hand_position = lowest_fret
    return cost


def compute_difficulty(
    score: Score, bar_indices: Sequence[int] | None = None, tempos: Sequence[float] | None = None
) -> float | None:
    """Return the highest mean cost per second of any guitar or bass track, or None if none has onsets.

    The cost counts onsets, stretches, position shifts and techniques. `tempos` is a precomputed `score.bar_tempos`.
    """
    tempos = tempos or score.bar_tempos
    if bar_indices is None:
        bar_indices = range(len(score.bars))
    difficulties = []
    for track in score.tracks:
        if track.drums or get_program_instrument(track.mixer.program) not in (DISTORTED, CLEAN, BASS):
            continue
        costs_per_second = [
            cost * tempos[bar_index] / 60 * QUARTER / score.bars[bar_index].metre.ticks
            for bar_index in bar_indices
            if (cost := _compute_bar_cost(track.bars[bar_index]))
        ]
        if costs_per_second:
            difficulties.append(fmean(costs_per_second))
    return max(difficulties, default=None)


def estimate_role(track: Track, bar_indices: range) -> str | None:
    """Return LEAD for high single notes, RHYTHM for chords or low notes, and None if the bars are ambiguous."""
    distinct_bars = set(track.bars[bar_indices.start : bar_indices.stop])
    beats = [beat for bar in distinct_bars for beat in _list_onset_beats(bar)]
    if not beats:
        return None
    mean_polyphony = fmean([len(beat.notes) for beat in beats])
    bass_pitches = [track.pitch(beat.notes[-1].string, beat.notes[-1].fret) for beat in beats]
    register = median(bass_pitches) - track.tuning[0]  # semitones above the highest open string
    if mean_polyphony < 1.5 and register >= -4:
        return LEAD
    if mean_polyphony >= 2 or register <= -12:
        return RHYTHM
    return None
