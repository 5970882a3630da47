"""Artists' genres and tags, from a CSV file."""

import re
import unicodedata
from pathlib import Path
from typing import NamedTuple

from gtr_ctrl.corpus.csv_io import read_table
from gtr_ctrl.errors import CorpusError


class Label(NamedTuple):
    genre: str = ""
    tags: str = ""  # separated by semicolons
    source: str = ""


def normalize_name(name: str) -> str:
    """Return `name` in NFKC form, case-folded and with single spaces."""
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split())


def get_artist_key(name: str) -> str:
    """Return a key that spellings share: "The Beatles", "Beatles, The"; "Motörhead", "motorhead"."""
    unaccented = "".join(
        char for char in unicodedata.normalize("NFKD", normalize_name(name)) if not unicodedata.combining(char)
    )
    words = re.findall(r"[^\W_]+", unaccented)
    return "".join(word for word in words if word not in ("the", "and")) or unaccented


def read_labels(path: Path) -> dict[str, Label]:
    """Return labels by normalized artist name. The columns are `artist` and `genre`, and optionally `tags` and
    `label_source`.

    Rows with the same artist key are merged. Raises CorpusError if their genres differ.
    """
    labels: dict[str, Label] = {}  # by artist key
    genre_rows: dict[str, tuple[int, str]] = {}  # by artist key: the row number and spelling that gave the genre
    keys: dict[str, str] = {}  # by normalized name
    for row_number, cells in read_table(path, ("artist", "genre")):
        artist, genre, tags, source = (
            normalize_name(cells.get(name, "")) for name in ("artist", "genre", "tags", "label_source")
        )
        if not artist or not (genre or _join_tags(tags)):
            continue
        key = keys[artist] = get_artist_key(artist)
        earlier = labels.get(key, Label(source=source))
        if earlier.genre and genre not in ("", earlier.genre):
            earlier_number, spelling = genre_rows[key]
            raise CorpusError(
                f"{path}, row {row_number}: {artist} is both {earlier.genre} and {genre} "
                f"(row {earlier_number} has the artist {spelling}); keep one genre"
            )
        if genre and not earlier.genre:
            earlier = earlier._replace(genre=genre, source=source)
            genre_rows[key] = (row_number, artist)
        labels[key] = earlier._replace(tags=_join_tags(f"{earlier.tags};{tags}"))
    return {artist: labels[key] for artist, key in keys.items()}


def _join_tags(tags: str) -> str:
    """Remove empty and repeated tags."""
    return ";".join(dict.fromkeys(filter(None, map(str.strip, tags.split(";")))))
