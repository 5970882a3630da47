"""Instrument names with roles and track controls."""

import pytest

import gtr_ctrl
from gtr_ctrl.api.track_parsing import parse_rewritten_tracks, parse_track_specs
from gtr_ctrl.generation.request import TrackSpec
from gtr_ctrl.tokenization.compact.track_controls import TrackControls
from tests.support.builders import make_band_song


@pytest.mark.parametrize("text", ["distorted:rhythm:palm-mute:low:eighths", "Distorted : 8ths:LOW:palm_mute:rhythm"])
def test_controls_in_any_order_and_spelling(text):
    expected = TrackSpec("distorted", "rhythm", TrackControls("7-8", None, "palm-mute", "<48"))
    assert parse_track_specs(text) == (expected,)


def test_role_names_a_guitar_in_an_accompaniment():
    expected = TrackSpec("guitar", "lead", TrackControls(technique="bend"))
    assert parse_track_specs("lead:bend", is_accompaniment=True) == (expected,)


@pytest.mark.parametrize("tracks", ["1:lead:bend, 2", ["1:lead", 2, "1:bend"]])
def test_rewritten_tracks(tracks):
    assert parse_rewritten_tracks(tracks, make_band_song(0, length=2)) == {
        0: TrackSpec("distorted", "lead", TrackControls(technique="bend")),
        1: TrackSpec("bass"),
    }


@pytest.mark.parametrize(
    ("arguments", "fragments"),
    [
        (["drums:palm-mute"], ["palm-mute does not fit drums", "half-time"]),
        (["clean:half-time"], ["half-time does not fit clean"]),
        (["vocals:chords"], ["chords does not fit vocals"]),
        (["clean:arpegio"], ["'arpegio'", "did you mean arpeggio"]),
        (["clean:"], ["unknown clean control ''"]),
        (["clean:chords:arpeggio"], ["chords and arpeggio conflict", "one texture"]),
        (["clean:lead:rhythm"], ["lead and rhythm conflict"]),
        (["distorted:lead:low"], ["lead and low conflict"]),
        (["drums:double-kick:quarters"], ["double-kick and quarters conflict"]),
        (["drums:backbeat", "--time", "3/4"], ["backbeat and --time 3/4 conflict"]),
        (["clean:bend", "--difficulty", "easy"], ["bend and --difficulty easy conflict"]),
    ],
)
def test_invalid_controls(run_cli, arguments, fragments):
    run_cli("generate", "--instruments", *arguments).assert_error(2, *fragments)


@pytest.mark.parametrize(
    ("tracks", "fragment"),
    [("2:half-time", "half-time does not fit bass"), ("9:bend", "no track 9"), ("lead:bend", "invalid track number")],
)
def test_invalid_rewritten_tracks(run_cli, tracks, fragment):
    gtr_ctrl.save(make_band_song(0, length=2), "song.gp5")
    run_cli("rewrite", "song.gp5", "--bars", 1, "--track", tracks).assert_error(2, fragment)
