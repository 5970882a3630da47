"""The studio's JSON API, on a client server."""

import shlex
import time
from base64 import b64decode, b64encode
from concurrent.futures import ThreadPoolExecutor

import pytest

import gtr_ctrl
from gtr_ctrl.studio import assets
from tests.support.builders import list_onsets, make_band_song, make_quarter_notes, make_song, make_track
from tests.support.studio_client import StudioClient

pytestmark = pytest.mark.skipif(not assets.has_vendor_assets(), reason="it was installed without npm")


@pytest.fixture(scope="module")
def studio():
    with StudioClient() as client:
        yield client


def encode_upload(score, name="gp5"):
    return {"file": b64encode(gtr_ctrl.dumps(score, name).data).decode()}


def load_take(take):
    return gtr_ctrl.loads(b64decode(take["song"]["file"]))


@pytest.mark.parametrize(
    ("action", "body"),
    [
        ("generate", {"genre": "folk", "bars": 4, "chords": "Em | C D/F#", "loop": True, "tuning": "eight-string"}),
        ("continue", {"form": "verse chorus:2", "density": "low"}),
        ("add-track", {"instruments": "lead, pads"}),
        ("rewrite", {"bars": "2-3", "tracks": [1, 3]}),
    ],
)
def test_a_takes_command_line_reproduces_it(run_cli, studio, action, body):
    gtr_ctrl.save(make_band_song(1, 4), "song.gp5")
    file = {} if action == "generate" else encode_upload(make_band_song(1, 4))
    status, response = studio.request_json(f"/api/{action}", body | file | {"takes": 2})
    assert status == 200
    take = response["takes"][1]
    output_path = run_cli(*shlex.split(take["command"])[1:]).stdout.partition(":")[0]
    assert list_onsets(gtr_ctrl.load(output_path)) == list_onsets(load_take(take))
    preview_lines = take["preview"].splitlines()
    assert preview_lines
    assert all(line.endswith("|") for line in preview_lines)


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Host": "example.com"}, 400),
        ({"Host": "127.0.0.1.example.com"}, 400),
        ({"Origin": "http://example.com"}, 403),
        ({"Origin": "http://127.0.0.1:1"}, 403),
        ({"Origin": "null"}, 403),
        ({"Content-Length": str(10**9)}, 413),
    ],
)
def test_foreign_and_oversized_requests_are_rejected(studio, headers, status):
    assert studio.request_json("/api/generate", {"bars": 1}, headers)[0] == status


@pytest.mark.parametrize(
    ("path", "body", "fragment", "field"),
    [
        ("generate", {"bars": 257}, "256", "bars"),
        ("generate", {"form": "verse:300"}, "256", "form"),
        ("generate", {"takes": 9}, "takes", "takes"),
        ("generate", {"output": "song.gp5"}, "output", "output"),
        ("generate", {"model": "."}, "model", "model"),
        ("generate", {"genre": "polka"}, "metal, rock", "genre"),
        ("generate", {"key": "G majr"}, "unknown mode", "key"),
        ("generate", {"form": "verse", "bars": 5}, "omit bars", "bars"),
        ("continue", {"file": "", "form": "verse chorus:300"}, "256", "form"),  # before the file is parsed
        ("continue", encode_upload(make_band_song(1, 8)) | {"form": "verse chorus:250 verse"}, "256", "form"),
        ("rewrite", {"file": "", "bars": "1", "tracks": ["bass"]}, "tracks", "tracks"),
        ("open", {"file": ""}, "empty", None),
        ("open", {"file": "a"}, "base64", "file"),
        ("open", encode_upload(make_song(make_track(*[make_quarter_notes(0)] * 1001)), "gp"), "1000 bars", None),
        ("convert", encode_upload(make_band_song(1, 1)) | {"to": "pdf"}, "musicxml", "to"),
    ],
)
def test_an_invalid_request_gets_a_message_and_its_field(studio, path, body, fragment, field):
    status, response = studio.request_json(f"/api/{path}", body)
    assert status in (400, 422)
    assert fragment in response["error"]
    assert response["field"] == field


def test_concurrent_requests_get_their_own_result_or_503(studio):
    with ThreadPoolExecutor(20) as pool:
        responses = list(
            pool.map(lambda seed: studio.request_json("/api/generate", {"seed": seed, "bars": 4}), range(20))
        )
    for seed, (status, response) in enumerate(responses):
        if status == 200:
            assert list_onsets(load_take(response["takes"][0])) == list_onsets(
                gtr_ctrl.generate(bars=4, seed=seed)[0].score
            )
        else:
            assert status == 503
            assert "busy" in response["error"]
    assert [status for status, _ in responses].count(200) >= 9


def test_a_job_reports_progress_and_stops_on_disconnect(studio):
    def wait_until(condition):
        for _ in range(600):
            if condition(progress := studio.request_json("/api/progress?job=test")[1]):
                return progress
            time.sleep(0.05)

    connection = studio.send_request("/api/generate?job=test", {"bars": 256, "takes": 8, "genre": "classical"})
    assert wait_until(lambda progress: progress["done"])["total"] == 2048
    connection.close()
    completed_counts = []
    assert wait_until(lambda progress: completed_counts.append(progress["done"]) or not progress["total"])
    assert max(completed_counts) < 1024


def test_the_openapi_schema_lists_the_routes(studio):
    assert {"/api/generate", "/api/rewrite", "/api/convert"} <= studio.request_json("/openapi.json")[1]["paths"].keys()


def test_a_port_in_use_is_reported(run_cli, studio):
    run_cli("studio", "--no-browser", "--port", studio.port).assert_error(2, str(studio.port), "--port")


def test_a_missing_model_is_reported(run_cli):
    run_cli("studio", "--no-browser", "--model", "nowhere").assert_error(1, "nowhere", "not a model")
