"""Fine-tune on twenty songs of a held-out artist, and measure bits per note on that artist's other songs.

python -m benchmarks.finetuning CORPUS TABS [--split test] [--artists 3]
"""

import argparse
import random
import shutil
import tempfile
from collections import Counter
from pathlib import Path

import gtr_ctrl
from gtr_ctrl.corpus.database import Corpus
from gtr_ctrl.corpus.deduplication import compute_fingerprint, find_near_duplicates

FINETUNING_SONG_COUNT = 20
MAX_EVALUATION_SONGS = 20


def measure_bits_per_note(model_directory, scores, genre):
    model = gtr_ctrl.Model(model_directory)
    results = [gtr_ctrl.evaluate(score, likelihood=True, genre=genre, model=model) for score in scores]
    return sum(result["bits"] for result in results) / sum(result["notes"] for result in results)


def select_evaluation_scores(corpus, songs):
    """Return the songs after the fine-tuning songs, without near duplicates of those."""
    scores = [corpus.load_score(song) for song in songs]
    near_duplicates = find_near_duplicates([ngram_hashes for _, ngram_hashes in map(compute_fingerprint, scores)])
    return [
        scores[index]
        for index in range(FINETUNING_SONG_COUNT, len(songs))
        if all(other_index >= FINETUNING_SONG_COUNT for other_index in near_duplicates[index])
    ][:MAX_EVALUATION_SONGS]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Corpus)
    parser.add_argument("tabs", type=Path)
    parser.add_argument("--split", default="test")
    parser.add_argument("--artists", type=int, default=3, help="the number of artists, those with the most songs")
    parser.add_argument("--model")
    options = parser.parse_args()
    held_out_songs = options.corpus.get_split(options.split)
    for artist, _ in Counter(song.artist for song in held_out_songs).most_common(options.artists):
        songs = [song for song in held_out_songs if song.artist == artist]
        random.Random(0).shuffle(songs)
        scores = select_evaluation_scores(options.corpus, songs)
        genre = songs[0].genre or None
        with tempfile.TemporaryDirectory() as directory:
            for song in songs[:FINETUNING_SONG_COUNT]:
                shutil.copy(options.tabs / song.path, directory)
            result = gtr_ctrl.finetune(directory, Path(directory, "model"), model=options.model)
            bits_before = measure_bits_per_note(options.model, scores, genre)
            bits_after = measure_bits_per_note(result.path, scores, genre)
        print(
            f"{artist}, {result.minutes:.1f} min: {bits_before:.3f} to {bits_after:.3f} "
            f"on {len(scores)} other songs ({bits_after / bits_before - 1:+.1%})"
        )


if __name__ == "__main__":
    main()
