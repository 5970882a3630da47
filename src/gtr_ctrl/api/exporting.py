"""Exporting a corpus as tokens, in JSON Lines."""

from collections import Counter
from functools import partial
from pathlib import Path

import msgspec

from gtr_ctrl import defaults
from gtr_ctrl.api.subsets import draw_subset, select_corpus_songs
from gtr_ctrl.api.tab_sets import resolve_corpus
from gtr_ctrl.api.tokenization import Tokenizer
from gtr_ctrl.api.validation import AnyPath
from gtr_ctrl.corpus.database import FILE_NAME, Corpus, SongRecord
from gtr_ctrl.errors import OutputError
from gtr_ctrl.tokenization.registry import get_tokenizer
from gtr_ctrl.utils.filesystem import check_output_path, write_atomically
from gtr_ctrl.utils.parallel import parallel_map


def export_corpus(
    corpus: Corpus | AnyPath,
    output: AnyPath,
    language: str = defaults.LANGUAGES[0],
    *,
    split: str | None = None,
    genre: str | None = None,
    count: int | None = None,
    seed: int = 0,
    force: bool = False,
    progress: bool = False,
) -> dict[str, int]:
    """Write one JSON object per song to `output`, and return the number of songs in each split.

    An object has `path`, `artist`, `split`, `genre`, `tags`, and the `tokens` and `ids` of `Tokenizer(language)`.
    `split` and `genre` select songs, by default all, and `count` draws a random subset of them with `seed`.
    """
    tokenizer = Tokenizer(language)
    output_path = Path(output)
    check_output_path(output_path, force)
    corpus = resolve_corpus(corpus)
    if output_path.exists() and output_path.samefile(corpus.directory / FILE_NAME):
        raise OutputError(f"{output_path} is the corpus itself; choose a name such as tokens.jsonl")
    songs = draw_subset(select_corpus_songs(corpus, split, genre), count, seed)
    lines = parallel_map(partial(_serialize_song, corpus, tokenizer), songs, progress)
    write_atomically(output_path, lines, overwrite=force)
    return dict(Counter(song.split for song in songs).most_common())


def _serialize_song(corpus: Corpus, tokenizer: Tokenizer, song: SongRecord) -> bytes:
    tokens = get_tokenizer(tokenizer.language).tokenize_song(corpus.load_score(song))  # skips the Score's validation
    fields = {
        "path": song.path,
        "artist": song.artist,
        "split": song.split,
        "genre": song.genre,  # not null if unlabelled: Arrow infers a column's type from the first lines
        "tags": song.tags,
        "tokens": tokens,
        "ids": tokenizer.convert_tokens_to_ids(tokens),
    }
    return msgspec.json.encode(fields) + b"\n"
