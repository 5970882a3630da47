"""Whole songs: whether the lead owns the solo and rests in verses, and the choruses, fills and endings.

python -m benchmarks.songs [--takes 4] [--seed 0] [--model DIRECTORY]

Every figure is counted from the notes of the finished Score, with none of the sampler's labels.
"""

import argparse
from collections import Counter
from itertools import pairwise

import gtr_ctrl
from gtr_ctrl.score.pitches import parse_pitch_class

FORM = "verse chorus solo outro:2"
# The last band has no roles, and None is a band of the model's choice.
BANDS = {
    "metal": "distorted:rhythm,distorted:lead,bass,drums",
    "rock": None,
    "blues": "clean:rhythm,clean:lead,bass,drums",
    "pop": "clean:rhythm,distorted:lead,bass,drums",
    "punk": "distorted,distorted,bass,drums",
}
TOMS = {41, 43, 45, 47, 48, 50}
CADENTIAL_INTERVALS = {1, 5, 7, 10, 11}  # semitones from the tonic up to the bass note before it


def list_onsets(bar):
    return [(tick, note) for tick, beat in bar.timed_beats() for note in beat.notes if not note.tie]


def is_solo(bars):
    """At least 7 of 8 bars have notes, 6 are distinct in rhythm or pitch, and one note has a lead technique."""
    patterns = [tuple((tick, note.string, note.fret) for tick, note in list_onsets(bar)) for bar in bars]
    played = [pattern for pattern in patterns if pattern]
    notes = [note for bar in bars for _, beat in bar.timed_beats() for note in beat.notes]
    has_technique = any(note.bend or note.slides or note.hammer or note.vibrato for note in notes)
    return len(played) >= 7 and len(set(played)) >= 6 and has_technique


def has_cadence(take):
    """The bass opens the last bar on the tonic, and the bar before on a degree that leads to it."""
    bass = next((track for track in take.score.tracks if track.name == "Bass"), take.score.tracks[0])
    openings = [
        [bass.pitch(note.string, note.fret) for tick, note in list_onsets(bar) if tick == 0] for bar in bass.bars[-2:]
    ]
    if not all(openings):
        return False
    before, last = ((min(pitches) - parse_pitch_class(take.key.split()[0])) % 12 for pitches in openings)
    return last == 0 and before in CADENTIAL_INTERVALS


def measure_song(take):
    """Yield (name of a figure, whether this instance satisfies it)."""
    score = take.score
    starts = [index for index, bar in enumerate(score.bars) if bar.marker]
    spans = {score.bars[start].marker.text: slice(start, stop) for start, stop in pairwise([*starts, len(score.bars)])}
    lead = next(track for track in score.tracks if track.name == "Lead Guitar")

    def count_notes(name):
        return sum(len(list_onsets(bar)) for track in score.tracks for bar in track.bars[spans[name]])

    yield "solos with 7 of 8 bars, 6 distinct, and a technique", is_solo(lead.bars[spans["Solo"]])
    yield "verses in most of which the lead rests", sum(bar.note_count > 0 for bar in lead.bars[spans["Verse"]]) < 4
    yield "choruses with more notes than the verse", count_notes("Chorus") > count_notes("Verse")
    for drums in (track for track in score.tracks if track.drums):
        for start in starts[1:]:
            tom_count = sum(note.fret in TOMS for _, note in list_onsets(drums.bars[start - 1]))
            yield "new sections after three or more tom strokes", tom_count >= 3
    yield "songs that end with a cadence in the bass", has_cadence(take)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--takes", type=int, default=4, help="for each genre")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--model")
    options = parser.parse_args()
    model = gtr_ctrl.Model(options.model)
    hits, totals = Counter(), Counter()
    for seed, (genre, band) in enumerate(BANDS.items(), options.seed):
        for take in gtr_ctrl.generate(genre, band, form=FORM, seed=seed, takes=options.takes, model=model):
            for name, is_satisfied in measure_song(take):
                hits[name] += is_satisfied
                totals[name] += 1
                if not is_satisfied:
                    print(f"{genre}, seed {take.seed}, misses: {name}", flush=True)
    for name, total in totals.items():
        print(f"{name}: {hits[name]} of {total}")


if __name__ == "__main__":
    main()
