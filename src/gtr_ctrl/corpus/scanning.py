"""Finding tab files and parsing them into the `files` table. Unchanged files are not parsed again."""

import os
import sqlite3
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple

from gtr_ctrl.corpus.dadagp_metadata import get_song_name, is_regenerated
from gtr_ctrl.corpus.deduplication import compute_fingerprint
from gtr_ctrl.corpus.serialization import serialize_score
from gtr_ctrl.errors import CorpusError, TabError
from gtr_ctrl.formats import registry
from gtr_ctrl.formats.discovery import find_tabs
from gtr_ctrl.score import Score
from gtr_ctrl.utils.parallel import map_in_batches

type TabImporter = Callable[[Path], Score]  # reads any input format, and must be picklable

# Prefixes the path in the new row of a changed file, while its old row still serves the previous corpus.
_STAGED_PREFIX = "/"


class _ParsedFile(NamedTuple):
    """The columns of `files` that follow `path` and `stamp`, in order. Either `parse_error` or the rest is None."""

    parse_error: str | None
    credited_artist: str | None = None
    note_count: int | None = None
    distinct_bar_count: int | None = None
    digest: bytes | None = None
    ngram_hashes: bytes | None = None
    serialized_score: bytes | None = None


def scan_directory(tab_directory: Path, all_formats: bool = False) -> dict[str, Path]:
    """Return the tabs by their paths relative to `tab_directory`.

    DadaGP's token files and regenerated copies have less information than the original tab, which is preferred.
    """
    paths = {
        os.fsencode(path.relative_to(tab_directory).as_posix()).decode(errors="backslashreplace"): path
        for path in find_tabs(tab_directory, all_formats=all_formats)
    }
    return {
        name: path
        for name, path in paths.items()
        if not is_regenerated(name) and (get_song_name(name) == name or get_song_name(name) not in paths)
    }


def parse_changed_files(
    database: sqlite3.Connection,
    paths: dict[str, Path],
    output_directory: Path,
    progress: bool,
    importer: TabImporter | None,
) -> None:
    """Parse new, changed and previously unreadable files. Each batch is committed, so that a rerun resumes."""
    stamps = {name: _get_file_stamp(path) for name, path in paths.items()}
    # Staged rows come last, so they take precedence.
    rows = database.execute("SELECT path, stamp, problem FROM files ORDER BY path GLOB ?", (f"{_STAGED_PREFIX}*",))
    stored_stamps = {name.removeprefix(_STAGED_PREFIX): None if error else stamp for name, stamp, error in rows}
    if stored_stamps and stored_stamps.keys().isdisjoint(paths):
        raise CorpusError(
            f"{output_directory} holds a corpus of other tabs; choose a new directory, or delete that one"
        )
    pending = [(name, paths[name]) for name in sorted(paths) if stored_stamps.get(name) != stamps[name]]
    for batch in map_in_batches(partial(_parse_file, importer), pending, progress, len(paths) - len(pending)):
        new_rows = [
            (_STAGED_PREFIX + name if name in stored_stamps else name, stamps[name], *parsed)
            for (name, _), parsed in batch
        ]
        with database:
            database.executemany("REPLACE INTO files VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)", new_rows)


def apply_file_changes(database: sqlite3.Connection, paths: dict[str, Path]) -> None:
    """Replace outdated rows with the staged ones, and delete the rows of files that are not in `paths`."""
    database.execute("UPDATE OR REPLACE files SET path = substr(path, 2) WHERE path GLOB ?", (f"{_STAGED_PREFIX}*",))
    deleted = [(name,) for (name,) in database.execute("SELECT path FROM files") if name not in paths]
    database.executemany("DELETE FROM files WHERE path = ?", deleted)


def _get_file_stamp(path: Path) -> str:
    return f"{path.stat().st_size}:{path.stat().st_mtime_ns}" if path.exists() else ""


def _read_complete_score(path: Path) -> Score:
    imported = registry.read_file(path)
    if imported.unfretted_track_indices or imported.rhythm_candidates:
        raise TabError("it lacks strings or rhythm, although its extension is Guitar Pro's or DadaGP's")
    return imported.score


def _parse_file(importer: TabImporter | None, named_path: tuple[str, Path]) -> _ParsedFile:
    _, path = named_path
    try:
        score = (importer or _read_complete_score)(path)
    except TabError as error:
        return _ParsedFile(error.reason)
    if not (note_count := score.note_count):
        return _ParsedFile("it has no notes")
    digest, ngram_hashes = compute_fingerprint(score)
    return _ParsedFile(
        parse_error=None,
        credited_artist=score.credits.artist,
        note_count=note_count,
        distinct_bar_count=len({bar for track in score.tracks for bar in track.bars}),
        digest=digest,
        ngram_hashes=ngram_hashes.astype("<u4").tobytes(),
        serialized_score=serialize_score(score),
    )
