"""Takes in each genre: whether alphaTab opens them, whether they are playable, and the quartiles of their metrics.

python -m benchmarks.takes [--takes 40] [--corpus CORPUS]

With a corpus, the same metrics are reported for 16-bar excerpts of its validation split.
"""

import argparse
import random
import tempfile
from pathlib import Path
from statistics import quantiles

import gtr_ctrl
from gtr_ctrl.corpus.database import Corpus
from gtr_ctrl.metrics import pitch, rhythm
from tests.oracles.alphatab import AlphaTab
from tests.oracles.rules import find_orphan_ties, find_rule_violations

GENRES = ("metal", "rock", "punk", "folk", "classical")
METRICS = {
    "entropy": lambda score: pitch.compute_pitch_class_entropy(score, dead_notes=False),
    "distinct": rhythm.compute_distinct_bar_share,
    "bass fit": pitch.compute_bass_fit,
}


def format_quartiles(scores):
    for name, compute_metric in METRICS.items():
        values = [value for value in map(compute_metric, scores) if value is not None]
        yield f"{name} " + (" / ".join(f"{value:.2f}" for value in quantiles(values)) if len(values) > 9 else "-")


def sample_real_excerpts(corpus, genre):
    rng = random.Random(0)
    songs = [song for song in corpus.get_split("validation") if song.genre == genre]
    for score in map(corpus.load_score, rng.choices(songs, k=200)):
        if len(score.bars) >= 16:
            start = 4 * rng.randrange((len(score.bars) - 12) // 4)
            yield score.only_bars(range(start, start + 16))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--takes", type=int, default=40, help="for each genre")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--temperature", type=float)
    parser.add_argument("--model")
    parser.add_argument("--corpus", type=Corpus)
    options = parser.parse_args()
    settings = {"takes": options.takes, "temperature": options.temperature, "model": gtr_ctrl.Model(options.model)}
    valid_count = 0
    with AlphaTab() as alphatab, tempfile.TemporaryDirectory() as output_directory:
        for seed, genre in enumerate(GENRES, options.seed):
            takes = gtr_ctrl.generate(genre, seed=seed, output=Path(output_directory, f"{genre}.gp5"), **settings)
            for take in takes:
                song = alphatab.read(take.path)
                violations = [*find_rule_violations(song), *find_orphan_ties(take.score)]
                silent_tracks = set(range(len(song.staves))) - {note.staff for note in song.notes}
                violations += [f"track {index} is silent" for index in silent_tracks]
                if violations:
                    print(f"{genre}, seed {take.seed}: {violations[0]}")
                else:
                    valid_count += 1
            print(f"{genre}, takes:", ", ".join(format_quartiles([take.score for take in takes])))
            if options.corpus:
                print(
                    f"{genre}, real: ", ", ".join(format_quartiles(list(sample_real_excerpts(options.corpus, genre))))
                )
    print(f"{valid_count} of {options.takes * len(GENRES)} takes open and satisfy every rule")


if __name__ == "__main__":
    main()
