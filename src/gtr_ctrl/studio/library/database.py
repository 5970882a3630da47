"""The library's SQLite file: its location, schema, access token and transactions."""

import os
import secrets
import sqlite3
import threading
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import Self

import msgspec
import platformdirs

from gtr_ctrl.studio.library.errors import LibraryError
from gtr_ctrl.studio.library.score_store import ScoreStore

FORMAT_VERSION = 1
FILE_NAME = "library.sqlite"

_LOCK_TIMEOUT_SECONDS = 30  # for another server's write transaction
# Steps and batches are shared between a song and its duplicates; `song_steps` and `song_batches` list each song's own.
_SCHEMA = """
CREATE TABLE settings (name TEXT PRIMARY KEY, value TEXT NOT NULL);
CREATE TABLE objects (digest BLOB PRIMARY KEY, data BLOB NOT NULL);
CREATE TABLE versions (id INTEGER PRIMARY KEY, score BLOB NOT NULL REFERENCES objects, summary TEXT NOT NULL);
CREATE TABLE batches (
    id INTEGER PRIMARY KEY, action TEXT NOT NULL, options TEXT NOT NULL, original INTEGER REFERENCES versions,
    selected INTEGER NOT NULL, created TEXT NOT NULL
);
CREATE TABLE takes (
    batch INTEGER REFERENCES batches, take_index INTEGER, version INTEGER NOT NULL REFERENCES versions,
    details TEXT NOT NULL, PRIMARY KEY (batch, take_index)
);
CREATE TABLE steps (
    id INTEGER PRIMARY KEY, parent INTEGER REFERENCES steps, label TEXT NOT NULL,
    version INTEGER NOT NULL REFERENCES versions, batch INTEGER REFERENCES batches, created TEXT NOT NULL,
    request_key TEXT
);
CREATE TABLE songs (
    id TEXT PRIMARY KEY, name TEXT NOT NULL, starred INTEGER NOT NULL DEFAULT 0, trashed INTEGER NOT NULL DEFAULT 0,
    created TEXT NOT NULL, updated TEXT NOT NULL, step INTEGER NOT NULL REFERENCES steps,
    view TEXT NOT NULL DEFAULT '{}', source BLOB REFERENCES objects, source_summary TEXT
);
CREATE TABLE song_steps (
    song TEXT REFERENCES songs, step INTEGER REFERENCES steps, redo_step INTEGER REFERENCES steps,
    PRIMARY KEY (song, step)
) WITHOUT ROWID;
CREATE TABLE song_batches (
    song TEXT REFERENCES songs, batch INTEGER REFERENCES batches, PRIMARY KEY (song, batch)
) WITHOUT ROWID;
CREATE TABLE migrated_steps (browser_step_id TEXT PRIMARY KEY, song TEXT NOT NULL REFERENCES songs)
"""


def get_timestamp() -> str:
    return datetime.now(UTC).isoformat(timespec="milliseconds")


class Library:
    """An open library. Threads share it, and several processes may open one directory.

    `connection` and `scores` may be used only inside `transaction`.
    """

    def __init__(self, directory: str | os.PathLike[str] | None = None) -> None:
        """Open or create the library in `directory`, by default in the user's data directory."""
        default_directory = platformdirs.user_data_path("gtr-ctrl", appauthor=False) / "library"
        self.directory = Path(default_directory if directory is None else directory).expanduser().absolute()
        self._lock = threading.RLock()
        with self._translate_errors():
            self.directory.mkdir(parents=True, exist_ok=True)
            path = self.directory / FILE_NAME
            if not path.exists():
                path.touch(mode=0o600)  # it holds the token
            self.connection = sqlite3.connect(
                path, timeout=_LOCK_TIMEOUT_SECONDS, autocommit=True, check_same_thread=False
            )
        self.connection.row_factory = sqlite3.Row
        self.scores = ScoreStore(self.connection)
        try:
            self.token = self._initialize_schema()
        except LibraryError:
            self.close()
            raise

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exc_info: object) -> None:
        self.close()

    def close(self) -> None:
        with self._lock:
            self.connection.close()

    @contextmanager
    def transaction(self, *, write: bool = False) -> Iterator[None]:
        """Run a block atomically. A write is durable when the block ends. A nested transaction joins the outer one."""
        with self._lock, self._translate_errors():
            if self.connection.in_transaction:
                yield
                return
            self.connection.execute("BEGIN IMMEDIATE" if write else "BEGIN")
            try:
                yield
                self.connection.execute("COMMIT")
            finally:
                if self.connection.in_transaction:
                    self.connection.execute("ROLLBACK")

    def _initialize_schema(self) -> str:
        """Create the schema of an empty database, or check the format version. Return the token."""
        execute = self.connection.execute
        with self._translate_errors():
            for pragma in ("synchronous = FULL", "fullfsync = ON", "foreign_keys = ON"):
                execute(f"PRAGMA {pragma}")
        with self.transaction(write=True):
            if not execute("SELECT 1 FROM sqlite_master").fetchone():
                for statement in _SCHEMA.split(";"):
                    execute(statement)
                execute(f"PRAGMA user_version = {FORMAT_VERSION}")
            (format_version,) = execute("PRAGMA user_version").fetchone()
            if format_version != FORMAT_VERSION:
                raise LibraryError(
                    f"the library in {self.directory} has format version {format_version}, and this gtr-ctrl reads "
                    f"{FORMAT_VERSION}; upgrade gtr-ctrl, or choose another directory"
                )
            execute("INSERT OR IGNORE INTO settings VALUES ('token', ?)", (secrets.token_urlsafe(24),))
            token: str = execute("SELECT value FROM settings WHERE name = 'token'").fetchone()[0]
        with self._translate_errors():
            execute("PRAGMA journal_mode = WAL")  # one fsync per keystroke
        return token

    @contextmanager
    def _translate_errors(self) -> Iterator[None]:
        try:
            yield
        except (sqlite3.OperationalError, OSError) as error:
            reason = error.strerror if isinstance(error, OSError) else error
            raise LibraryError(
                f"cannot use the library in {self.directory}: {reason}; check the disk's free space and permissions"
            ) from error
        except sqlite3.IntegrityError, sqlite3.ProgrammingError:
            raise  # a defect of this program, not of the file
        except (sqlite3.DatabaseError, zlib.error, msgspec.DecodeError) as error:
            raise LibraryError(
                f"the library in {self.directory} is corrupt ({error}); restore a backup, or choose another directory"
            ) from error
