"""Selecting songs of a corpus, and drawing seeded random subsets."""

import random
from collections.abc import Sequence

import gtr_ctrl  # its names in annotations are imported only when the annotation is evaluated
from gtr_ctrl import defaults
from gtr_ctrl.api.validation import validate_int
from gtr_ctrl.errors import CorpusError, Parameter
from gtr_ctrl.utils.choices import parse_choice


def select_corpus_songs(corpus: gtr_ctrl.Corpus, split: str | None, genre: str | None) -> list[gtr_ctrl.SongRecord]:
    """Return the songs of `split` and `genre`; None selects all. Raise CorpusError if there are none."""
    songs = corpus.songs if split is None else corpus.get_split(split)
    if genre is not None:
        genre = parse_choice("genre", genre, corpus.genres, choices_text=", ".join(corpus.genres) or "no labels")
        songs = [song for song in songs if song.genre == genre]
    if not songs:
        description = " ".join(filter(None, (genre, split)))
        raise CorpusError(t"{corpus.directory} has no {description} songs; choose another {Parameter('split')}")
    return songs


def shuffle_items[Item](items: Sequence[Item], seed: int) -> list[Item]:
    """Return a random permutation. It uses only `Random.random`, whose output is stable across Python versions."""
    rng = random.Random(validate_int("seed", seed, 0, defaults.MAX_SEED))
    return sorted(items, key=lambda _: rng.random())


def draw_subset[Item](items: list[Item], count: int | None, seed: int) -> list[Item]:
    """Return at most `count` of `items`, in their order. With one `seed`, a larger subset contains a smaller one."""
    if count is None:
        return items
    count = validate_int("count", count, 1, defaults.MAX_SONG_COUNT)
    return [items[index] for index in sorted(shuffle_items(range(len(items)), seed)[:count])]
