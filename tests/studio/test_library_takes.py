"""Jobs that add takes to the library, and the review of their batches."""

import json
import shlex
import threading
from base64 import b64decode, b64encode
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import pytest

import gtr_ctrl
from tests.support.builders import list_onsets, make_band_song
from tests.support.library_requests import (
    catch_error,
    import_song,
    list_take_ids,
    load_version,
    make_takes,
    reload_song,
    write_song,
)


@pytest.fixture
def song(client):
    return import_song(client, make_band_song(1, 4))


@pytest.fixture
def start_blocked_job(client, monkeypatch):
    """A context manager that yields a job's ID, and a function that unblocks the job and returns its last event."""
    release, simplify = threading.Event(), gtr_ctrl.simplify
    monkeypatch.setattr(gtr_ctrl, "simplify", lambda **arguments: release.wait(60) and simplify(**arguments))

    @contextmanager
    def start_job(song):
        body = {"action": "simplify", "song": song["id"], "base": song["step"]}
        with client.open_library_response("/takes", body) as response:
            yield json.loads(response.readline())["id"], lambda: release.set() or json.loads(response.readlines()[-1])

    start_job.release = release
    yield start_job
    release.set()


def transpose_song(client, song, semitones=1, **fields):
    return make_takes(client, "transpose", song, semitones=semitones, **fields)


def list_batch_ids(client, song):
    return [batch["id"] for batch in client.request_library(f"/songs/{song['id']}/batches")["batches"]]


def test_a_new_song_streams_its_first_take_and_is_stored_without_loss(client):
    events = client.request_takes("generate", genre="rock", bars="4", seed=5, takes=2)
    expected_takes = gtr_ctrl.generate("rock", bars=4, seed=5, takes=2)
    song = events[-1]["song"]
    assert [load_version(client, take_id) for take_id in list_take_ids(song)] == [take.score for take in expected_takes]
    assert (song["name"], song["version"]["id"], song["batch"]["original"]) == ("Rock 5", list_take_ids(song)[0], None)
    prefixes = [event for event in events if event["type"] == "bars"]
    assert [(event["take"], event["bars"]) for event in prefixes] == [(0, [1, 1]), (0, [1, 2])]
    expected_prefix = expected_takes[0].score.only_bars(range(2))
    assert list_onsets(gtr_ctrl.loads(b64decode(prefixes[1]["file"]))) == list_onsets(expected_prefix)
    assert {"type": "progress", "done": 8, "total": 8} in events

    client.request_library(f"/batches/{song['batch']['id']}", {"selected": 1}, "PATCH")
    assert transpose_song(client, song)["batch"]["original"]["id"] == list_take_ids(song)[1]
    song = make_takes(client, "generate", reload_song(client, song), bars=1)
    assert (song["batch_count"], song["batch"]["takes"][0]["version"]["bars"]) == (3, 1)


@pytest.mark.parametrize(
    ("action", "options"),
    [
        ("continue", {"bars": 2}),
        ("add-track", {"instruments": "pads"}),
        ("rewrite", {"bars": "2-3", "tracks": [1], "top_k": 5}),
        ("vary", {"amount": 0.5, "tracks": [1]}),
        ("simplify", {"bars": "1-2"}),
        ("harmonize", {"interval": "sixths", "track": 1}),
        ("transpose", {"semitones": -2}),
    ],
)
def test_more_takes_start_from_the_original_and_have_a_command_line(client, run_cli, song, action, options):
    first = make_takes(client, action, song, **options)
    second = make_takes(client, first["batch"]["action"], first, **first["batch"]["options"])
    assert first["batch"]["original"] == second["batch"]["original"] == second["version"] == song["version"]
    gtr_ctrl.save(load_version(client, song["version"]["id"]), "song.gp")
    (take,) = second["batch"]["takes"]
    output_path = run_cli(*shlex.split(take["command"])[1:]).stdout.partition(":")[0]
    assert list_onsets(gtr_ctrl.load(output_path)) == list_onsets(load_version(client, take["version"]["id"]))


@pytest.mark.parametrize("action", ["regenerate", "vary", "simplify", "harmonize", "transpose"])
def test_an_action_on_cells_leaves_the_other_cells_unchanged(client, song, action):
    options = {"semitones": 2} if action == "transpose" else {}
    cells, locked = [{"bars": "1-4", "track": 1}], [{"bars": "3-4", "track": 1}]
    (take_id,) = list_take_ids(make_takes(client, action, song, cells=cells, locked=locked, **options))
    original, edited = load_version(client, song["version"]["id"]), load_version(client, take_id)
    assert edited.tracks[0].bars[2:] == original.tracks[0].bars[2:]
    assert edited.tracks[1:3] == original.tracks[1:3]
    assert edited != original or action == "simplify"


def test_a_style_prompt_is_stored_once_and_reused_by_more_takes(client):
    like = b64encode(gtr_ctrl.dumps(make_band_song(2, 4), "gp5").data).decode()
    first = make_takes(client, "generate", bars=1, seed=1, like=like)
    assert len(first["batch"]["options"]["like"]) < 50
    second = make_takes(client, "generate", first, **first["batch"]["options"])
    assert load_version(client, *list_take_ids(first)) == load_version(client, *list_take_ids(second))


def test_undo_returns_discarded_and_kept_takes(client, song):
    pending = transpose_song(client, song)
    for route, fields in (("discard", {}), ("keep", {"version": list_take_ids(pending)[0]})):
        closed = write_song(client, pending, route, **fields)
        assert (closed["batch"], closed["version"]["id"]) == (None, fields.get("version", song["version"]["id"]))
        assert write_song(client, pending, route, **fields) == closed  # a retry
        reopened = write_song(client, closed, "undo")
        assert (reopened["batch"], reopened["version"]) == (pending["batch"], song["version"])
    assert write_song(client, reopened, "redo")["step"] == closed["step"]


def test_keep_takes_the_version_on_screen(client, song):
    pending = transpose_song(client, song)
    other_version_id = import_song(client, make_band_song(2, 1))["version"]["id"]
    assert catch_error(write_song, client, pending, "keep", version=other_version_id).status == 400
    assert write_song(client, pending, "keep", version=song["version"]["id"])["version"] == song["version"]


def test_building_on_a_take_keeps_it(client, song):
    pending = transpose_song(client, song)
    (take_id,) = list_take_ids(pending)
    assert write_song(client, transpose_song(client, pending, version=take_id), "discard")["version"]["id"] == take_id


def test_every_batch_remains_after_undo_and_another_batch(client, song):
    batch_ids = []
    for semitones in (1, 2, 3, 4):
        if semitones == 4:
            song = write_song(client, write_song(client, song, "undo"), "undo")
        song = transpose_song(client, song, semitones)
        batch_ids.insert(0, song["batch"]["id"])
    assert list_batch_ids(client, song) == batch_ids
    assert write_song(client, song, "restore", batch=batch_ids[1])["batch"]["options"] == {"semitones": 3}


def test_undo_during_a_job_erases_no_step(client, song, start_blocked_job):
    pending = transpose_song(client, song)
    with start_blocked_job(pending) as (_, finish_job):
        undone = write_song(client, pending, "undo")
        event = finish_job()
    assert (event["song"]["step"], event["song"]["batch"]) == (undone["step"], None)
    assert "history" in event["song"]["notice"]
    assert list_batch_ids(client, song) == [event["batch"]["id"], pending["batch"]["id"]]
    assert write_song(client, undone, "redo")["batch"] == pending["batch"]


def test_a_download_and_a_bad_file_do_not_disturb_a_job(client, song, start_blocked_job):
    with start_blocked_job(song) as (_, finish_job):
        assert client.request_library(f"/versions/{song['version']['id']}/download?format=midi").startswith(b"MThd")
        assert catch_error(import_song, client, b"%PDF-1.7").status == 400
        assert finish_job()["song"]["batch"]["action"] == "simplify"


def test_a_job_outlives_its_connection(client, song, start_blocked_job):
    with start_blocked_job(song) as (job_id, _):
        pass
    assert [(job["id"], job["song"]) for job in client.request_library("/jobs")["jobs"]] == [(job_id, song["id"])]
    start_blocked_job.release.set()
    while client.request_library("/jobs")["jobs"]:
        threading.Event().wait(0.01)
    assert reload_song(client, song)["batch"]["action"] == "simplify"


def test_a_cancelled_job_stores_nothing(client, song, start_blocked_job):
    with start_blocked_job(song) as (job_id, finish_job):
        client.request_library(f"/jobs/{job_id}", method="DELETE")
        assert finish_job()["status"] == 499
    assert reload_song(client, song) == song


def test_a_shutdown_ends_a_job_with_a_message(client, song, start_blocked_job):
    job_queue = client.app.state.job_queue
    with start_blocked_job(song) as (_, finish_job):
        (job,) = job_queue._jobs
        job.task.get_loop().call_soon_threadsafe(job_queue.abort_jobs)
        assert job.cancelled.wait(60)
        event = finish_job()
    assert (event["status"], "was stopped" in event["error"]) == (503, True)


def test_concurrent_jobs_on_one_song_all_store_their_batch(client, song):
    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(lambda semitones: transpose_song(client, song, semitones), range(1, 5)))
    assert len(list_batch_ids(client, song)) == 4
    assert [result["notice"] is None for result in results].count(True) == 1


@pytest.mark.parametrize(
    ("action", "options", "message", "field"),
    [
        ("generate", {"tempo": "140.5"}, "tempo cannot be '140.5'; expected a whole number", "tempo"),
        ("generate", {"takes": 9}, "takes cannot be 9; expected at most 8", "takes"),
        ("generate", {"key": "C", "chords": "F# B C#"}, 'omit key, or use key "F# major"', "key"),
        ("generate", {"form": "verse:300"}, "limit of 256 bars", "form"),
        ("generate", {"output": "song.gp"}, "output is not a field of this request", "output"),
        ("generate", {"like": "stored:00"}, "no style prompt", None),
        ("rewrite", {"bars": "50-60"}, "the song has no bar 60; expected a bar or a range within 1-4", "bars"),
        ("add-track", {}, "instruments is missing", "instruments"),
        ("regenerate", {"cells": [{"bars": "9", "track": 1}]}, "within 1-4", "cells"),
        ("transpose", {"cells": [{"bars": 1, "track": 1}], "key": "G"}, "key does not apply with cells", "key"),
        ("vary", {"locked": [{"bars": 1, "track": 1}]}, "locked does not apply without cells", "locked"),
        ("remix", {}, "unknown action", "action"),
    ],
)
def test_invalid_options_get_a_plain_message_and_change_nothing(client, song, action, options, message, field):
    error = catch_error(make_takes, client, action, song, **options)
    assert message in error.body["error"]
    assert error.body["field"] == field
    assert reload_song(client, song) == song


@pytest.mark.parametrize(
    ("form", "names"),
    [("intro-verse-chorus:1", ["Intro", "Verse", "Chorus"]), ("verse:1 x2", ["Verse", "Verse"])],
)
def test_a_form_gives_the_sections_of_the_arrangement(client, form, names):
    song = make_takes(client, "generate", form=form, instruments="bass")
    sections = client.request_library(f"/versions/{song['version']['id']}/arrangement")["sections"]
    assert [section["name"].split()[0] for section in sections] == names
