"""A model's bits per note on the test songs, beside those of an untrained network with the same grammar."""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from gtr_ctrl.corpus.database import Corpus, SongRecord
from gtr_ctrl.experiments.cache import ResultCache, compute_model_digest
from gtr_ctrl.experiments.songs import HeldOutSongs
from gtr_ctrl.inference.kv_cache import Logits
from gtr_ctrl.inference.model import Model
from gtr_ctrl.tokenization.compact.features import FeatureRow
from gtr_ctrl.tokenization.likelihood import compute_nll_bits
from gtr_ctrl.tokenization.registry import get_tokenizer


class SongLikelihood(NamedTuple):
    artist: str
    note_count: int
    bits: float
    untrained_bits: float  # under all-zero logits, which are uniform over the tokens that the grammar allows


def measure_likelihoods(model: Model, test_songs: HeldOutSongs, cache: ResultCache) -> list[SongLikelihood]:
    """Return the likelihood of each song of the subset that has notes in its scored bars."""
    likelihoods = cache.compute_results(
        "bits per note",
        (compute_model_digest(model.path), test_songs.corpus.identity),
        {song.path: song for song in test_songs.subset},
        partial(map, partial(_score_song, model, test_songs.corpus)),
        SongLikelihood,
    )
    return [likelihood for likelihood in likelihoods if likelihood.note_count]


def _score_song(model: Model, corpus: Corpus, song: SongRecord) -> SongLikelihood:
    config = model.config
    scoring_input = get_tokenizer(config.tokenizer_name).build_scoring_input(
        corpus.load_score(song),
        config.get_genre_index(song.genre),
        context_length=config.network.context_length,
        variant=config.variant,
    )

    def predict_uniform(rows: Sequence[FeatureRow]) -> Logits:
        return np.zeros((len(rows), model.vocab_size), np.float32)

    return SongLikelihood(
        artist=song.artist,
        note_count=scoring_input.note_count,
        bits=compute_nll_bits(scoring_input, model.compute_logits),
        untrained_bits=compute_nll_bits(scoring_input, predict_uniform),
    )
