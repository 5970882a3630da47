"""Evaluates the text tab reader on real files, and on corpus songs that are exported and imported again.

python -m benchmarks.import_text [--files DIRECTORY] [--corpus CORPUS] [--split test] [--songs 200] [--model-songs 15]
"""

import argparse
import random
import time
from collections import Counter
from difflib import SequenceMatcher
from pathlib import Path

import gtr_ctrl
from gtr_ctrl.api.rhythm_selection import select_rhythms
from gtr_ctrl.corpus.database import Corpus
from gtr_ctrl.formats import registry
from gtr_ctrl.score import WHOLE, Bar, Score, TempoChange, replace

TYPED_BAR_COUNT = 32


def list_attacks(track, bar_index):
    """Return (tick, string, fret) for each note that is not a tie. A dead note has fret -1."""
    return sorted(
        {
            (tick, note.string, -1 if note.dead else note.fret)
            for tick, beat in track.bars[bar_index].timed_beats()
            for note in beat.notes
            if not note.tie and not beat.grace
        }
    )


def count_matches(original, imported):
    """Count the attacks on fretted tracks, and those with the same track, bar, string and fret, in order."""
    counts = Counter()
    for track_index, track in enumerate(original.tracks):
        for bar_index in range(0 if track.drums else len(original.bars)):
            expected = list_attacks(track, bar_index)
            is_present = track_index < len(imported.tracks) and bar_index < len(imported.bars)
            actual = list_attacks(imported.tracks[track_index], bar_index) if is_present else []
            matcher = SequenceMatcher(None, [item[1:] for item in expected], [item[1:] for item in actual], False)
            counts["attacks"] += len(expected)
            counts["frets"] += sum(block.size for block in matcher.get_matching_blocks())
            counts["onsets"] += len(set(expected) & set(actual))
    return counts


def extract_guitar_part(score):
    """Return the opening bars of the six-string track with the most notes, in 4/4 only, or None."""
    tracks = [track for track in score.tracks if not track.drums and len(track.tuning) == 6 and any(track.tuning)]
    if not tracks:
        return None
    track = max(tracks, key=lambda track: sum(bar.note_count for bar in track.bars))
    indices = [
        index
        for index, bar in enumerate(score.bars)
        if (bar.metre.beats, bar.metre.unit) == (4, 4) and track.bars[index].note_count and not bar.pickup
    ][:TYPED_BAR_COUNT]
    track = replace(track, bars=tuple(track.bars[index] for index in indices))
    return Score((Bar(),) * len(indices), (track,), TempoChange(120.0)) if indices else None


def type_loosely(score, rng):
    """Write the one track of `score` with imprecise spacing: the gap grows with the root of the duration, plus noise."""
    track = score.tracks[0]
    sixteenth = WHOLE // 16
    staves = []
    for start in range(0, len(score.bars), 2):
        rows = [f"{label}|" for label in "eBGDAE"]
        for bar_index in range(start, min(start + 2, len(score.bars))):
            attacks = list_attacks(track, bar_index)
            ticks = sorted({0, *(tick for tick, _, _ in attacks)})
            rows = [f"{row}-" for row in rows]
            for tick, next_tick in zip(ticks, [*ticks[1:], max(16 * sixteenth, ticks[-1] + 1)], strict=True):
                cells = {string: "x" if fret < 0 else str(fret) for onset, string, fret in attacks if onset == tick}
                dash_count = max(round(2 * ((next_tick - tick) / sixteenth) ** 0.7 - 1 + rng.gauss(0, 0.3)), 1)
                width = max(map(len, cells.values()), default=1) + dash_count
                rows = [row + cells.get(string, "").ljust(width, "-") for string, row in enumerate(rows, 1)]
            rows = [f"{row}|" for row in rows]
        staves.append("\n".join(rows))
    return "Time: 4/4\n\n" + "\n\n".join(staves) + "\n"


def measure_files(directory):
    paths = sorted(path for path in directory.iterdir() if path.name != "manifest.tsv")
    imported_count = 0
    for path in paths:
        try:
            registry.dumps(registry.load(path), "gp5")
            imported_count += 1
        except gtr_ctrl.GtrCtrlError as error:
            print(error)
    print(f"real files: {imported_count} of {len(paths)} import and convert to .gp5")


def measure_round_trips(scores):
    counts = Counter()
    for score in scores:
        try:
            imported = registry.loads(registry.dumps(score, "tab").data)
        except gtr_ctrl.GtrCtrlError as error:
            print(error)
            imported = replace(score, tracks=())
        counts += count_matches(score, imported) + Counter(songs=1, tracks=len(imported.tracks) == len(score.tracks))
    print(
        f"{counts['songs']} songs, {counts['attacks']:,} attacks: frets {counts['frets'] / counts['attacks']:.2%}, "
        f"onsets {counts['onsets'] / counts['attacks']:.1%}; all tracks in {counts['tracks']} songs"
    )


def measure_model_choice(scores):
    model = gtr_ctrl.Model()
    rng = random.Random(0)
    parts = list(filter(None, map(extract_guitar_part, scores)))
    inputs = {
        "exported": [(score, registry.dumps(score, "tab").data) for score in scores],
        "loosely spaced": [(part, type_loosely(part, rng)) for part in parts],
    }
    for name, pairs in inputs.items():
        before, after = Counter(), Counter()
        max_seconds = 0.0
        for score, text in pairs:
            start_time = time.process_time()
            imported = registry.read_data(text)
            selected = select_rhythms(imported.score, imported.rhythm_candidates, model)
            max_seconds = max(max_seconds, time.process_time() - start_time)
            before += count_matches(score, imported.score)
            after += count_matches(score, selected)
        print(
            f"{name}, {len(pairs)} songs: onsets {before['onsets'] / before['attacks']:.1%} by spacing, "
            f"{after['onsets'] / after['attacks']:.1%} with the model; the slowest took {max_seconds:.1f} CPU-seconds"
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--files", type=Path)
    parser.add_argument("--corpus")
    parser.add_argument("--split", default="test")
    parser.add_argument("--songs", type=int, default=200)
    parser.add_argument("--model-songs", type=int, default=15)
    options = parser.parse_args()
    if options.files:
        measure_files(options.files)
    if options.corpus:
        corpus = Corpus(options.corpus)
        songs = corpus.get_split(options.split)
        random.Random(0).shuffle(songs)
        if options.songs:
            measure_round_trips(map(corpus.load_score, songs[: options.songs]))
        if options.model_songs:
            measure_model_choice([corpus.load_score(song) for song in songs[: options.model_songs]])


if __name__ == "__main__":
    main()
