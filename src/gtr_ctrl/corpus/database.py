"""The prepared corpus: one SQLite file with a row for each tab file."""

import hashlib
import os
import sqlite3
import zlib
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path, PurePath
from typing import NamedTuple
from urllib.parse import quote

import msgspec
import numpy as np

from gtr_ctrl.corpus.deduplication import NgramHashes
from gtr_ctrl.corpus.serialization import deserialize_bar_sample, deserialize_score
from gtr_ctrl.corpus.splits import SPLITS, TRAINING, VALIDATION
from gtr_ctrl.errors import CorpusError
from gtr_ctrl.score import Score
from gtr_ctrl.utils.choices import parse_choice

FORMAT_VERSION = 1
FILE_NAME = "corpus.sqlite"
_SPLIT_ALIASES = {"train": TRAINING, "val": VALIDATION, "valid": VALIDATION}

# The column names are part of the format. `stamp` is the size and modification time, `problem` the parse error,
# `credited` the artist in the file, `phrases` the n-gram hashes, and `music` the serialized Score.
_SCHEMA = f"""
BEGIN;
CREATE TABLE files (
    path TEXT PRIMARY KEY, stamp TEXT NOT NULL, problem TEXT,
    credited TEXT, notes INTEGER, distinct_bars INTEGER, digest BLOB, phrases BLOB, music BLOB
);
CREATE TABLE songs (
    path TEXT PRIMARY KEY, artist TEXT, genre TEXT, tags TEXT, label_source TEXT, split TEXT,
    notes INTEGER, distinct_bars INTEGER, versions INTEGER
);
PRAGMA user_version = {FORMAT_VERSION};
COMMIT;
"""


class SongRecord(NamedTuple):
    """A row of the `songs` table, in column order."""

    path: str  # relative to the tab directory, with forward slashes
    artist: str
    genre: str  # empty if unlabelled
    tags: str  # separated by semicolons
    label_source: str
    split: str
    note_count: int
    distinct_bar_count: int
    version_count: int  # transcriptions of this song in the corpus, itself included


@contextmanager
def translate_database_errors(directory: Path) -> Iterator[None]:
    try:
        yield
    except sqlite3.OperationalError as error:
        raise CorpusError(f"cannot use the corpus in {directory}: {error}; check the disk and other runs") from error
    except (sqlite3.Error, zlib.error, msgspec.DecodeError) as error:
        raise CorpusError(
            f"the corpus in {directory} is damaged ({error}); prepare it again in a new directory"
        ) from error


def _make_unfinished_error(directory: Path) -> CorpusError:
    return CorpusError(f"the corpus in {directory} is unfinished; run the same gtr-ctrl prepare again")


def build_database_uri(path: PurePath, mode: str) -> str:
    """Return the URI of an absolute `path`. SQLite rejects a host, so a UNC server stays in the path component."""
    encoded_path = quote(os.fsencode(path.as_posix()), safe="/:")
    return f"file:///{encoded_path.removeprefix('/')}?mode={mode}"


def connect_database(directory: Path, *, write: bool = False) -> sqlite3.Connection:
    # A reader does not write, but needs write access to roll back the journal of a killed process.
    database = sqlite3.connect(
        build_database_uri((directory / FILE_NAME).resolve(), "rwc" if write else "rw"), uri=True
    )
    if not database.execute("SELECT 1 FROM sqlite_master").fetchone():
        if not write:
            database.close()
            raise _make_unfinished_error(directory)
        database.executescript(_SCHEMA)
    (version,) = database.execute("PRAGMA user_version").fetchone()
    if version != FORMAT_VERSION:
        database.close()
        raise CorpusError(
            f"the corpus in {directory} has format version {version}, and this gtr-ctrl reads {FORMAT_VERSION}; "
            "upgrade gtr-ctrl, or prepare the tabs in a new directory"
        )
    return database


class Corpus:
    """A prepared corpus, opened for reading: a sequence of `SongRecord`, whose music `load_score` reads.

    It leaves out copies, and versions of songs in other splits. It can be pickled, as for a data loader's workers.
    """

    def __init__(self, directory: str | os.PathLike[str]) -> None:
        self.directory = Path(directory)
        if not (self.directory / FILE_NAME).is_file():
            raise CorpusError(f"{directory} is not a prepared corpus; create one with gtr-ctrl prepare")
        with translate_database_errors(self.directory):
            self._database = connect_database(self.directory)
            self.songs = [SongRecord(*row) for row in self._database.execute("SELECT * FROM songs ORDER BY path")]
        if not self.songs:
            raise _make_unfinished_error(self.directory)

    def __enter__(self) -> Corpus:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def __len__(self) -> int:
        return len(self.songs)

    def __getitem__(self, index: int) -> SongRecord:
        return self.songs[index]

    def __iter__(self) -> Iterator[SongRecord]:
        return iter(self.songs)

    def close(self) -> None:
        self._database.close()

    def __reduce__(self) -> tuple[type[Corpus], tuple[Path]]:
        return Corpus, (self.directory,)  # a worker process needs its own connection

    def get_split(self, name: str) -> list[SongRecord]:
        """Return the songs of the split "training" (or "train"), "validation" or "test"."""
        split = parse_choice("split", name, SPLITS, _SPLIT_ALIASES)
        return [song for song in self.songs if song.split == split]

    @property
    def genres(self) -> tuple[str, ...]:
        """The genre labels, the most frequent first."""
        return tuple(genre for genre, _ in Counter(song.genre for song in self.songs).most_common() if genre)

    def override_genre(self, genre: str) -> None:
        """Label every song with `genre`, in this object only: the database and pickled copies keep their labels."""
        self.songs = [song._replace(genre=genre) for song in self.songs]

    def load_score(self, song: SongRecord) -> Score:
        with translate_database_errors(self.directory):
            return deserialize_score(*self._read_columns("music", song))

    def load_bar_sample(self, song: SongRecord, min_bar_count: int) -> Score:
        """Return a Score of evenly spaced bars of `song`, for statistics. It loads faster than the whole song."""
        with translate_database_errors(self.directory):
            (data,) = self._read_columns("music", song)
            return deserialize_bar_sample(data, min_bar_count)

    def iter_fingerprints(self, songs: Iterable[SongRecord]) -> Iterator[tuple[bytes, NgramHashes]]:
        with translate_database_errors(self.directory):
            for song in songs:
                digest, ngram_hashes = self._read_columns("digest, phrases", song)
                yield digest, np.frombuffer(ngram_hashes, "<u4")

    def _read_columns(self, columns: str, song: SongRecord) -> tuple[bytes, ...]:
        for row in self._database.execute(f"SELECT {columns} FROM files WHERE path = ? AND notes", (song.path,)):
            return tuple(row)
        raise CorpusError(f"the corpus in {self.directory} has changed while it was in use; run the command again")

    @property
    def identity(self) -> str:
        """A hash of the songs, their labels and their splits."""
        return hashlib.sha256(msgspec.json.encode(self.songs)).hexdigest()[:16]
