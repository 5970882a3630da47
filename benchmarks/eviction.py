"""The likelihood of real songs when the sampler keeps its keys after the window slides, and when it recomputes them.

python -m benchmarks.eviction CORPUS [--model DIRECTORY] [--songs 30]
"""

import argparse
import random

import numpy as np

from gtr_ctrl.corpus.database import Corpus
from gtr_ctrl.inference.kv_cache import KVCache
from gtr_ctrl.inference.model import Model
from gtr_ctrl.tokenization.compact.tokenizer import CompactTokenizer
from gtr_ctrl.tokenization.likelihood import ScoringInput, compute_nll_bits

BAR_COUNT = 96


def compute_bits_after_slides(model, windows):
    """Return the bits of all tokens after the first slide: with each window recomputed, and with its keys kept."""
    cache = KVCache(model, 1)
    cached_rows = windows[0][0].rows[:-1]
    cache.prefill(0, cached_rows, first_output=-1)
    kept_bits = 0.0
    for window, first_index in windows[1:]:
        header_length = window.bar_start_indices[0]
        cache.evict_rows(0, header_length, header_length + len(cached_rows) - first_index)
        cached_rows = window.rows[:-1]
        logits = np.pad(cache.prefill(0, cached_rows[first_index:]), ((first_index, 0), (0, 0)))
        kept_bits += compute_nll_bits(ScoringInput([(window, first_index)], 0), lambda _, logits=logits: logits)
    return compute_nll_bits(ScoringInput(windows[1:], 0), model.compute_logits), kept_bits


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus")
    parser.add_argument("--model")
    parser.add_argument("--songs", type=int, default=30)
    arguments = parser.parse_args()
    model, corpus = Model(arguments.model), Corpus(arguments.corpus)
    bits = []
    for song in random.Random(0).sample(corpus.get_split("validation"), arguments.songs):
        genre_index, context_length = model.config.get_genre_index(song.genre), model.config.network.context_length
        windows, _ = CompactTokenizer().build_scoring_input(
            corpus.load_score(song), genre_index, range(BAR_COUNT), context_length=context_length
        )
        if len(windows) > 1:
            bits.append(compute_bits_after_slides(model, windows))
    recomputed, kept = np.sum(bits, axis=0)
    print(f"{len(bits)} songs: {recomputed:,.0f} bits recomputed, {kept:,.0f} kept ({kept / recomputed - 1:+.2%})")


if __name__ == "__main__":
    main()
