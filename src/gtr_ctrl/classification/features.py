"""Hashed bag-of-features vectors: counts of chord shapes, intervals, rhythms, drums, effects, sounds and tempo.

The `repr` of each feature key determines its index in trained weights, so the labels here must never change.
"""

import zlib
from collections import Counter
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from gtr_ctrl.score import QUARTER, Score, Track, TrackBar
from gtr_ctrl.score.instruments import get_track_instrument

FEATURE_COUNT = 2**13  # hash buckets
_EFFECTS: tuple[str, ...] = (
    "tie",
    "dead",
    "ghost",
    "palm_mute",
    "let_ring",
    "hammer",
    "vibrato",
    "slides",
    "bend",
    "harmonic",
    "grace",
    "trill",
    "tremolo",
    "staccato",
    "accent",
)

FeatureKey = tuple[object, ...]


def _iter_bar_features(track: Track, bar: TrackBar) -> Iterator[FeatureKey]:
    yield "voices", len(bar.voices)
    previous_pitch = 0
    interval = 0  # semitones
    length = 0  # 48ths of a quarter note
    for tick, beat in bar.timed_beats():
        previous_length = length
        length = beat.ticks * 48 // QUARTER
        yield "length", length, bool(beat.notes)
        yield "lengths", previous_length, length
        if not (pitches := sorted(track.pitch(note.string, note.fret) for note in beat.notes)):
            continue
        if track.drums:
            yield "drums", *pitches
            yield from (("drum", drum, tick * 4 // QUARTER % 8) for drum in pitches)
            continue
        yield "shape", *(pitch - pitches[0] for pitch in pitches[1:])
        yield "lowest", pitches[0]
        yield "fret", beat.notes[-1].fret
        yield "onset", tick * 4 // QUARTER
        if previous_pitch:
            previous_interval = interval
            interval = max(min(pitches[0] - previous_pitch, 13), -13)
            yield "step", interval, len(pitches) > 1
            yield "steps", previous_interval, interval
        previous_pitch = pitches[0]
        yield from (("effect", name) for name in _EFFECTS if getattr(beat.notes[-1], name))


def extract_features(score: Score) -> NDArray[np.float32]:
    """Return a unit vector [FEATURE_COUNT]. Counts are per bar, so that an excerpt resembles its song."""
    counts: Counter[tuple[str, FeatureKey]] = Counter()
    sounding_bar_indices = set()
    for track in score.tracks:
        instrument = get_track_instrument(track)
        bar_indices = [bar_index for bar_index, bar in enumerate(track.bars) if bar.note_count]
        sounding_bar_indices.update(bar_indices)
        for bar, count in Counter(track.bars[bar_index] for bar_index in bar_indices).items():
            for feature in (
                *_iter_bar_features(track, bar),
                ("sound", track.mixer.program),
                ("tuning", *track.tuning),
                ("bar",),
            ):
                counts[instrument, feature] += count
    tempos = score.bar_tempos
    for bar_index in sounding_bar_indices:
        metre, swing = score.bars[bar_index].metre, score.bars[bar_index].swing
        for feature in (("tempo", tempos[bar_index] // 20), ("metre", metre.beats, metre.unit), (swing,)):
            counts["band", feature] += 2
    indices = [zlib.crc32(repr(feature).encode()) % FEATURE_COUNT for feature in counts]
    bucket_counts = np.bincount(indices, list(counts.values()), FEATURE_COUNT)
    vector = np.log1p(8 * bucket_counts / max(len(sounding_bar_indices), 1)).astype(np.float32)
    return vector / np.float32(max(float(np.linalg.norm(vector)), 1e-9))
