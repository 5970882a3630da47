"""The command line's output: control characters in user text, and closed or broken pipes."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
from tqdm import tqdm

import gtr_ctrl
from gtr_ctrl.cli.streams import GuardedStream
from gtr_ctrl.score import Credits, Marker, replace
from tests.support.builders import make_band_song

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="it needs POSIX file names and descriptors")
ESCAPES = "\x1b[2J\x07\r\x9b\u202e"


@pytest.mark.parametrize(
    ("arguments", "expected_status"),
    [
        (["continue", "{}.gp", "--bars", "1"], 0),
        (["show", "{}.gp"], 0),
        (["convert", "{}.gp", "{}.mid"], 0),
        (["convert", ".", "out{}", "--to", "midi"], 1),
        (["evaluate", "{}.gp", "bad{}.gp5"], 1),
        (["show", "missing{}.gp"], 1),
        (["show", "a.gp", "{}"], 2),
    ],
)
def test_control_characters_in_user_text_are_escaped(run_cli, arguments, expected_status):
    score = make_band_song(1, 2)
    tracks = tuple(replace(track, name=f"Lead{ESCAPES}") for track in score.tracks)
    bars = (replace(score.bars[0], marker=Marker(ESCAPES)), score.bars[1])
    gtr_ctrl.save(replace(score, tracks=tracks, bars=bars, credits=Credits(ESCAPES)), "song.gp5", "utf-8")
    Path("song.gp5").rename(f"{ESCAPES}.gp")
    Path(f"bad{ESCAPES}.gp5").write_text("<html>")
    result = run_cli(*(argument.format(ESCAPES) for argument in arguments))
    output = result.stdout + result.stderr
    assert result.exit_code == expected_status
    assert "[2J" in output
    assert output.replace("\n", "").isprintable()


def run_with_redirection(directory, command, redirection):
    """Standard output starts as a pipe without a reader."""
    read_end, write_end = os.pipe()
    os.close(read_end)
    with open(write_end, "wb") as pipe:
        arguments = ["sh", "-c", f'exec "$0" -m gtr_ctrl {command} {redirection}', sys.executable]
        return subprocess.run(arguments, cwd=directory, stdout=pipe, stderr=subprocess.PIPE, text=True)


@pytest.mark.parametrize(
    ("command", "redirection", "expected_status"),
    [
        ("show a.gp5", "", 0),
        ("show a.gp5", ">&-", 0),
        ("--help", "", 0),
        ("show missing.gp5", "2>&1", 1),
        ("show a.gp5 --track 9", "<&- >&- 2>&-", 2),
    ],
)
def test_exit_status_with_broken_or_closed_streams(tmp_path, command, redirection, expected_status):
    gtr_ctrl.save(make_band_song(1, 2), tmp_path / "a.gp5")
    result = run_with_redirection(tmp_path, command, redirection)
    assert (result.returncode, result.stderr) == (expected_status, "")


@pytest.mark.parametrize(("redirection", "bad_file_count"), [("2>&1", 0), ("2>&1", 1), (">&- 2>&-", 0)])
def test_a_broken_pipe_does_not_abort_a_conversion(tmp_path, redirection, bad_file_count):
    data = gtr_ctrl.dumps(make_band_song(1, 1), "gp5").data
    for index in range(26):  # enough for worker processes
        (tmp_path / f"{index}.gp5").write_bytes(b"" if index < bad_file_count else data)
    result = run_with_redirection(tmp_path, "convert . out --to midi", redirection)
    assert (result.returncode, len(os.listdir(tmp_path / "out"))) == (bad_file_count, 26 - bad_file_count)


def test_a_progress_bar_survives_a_broken_pipe():
    read_end, write_end = os.pipe()
    with open(write_end, "w", encoding="utf-8") as pipe:
        bar = tqdm(total=2, file=(stream := GuardedStream(pipe, shows_progress=True)), mininterval=0)
        assert os.read(read_end, 1000).startswith(b"\r  0%|")
        os.close(read_end)
        bar.update(2)
        bar.close()
        assert (bar.n, type(stream.error)) == (2, BrokenPipeError)
