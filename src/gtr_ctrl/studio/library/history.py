"""A song's history: an append-only tree of steps. The caller holds a write transaction.

Writes use optimistic concurrency control: `base_id` is the step that the client saw. If it is stale, a write that only
chooses among stored states raises ConflictError, and one that has new content stores it without replacing anything.
"""

from collections.abc import Sequence

from gtr_ctrl.errors import RequestError
from gtr_ctrl.score import Score
from gtr_ctrl.studio.library import songs, versions
from gtr_ctrl.studio.library.database import Library, get_timestamp
from gtr_ctrl.studio.library.errors import ConflictError
from gtr_ctrl.studio.library.records import Batch, Song, Step

_UNOPENED_BATCH_NOTICE = "the song changed while the takes were made, so they are not shown; they are in its history"


def append_step(
    library: Library,
    song_id: str,
    parent_id: int,
    label: str,
    version_id: int,
    batch_id: int | None = None,
    request_key: str | None = None,
) -> int:
    """Add a child of `parent_id`, make it the song's current step, and return its ID."""
    step_id = songs.insert_step(library, parent_id, label, version_id, batch_id, request_key)
    versions.insert_row(library, "song_steps", song=song_id, step=step_id)
    _set_redo_step(library, song_id, parent_id, step_id)
    if batch_id is not None:
        songs.attach_batch(library, song_id, batch_id)
    set_current_step(library, song_id, step_id)
    return step_id


def set_current_step(library: Library, song_id: str, step_id: int) -> None:
    statement = "UPDATE songs SET step = ?, updated = ? WHERE id = ?"
    library.connection.execute(statement, (step_id, get_timestamp(), song_id))


def _set_redo_step(library: Library, song_id: str, step_id: int, redo_step_id: int) -> None:
    statement = "UPDATE song_steps SET redo_step = ? WHERE song = ? AND step = ?"
    library.connection.execute(statement, (redo_step_id, song_id, step_id))


def _require_current_step(library: Library, song_id: str, base_id: int) -> Step:
    step = songs.get_step(library, song_id)
    if step.id != base_id:
        raise ConflictError(songs.get_song(library, song_id))
    return step


def get_song_since(library: Library, song_id: str, base: Step) -> Song:
    """Return the current state, with a notice if its version is not that of `base`."""
    is_changed = songs.get_step(library, song_id).version != base.version
    return songs.get_song(library, song_id, "the song has changed in another tab" if is_changed else None)


def undo_step(library: Library, song_id: str, base_id: int) -> Song:
    step = _require_current_step(library, song_id, base_id)
    if step.parent is not None:
        _set_redo_step(library, song_id, step.parent, step.id)
        set_current_step(library, song_id, step.parent)
    return songs.get_song(library, song_id)


def redo_step(library: Library, song_id: str, base_id: int) -> Song:
    step = _require_current_step(library, song_id, base_id)
    if (redo_step_id := songs.get_redo_step_id(library, song_id, step.id)) is not None:
        set_current_step(library, song_id, redo_step_id)
    return songs.get_song(library, song_id)


def _switch_state(
    library: Library, song_id: str, base_id: int, label: str, version_id: int, batch_id: int | None = None
) -> Song:
    """Append a step with a stored version and batch, unless they are current or the request is a retry."""
    step = songs.get_step(library, song_id)
    if (step.version, step.batch) != (version_id, batch_id) or base_id not in (step.id, step.parent):
        _require_current_step(library, song_id, base_id)
        append_step(library, song_id, base_id, label, version_id, batch_id)
    return songs.get_song(library, song_id)


def keep_version(library: Library, song_id: str, base_id: int, version_id: int) -> Song:
    """Close the batch under review with one of its takes, or with its original."""
    base = songs.get_step(library, song_id, base_id)
    batch = None if base.batch is None else versions.get_batch(library, base.batch)
    labels = {base.version: "Keep the original"}
    if batch and batch.original:
        labels[batch.original.id] = "Keep the original"
    labels |= {take.version.id: f"Keep take {number}" for number, take in enumerate(batch.takes if batch else (), 1)}
    if version_id not in labels:
        raise RequestError(f"version {version_id} is not under review; restore it from the history", "version")
    return _switch_state(library, song_id, base_id, labels[version_id], version_id)


def discard_batch(library: Library, song_id: str, base_id: int) -> Song:
    return _switch_state(library, song_id, base_id, "Discard takes", songs.get_step(library, song_id, base_id).version)


def restore_version(library: Library, song_id: str, base_id: int, version_id: int) -> Song:
    versions.get_version(library, version_id)  # raises NotFoundError
    return _switch_state(library, song_id, base_id, "Restore a version", version_id)


def reopen_batch(library: Library, song_id: str, base_id: int, batch_id: int) -> Song:
    versions.get_batch(library, batch_id)  # raises NotFoundError
    version_id = songs.get_step(library, song_id, base_id).version
    return _switch_state(library, song_id, base_id, "Review takes", version_id, batch_id)


def commit_edit(
    library: Library, song_id: str, base_id: int, label: str, score: Score, source_id: int, remarks: Sequence[str] = ()
) -> Song:
    """Make `score`, an edit of the version `source_id`, the current version.

    If another client has changed the song's version since `base_id`, the edit goes to a copy, which is returned.
    """
    base, current = songs.get_step(library, song_id, base_id), songs.get_step(library, song_id)
    digest = library.scores.store_score(score, versions.get_score_digest(library, source_id))
    request_key = f"{song_id}/{base_id}/{digest.hex()}"
    is_retry = current.id != base_id and (committed_song_id := _find_song_by_request_key(library, request_key))
    name = songs.get_song(library, song_id).name
    conflict_notice = f"{name} has changed in another tab, so your edit continues in a copy; both are in the library"
    if is_retry:
        return songs.get_song(library, committed_song_id, None if committed_song_id == song_id else conflict_notice)
    notice, parent_id = None, current.id
    if current.version != base.version:
        song_id = songs.copy_song(library, song_id, _append_suffix(name, "conflicted copy"))
        notice, parent_id = conflict_notice, base_id
    elif current.batch not in (None, base.batch):
        notice = _UNOPENED_BATCH_NOTICE
    version_id = versions.add_version(library, score, source_id, remarks)
    append_step(library, song_id, parent_id, label, version_id, request_key=request_key)
    return songs.get_song(library, song_id, notice)


def _find_song_by_request_key(library: Library, request_key: str) -> str:
    """Return the ID of the oldest song whose current step has `request_key`, or "" if there is none."""
    query = "SELECT songs.id FROM songs JOIN steps ON steps.id = step WHERE request_key = ? ORDER BY songs.rowid"
    row = library.connection.execute(query, (request_key,)).fetchone()
    return row[0] if row else ""


def _append_suffix(name: str, suffix: str) -> str:
    return f"{name[: songs.MAX_NAME_LENGTH - len(suffix) - 3]} ({suffix})"


def duplicate_song(library: Library, song_id: str, name: str | None = None, version_id: int | None = None) -> Song:
    """Copy a song with its history, or with `version_id` start a new song from that version."""
    name = name or _append_suffix(songs.get_song(library, song_id).name, "copy")
    if version_id is None:
        return songs.get_song(library, songs.copy_song(library, song_id, name))
    versions.get_version(library, version_id)  # raises NotFoundError
    return songs.get_song(library, songs.create_song(library, name, "Duplicate", version_id))


def get_default_source_id(library: Library, step: Step) -> int:
    """Return the version that new takes start from: never a take of an edit that the user has not kept."""
    if step.batch is None:
        return step.version
    batch = versions.get_batch(library, step.batch)
    return (batch.original or batch.takes[batch.selected].version).id


def commit_batch(library: Library, song_id: str, base_id: int, label: str, batch: Batch) -> Song:
    """Add `batch` to the song, and open it for review unless the song has left the step `base_id`."""
    songs.attach_batch(library, song_id, batch.id)
    step = songs.get_step(library, song_id)
    if step.id != base_id:
        return songs.get_song(library, song_id, _UNOPENED_BATCH_NOTICE)
    version_id = step.version
    reviewed_takes = () if step.batch is None else versions.get_batch(library, step.batch).takes
    if batch.original and any(take.version.id == batch.original.id for take in reviewed_takes):
        version_id = batch.original.id  # building on a take keeps it
    append_step(library, song_id, step.id, label, version_id, batch.id)
    return songs.get_song(library, song_id)
