"""Creating, listing, copying and updating songs. The caller holds a transaction."""

import json
import re
import secrets
import sqlite3
from collections.abc import Mapping
from typing import Any

from gtr_ctrl.errors import RequestError
from gtr_ctrl.formats.registry import FORMATS
from gtr_ctrl.formats.signatures import is_musicxml
from gtr_ctrl.studio.library import versions
from gtr_ctrl.studio.library.database import Library, get_timestamp
from gtr_ctrl.studio.library.errors import NotFoundError
from gtr_ctrl.studio.library.records import Batch, Song, SongSummary, SourceFile, Step

MAX_NAME_LENGTH = 200
DEFAULT_NAME = "Untitled"

_MAX_VIEW_KB = 256


def normalize_name(name: str) -> str:
    """Return `name` as one line of at most MAX_NAME_LENGTH characters."""
    return " ".join(name.encode(errors="replace").decode().split())[:MAX_NAME_LENGTH].strip()


def insert_step(
    library: Library,
    parent_id: int | None,
    label: str,
    version_id: int,
    batch_id: int | None = None,
    request_key: str | None = None,
) -> int:
    return versions.insert_row(
        library,
        "steps",
        parent=parent_id,
        label=label,
        version=version_id,
        batch=batch_id,
        created=get_timestamp(),
        request_key=request_key,
    )


def create_song(library: Library, name: str, label: str, version_id: int, batch_id: int | None = None) -> str:
    """Create a song whose history is one step, and return its ID."""
    step_id = insert_step(library, None, label, version_id, batch_id)
    song_id = _insert_song(library, name, step_id)
    versions.insert_row(library, "song_steps", song=song_id, step=step_id)
    if batch_id is not None:
        attach_batch(library, song_id, batch_id)
    return song_id


def copy_song(library: Library, song_id: str, name: str) -> str:
    """Create a song with the history, the batches and the settings of `song_id`, and return its ID."""
    row = _get_song_row(library, song_id)
    copied_columns = {column: row[column] for column in ("view", "source", "source_summary")}
    copy_id = _insert_song(library, name, row["step"], **copied_columns)
    execute = library.connection.execute
    execute("INSERT INTO song_steps SELECT ?, step, redo_step FROM song_steps WHERE song = ?", (copy_id, song_id))
    execute("INSERT INTO song_batches SELECT ?, batch FROM song_batches WHERE song = ?", (copy_id, song_id))
    return copy_id


def _insert_song(library: Library, name: str, step_id: int, **columns: object) -> str:
    song_id = secrets.token_hex(6)
    now = get_timestamp()
    name = normalize_name(name) or DEFAULT_NAME
    versions.insert_row(library, "songs", id=song_id, name=name, created=now, updated=now, step=step_id, **columns)
    return song_id


def attach_batch(library: Library, song_id: str, batch_id: int) -> None:
    library.connection.execute("INSERT OR IGNORE INTO song_batches VALUES (?, ?)", (song_id, batch_id))


def attach_source(library: Library, song_id: str, file_name: str, data: bytes) -> None:
    """Store the file from which the song was imported."""
    declares_charset = is_musicxml(data) or re.match(FORMATS["gp"].signature or b"", data)
    has_encoding_choice = not declares_charset and not data.isascii()
    summary = SourceFile(name=normalize_name(file_name), has_encoding_choice=has_encoding_choice).model_dump_json()
    library.connection.execute(
        "UPDATE songs SET source = ?, source_summary = ? WHERE id = ?",
        (library.scores.store_bytes(data), summary, song_id),
    )


def load_source(library: Library, song_id: str) -> bytes:
    if (digest := _get_song_row(library, song_id)["source"]) is None:
        raise NotFoundError("opened file of the song", song_id)
    return library.scores.load_bytes(digest)


def update_song(
    library: Library,
    song_id: str,
    name: str | None = None,
    starred: bool | None = None,
    trashed: bool | None = None,
    view: Mapping[str, object] | None = None,
) -> Song:
    """Set each field that is not None. `view` is merged by key, and a value of None removes its key."""
    if name is not None and not (name := normalize_name(name)):
        raise RequestError("the name is empty; type at least one character", "name")
    merged_view = json.loads(_get_song_row(library, song_id)["view"]) | dict(view or {})
    stored_view = {key: value for key, value in merged_view.items() if value is not None}
    view_json = json.dumps(stored_view, ensure_ascii=False).encode(errors="replace").decode()  # no lone surrogates
    if len(view_json) > _MAX_VIEW_KB * 1024:
        raise RequestError(f"the view settings are larger than the limit of {_MAX_VIEW_KB} kB", "view")
    library.connection.execute(
        "UPDATE songs SET name = coalesce(?, name), starred = coalesce(?, starred), trashed = coalesce(?, trashed), "
        "view = ? WHERE id = ?",
        (name, starred, trashed, view_json, song_id),
    )
    return get_song(library, song_id)


def _get_song_row(library: Library, song_id: str) -> sqlite3.Row:
    return versions.get_row(library, "songs", "song", song_id)


def get_step(library: Library, song_id: str, step_id: int | None = None) -> Step:
    """Return a step of the song's history, by default the current one."""
    current_step_id = _get_song_row(library, song_id)["step"]
    step = Step(**versions.get_row(library, "steps", "step", current_step_id if step_id is None else step_id))
    _get_song_step_row(library, song_id, step.id)
    return step


def get_redo_step_id(library: Library, song_id: str, step_id: int) -> int | None:
    redo_step_id: int | None = _get_song_step_row(library, song_id, step_id)["redo_step"]
    return redo_step_id


def _get_song_step_row(library: Library, song_id: str, step_id: int) -> sqlite3.Row:
    query = "SELECT * FROM song_steps WHERE song = ? AND step = ?"
    row: sqlite3.Row | None = library.connection.execute(query, (song_id, step_id)).fetchone()
    if row is None:
        raise NotFoundError("step", step_id)
    return row


def _get_summary_fields(library: Library, row: sqlite3.Row, step: Step) -> dict[str, Any]:
    query = "SELECT count(*) FROM song_batches WHERE song = ?"
    return {
        **{column: row[column] for column in ("id", "name", "starred", "trashed", "created", "updated", "step")},
        "version": versions.get_version(library, step.version),
        "batch_count": library.connection.execute(query, (row["id"],)).fetchone()[0],
    }


def get_song(library: Library, song_id: str, notice: str | None = None) -> Song:
    row = _get_song_row(library, song_id)
    step = get_step(library, song_id)
    return Song(
        **_get_summary_fields(library, row, step),
        batch=None if step.batch is None else versions.get_batch(library, step.batch),
        can_undo=step.parent is not None,
        can_redo=get_redo_step_id(library, song_id, step.id) is not None,
        source=row["source_summary"] and SourceFile.model_validate_json(row["source_summary"]),
        view=json.loads(row["view"]),
        notice=notice,
    )


def list_songs(library: Library) -> list[SongSummary]:
    """Return every song, the most recently changed first."""
    rows = library.connection.execute("SELECT * FROM songs ORDER BY updated DESC, rowid DESC").fetchall()
    return [SongSummary(**_get_summary_fields(library, row, get_step(library, row["id"]))) for row in rows]


def list_steps(library: Library, song_id: str, limit: int, before_id: int | None = None) -> list[Step]:
    """Return the newest `limit` steps of all branches, whose IDs are below `before_id`."""
    _get_song_row(library, song_id)
    rows = library.connection.execute(
        "SELECT steps.* FROM song_steps JOIN steps ON steps.id = step "
        "WHERE song = :song AND (:before IS NULL OR step < :before) ORDER BY step DESC LIMIT :limit",
        {"song": song_id, "before": before_id, "limit": limit},
    )
    return [Step(**row) for row in rows]


def list_batches(library: Library, song_id: str) -> list[Batch]:
    """Return every batch of the song, the newest first."""
    _get_song_row(library, song_id)
    rows = library.connection.execute("SELECT batch FROM song_batches WHERE song = ? ORDER BY batch DESC", (song_id,))
    return [versions.get_batch(library, batch_id) for (batch_id,) in rows.fetchall()]


def find_song_name(library: Library, version_id: int) -> str:
    """Return the name of the most recently changed song that has the version as a step or as a take."""
    row = library.connection.execute(
        "SELECT name FROM songs WHERE id IN ("
        "SELECT song FROM song_steps JOIN steps ON steps.id = step WHERE version = :version UNION "
        "SELECT song FROM song_batches JOIN takes USING (batch) WHERE version = :version"
        ") ORDER BY trashed, updated DESC",
        {"version": version_id},
    ).fetchone()
    return row["name"] if row else DEFAULT_NAME
