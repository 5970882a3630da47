"""Track controls and per-instrument defaults: the share of bars in which each holds.

python -m benchmarks.track_controls [--model DIRECTORY] [--takes 4] [--seed 5000] [--only controls drums chords]

"Conditioning" is the model alone, without constraints or resampling. A silent bar counts as a miss. The counter is
tests/oracles/track_controls.py, which reads the finished Score.
"""

import argparse
from statistics import fmean

import gtr_ctrl
from gtr_ctrl.api.track_parsing import parse_track_specs
from gtr_ctrl.arrangement.track_setup import arrange_score
from gtr_ctrl.generation.request import FixedAttributes, GenerationRequest, MusicalControls
from gtr_ctrl.generation.scheduler import generate_sequences
from gtr_ctrl.metrics.rhythm import compute_distinct_bar_share
from gtr_ctrl.score import Metre, replace
from gtr_ctrl.score.parsing import parse_chords
from gtr_ctrl.score.tunings import TUNINGS
from tests.oracles import track_controls as oracle

BAR_COUNT = 8
GENRES = ("rock", "metal", "punk", "pop", "blues", "folk")
CONTROLS_BY_INSTRUMENT = {
    "distorted": "single-notes power-chords riff plain palm-mute dead tremolo sustained quarters moderate eighths busy"
    " sixteenths shred low low-mid mid",
    "distorted:lead": "bend legato vibrato tap-slap harmonic high-mid high very-high",
    "clean": "chords arpeggio fingerstyle let-ring",
    "drums": "beat backbeat half-time fast-beat double-kick fill light",
}
# Each progression with the pitch classes that identify its chords, the bass note first. Fifths may be omitted.
PROGRESSIONS = {
    "Am7 | D7 | Gmaj7 | Cmaj7": [[(9, 0, 7)], [(2, 6, 0)], [(7, 11, 6)], [(0, 4, 11)]],
    "A7 | D7 | A7 | E7": [[(9, 1, 7)], [(2, 6, 0)], [(9, 1, 7)], [(4, 8, 2)]],
    "G D/F# | Em | C | Am D7": [[(7, 11), (6, 2)], [(4, 7)], [(0, 4)], [(9, 0), (2, 6, 0)]],
}


def generate_scores(model, instruments, seeds, enforce=True, chords=None):
    """Return what `generate` does in 4/4 and standard tuning, but with each take in another genre, in one batch."""
    request = GenerationRequest(
        genre=None,
        tracks=parse_track_specs(instruments),
        bar_count=BAR_COUNT,
        fixed_attributes=FixedAttributes(metre=Metre(4, 4), tuning=TUNINGS["standard"]),
        musical_controls=MusicalControls(chords=parse_chords(chords) if chords else ()),
        use_track_defaults=enforce,
        enforce_track_controls=enforce,
    )
    jobs = [(request._replace(genre=model.genres.index(GENRES[seed % len(GENRES)])), seed) for seed in seeds]
    return [arrange_score(sequence.to_score()) for sequence in generate_sequences(model, jobs, lambda: None)]


def measure_controls(model, seed, take_count):
    yield f"{'control':28} conditioning  enforced  distinct bars ({take_count} takes of {BAR_COUNT} bars each)"
    rows = []
    for instrument, names in CONTROLS_BY_INSTRUMENT.items():
        for name in names.split():
            seeds = range(seed + len(rows) * take_count, seed + (len(rows) + 1) * take_count)
            instruments = f"{instrument}:{name}"
            conditioned = generate_scores(model, instruments, seeds, enforce=False)
            enforced = generate_scores(model, instruments, seeds)
            rates = [
                fmean(oracle.compute_control_share(score, 0, name) for score in scores)
                for scores in (conditioned, enforced)
            ]
            rows.append((*rates, fmean(map(compute_distinct_bar_share, enforced))))
            yield "{:28} {:12.0%} {:9.0%} {:14.2f}".format(instruments, *rows[-1])
    for label, aggregate in (("mean", fmean), ("minimum", min)):
        yield "{:28} {:12.0%} {:9.0%} {:14.2f}".format(label, *map(aggregate, zip(*rows, strict=True)))


def measure_drums(model, seed, take_count):
    takes = [
        take
        for index, genre in enumerate(GENRES)
        for take in gtr_ctrl.generate(
            genre, "distorted,drums", BAR_COUNT, seed=seed + index, takes=take_count, model=model
        )
    ]
    scores_by_command = {
        "generate": [take.score for take in takes],
        "add-track": [
            gtr_ctrl.add_track(
                replace(take.score, tracks=take.score.tracks[:1]), "drums", seed=seed + index, model=model
            )[0].score
            for index, take in enumerate(takes)
        ],
    }
    for command, scores in scores_by_command.items():
        beat_count = sum(oracle.compute_control_share(score, 1, "kick-and-snare") >= 0.7 for score in scores)
        groove_count = len({oracle.get_main_groove(score.tracks[1]) for score in scores})
        fill_count = sum(oracle.compute_control_share(score, 1, "fill") > 0 for score in scores)
        yield (
            f"{command}: {beat_count} of {len(scores)} takes have a kick and a snare in 70% of their bars; "
            f"{groove_count} different kick and snare patterns; {fill_count} takes with a tom fill"
        )


def measure_chords(model, seed, take_count):
    for guitar in ("clean", "clean:rhythm"):
        spelled, opened = [], []
        for index, (chords, tones) in enumerate(PROGRESSIONS.items()):
            seeds = range(seed + index * take_count, seed + (index + 1) * take_count)
            for score in generate_scores(model, f"{guitar},bass", seeds, chords=chords):
                spelled += oracle.iter_sounds_chord_tones(score, 0, tones)
                opened += oracle.iter_opens_on_bass_note(score, 1, tones)
        yield f"{guitar} sounds {fmean(spelled):.0%} of {len(spelled)} chords; the bass opens {fmean(opened):.0%}"


MEASUREMENTS = {"controls": measure_controls, "drums": measure_drums, "chords": measure_chords}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model")
    parser.add_argument("--takes", type=int, default=4, help="for each control")
    parser.add_argument("--seed", type=int, default=5000)
    parser.add_argument("--only", nargs="+", choices=MEASUREMENTS, default=MEASUREMENTS)
    options = parser.parse_args()
    model = gtr_ctrl.Model(options.model)
    for name in options.only:
        for line in MEASUREMENTS[name](model, options.seed, options.takes):
            print(line, flush=True)


if __name__ == "__main__":
    main()
