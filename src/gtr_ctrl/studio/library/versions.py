"""Versions, and the batches of takes that refer to them. The caller holds a transaction."""

import json
import sqlite3
from collections.abc import Mapping, Sequence

from gtr_ctrl.errors import RequestError
from gtr_ctrl.score import Score
from gtr_ctrl.studio.library.database import Library, get_timestamp
from gtr_ctrl.studio.library.errors import NotFoundError
from gtr_ctrl.studio.library.records import Batch, Take, TakeDetails, Version

_MAX_ROW_ID = 2**63 - 1


def get_row(library: Library, table: str, kind: str, row_id: int | str) -> sqlite3.Row:
    """Return the row of `table` with `row_id`. Raises NotFoundError, whose message calls the row a `kind`."""
    row: sqlite3.Row | None = None
    if isinstance(row_id, str) or abs(row_id) <= _MAX_ROW_ID:
        row = library.connection.execute(f"SELECT * FROM {table} WHERE id = ?", (row_id,)).fetchone()
    if row is None:
        raise NotFoundError(kind, row_id)
    return row


def insert_row(library: Library, table: str, **columns: object) -> int:
    """Insert a row, and return its rowid."""
    placeholders = ", ".join("?" * len(columns))
    statement = f"INSERT INTO {table} ({', '.join(columns)}) VALUES ({placeholders})"
    return library.connection.execute(statement, tuple(columns.values())).lastrowid or 0


def get_score_digest(library: Library, version_id: int) -> bytes:
    return bytes(get_row(library, "versions", "version", version_id)["score"])


def add_version(library: Library, score: Score, base_id: int | None = None, remarks: Sequence[str] = ()) -> int:
    """Store `score`, and return the version's ID. `base_id` is a version that shares most bars with it."""
    digest = library.scores.store_score(score, None if base_id is None else get_score_digest(library, base_id))
    summary = {
        "title": score.credits.title,
        "bars": len(score.bars),
        "tempo": float(score.tempo.bpm),
        "tracks": [track.name for track in score.tracks],
        "remarks": list(remarks),
    }
    return insert_row(library, "versions", score=digest, summary=json.dumps(summary))


def get_version(library: Library, version_id: int) -> Version:
    return Version(id=version_id, **json.loads(get_row(library, "versions", "version", version_id)["summary"]))


def load_score(library: Library, version_id: int) -> Score:
    with library.transaction():
        return library.scores.load_score(get_score_digest(library, version_id))


def add_batch(
    library: Library,
    action: str,
    options: Mapping[str, object],
    original_id: int | None,
    takes: Sequence[tuple[Score, TakeDetails]],
    selected_index: int = 0,
) -> Batch:
    batch_id = insert_row(
        library,
        "batches",
        action=action,
        options=json.dumps(options),
        original=original_id,
        selected=selected_index,
        created=get_timestamp(),
    )
    for take_index, (score, details) in enumerate(takes):
        version_id = add_version(library, score, original_id)
        insert_row(
            library,
            "takes",
            batch=batch_id,
            take_index=take_index,
            version=version_id,
            details=details.model_dump_json(),
        )
    return get_batch(library, batch_id)


def get_batch(library: Library, batch_id: int) -> Batch:
    row = get_row(library, "batches", "batch", batch_id)
    take_rows = library.connection.execute("SELECT * FROM takes WHERE batch = ? ORDER BY take_index", (batch_id,))
    return Batch(
        id=batch_id,
        action=row["action"],
        options=json.loads(row["options"]),
        original=None if row["original"] is None else get_version(library, row["original"]),
        takes=[
            Take(version=get_version(library, take["version"]), **json.loads(take["details"])) for take in take_rows
        ],
        selected=row["selected"],
        created=row["created"],
    )


def select_take(library: Library, batch_id: int, take_index: int) -> Batch:
    take_count = len(get_batch(library, batch_id).takes)
    if take_index not in range(take_count):
        raise RequestError(f"selected cannot be {take_index}; expected an index from 0 to {take_count - 1}", "selected")
    library.connection.execute("UPDATE batches SET selected = ? WHERE id = ?", (take_index, batch_id))
    return get_batch(library, batch_id)
