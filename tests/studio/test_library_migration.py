"""Migration of a browser's IndexedDB state. Version 0.1.0's page wrote the fixture in Chromium: never regenerate it.

Its steps: generate, continue | open a GP5 file, rewrite | open a GP file, add a track, continue (undone).
"""

import gzip
import json
from base64 import b64decode
from pathlib import Path

import pytest

import gtr_ctrl
from tests.support.library_requests import load_version, make_takes, write_song


@pytest.fixture
def state():
    return json.loads(
        gzip.decompress((Path(__file__).parents[1] / "fixtures/format_1/browser_state.json.gz").read_bytes())
    )


@pytest.fixture
def client(serve_library, tmp_path):
    with serve_library(tmp_path) as http_client:
        yield http_client


def migrate_state(client, state):
    result = client.request_library("/migrate", {"state": state})
    return result, [client.request_library(f"/songs/{song_id}") for song_id in result["songs"]]


def parse_take(state, step_index, take_index):
    return gtr_ctrl.loads(b64decode(state["steps"][step_index]["takes"][take_index]["song"]["file"]))


def list_batches(client, songs):
    batch_lists = (client.request_library(f"/songs/{song['id']}/batches")["batches"] for song in songs)
    return [batch for batches in batch_lists for batch in reversed(batches)]


def test_every_song_take_and_choice_is_migrated(client, state):
    result, songs = migrate_state(client, state)
    assert (result["new_step_count"], result["problems"], result["settings"]) == (7, [], state["settings"])
    assert [song["name"] for song in songs] == ["rock-24887694", "Песня", "second"]
    assert [load_version(client, song["version"]["id"]) for song in songs] == [
        parse_take(state, *indices) for indices in ((1, 0), (3, 1), (5, 0))
    ]
    for step_index, batch in zip((0, 1, 3, 5, 6), list_batches(client, songs), strict=True):
        step = state["steps"][step_index]
        assert batch["selected"] == step["chosen"]
        for take_index, (take, stored) in enumerate(zip(batch["takes"], step["takes"], strict=True)):
            assert load_version(client, take["version"]["id"]) == parse_take(state, step_index, take_index)
            assert {name: take[name] for name in stored.keys() - {"song"}} | {"song": stored["song"]} == stored
    source = client.request_library(f"/songs/{songs[1]['id']}/source")
    assert source == b64decode(state["steps"][2]["takes"][0]["song"]["file"])
    assert (result["current"], songs[2]["batch"]) == (songs[2]["id"], None)
    assert write_song(client, songs[2], "redo")["batch"]["action"] == "continue"


def test_a_migrated_batch_can_make_more_takes(client, state):
    song = write_song(client, migrate_state(client, state)[1][1], "undo")
    assert song["batch"]["options"] == {"bars": "2-3", "tracks": ["1"], "takes": 2}
    batch = make_takes(client, song["batch"]["action"], song, **song["batch"]["options"])["batch"]
    assert [(take["bars"], take["tracks"]) for take in batch["takes"]] == [([2, 3], [1])] * 2


def test_a_second_migration_changes_nothing(client, state):
    first_result, songs = migrate_state(client, state)
    write_song(client, songs[2], "undo")
    listing = client.request_library("/songs")
    assert migrate_state(client, state)[0] == first_result | {"new_step_count": 0}
    assert client.request_library("/songs") == listing


@pytest.mark.parametrize("is_start_migrated", [False, True])
def test_an_edit_without_its_first_step_starts_a_song_from_its_original(client, state, is_start_migrated):
    if is_start_migrated:
        migrate_state(client, state | {"steps": state["steps"][:1], "at": 0})
    song = migrate_state(client, state | {"steps": state["steps"][not is_start_migrated : 2], "at": -1})[1][-1]
    assert load_version(client, song["version"]["id"]) == parse_take(state, 1, 0)
    assert load_version(client, write_song(client, song, "undo")["version"]["id"]) == parse_take(state, 0, 1)


def test_a_corrupt_step_is_reported_and_does_not_block_the_others(client, state):
    state["steps"][2]["takes"][0]["song"]["file"] = "AAAA"
    state["steps"].append(None)
    result, songs = migrate_state(client, state)
    assert [problem[:6] for problem in result["problems"]] == ["step 3", "step 8"]
    assert (len(songs), len(list_batches(client, songs))) == (3, 5)
