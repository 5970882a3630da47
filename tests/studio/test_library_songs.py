"""Songs in the library: import, manual edits, history, conflicts between clients, downloads and the token."""

import json
from base64 import b64encode
from contextlib import closing

import pytest

import gtr_ctrl
from gtr_ctrl import editor
from gtr_ctrl.score import Credits, replace
from tests.support.builders import list_onsets, make_band_song
from tests.support.library_requests import (
    catch_error,
    import_song,
    list_take_ids,
    load_version,
    make_takes,
    reload_song,
    type_fret,
    write_song,
)

TEXT_TAB = "\n".join(["e|--------|", "B|--------|", "G|--------|", "D|--------|", "A|-----2--|", "E|-0-3----|"])


@pytest.fixture
def song(client):
    return client.request_library("/songs/blank", {"name": "Riff", "bars": 4})


def read_frets(client, song):
    """Return the fret that `type_fret` sets in each bar of the song's current version."""
    score = load_version(client, reload_song(client, song)["version"]["id"])
    notes = [editor.get_note(score, editor.Position(track=1, bar=bar, beat=1, string=1)) for bar in range(1, 5)]
    return [note and note.fret for note in notes]


def update_song(client, song, **fields):
    return client.request_library(f"/songs/{song['id']}", fields, "PATCH")


def list_songs(client):
    return {song["id"]: song for song in client.request_library("/songs")["songs"]}


def download_song(client, song, query):
    return client.request_library(f"/versions/{song['version']['id']}/download?{query}")


def test_every_library_route_needs_the_token(client):
    paths = client.request_json("/openapi.json")[1]["paths"]
    routes = [(method, path) for path in paths if "/library/" in path for method in paths[path]]
    assert len(routes) > 20
    for method, path in routes:
        for headers in ({}, {"Authorization": "Bearer wrong\xe9"}):
            with closing(client.send_request(path, None, headers, method.upper())) as connection:
                assert connection.getresponse().status == 401, path
    assert client.request_json(f"/api/library/songs?token={client.token}")[0] == 200
    assert client.request_json("/api/choices")[0] == 200


def test_the_launch_path_gives_the_token_once(client):
    locations = []
    for _ in range(2):
        with closing(client.send_request(client.app.state.launch_path)) as connection:
            locations.append(connection.getresponse().headers["Location"])
    assert locations == [f"/?token={client.token}", "/"]


def test_each_song_has_its_own_history(client, song):
    other = type_fret(client, client.request_library("/songs/blank", {"bars": 4}), 7)["song"]
    song = write_song(client, type_fret(client, song, 3)["song"], "undo")
    assert (song["can_undo"], song["can_redo"]) == (False, True)
    assert write_song(client, song, "undo")["step"] == song["step"]
    type_fret(client, song, 5, bar=2)
    assert (read_frets(client, song), read_frets(client, other)) == ([None, 5, None, None], [7, None, None, None])


def test_an_undone_branch_stays_in_the_history(client, song):
    undone = type_fret(client, song, 3)["song"]
    song = type_fret(client, write_song(client, undone, "undo"), 5)["song"]
    steps = client.request_library(f"/songs/{song['id']}/history")["steps"]
    assert [step["label"] for step in steps] == ["Enter fret", "Enter fret", "New song"]
    assert client.request_library(f"/songs/{song['id']}/history?limit=1&before={song['step']}")["steps"] == [steps[1]]
    write_song(client, song, "restore", version=steps[1]["version"])
    assert read_frets(client, song)[0] == 3


def test_the_history_has_no_length_limit(client, song):
    first_step = song["step"]
    for index in range(105):
        song = type_fret(client, song, index % 10)["song"]
    for _ in range(105):
        song = write_song(client, song, "undo")
    assert song["step"] == first_step


def test_an_edit_and_its_undo_return_only_the_changed_block(client):
    song = import_song(client, make_band_song(1, 24))
    response = type_fret(client, song, 9, bar=10)
    undone = write_song(client, response["song"], "undo")
    assert [[block["index"] for block in result["patch"]["blocks"]] for result in (response, undone)] == [[2], [2]]
    assert response["editor"]["cursor"]["bar"] == 10


def test_a_cursor_move_adds_no_step(client, song):
    response = write_song(client, song, "edits", commands=[{"type": "move", "direction": "down"}])
    assert response["song"] == song


def test_editing_a_take_keeps_it(client):
    pending = make_takes(client, "transpose", import_song(client, make_band_song(1, 4)), semitones=2)
    (take_id,) = list_take_ids(pending)
    song = type_fret(client, pending, 9, version=take_id)["song"]
    assert song["batch"] is None
    assert load_version(client, song["version"]["id"]).tracks[1] == load_version(client, take_id).tracks[1]


def test_a_stale_edit_goes_to_a_copy_and_overwrites_nothing(client, song):
    type_fret(client, song, 3)
    copy = type_fret(client, song, 5, bar=2)["song"]
    assert (copy["name"], "another tab" in copy["notice"]) == ("Riff (conflicted copy)", True)
    assert (read_frets(client, song), read_frets(client, copy)) == ([3, None, None, None], [None, 5, None, None])
    assert write_song(client, copy, "undo")["version"] == song["version"]


def test_a_retried_edit_is_applied_once(client, song):
    for digit in (3, 5):  # the second has a stale base
        response = type_fret(client, song, digit)
        song_count = len(list_songs(client))
        assert type_fret(client, song, digit) == response
        assert len(list_songs(client)) == song_count


def test_an_edit_that_races_with_new_takes_makes_no_copy(client):
    song = import_song(client, make_band_song(1, 4))
    make_takes(client, "transpose", song, semitones=2)
    edited = type_fret(client, song, 9)["song"]
    assert (edited["id"], edited["batch_count"], "history" in edited["notice"]) == (song["id"], 1, True)


@pytest.mark.parametrize("route", ["undo", "redo", "discard", "keep", "restore"])
def test_a_stale_move_is_rejected_with_the_current_state(client, song, route):
    current = type_fret(client, song, 3)["song"]
    fields = {"version": song["version"]["id"]} if route in ("keep", "restore") else {}
    error = catch_error(write_song, client, song, route, **fields)
    assert (error.status, error.body["song"]) == (409, current)
    assert reload_song(client, song) == current


def test_a_song_is_renamed_starred_trashed_and_restored(client, song):
    song = type_fret(client, song, 3)["song"]
    update_song(client, song, name="  Étude\n<b>1</b> ", starred=True, trashed=True)
    listed = list_songs(client)[song["id"]]
    assert (listed["name"], listed["starred"], listed["trashed"]) == ("Étude <b>1</b>", True, True)
    assert update_song(client, song, name="Riff", starred=False, trashed=False) == song
    assert catch_error(update_song, client, song, name=" ").body["field"] == "name"


def test_view_settings_are_merged_by_key(client, song):
    update_song(client, song, view={"speed": 0.5, "loop": True, "text": "\ud83c"})
    assert update_song(client, song, view={"loop": None, "muted": [2]})["view"] == {
        "speed": 0.5,
        "text": "?",
        "muted": [2],
    }
    assert catch_error(update_song, client, song, view={"text": "x" * 300_000}).body["field"] == "view"


def test_a_duplicate_has_the_history_and_is_independent(client, song):
    edited = type_fret(client, song, 3)["song"]
    copy = client.request_library(f"/songs/{song['id']}/duplicate", {})
    type_fret(client, write_song(client, copy, "undo"), 5)
    assert (copy["name"], read_frets(client, copy)[0], reload_song(client, song)) == ("Riff (copy)", 5, edited)
    single = client.request_library(f"/songs/{song['id']}/duplicate", {"version": song["version"]["id"]})
    assert (single["version"], single["can_undo"]) == (song["version"], False)


@pytest.mark.parametrize("format_name", ["gp5", "gp", "musicxml", "midi", "tab", "dadagp"])
def test_every_format_is_imported_and_downloaded(client, format_name):
    data = gtr_ctrl.dumps(make_band_song(1, 2), format_name).data
    song = import_song(client, data, "Vol. 2.ext")
    assert (song["name"], load_version(client, song["version"]["id"])) == ("Vol. 2", gtr_ctrl.loads(data))
    assert client.request_library(f"/songs/{song['id']}/source") == data
    downloaded = gtr_ctrl.loads(download_song(client, song, f"format={format_name}"))
    assert downloaded.note_count == gtr_ctrl.loads(data).note_count > 0


def test_a_pasted_tab_becomes_a_song(client):
    song = client.request_library("/songs/import", {"text": TEXT_TAB})
    score = load_version(client, song["version"]["id"])
    assert [note.fret for _, beat in score.tracks[0].bars[0].timed_beats() for note in beat.notes] == [0, 3, 2]


def test_a_download_has_the_songs_name_as_its_title_and_lists_what_it_left_out(client, song):
    update_song(client, song, name='Étude "1"/2')
    assert gtr_ctrl.loads(download_song(client, song, "format=gp")).credits.title == 'Étude "1"/2'
    with client.open_library_response(f"/versions/{song['version']['id']}/download?format=dadagp") as response:
        assert response.headers["Content-Disposition"].endswith("%C3%89tude%20%221%22%2F2.txt")
        assert "title and credits" in json.loads(response.headers["X-Left-Out"])


@pytest.mark.parametrize(("format_name", "signature"), [("pdf", b"%PDF"), ("wav", b"RIFF")])
def test_a_rendering_is_downloaded(client, format_name, signature):
    if format_name not in client.request_json("/api/choices")[1]["download_formats"]:
        pytest.skip("it needs the render extra")
    song = import_song(client, make_band_song(1, 1))
    assert download_song(client, song, f"format={format_name}").startswith(signature)


def test_the_display_score_keeps_non_ascii_text(client):
    score = replace(make_band_song(1, 2), credits=Credits("Melodía F♯m7 Кино"))
    song = import_song(client, score)
    data = client.request_library(f"/versions/{song['version']['id']}/score")
    assert gtr_ctrl.loads(data).credits.title == song["version"]["title"] == "Melodía F♯m7 Кино"
    excerpt = client.request_library(f"/versions/{song['version']['id']}/score?bars=2")
    assert list_onsets(gtr_ctrl.loads(excerpt)) == list_onsets(score.only_bars(range(1, 2)))


def test_a_gp5_file_is_read_again_in_another_charset(client):
    data = gtr_ctrl.dumps(replace(make_band_song(1, 2), credits=Credits("Кино")), "gp5", "cp1251").data
    song = import_song(client, data, encoding="cp1252")
    assert (song["version"]["title"], song["source"]["has_encoding_choice"]) == ("Êèíî", True)
    for encoding in client.request_json("/api/choices")[1]["encodings"]:
        song = write_song(client, song, "reimport", encoding=encoding)
        assert (song["version"]["title"] == "Кино") == (encoding == "cp1251")
        assert client.request_library(f"/versions/{song['version']['id']}/score")


def test_files_of_every_format_have_one_size_limit(client):
    data = gtr_ctrl.dumps(make_band_song(1, 1), "gp5").data
    assert import_song(client, data + bytes(17 * 2**20))["version"]["bars"] == 1
    headers = {"Content-Length": str(40 * 2**20 * 4 // 3), "Authorization": f"Bearer {client.token}"}
    status, response = client.request_json("/api/library/songs/import", {}, headers)
    limit_mb = client.request_json("/api/choices")[1]["limits"]["file_mb"]
    assert (status, f"{limit_mb} MB" in response["error"]) == (413, True)


@pytest.mark.parametrize(
    ("path", "body", "status", "message"),
    [
        ("/songs/none", None, 404, "no song 'none'"),
        (f"/versions/{10**30}/score", None, 404, "no version"),
        ("/versions/1/download?format=mp3", None, 400, "choose from gp5"),
        ("/songs/SONG/source", None, 404, "no opened file"),
        ("/songs/SONG/undo", {}, 422, "base is missing"),
        ("/songs/SONG/edits", {"base": 10**30, "commands": []}, 404, "no step"),
        ("/songs/SONG/restore", {"base": 1}, 400, "either version or batch"),
        ("/songs/blank", {"tempo": "fast"}, 422, "tempo cannot be 'fast'; expected a number"),
        ("/songs/blank", {"bars": 1001}, 422, "expected at most 1000"),
        ("/songs/import", {}, 400, "either file or text"),
        ("/songs/import", {"text": "Dear diary"}, 400, "tab"),
        ("/songs/import", {"file": b64encode(b"%PDF-1.7").decode()}, 400, "PDF"),
    ],
)
def test_an_invalid_request_gets_a_message_and_changes_nothing(client, song, path, body, status, message):
    songs = list_songs(client)
    error = catch_error(client.request_library, path.replace("SONG", song["id"]), body)
    assert (error.status, message in error.body["error"]) == (status, True), error
    assert list_songs(client) == songs
