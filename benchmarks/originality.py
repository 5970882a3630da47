"""How often 16 bars repeat four bars of a training song's guitar part, in any transposition: takes, and real songs.

python -m benchmarks.originality CORPUS [--takes 100] [--model DIRECTORY]

A bar is trivial if its lowest notes have fewer than three pitch classes. Four bars count if all sound and at least two
are not trivial. Rhythm and every pitch must agree; strings and effects need not.
"""

import argparse
import random
from functools import cache, partial
from statistics import fmean
from typing import NamedTuple

import numpy as np

import gtr_ctrl
from gtr_ctrl.classification import GENRES
from gtr_ctrl.corpus.database import Corpus
from gtr_ctrl.score.instruments import CLEAN, DISTORTED, get_track_instrument
from gtr_ctrl.utils.parallel import map_in_batches

open_corpus = cache(Corpus)
INTERVAL_OFFSET = 200  # keeps intervals positive, because hash(-1) == hash(-2)


class BarSummary(NamedTuple):
    pattern_hash: int  # invariant under transposition
    first_pitch: int
    is_nontrivial: bool


def summarize_bar(track, bar):
    """Return a BarSummary, or None if the bar has no onset."""
    onsets = [
        (tick, sorted(track.pitch(note.string, note.fret) for note in beat.notes if not note.tie))
        for tick, beat in bar.timed_beats()
    ]
    if not (onsets := [(tick, pitches) for tick, pitches in onsets if pitches]):
        return None
    _, first_pitches = onsets[0]
    first_pitch = first_pitches[0]
    pattern_hash = hash(
        tuple((tick, *(pitch - first_pitch + INTERVAL_OFFSET for pitch in pitches)) for tick, pitches in onsets)
    )
    return BarSummary(pattern_hash, first_pitch, len({pitches[0] % 12 for _, pitches in onsets}) >= 3)


def hash_phrases(score):
    """Return a transposition-invariant hash of each four-bar guitar phrase that counts."""
    hashes = set()
    for track in (track for track in score.tracks if get_track_instrument(track) in (DISTORTED, CLEAN)):
        summaries = {bar: summarize_bar(track, bar) for bar in set(track.bars)}
        bars = [summaries[bar] for bar in track.bars]
        for phrase in zip(bars, bars[1:], bars[2:], bars[3:], strict=False):
            if all(phrase) and sum(bar.is_nontrivial for bar in phrase) >= 2:
                base_pitch = phrase[0].first_pitch - INTERVAL_OFFSET
                hashes.add(hash(tuple((bar.pattern_hash, bar.first_pitch - base_pitch) for bar in phrase)))
    return np.array(list(hashes), np.int64)


def hash_song_phrases(corpus_directory, song):
    return hash_phrases(open_corpus(corpus_directory).load_score(song))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus")
    parser.add_argument("--takes", type=int, default=100, help="for each genre")
    parser.add_argument("--model")
    options = parser.parse_args()
    corpus = open_corpus(options.corpus)
    rng = random.Random(0)
    batches = map_in_batches(partial(hash_song_phrases, options.corpus), corpus.get_split("training"), progress=True)
    training_hashes = np.unique(np.concatenate([hashes for batch in batches for _, hashes in batch]))

    def format_copy_rate(scores):
        hashes_by_score = [hash_phrases(score) for score in scores]
        repeats = [
            bool((training_hashes.take(training_hashes.searchsorted(hashes), mode="clip") == hashes).any())
            for hashes in hashes_by_score
        ]
        eligible_count = sum(map(np.any, hashes_by_score))
        return f"{sum(repeats)} of {len(repeats)} ({fmean(repeats):.1%}; {eligible_count} have a phrase that counts)"

    for genre in GENRES:
        takes = gtr_ctrl.generate(genre, seed=1000, takes=options.takes, model=options.model)
        songs = rng.choices([song for song in corpus.get_split("test") if song.genre == genre], k=options.takes)
        starts = [(score, rng.randrange(max(len(score.bars) - 15, 1))) for score in map(corpus.load_score, songs)]
        real = [score.only_bars(range(start, start + 16)) for score, start in starts]
        print(
            f"{genre}: takes {format_copy_rate(take.score for take in takes)}; unseen artists {format_copy_rate(real)}"
        )


if __name__ == "__main__":
    main()
