"""The split of every song that a corpus has ever used, so that `prepare` never reassigns one."""

import sqlite3
from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from gtr_ctrl.corpus.labels import get_artist_key
from gtr_ctrl.corpus.splits import SplitAssignment, SplitCandidate

# Optional in format 1: without it, the `songs` table is the whole history.
_SCHEMA = """
CREATE TABLE IF NOT EXISTS split_history (
    path TEXT, artist TEXT, digest BLOB, phrases BLOB, split TEXT, UNIQUE (path, artist, digest)
)
"""


def make_candidate(path: str, artist: str, digest: bytes, ngram_hashes: bytes) -> SplitCandidate:
    """Build a candidate from database columns. A song without an artist is its own group."""
    return SplitCandidate(path, get_artist_key(artist) or path, digest, np.frombuffer(ngram_hashes, "<u4"))


def update_history(database: sqlite3.Connection) -> list[SplitAssignment]:
    """Add the `songs` table to the history, and return the history. Call it before rows of `files` are replaced."""
    database.execute(_SCHEMA)
    database.execute(
        "INSERT OR IGNORE INTO split_history "
        "SELECT path, artist, digest, phrases, split FROM songs JOIN files USING (path) ORDER BY path"
    )
    rows = database.execute("SELECT path, artist, digest, phrases, split FROM split_history ORDER BY rowid")
    return [
        SplitAssignment(make_candidate(path, artist, digest, hashes), split)
        for path, artist, digest, hashes, split in rows
    ]


def delete_overridden_history(
    database: sqlite3.Connection, history: Sequence[SplitAssignment], overrides: Sequence[SplitAssignment]
) -> None:
    """Delete the entries of `history` that contradict an explicit split, for their notes or for their artist."""
    allowed_splits: dict[str | bytes, set[str]] = defaultdict(set)
    for song, split in overrides:
        allowed_splits[song.artist_key].add(split)
        allowed_splits[song.digest].add(split)
    overridden = [
        (song.path, song.digest)
        for song, split in history
        if any(split not in allowed_splits.get(key, {split}) for key in (song.artist_key, song.digest))
    ]
    database.executemany("DELETE FROM split_history WHERE path = ? AND digest = ?", overridden)
