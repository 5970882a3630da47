"""The library's database: its format, its failure modes, and its durability."""

import gzip
import sqlite3
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import pytest

import gtr_ctrl
from gtr_ctrl import editor
from gtr_ctrl.score import replace
from gtr_ctrl.studio import assets
from gtr_ctrl.studio.library import Library, history, songs, versions
from gtr_ctrl.studio.library.database import FILE_NAME
from gtr_ctrl.studio.library.errors import LibraryError
from tests.support.builders import make_band_song
from tests.support.library_requests import catch_error, import_song, reload_song, type_fret
from tests.support.library_walk import LibraryWalk
from tests.support.studio_client import StudioClient


def store_song(library, score):
    with library.transaction(write=True):
        return songs.get_song(library, songs.create_song(library, "Song", "Open", versions.add_version(library, score)))


def measure_stored_bytes(library):
    return library.connection.execute("SELECT sum(length(data)) FROM objects").fetchone()[0]


def reload_score(directory, score):
    with Library(directory) as library:
        version_id = store_song(library, score).version.id
    with Library(directory) as library:
        return versions.load_score(library, version_id)


def test_a_score_is_stored_without_loss(tmp_path):
    score = gtr_ctrl.loads(gtr_ctrl.dumps(make_band_song(1, 19), "gp").data)
    score = replace(score, attachments=(*score.attachments, ("Content/Assets/audio.ogg", bytes(range(256)))))
    assert reload_score(tmp_path, score) == score


def test_real_files_are_stored_without_loss(tmp_path, shared):
    paths = sorted((shared / "formats/songs").glob("*.gp*"))[::15]
    assert paths
    for score in map(gtr_ctrl.load, paths):
        assert reload_score(tmp_path, score) == score


def test_an_edit_stores_a_small_part_of_a_long_song(tmp_path):
    score = make_band_song(1, 200)
    with Library(tmp_path) as library:
        song = store_song(library, score)
        initial_bytes = measure_stored_bytes(library)
        edited = editor.set_fret(score, editor.Position(track=1, bar=100, beat=1, string=1), 9)
        with library.transaction(write=True):
            history.commit_edit(library, song.id, song.step, "Edit", edited, song.version.id)
        assert measure_stored_bytes(library) - initial_bytes < 1500


def test_a_library_of_format_version_1_opens(tmp_path):
    """Never regenerate the fixture."""
    fixture_path = Path(__file__).parents[1] / "fixtures/library_1.sqlite.gz"
    (tmp_path / FILE_NAME).write_bytes(gzip.decompress(fixture_path.read_bytes()))
    with Library(tmp_path) as library, library.transaction(write=True):
        (summary,) = songs.list_songs(library)
        song = songs.get_song(library, summary.id)
        assert (song.name, song.starred, song.view, song.source.name) == ("Étude", True, {"speed": 0.5}, "Song.gp")
        assert (song.batch.action, song.batch.options, library.token) == ("transpose", {"semitones": 2}, "fixture")
        assert versions.load_score(library, song.batch.takes[0].version.id).note_count == 3
        song = history.undo_step(library, song.id, song.step)
        assert versions.load_score(library, song.version.id).tracks[0].bars[8].voices[0][0].notes[0].fret == 7
        song = history.undo_step(library, song.id, song.step)
        assert versions.load_score(library, song.version.id) == gtr_ctrl.loads(songs.load_source(library, song.id))


def test_the_default_library_is_private_and_keeps_its_token(tmp_path, monkeypatch):
    if sys.platform != "linux":
        pytest.skip("XDG_DATA_HOME and file modes are those of Linux")
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path))
    with Library() as first, Library() as second, Library(tmp_path / "other") as other:
        assert first.directory == tmp_path / "gtr-ctrl/library"
        assert first.token == second.token != other.token
        assert {path.stat().st_mode & 0o777 for path in first.directory.iterdir()} == {0o600}


def write_newer_database(path):
    with closing(sqlite3.connect(path)) as connection:
        connection.executescript("CREATE TABLE future (id); PRAGMA user_version = 2")


@pytest.mark.parametrize(
    ("write_file", "message"),
    [(write_newer_database, "format version 2"), (lambda path: path.write_bytes(b"tab" * 999), "is corrupt")],
)
def test_an_unusable_database_is_reported_and_left_unchanged(tmp_path, write_file, message):
    write_file(tmp_path / FILE_NAME)
    data = (tmp_path / FILE_NAME).read_bytes()
    with pytest.raises(LibraryError, match=message):
        Library(tmp_path)
    assert (tmp_path / FILE_NAME).read_bytes() == data


@pytest.mark.skipif(not assets.has_vendor_assets(), reason="it was installed without npm")
def test_a_library_path_that_is_a_file_is_reported(run_cli):
    Path("songs").touch()
    run_cli("studio", "--no-browser", "--port", 0, "--library", "songs").assert_error(1, "songs", "cannot use")


def test_a_full_disk_fails_a_write_and_changes_nothing(serve_library, tmp_path):
    with serve_library(tmp_path) as client:
        song = import_song(client, make_band_song(1, 4))
        listing = client.request_library("/songs")
        client.library.connection.execute("PRAGMA max_page_count = 1")  # it is raised to the current count
        error = catch_error(import_song, client, make_band_song(2, 100))
        assert (error.status, "free space" in error.body["error"]) == (507, True)
        assert client.request_library("/songs") == listing
        client.library.connection.execute("PRAGMA max_page_count = 1000000")
        version_id = import_song(client, make_band_song(2, 100))["version"]["id"]
        assert reload_song(client, song) == song
    with Library(tmp_path) as library:
        assert len(versions.load_score(library, version_id).bars) == 100


def test_concurrent_edits_through_two_servers_are_all_stored(serve_library, tmp_path):
    with serve_library(tmp_path) as first, serve_library(tmp_path) as second, ThreadPoolExecutor(8) as pool:
        song = first.request_library("/songs/blank", {})
        responses = list(pool.map(lambda fret: type_fret((first, second)[fret % 2], song, fret), range(8)))
        song_ids = {listed["id"] for listed in second.request_library("/songs")["songs"]}
    assert song_ids == {response["song"]["id"] for response in responses}
    assert len(song_ids) == 8


@pytest.mark.skipif(not assets.has_vendor_assets(), reason="it was installed without npm")
def test_a_random_walk_with_a_server_kill_loses_nothing():
    with StudioClient() as studio:
        counts = LibraryWalk(studio, seed=1).run(action_count=40, kill_count=1)
    assert counts["kills"] == 1
    assert counts["stale writes"] > 0
