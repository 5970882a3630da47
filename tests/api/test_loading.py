"""The import pipeline, through the commands that take a tab."""

import io
import os
import sys
from pathlib import Path

import pytest

import gtr_ctrl
from gtr_ctrl.formats.discovery import get_edit_suffix
from gtr_ctrl.score.tunings import TUNINGS
from tests.support.builders import list_onsets, make_band_song, make_bar, make_beat, make_song, make_track

REMARK = "track 1: unplayable notes moved by an octave: 1"


def save_midi(path, *pitches, program=30):
    bar = make_bar(*(make_beat(4, (1, pitch)) for pitch in pitches))
    gtr_ctrl.save(make_song(make_track(bar, tuning=(0,) * 6, program=program)), path)


@pytest.mark.parametrize(
    "command", ["show a.mid", "convert a.mid b.gp", "evaluate a.mid", "classify a.mid", "continue a.mid --bars 1"]
)
def test_a_command_prints_the_remarks_of_the_import(run_cli, command):
    save_midi("a.mid", 76, 79, 100, 76)
    result = run_cli(*command.split())
    assert result.exit_code == 0
    assert REMARK in result.stderr


def test_a_hyphen_reads_standard_input(run_cli, monkeypatch):
    song = make_band_song(1, 2)
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(gtr_ctrl.dumps(song, "gp5").data)))
    assert run_cli("convert", "-", "a.gp").exit_code == 0
    assert list_onsets(gtr_ctrl.load("a.gp")) == list_onsets(song)
    run_cli("show", "-").assert_error(1, "standard input: it is empty")


def test_tuning_and_capo_select_the_guitars_or_the_basses():
    song = make_band_song(1, 2)
    score = gtr_ctrl.resolve_tab(song, tuning="drop-d", capo=2).score
    assert (score.tracks[0].tuning, score.tracks[0].capo) == (TUNINGS["drop-d"], 2)
    assert (score.tracks[1:], list_onsets(score)) == (song.tracks[1:], list_onsets(song))
    score = gtr_ctrl.resolve_tab(song, tuning="bass-five-string").score
    assert (score.tracks[0], score.tracks[1].tuning) == (song.tracks[0], TUNINGS["bass-five-string"])


def test_a_piano_keeps_every_pitch_unless_a_tuning_makes_it_a_guitar(run_cli):
    save_midi("a.mid", 21, 60, 64, 108, program=0)
    assert [pitch for *_, pitch in list_onsets(gtr_ctrl.load("a.mid"))] == [21, 60, 64, 108]
    assert "moved by an octave: 2" in run_cli("convert", "a.mid", "a.gp", "--tuning", "dadgad").stderr
    assert gtr_ctrl.load("a.gp").tracks[0].tuning == TUNINGS["dadgad"]


def test_a_tuning_without_a_matching_track_is_an_error(run_cli):
    piano = make_track(make_bar(make_beat(1, (1, 0))), program=0)
    gtr_ctrl.save(make_song(piano, piano), "a.gp")
    run_cli("convert", "a.gp", "b.gp", "--capo", "2").assert_error(2, "no guitar track; omit --capo")


def test_a_directory_has_other_formats_only_on_request(run_cli):
    os.mkdir("tabs")
    save_midi("tabs/b.mid", 40, 43, 45, 47)
    run_cli("convert", "tabs", "out", "--to", "gp").assert_error(2, "--all-formats")
    run_cli("prepare", "tabs", "-o", "corpus").assert_error(1, "--all-formats")
    gtr_ctrl.save(make_band_song(1, 2), "tabs/a.gp5")
    assert [result.output.name for result in gtr_ctrl.convert("tabs", "out", "gp")] == ["a.gp"]
    assert [result.error for result in gtr_ctrl.convert("tabs", "out", "gp", all_formats=True)] == [None, None]
    assert gtr_ctrl.prepare("tabs", "corpus").files == 1
    assert sum(gtr_ctrl.prepare("tabs", "corpus", all_formats=True).splits.values()) == 2


def test_an_edit_of_an_imported_file_defaults_to_guitar_pro(run_cli):
    gtr_ctrl.save(make_band_song(1, 1), "tokens.txt")
    Path("riff.txt").write_text("e|--0--|")
    expected = {"tokens.txt": ".txt", "riff.txt": ".gp", "a.MID": ".gp", "a.mxl": ".gp", "a.gp4": ".gp5"}
    assert {name: get_edit_suffix(name) for name in expected} == expected
