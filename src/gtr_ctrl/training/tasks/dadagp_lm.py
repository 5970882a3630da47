"""Next-token prediction for Transformer-XL, on songs or excerpts in DadaGP tokens."""

import random
from collections import Counter
from collections.abc import Sequence
from functools import cached_property
from itertools import pairwise

import numpy as np

from gtr_ctrl.corpus.database import SongRecord
from gtr_ctrl.score.excerpts import extract_tracks
from gtr_ctrl.tokenization import dadagp
from gtr_ctrl.training.tasks.base import CausalLMTask, TrainingBatch
from gtr_ctrl.training.tasks.song_sampling import SongSampler

_SONG_START_PROBABILITY = 0.5  # that a sequence starts at a song's control tokens instead of at a random offset
_VARIANT_WEIGHTS = {dadagp.INST: 0.5, dadagp.GENRE: 0.35, dadagp.UNCONDITIONAL: 0.15}  # for a model of all variants

_OPENING_PROBABILITY = 0.7  # that an excerpt starts at the song's first bar instead of at a random one
# One element is drawn uniformly. Controls matter most at each instrument's first note, so short excerpts teach them.
_EXCERPT_BAR_COUNTS = (1, 2, 2, 2, 3, 4, 4, 8, 16, 48, 48)
_SINGLE_GENRE_PROBABILITY = 0.7  # that the controls name one genre, as in sampling, instead of all of the song's
_MAIN_GENRE_PROBABILITY = 0.6  # that this is the song's first instead of a random one


def find_common_tags(songs: Sequence[SongRecord], song_threshold: int) -> list[str]:
    """Return the tags that more than `song_threshold` songs have, most frequent first."""
    counts = Counter(tag for song in songs for tag in song.tags.split(";") if tag)
    return [tag for tag, count in counts.most_common() if count > song_threshold]


class DadaGPLMTask(CausalLMTask):
    """The paper's data: uniformly sampled songs, concatenated, without grammar masks."""

    max_evaluation_songs = 30  # about as many tokens as in CompactLMTask's sample

    def build_batch(self, sequence_indices: Sequence[int]) -> TrainingBatch:
        pairs = np.array([self._sample_sequence(self._create_rng(index)) for index in sequence_indices])
        return TrainingBatch(pairs[..., :1], np.empty((len(pairs), 0), np.bool_), pairs[..., 1])

    def _sample_sequence(self, rng: random.Random) -> list[tuple[int, int]]:
        """Return the input and the target at each position."""
        length = self._context_length + 1  # the targets are shifted by one
        token_ids = [dadagp.END, *self._sample_song(rng)]
        if rng.random() >= _SONG_START_PROBABILITY:
            del token_ids[: rng.randrange(len(token_ids))]
        while len(token_ids) < length:
            token_ids += self._sample_song(rng)
        return list(pairwise(token_ids[:length]))

    def _sample_song(self, rng: random.Random) -> list[int]:
        song = rng.choice(self._training_songs)
        score = self._corpus.load_score(song)
        tokens = dadagp.encode_song(score, self._sample_variant(rng), self._find_genre_indices(song))
        return dadagp.convert_tokens_to_ids(tokens)

    def _sample_variant(self, rng: random.Random) -> str:
        if self._config.variant != dadagp.ALL_VARIANTS:
            return self._config.variant
        return rng.choices(tuple(_VARIANT_WEIGHTS), tuple(_VARIANT_WEIGHTS.values()))[0]

    def _find_genre_indices(self, song: SongRecord) -> list[int]:
        labels = dict.fromkeys((song.genre, *song.tags.split(";")))
        return [index for index in map(self._config.get_genre_index, labels) if index is not None]


class DadaGPExcerptTask(DadaGPLMTask):
    """Excerpts, mostly openings, each encoded as a song. Many more of the tokens are then near control tokens."""

    @cached_property
    def _song_sampler(self) -> SongSampler:
        return SongSampler(self._corpus, self._training_songs, self._config.genres)

    def _sample_sequence(self, rng: random.Random) -> list[tuple[int, int]]:
        pairs: list[tuple[int, int]] = []
        while len(pairs) < self._context_length:
            pairs += pairwise([dadagp.END, *self._sample_song(rng)])
        return pairs[: self._context_length]

    def _sample_song(self, rng: random.Random) -> list[int]:
        """Return the tokens of an excerpt. The last is `new_measure` instead of `end` if the song continues."""
        song = self._song_sampler.sample_song(rng)
        score = self._corpus.load_score(song)
        bar_count = rng.choice(_EXCERPT_BAR_COUNTS)
        start = 0 if rng.random() < _OPENING_PROBABILITY else rng.randint(0, max(len(score.bars) - bar_count, 0))
        excerpt = score.only_bars(range(start, start + bar_count))
        variant = self._sample_variant(rng)
        # The controls omit silent tracks, so their rests must not occur either.
        if variant == dadagp.INST and excerpt.note_count:
            sounding_indices = [
                index for index, track in enumerate(excerpt.tracks) if any(bar.note_count for bar in track.bars)
            ]
            excerpt = extract_tracks(excerpt, sounding_indices)
        genre_indices = self._find_genre_indices(song)
        if genre_indices and rng.random() < _SINGLE_GENRE_PROBABILITY:
            genre_indices = [genre_indices[0] if rng.random() < _MAIN_GENRE_PROBABILITY else rng.choice(genre_indices)]
        token_ids = dadagp.convert_tokens_to_ids(dadagp.encode_song(excerpt, variant, genre_indices))
        if start + bar_count < len(score.bars):
            token_ids[-1] = dadagp.BAR
        return token_ids
