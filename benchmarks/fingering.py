"""String accuracy and playability on held-out guitar parts given as bare pitches, and the speed of a MIDI import.

python -m benchmarks.fingering CORPUS [--split test] [--songs 150] [--speed]
"""

import argparse
import random
import time
from collections import Counter, defaultdict

import gtr_ctrl
from gtr_ctrl.corpus.database import Corpus
from gtr_ctrl.fingering import assign_strings
from gtr_ctrl.score import QUARTER, Beat, Note, TrackBar, replace

BAR_COUNT = 48
GUITAR_PROGRAMS = range(24, 32)


def strip_track(track):
    """Keep pitches, durations, voices and ties. A note's string is its rank in the beat, or its tie origin's."""
    bars, latest_strings = [], defaultdict(dict)
    for bar in track.bars:
        voices = []
        for voice_index, voice in enumerate(bar.voices):
            beats, strings = [], latest_strings[voice_index]
            for beat in voice:
                pitches = {track.pitch(note.string, note.fret): note for note in beat.notes if not note.dead}
                tied = {pitch: strings[pitch] for pitch, note in pitches.items() if note.tie and pitch in strings}
                free_strings = (string for string in range(1, 11) if string not in tied.values())
                if pitches:
                    strings.clear()
                strings |= {pitch: tied.get(pitch) or next(free_strings) for pitch in sorted(pitches, reverse=True)}
                notes = [Note(strings[pitch], pitch, tie=pitch in tied) for pitch in pitches]
                beats.append(Beat(beat.duration, tuple(sorted(notes, key=lambda note: note.string)), beat.grace))
            voices.append(tuple(beats))
        bars.append(TrackBar(tuple(voices)))
    return replace(track, tuning=(0,) * 10, capo=0, partial_capo=None, bars=tuple(bars))


def iter_beats(track):
    return (beat for bar in track.bars for voice in bar.voices for beat in voice)


def count_errors(original, fingered):
    """The lowest-fret rule gives each note, from the highest, the free string with the lowest fret."""
    counts = Counter()
    for expected_beat, beat in zip(iter_beats(original), iter_beats(fingered), strict=True):
        strings = {fingered.pitch(note.string, note.fret): note.string for note in beat.notes}
        free_strings = dict(enumerate(original.open_pitches, 1))
        for note in sorted(expected_beat.notes, key=lambda note: -original.pitch(note.string, note.fret)):
            pitch = original.pitch(note.string, note.fret)
            frets = {string: pitch - open_pitch for string, open_pitch in free_strings.items() if open_pitch <= pitch}
            lowest_string = min(frets, key=frets.get, default=None)
            free_strings.pop(lowest_string, None)
            if not (note.tie or note.dead):
                counts["notes"] += 1
                counts["errors"] += strings.get(pitch) != note.string
                counts["lowest_fret_errors"] += lowest_string != note.string
    return counts


def count_unplayable_chords(track):
    """One note per string, frets 0 to 24, and at most four different frets within five."""
    chords = defaultdict(list)
    for bar_index, bar in enumerate(track.bars):
        for tick, beat in bar.timed_beats():
            if beat.notes and not beat.grace:
                chords[bar_index, tick] += beat.notes
    count = 0
    for notes in chords.values():
        frets = sorted({note.fret for note in notes if note.fret}) or [1]
        is_reachable = frets[0] > 0 and frets[-1] + track.capo <= 24 and frets[-1] - frets[0] < 5 and len(frets) <= 4
        count += not is_reachable or len({note.string for note in notes}) < len(notes)
    return Counter(chords=len(chords), unplayable=count)


def iter_guitar_parts(corpus, split, song_count):
    """Yield a one-track Score for a random guitar of each song, from its first note."""
    rng = random.Random(0)
    for song in rng.sample(corpus.get_split(split), song_count):
        score = corpus.load_score(song)
        guitars = [
            track
            for track in score.tracks
            if not track.drums and track.mixer.program in GUITAR_PROGRAMS and min(track.tuning) > 0
            if len(track.tuning) >= 6 and any(bar.note_count for bar in track.bars)
        ]
        if guitars:
            track = rng.choice(guitars).merge_partial_capo()
            start = next(index for index, bar in enumerate(track.bars) if bar.note_count)
            yield replace(score, tracks=(track,)).only_bars(range(start, min(start + BAR_COUNT, len(track.bars))))


def measure_accuracy(corpus, split, song_count):
    models = {"with it": gtr_ctrl.Model(), "without the generative model": None}
    totals = defaultdict(Counter)
    for score in iter_guitar_parts(corpus, split, song_count):
        (track,) = score.tracks
        bare_score = replace(score, tracks=(strip_track(track),))
        for name, model in models.items():
            (fingered,) = assign_strings(bare_score, 0, model, tuning=track.tuning, capo=track.capo).score.tracks
            totals[name] += count_errors(track, fingered) + count_unplayable_chords(fingered) + Counter(parts=1)
    for name, counts in totals.items():
        print(
            f"{name}: {counts['parts']} parts, {counts['notes']:,} notes, "
            f"accuracy {1 - counts['errors'] / counts['notes']:.1%}, "
            f"lowest fret {1 - counts['lowest_fret_errors'] / counts['notes']:.1%}, "
            f"error ratio {counts['errors'] / counts['lowest_fret_errors']:.2f}, "
            f"{counts['unplayable']} of {counts['chords']:,} chords unplayable"
        )


def measure_speed(corpus, split, song_count):
    """Compare CPU time on five-track songs of 3.5 to 4.5 minutes, exported as MIDI. The model is already loaded."""
    gtr_ctrl.add_track(gtr_ctrl.generate(bars=1, seed=0)[0].score, "bass", seed=0)
    for song in random.Random(0).sample(songs := corpus.get_split(split), len(songs)):
        score = corpus.load_score(song)
        minutes = sum(bar.metre.ticks / QUARTER / bpm for bar, bpm in zip(score.bars, score.bar_tempos, strict=True))
        if len(score.tracks) != 5 or not 3.5 <= minutes <= 4.5 or any(bar.repeat_plays for bar in score.bars):
            continue
        data = gtr_ctrl.dumps(score, "midi").data
        start_time = time.process_time()
        imported = gtr_ctrl.loads(data)
        import_time = time.process_time()
        gtr_ctrl.add_track(imported, "guitar", seed=0)
        print(f"import {import_time - start_time:.2f} s, add-track {time.process_time() - import_time:.2f} s")
        if not (song_count := song_count - 1):
            break


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus")
    parser.add_argument("--split", default="test")
    parser.add_argument("--songs", type=int, default=150)
    parser.add_argument("--speed", action="store_true")
    options = parser.parse_args()
    (measure_speed if options.speed else measure_accuracy)(Corpus(options.corpus), options.split, options.songs)


if __name__ == "__main__":
    main()
