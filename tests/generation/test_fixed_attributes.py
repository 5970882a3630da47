"""Tempo, metre, tuning and capo."""

import pytest

import gtr_ctrl
from gtr_ctrl.score.instruments import get_track_instrument
from tests.oracles.rules import find_rule_violations

STANDARD, DADGAD, BASS = (64, 59, 55, 50, 45, 40), (62, 57, 55, 50, 45, 38), (43, 38, 33, 28)


@pytest.mark.parametrize(
    ("genre", "tuning", "capo", "guitar", "bass"),
    [
        ("folk", "DADGAD", 2, DADGAD, (43, 38, 33, 26)),
        ("metal", "Drop C", 0, (62, 57, 53, 48, 43, 36), (41, 36, 31, 24)),
        ("jazz", "seven-string", 12, (*STANDARD, 35), (*BASS, 23)),
        ("punk", "C G D G B D", 7, (62, 59, 55, 50, 43, 36), (41, 36, 31, 24)),
    ],
)
def test_fixed_attributes_hold_in_every_take(alphatab, tmp_path, genre, tuning, capo, guitar, bass):
    attributes = {"tempo": 97, "time": "7/8", "tuning": tuning, "capo": capo, "temperature": 1.5}
    for take in gtr_ctrl.generate(
        genre, "clean,bass,drums", 6, seed=1, takes=3, output=tmp_path / "t.gp5", **attributes
    ):
        song = alphatab.read(take.path)
        assert list(find_rule_violations(song)) == []
        assert (song.tempo, {tuple(bar["metre"]) for bar in song.bars}) == (97, {(7, 8)})
        assert not any(bar.tempos for bar in take.score.bars)
        assert [(tuple(staff["tuning"]), staff["capo"]) for staff in song.staves[:2]] == [(guitar, capo), (bass, 0)]
        assert max(note.fret for note in song.notes if note.staff == 0) <= 24 - capo


@pytest.mark.parametrize("capo", [3, 9])
def test_capo_without_tuning_keeps_standard_pitch(capo):
    for take in gtr_ctrl.generate("rock", "clean,bass,pads", 1, capo=capo, seed=1, takes=4, unconstrained=True):
        for track in (track for track in take.score.tracks if not track.drums):
            is_bass = get_track_instrument(track) == "bass"
            assert track.capo == (0 if is_bass else capo)
            assert (38 if is_bass else 50) in track.tuning or track.tuning[0] == 64


@pytest.mark.parametrize(
    ("arguments", "fragments"),
    [
        (["--tempo", "0"], ["tempo", "30 to 320"]),
        (["--time", "4/5"], ["4/5", "7/8"]),
        (["--capo", "13"], ["capo", "0 to 12"]),
        (["--tuning", "drop-x"], ["drop-x", "dadgad", "notes"]),
        (["--tuning", "E", "A", "D"], ["6 to 10 notes"]),
    ],
)
def test_invalid_attribute_is_an_error_and_writes_no_file(run_cli, tmp_path, arguments, fragments):
    run_cli("generate", *arguments).assert_error(2, *fragments)
    assert not list(tmp_path.iterdir())


def test_eight_strings_are_an_error_for_gp5(run_cli, tmp_path):
    run_cli("generate", "--tuning", "eight-string", "--bars", "1").assert_error(1, "8 strings", ".gp")
    assert not list(tmp_path.iterdir())
