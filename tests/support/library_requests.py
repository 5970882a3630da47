"""Shorthands for requests to the studio's library. `song` is always a state that a response gave."""

from base64 import b64encode

import pytest

import gtr_ctrl
from gtr_ctrl.studio.library import versions
from tests.support.studio_client import HttpError


def import_song(client, score, name="Song.gp", **fields):
    data = score if isinstance(score, bytes) else gtr_ctrl.dumps(score, "gp").data
    return client.request_library("/songs/import", {"file": b64encode(data).decode(), "name": name, **fields})


def write_song(client, song, route, **fields):
    return client.request_library(f"/songs/{song['id']}/{route}", {"base": song["step"], **fields})


def type_fret(client, song, digit, bar=1, **fields):
    """Set the first note on string 1 of a bar of the first track, and return the whole response."""
    cursor = {"track": 1, "bar": bar, "beat": 1, "string": 1}
    return write_song(client, song, "edits", cursor=cursor, commands=[{"type": "enter_fret", "digit": digit}], **fields)


def reload_song(client, song):
    return client.request_library(f"/songs/{song['id']}")


def make_takes(client, action, song=None, **options):
    """Return the song's state after the job."""
    return client.request_takes(action, song, **options)[-1]["song"]


def list_take_ids(song):
    return [take["version"]["id"] for take in song["batch"]["takes"]]


def load_version(client, version_id):
    """Return the stored Score. It needs a server in this process."""
    return versions.load_score(client.library, version_id)


def catch_error(function, *arguments, **keywords):
    with pytest.raises(HttpError) as caught:
        function(*arguments, **keywords)
    return caught.value
