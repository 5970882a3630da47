"""`gtr-ctrl convert`, for files and directories."""

import subprocess
import sys
from pathlib import Path

import pytest

import gtr_ctrl
from gtr_ctrl.score import Note
from tests.support.builders import (
    list_onsets,
    make_band_song,
    make_bar,
    make_beat,
    make_song,
    make_track,
)


def list_files(directory):
    return sorted(path.relative_to(directory).as_posix() for path in Path(directory).rglob("*") if path.is_file())


def test_convert_continues_past_a_bad_file_in_a_tree(run_cli):
    Path("in/deep").mkdir(parents=True)
    for seed, name in enumerate(("a.gp3", "A.gp4", "b.GP5", "deep/c.gpx")):
        gtr_ctrl.save(make_band_song(seed, 2), "x.gp5")
        Path("x.gp5").rename(f"in/{name}")
    gtr_ctrl.save(make_band_song(4, 2), "in/d.txt")
    Path("in/broken.gp5").write_text("<html>")
    Path("in/README.txt").write_text("My tabs")
    for _ in range(2):  # the second run accepts the first run's output
        result = run_cli("convert", "in", "in/out", "--to", "GP")
        assert result.exit_code == 1
        assert "broken.gp5: it is a web page" in result.stderr
        assert "5 converted, 1 failed" in result.stdout
        assert list_files("in/out") == ["A.gp4.gp", "a.gp3.gp", "b.gp", "d.gp", "deep/c.gp"]
    assert list_onsets(gtr_ctrl.load("in/out/A.gp4.gp")) == list_onsets(make_band_song(1, 2))


def test_convert_uses_worker_processes_for_many_files(tabs, tmp_path):
    command = [sys.executable, "-m", "gtr_ctrl", "convert", tabs, tmp_path, "--to", "dadagp"]
    assert "40 converted" in subprocess.run(command, capture_output=True, text=True, check=True).stdout
    assert list_onsets(gtr_ctrl.load(tmp_path / "Band 19" / "1.txt")) == list_onsets(make_band_song(39))


def test_convert_overwrites_only_with_force(run_cli):
    Path("in").mkdir()
    gtr_ctrl.save(make_band_song(1, 2), "in/a.gp5")
    Path("in/a.mid").write_text("mine")
    run_cli("convert", "in/a.gp5", "in/a.mid").assert_error(1, "a.mid", "--force")
    assert "--force" in run_cli("convert", "in", "in", "--to", "midi").stderr
    assert Path("in/a.mid").read_text() == "mine"
    assert run_cli("convert", "in", "in", "--to", "midi", "--force").exit_code == 0
    assert Path("in/a.mid").read_bytes().startswith(b"MThd")


@pytest.mark.parametrize(
    ("arguments", "fragments"),
    [
        (["convert", ".", "out"], ["--to"]),
        (["convert", ".", "out", "--to", "mp3"], ["mp3", "musicxml"]),
        (["convert", "a.gp5", "b.gp4"], ["b.gp4", ".gp5"]),
        (["convert", "a.gp5", "b.gp", "--to", "midi"], ["--to says midi"]),
    ],
)
def test_convert_rejects_invalid_arguments(run_cli, arguments, fragments):
    gtr_ctrl.save(make_band_song(1, 2), "a.gp5")
    run_cli(*arguments).assert_error(2, *fragments)
    assert list_files(".") == ["a.gp5"]


def test_convert_reports_dropped_features(run_cli):
    gtr_ctrl.save(make_song(make_track(make_bar(make_beat(1, Note(1, 5, vibrato="wide"))))), "a.gp")
    assert "wide vibrato" in run_cli("convert", "a.gp", "a.gp5").stderr
    assert run_cli("convert", "a.gp", "b.gp").stderr == ""


def read_files(directory):
    return {name: Path(directory, name).read_bytes() for name in list_files(directory)}


@pytest.mark.parametrize("flags", [[], ["--force"]])
@pytest.mark.parametrize(
    ("names", "expected_outputs"),
    [
        (["song.gp"], ["song.gp5"]),
        (["song.gp", "song.gp5"], ["song.gp.gp5"]),
        (["song.gp", "SONG.GP5"], ["song.gp.gp5"]),
        (["caf\u00e9.gp", "cafe\u0301.gp5"], ["caf\u00e9.gp.gp5"]),
        (["song.gp", "song.gp5", "song.gp.gp5"], ["song.gp_.gp5"]),
        (["song.gp", "song.gp.gp", "song.gp5"], ["song.gp.gp5", "song.gp.gp.gp5"]),
    ],
)
def test_converting_in_place_keeps_every_original_and_is_idempotent(run_cli, names, expected_outputs, flags):
    Path("t").mkdir()
    for seed, name in enumerate(names):
        gtr_ctrl.save(make_band_song(seed, 1), f"t/{name}")
    expected = read_files("t")
    for source, output in zip(names, expected_outputs, strict=False):
        expected[output] = gtr_ctrl.dumps(gtr_ctrl.load(f"t/{source}"), "gp5").data
    for _ in range(2):
        assert run_cli("convert", "t", Path("t").absolute(), "--to", "gp5", *flags).exit_code == 0
        assert read_files("t") == expected


def test_an_original_is_not_overwritten_through_a_link_or_a_parent_directory(run_cli):
    Path("t/t").mkdir(parents=True)
    for seed, name in enumerate(("t/a.gp5", "t/b.gp", "t/t/a.gp")):
        gtr_ctrl.save(make_band_song(seed, 1), name)
    Path("b.gp5").symlink_to("t/a.gp5")
    originals = read_files("t")
    assert run_cli("convert", "t", ".", "--to", "gp5", "--force").exit_code == 0
    assert originals.items() <= read_files("t").items()
    assert {"a.gp5", "b.gp.gp5", "t/a.gp.gp5"} <= set(list_files("."))
