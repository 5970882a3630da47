"""Extending a decoder's config and weights with track controls and the genres of a corpus."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
from msgspec.structs import replace

from gtr_ctrl.corpus.database import SongRecord
from gtr_ctrl.models.config import ModelConfig
from gtr_ctrl.models.serialization import ModelArtifacts, Weights
from gtr_ctrl.models.subgenres import PARENT_GENRES, find_subgenres, group_genres
from gtr_ctrl.tokenization.compact.features import BASE_TABLE_SIZE, EMBEDDING_TABLE_SIZE, FEATURE_OFFSETS, Feature
from gtr_ctrl.tokenization.compact.vocabulary import MAX_GENRES, TOKEN_IDS
from gtr_ctrl.training.tasks.compact_lm import find_common_genres, get_min_genre_song_count


def upgrade_config(config: ModelConfig, songs: Sequence[SongRecord]) -> ModelConfig:
    """Return `config` with track controls, and with the genres and subgenres that have enough `songs`.

    Existing genres keep their tokens, except that a new broad genre replaces the rarest subgenre if none is free.
    """
    genres = list(config.genres)
    common_genres = find_common_genres(songs)
    song_counts = Counter(name for song in songs for name in find_subgenres(song.tags))
    replaceable = [name for name in _list_subgenres(genres) if name not in common_genres]
    replaceable.sort(key=lambda name: -song_counts[name])
    for genre in common_genres:
        if genre in genres:
            continue
        if len(genres) < MAX_GENRES:
            genres.append(genre)
        elif replaceable:
            genres[genres.index(replaceable.pop())] = genre
    genres += [
        name
        for name, parent in PARENT_GENRES.items()
        if name not in genres and parent in genres and song_counts[name] >= get_min_genre_song_count(songs)
    ]
    return replace(config, network=replace(config.network, has_track_controls=True), genres=tuple(genres[:MAX_GENRES]))


def upgrade_weights(source: ModelArtifacts, config: ModelConfig) -> Weights:
    """Return the weights of `source` for the upgraded `config`. The new inputs have no effect on the logits yet.

    Track controls start as zero vectors, and a new subgenre as a copy of its parent.
    """
    weights = {name: weight.copy() for name, weight in source.weights.items()}
    embedding, head = weights["embedding.weight"], weights["head.weight"]
    if not source.config.network.has_track_controls:
        shape = (EMBEDDING_TABLE_SIZE - BASE_TABLE_SIZE, config.network.hidden_size)
        weights["control_embedding.weight"] = np.zeros(shape, np.float16)
    for name in _list_subgenres(config.genres):
        if name not in source.config.genres:
            index, parent_index = config.genres.index(name), config.genres.index(PARENT_GENRES[name])
            embedding[_get_genre_row(index)] = embedding[_get_genre_row(parent_index)]
            for table in (embedding, head):
                table[TOKEN_IDS["genre"][index]] = table[TOKEN_IDS["genre"][parent_index]]
    return weights


def get_subgenre_rows(config: ModelConfig) -> list[int]:
    """Return the embedding table's rows for the subgenre values of `Feature.GENRE`."""
    return [_get_genre_row(config.genres.index(name)) for name in _list_subgenres(config.genres)]


def _list_subgenres(genres: Sequence[str]) -> list[str]:
    return [name for names in group_genres(genres).values() for name in names]


def _get_genre_row(genre_index: int) -> int:
    return int(FEATURE_OFFSETS[Feature.GENRE]) + genre_index + 1
