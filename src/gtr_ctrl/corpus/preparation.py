"""Building a corpus from a directory of tabs: parsing, deduplication, labelling and splitting."""

import sqlite3
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from contextlib import closing
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from gtr_ctrl.corpus.csv_io import read_table, write_file_table
from gtr_ctrl.corpus.dadagp_metadata import METADATA_FILE, DadaGPEntry, get_song_name, read_metadata
from gtr_ctrl.corpus.database import SongRecord, connect_database, translate_database_errors
from gtr_ctrl.corpus.deduplication import find_near_duplicates
from gtr_ctrl.corpus.history import delete_overridden_history, make_candidate, update_history
from gtr_ctrl.corpus.labels import Label, get_artist_key, normalize_name, read_labels
from gtr_ctrl.corpus.scanning import TabImporter, apply_file_changes, parse_changed_files, scan_directory
from gtr_ctrl.corpus.splits import SPLITS, TRAINING, VALIDATION, SplitAssignment, SplitCandidate, assign_splits
from gtr_ctrl.errors import CorpusError
from gtr_ctrl.formats.discovery import ALL_FORMATS_HINT
from gtr_ctrl.utils.filesystem import check_output_directory, create_directory

SKIPPED_FILE = "skipped.csv"
SPLIT_FILE = "split.csv"
_SPLIT_ALIASES = {name: name for name in SPLITS} | {"train": TRAINING, "valid": VALIDATION, "val": VALIDATION}

# Maps songs, and the indices of each song's near duplicates, to each song's split.
type Splitter = Callable[[Sequence[SplitCandidate], Sequence[Sequence[int]]], list[str]]


class PreparationResult(NamedTuple):
    """File and song counts of a prepared corpus."""

    files: int
    unreadable: int
    copies: int  # files with the same notes as another file
    unplaced: int  # near duplicates of a song in another split, and songs that an explicit split omits
    splits: dict[str, int]
    genres: dict[str, int]
    skipped_list: Path
    problems: dict[str, str]  # the parse error of each unreadable file


class FileRow(NamedTuple):
    """A successfully parsed row of the `files` table."""

    path: str
    credited_artist: str
    note_count: int
    distinct_bar_count: int
    digest: bytes
    ngram_hashes: bytes

    @property
    def artist(self) -> str:
        """The first directory in `path`, or else the artist that the file credits."""
        directory, separator, _ = self.path.partition("/")
        return directory if separator else self.credited_artist.strip()


class _SongSelection(NamedTuple):
    songs: list[SongRecord]
    duplicates: dict[str, str]  # path -> reason
    excluded: dict[str, str]  # path -> reason


def prepare_corpus(
    tab_directory: Path,
    output_directory: Path,
    labels_path: Path | None,
    split_path: Path | None,
    progress: bool,
    splitter: Splitter | None = None,
    importer: TabImporter | None = None,
) -> PreparationResult:
    """Create or update the corpus in `output_directory`. `split_path` or `splitter` replaces the split by artist.

    With an `importer`, text tab, MIDI and MusicXML files are songs too.
    """
    if not tab_directory.is_dir():
        raise CorpusError(f"{tab_directory} is not a directory; name the directory that holds your tabs")
    check_output_directory(output_directory)
    labels = read_labels(labels_path) if labels_path else {}
    metadata_path = tab_directory / METADATA_FILE
    metadata = read_metadata(metadata_path) if metadata_path.exists() else {}
    explicit_splits = _read_split_file(split_path) if split_path else None
    paths = scan_directory(tab_directory, all_formats=importer is not None)
    if not paths:
        raise CorpusError(
            t"{tab_directory} holds no Guitar Pro or DadaGP files; name the directory that holds your tabs"
            t"{'' if importer else ALL_FORMATS_HINT}"
        )
    if explicit_splits is not None and explicit_splits.keys().isdisjoint(map(get_song_name, paths)):
        raise CorpusError(
            f"{split_path} names none of the tabs in {tab_directory}; give each path relative to that directory"
        )
    if labels_path and not metadata and not _can_labels_match(labels, paths):
        raise CorpusError(
            f"no artist in {labels_path} matches a directory in {tab_directory}; use the directory names as artists"
        )
    create_directory(output_directory)
    skipped_path = output_directory / SKIPPED_FILE
    with (
        translate_database_errors(output_directory),
        closing(connect_database(output_directory, write=True)) as database,
    ):
        parse_changed_files(database, paths, output_directory, progress, importer)
        with database:  # the previous corpus is unchanged until this transaction commits
            history = update_history(database)
            apply_file_changes(database, paths)
            parse_errors = dict(database.execute("SELECT path, problem FROM files WHERE problem NOT NULL"))
            songs, duplicates, excluded = _select_songs(database, labels, metadata, explicit_splits, splitter, history)
            write_file_table(skipped_path, "reason", (parse_errors | duplicates | excluded).items())
            if not songs:
                name, reason = min((parse_errors | excluded).items())
                raise CorpusError(f"none of the {len(paths)} tabs can be used ({name}: {reason})")
            if labels_path and not any(song.genre or song.tags for song in songs):
                raise CorpusError(
                    f"no artist in {labels_path} is named in these tabs; put each artist's tabs in a directory"
                )
            write_file_table(output_directory / SPLIT_FILE, "split", ((song.path, song.split) for song in songs))
            database.execute("DELETE FROM songs")
            database.executemany("INSERT INTO songs VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)", songs)
    return PreparationResult(
        files=len(paths),
        unreadable=len(parse_errors),
        copies=len(duplicates),
        unplaced=len(excluded),
        splits=dict(Counter(song.split for song in songs)),
        genres=dict(Counter(song.genre for song in songs if song.genre).most_common()),
        skipped_list=skipped_path,
        problems=parse_errors,
    )


def _can_labels_match(labels: dict[str, Label], relative_paths: Iterable[str]) -> bool:
    """Check before parsing. The artist of a file outside any directory is not yet known, so it may match."""
    labelled_artists = set(map(get_artist_key, labels))
    return any(
        "/" not in path or get_artist_key(PurePosixPath(path).parts[0]) in labelled_artists for path in relative_paths
    )


def _read_split_file(path: Path) -> dict[str, str]:
    """Return the splits in a CSV file or in DadaGP's metadata, keyed by `get_song_name`."""
    if path.suffix.lower() == ".json":
        return {name: entry.split for name, entry in read_metadata(path).items()}
    splits: dict[str, str] = {}
    for row_number, row in read_table(path, ("file", "split")):
        if not row.get("file"):
            continue
        cell = row.get("split", "")
        if not (split := _SPLIT_ALIASES.get(normalize_name(cell))):
            raise CorpusError(f"{path}, row {row_number}: unknown split {cell!r}; use training, validation or test")
        if splits.setdefault(get_song_name(row["file"]), split) != split:
            raise CorpusError(f"{path}, row {row_number}: {row['file']} is in two splits; keep one")
    return splits


def _read_file_rows(database: sqlite3.Connection) -> list[FileRow]:
    columns = "path, credited, notes, distinct_bars, digest, phrases"
    return [
        FileRow(*row) for row in database.execute(f"SELECT {columns} FROM files WHERE problem IS NULL ORDER BY path")
    ]


def _remove_exact_duplicates(
    rows: Iterable[FileRow], history: Sequence[SplitAssignment]
) -> tuple[list[FileRow], dict[str, str]]:
    """Return one row for each digest, and a reason for each other path. A file that already has a split is kept."""
    assigned_files = {(song.path, song.digest) for song, _ in history}
    originals: dict[bytes, FileRow] = {}
    duplicates = {}
    for row in sorted(rows, key=lambda row: (row.path, row.digest) not in assigned_files):
        original = originals.setdefault(row.digest, row)
        if original is not row:
            duplicates[row.path] = f"it has the same notes as {original.path}"
    return sorted(originals.values(), key=lambda row: row.path), duplicates


def _select_songs(
    database: sqlite3.Connection,
    labels: dict[str, Label],
    metadata: dict[str, DadaGPEntry],
    explicit_splits: dict[str, str] | None,
    splitter: Splitter | None,
    history: Sequence[SplitAssignment],
) -> _SongSelection:
    """Deduplicate the parsed files, and give each remaining song its artist, label and split."""
    rows = _read_file_rows(database)
    excluded = {
        row.path: "the given split does not name it"
        for row in rows
        if explicit_splits is not None and get_song_name(row.path) not in explicit_splits
    }
    rows, duplicates = _remove_exact_duplicates((row for row in rows if row.path not in excluded), history)
    entries = [metadata.get(get_song_name(row.path)) for row in rows]
    artists = [entry.artist if entry else row.artist for entry, row in zip(entries, rows, strict=True)]
    candidates = [
        make_candidate(row.path, artist, row.digest, row.ngram_hashes)
        for row, artist in zip(rows, artists, strict=True)
    ]
    near_duplicates = find_near_duplicates([song.ngram_hashes for song in candidates])
    leaks: dict[int, SplitAssignment] = {}
    if splitter:
        splits = splitter(candidates, near_duplicates)
    elif explicit_splits is None:
        splits, leaks = assign_splits(candidates, near_duplicates, history)
    else:
        splits = [explicit_splits[get_song_name(row.path)] for row in rows]
        delete_overridden_history(database, history, list(map(SplitAssignment, candidates, splits, strict=True)))

    labels_by_key = {get_artist_key(artist): label for artist, label in labels.items()}
    songs = []
    for index, (row, artist, entry, split) in enumerate(zip(rows, artists, entries, splits, strict=True)):
        if leak := leaks.get(index):
            excluded[row.path] = f"it would be in {split}, and is a version of {leak.song.path} in {leak.split}"
            continue
        label = labels_by_key.get(get_artist_key(artist), entry.label if entry else Label())
        songs.append(
            SongRecord(
                path=row.path,
                artist=artist,
                genre=label.genre,
                tags=label.tags,
                label_source=label.source,
                split=split,
                note_count=row.note_count,
                distinct_bar_count=row.distinct_bar_count,
                version_count=1 + len(near_duplicates[index]),
            )
        )
    return _SongSelection(songs, duplicates, excluded)
