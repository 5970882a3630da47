"""Control adherence: genre, key, chords, levels, loops and forms, and the stability of long takes.

python -m benchmarks.controls [--takes 40] [--seed 1000] [--only genre key ...]
"""

import argparse
import random
from itertools import product
from statistics import fmean, median

import gtr_ctrl
from gtr_ctrl import defaults
from gtr_ctrl.analysis import attributes, harmony
from gtr_ctrl.classification import GENRES, linear
from gtr_ctrl.metrics import instrument_presence, rhythm
from gtr_ctrl.metrics.harmony import compute_chord_fit, compute_in_key_share
from gtr_ctrl.score import replace
from gtr_ctrl.score.instruments import get_track_instrument
from gtr_ctrl.score.parsing import parse_chords, parse_key

KEYS = ("Em", "G major", "A minor", "D dorian", "Bb major", "F# minor", "E phrygian", "C major")
PROGRESSIONS = ("Em C G D", "C G Am F", "A7 D7 A7 E7", "Dm Bb F C", "Am | F G | C | E", "D A/C# Bm G")
LEVEL_METRICS = {
    "density": (defaults.LEVELS, attributes.compute_density),
    "variation": (defaults.LEVELS, rhythm.compute_distinct_bar_share),
    "difficulty": (defaults.DIFFICULTIES, attributes.compute_difficulty),
}


def load_genre_predictors():
    return {
        "GPBERT": lambda score: gtr_ctrl.classify(score).genre,
        "linear": linear.load_default_classifier().predict_genre,
    }


def measure_genre(generate_scores, take_count):
    scores = {genre: generate_scores(genre, take_count) for genre in GENRES}
    for name, predict_genre in load_genre_predictors().items():
        accuracies = {genre: fmean(predict_genre(score) == genre for score in scores[genre]) for genre in GENRES}
        details = ", ".join(f"{genre} {accuracy:.0%}" for genre, accuracy in accuracies.items())
        yield f"{name} predicts the requested genre for {fmean(accuracies.values()):.0%}: {details}"


def measure_length(generate_scores, take_count):
    takes = [(genre, score) for genre in GENRES for score in generate_scores(genre, take_count // 4, bars=128)]
    for label, bar_indices in (("first", range(16)), ("last", range(112, 128))):
        excerpts = [(genre, score.only_bars(bar_indices)) for genre, score in takes]
        accuracies = ", ".join(
            f"{name} {fmean(predict_genre(excerpt) == genre for genre, excerpt in excerpts):.0%}"
            for name, predict_genre in load_genre_predictors().items()
        )
        presence = fmean(
            instrument_presence.compute_prompted_presence(excerpt, [*map(get_track_instrument, excerpt.tracks)])
            for _, excerpt in excerpts
        )
        yield f"{label} 16 of 128 bars: genre by {accuracies}; the tracks play in {presence:.0%} of them"


def measure_key(generate_scores, take_count):
    takes = [
        (parse_key(text), score)
        for genre, text in product(GENRES, KEYS)
        for score in generate_scores(genre, max(take_count // 20, 1), key=text)
    ]
    shares = [compute_in_key_share(score, key) for key, score in takes]
    tonic_accuracy = fmean(
        harmony.estimate_key(harmony.compute_chroma(score)).tonic == key.tonic for key, score in takes
    )
    yield (
        f"{fmean(shares):.1%} of notes are in the key, {min(shares):.1%} in the worst take; "
        f"the estimated tonic matches in {tonic_accuracy:.0%}"
    )


def measure_chords(generate_scores, take_count):
    fits = []
    root_matches = []
    for genre, text in product(GENRES, PROGRESSIONS):
        progression = parse_chords(text)
        for score in generate_scores(genre, max(take_count // 20, 1), chords=text):
            fits.append(compute_chord_fit(score, progression))
            for bar_index, estimated in enumerate(harmony.estimate_chords(harmony.compute_chroma(score), None)):
                requested = progression[bar_index % len(progression)]
                root_matches.append({chord.root for chord in estimated} == {chord.root for chord in requested})
    yield f"{fmean(fits):.1%} of bars fit their chord; the estimated root matches in {fmean(root_matches):.1%}"


def measure_levels(generate_scores, take_count):
    """A pair is two takes with the same genre, instruments and seed."""
    bands = {genre: "clean" if genre in ("folk", "classical") else "distorted,distorted,bass,drums" for genre in GENRES}
    for control, (levels, compute_metric) in LEVEL_METRICS.items():
        low, medium, high = (
            [
                compute_metric(score)
                for genre, band in bands.items()
                for score in generate_scores(genre, take_count // 4, instruments=band, **{control: level})
            ]
            for level in levels
        )
        ordered_shares = {
            label: fmean(first < second for first, second in zip(lower, higher, strict=True))
            for label, lower, higher in (
                ("low and medium", low, medium),
                ("medium and high", medium, high),
                ("low and high", low, high),
            )
        }
        medians = ", ".join(f"{median(values):.2f}" for values in (low, medium, high))
        details = ", ".join(f"{label} {share:.0%}" for label, share in ordered_shares.items())
        yield f"{control}: medians {medians}; {fmean(ordered_shares.values()):.0%} of pairs are in order ({details})"


def collect_pitched_notes(score, bar_indices):
    """Return the set of (track index, tick, pitch) in these bars."""
    return {
        (track_index, tick, track.pitch(note.string, note.fret))
        for track_index, track in enumerate(score.tracks)
        if not track.drums
        for bar_index in bar_indices
        for tick, beat in track.bars[bar_index].timed_beats()
        for note in beat.notes
    }


def measure_form(generate_scores, take_count):
    """Compares bars 9-16 with bars 1-8, by the Jaccard distance of their notes and by key."""
    for label, controls in (("a chorus", {"form": "verse:8 chorus:8 outro:1"}), ("a plain continuation", {})):
        distances = []
        in_key_shares = []
        for genre in GENRES:
            for score in generate_scores(genre, take_count // 2, **controls):
                first = collect_pitched_notes(score, range(8))
                second = collect_pitched_notes(score, range(8, 16))
                distances.append(1 - len(first & second) / len(first | second))
                key = harmony.estimate_key(harmony.compute_chroma(score, range(8)))
                in_key_shares.append(compute_in_key_share(score.only_bars(range(8, 16)), key))
        yield (
            f"{label} has distance {median(distances):.2f} from the 8 bars before, "
            f"and {fmean(filter(None, in_key_shares)):.0%} of its notes are in their key"
        )


def list_lowest_pitches(score, bar_index):
    """Return the lowest pitch at each onset of one bar, in time order."""
    pitches_by_tick = {}
    for _, tick, pitch in collect_pitched_notes(score, [bar_index]):
        pitches_by_tick.setdefault(tick, []).append(pitch)
    return [min(pitches_by_tick[tick]) for tick in sorted(pitches_by_tick)]


def measure_loop(generate_scores, take_count):
    """The negative log-likelihood of the first bar after the last, and the bass interval between them."""
    for label, loop in (("a loop", True), ("a plain take", False)):
        bits = []
        intervals = []
        for genre in GENRES:
            for score in generate_scores(genre, take_count, bars=4, loop=loop):
                tracks = tuple(replace(track, bars=track.bars * 2) for track in score.tracks)
                repeated = replace(score, bars=score.bars * 2, tracks=tracks)
                five_bar_bits = gtr_ctrl.evaluate(repeated, bars="1-5", likelihood=True)["bits"]
                four_bar_bits = gtr_ctrl.evaluate(repeated, bars="1-4", likelihood=True)["bits"]
                bits.append(five_bar_bits - four_bar_bits)
                first_bar, last_bar = list_lowest_pitches(score, 0), list_lowest_pitches(score, 3)
                if first_bar and last_bar:
                    intervals.append(abs(first_bar[0] - last_bar[-1]))
        yield (
            f"after {label} of 4 bars, its first bar costs a median {median(bits):.1f} bits, "
            f"and starts {fmean(intervals):.1f} semitones away"
        )


MEASUREMENTS = {
    "genre": measure_genre,
    "length": measure_length,
    "key": measure_key,
    "chords": measure_chords,
    "levels": measure_levels,
    "form": measure_form,
    "loop": measure_loop,
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--takes", type=int, default=40, help="per genre")
    parser.add_argument("--seed", type=int, default=1000)
    parser.add_argument("--model")
    parser.add_argument("--only", nargs="+", choices=MEASUREMENTS, default=MEASUREMENTS)
    options = parser.parse_args()
    model = gtr_ctrl.Model(options.model)

    def generate_scores(genre, take_count, **controls):
        seed = random.Random(f"{options.seed} {genre} {controls.get('key')} {controls.get('chords')}").getrandbits(32)
        return [take.score for take in gtr_ctrl.generate(genre, seed=seed, takes=take_count, model=model, **controls)]

    for name in options.only:
        for line in MEASUREMENTS[name](generate_scores, options.takes):
            print(line, flush=True)


if __name__ == "__main__":
    main()
