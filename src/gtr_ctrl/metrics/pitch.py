"""Pitch metrics."""

import math
from collections import Counter

from gtr_ctrl.score import Beat, Score
from gtr_ctrl.score.instruments import BASS, CLEAN, DISTORTED, get_track_instrument

type _PitchClassesByOnset = dict[tuple[int, int], set[int]]  # the key is (bar index, tick)


def compute_pitch_class_entropy(score: Score, *, dead_notes: bool = True) -> float | None:
    """Return PCE as in MusPy 0.5.0: the entropy in bits of the pitch-class histogram of all tracks except drums.

    A tied note counts once. `dead_notes=False` excludes dead notes. Return None without pitched notes.
    """
    histogram = [0] * 12
    for track in score.tracks:
        if track.drums:
            continue
        open_pitches = (0, *track.open_pitches)  # indexed by 1-based string number
        # A song has few distinct bars, and they have few distinct beats, so each is processed once.
        beat_counts: dict[Beat, int] = {}
        for bar, count in Counter(track.bars).items():
            for voice in bar.voices:
                for beat in voice:
                    beat_counts[beat] = beat_counts.get(beat, 0) + count
        for beat, count in beat_counts.items():
            if beat.grace:
                continue
            for note in beat.notes:
                if not note.tie and (dead_notes or not note.dead):
                    histogram[(open_pitches[note.string] + note.fret) % 12] += count
    total = sum(histogram)
    return sum(count / total * math.log2(total / count) for count in histogram if count) if total else None


def compute_bass_fit(score: Score) -> float | None:
    """Return the fraction of simultaneous bass and guitar onsets that share a pitch class. None if there are none."""
    bass_onsets: _PitchClassesByOnset = {}
    guitar_onsets: _PitchClassesByOnset = {}
    for track in score.tracks:
        instrument = get_track_instrument(track)
        if instrument not in (BASS, CLEAN, DISTORTED):
            continue
        onsets = bass_onsets if instrument == BASS else guitar_onsets
        for bar_index, bar in enumerate(track.bars):
            for tick, beat in bar.timed_beats():
                pitch_classes = {track.pitch(note.string, note.fret) % 12 for note in beat.notes if not note.tie}
                if pitch_classes and not beat.grace:
                    onsets.setdefault((bar_index, tick), set()).update(pitch_classes)
    fits = [bool(bass_onsets[onset] & guitar_onsets[onset]) for onset in bass_onsets if onset in guitar_onsets]
    return sum(fits) / len(fits) if fits else None
