"""Compares pitch-class entropy and groove consistency with MusPy's: maximum difference, and speed on loaded songs.

python -m benchmarks.metrics TABS [--sample 200]
"""

import argparse
import math
import random
import time
from collections import defaultdict
from pathlib import Path

import muspy

import gtr_ctrl
from gtr_ctrl.formats.discovery import find_tabs
from gtr_ctrl.metrics import pitch, rhythm
from gtr_ctrl.score import QUARTER

RESOLUTION = 960  # ticks per quarter note


def convert_to_muspy(score):
    """Convert without expanding repeats. A tie extends the track's last note, which only affects the song's length."""
    tracks = []
    for track in score.tracks:
        notes, start = [], 0
        for bar_index, bar in enumerate(track.bars):
            for tick, beat in bar.timed_beats():
                onset, end = ((start + tick + length) * RESOLUTION // QUARTER for length in (0, beat.ticks))
                for note in () if beat.grace else beat.notes:
                    if not note.tie:
                        notes.append(muspy.Note(onset, track.pitch(note.string, note.fret), end - onset))
                    elif notes:
                        notes[-1].end = max(notes[-1].end, end)
            start += score.bar_ticks(bar_index)
        tracks.append(muspy.Track(is_drum=track.drums, notes=notes))
    return muspy.Music(resolution=RESOLUTION, tracks=tracks)


def time_call(function, *arguments):
    """Return the result and the CPU seconds."""
    start = time.process_time()
    return function(*arguments), time.process_time() - start


def compute_difference(actual, expected):
    """An undefined metric is None here and NaN in MusPy. If only one is undefined, the difference is 1."""
    if actual is None or math.isnan(expected):
        return 0.0 if actual is None and math.isnan(expected) else 1.0
    return abs(actual - expected)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tabs", type=Path)
    parser.add_argument("--sample", type=int, default=200)
    options = parser.parse_args()
    own_seconds, muspy_seconds, max_differences = defaultdict(float), defaultdict(float), defaultdict(float)
    for path in random.Random(3).sample(find_tabs(options.tabs), options.sample):
        score = gtr_ctrl.load(path)
        music = convert_to_muspy(score)
        cells_per_bar = score.bars[0].metre.ticks * RESOLUTION // QUARTER
        for name, metric, muspy_call in (
            ("PCE", pitch.compute_pitch_class_entropy, (muspy.pitch_class_entropy, music)),
            ("GC", rhythm.compute_groove_consistency, (muspy.groove_consistency, music, cells_per_bar)),
        ):
            actual, seconds = time_call(metric, score)
            own_seconds[name] += seconds
            expected, seconds = time_call(*muspy_call)
            muspy_seconds[name] += seconds
            max_differences[name] = max(max_differences[name], compute_difference(actual, expected))
    for name, difference in max_differences.items():
        speedup = muspy_seconds[name] / own_seconds[name]
        print(f"{name}: differs by at most {difference:.1e} on {options.sample} songs; {speedup:.2f}x as fast")


if __name__ == "__main__":
    main()
