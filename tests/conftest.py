import os
from pathlib import Path
from typing import NamedTuple

import pytest

import gtr_ctrl
from gtr_ctrl.cli import main
from tests.oracles import alphatab as oracle
from tests.support.builders import make_band_song

TEST_FILES_VARIABLE = "GTR_CTRL_TEST_FILES"
os.environ.setdefault(
    "OMP_NUM_THREADS", "1"
)  # the tests already run on every core, and torch's threads would oversubscribe them


@pytest.fixture(scope="session")
def shared():
    """A directory of public test files, whose licences do not allow committing them."""
    if not os.path.isdir(os.environ.get(TEST_FILES_VARIABLE, "")):
        pytest.skip(f"{TEST_FILES_VARIABLE} does not name a directory of test files")
    return Path(os.environ[TEST_FILES_VARIABLE])


@pytest.fixture(scope="session")
def alphatab():
    if not oracle.AVAILABLE:
        pytest.skip("alphaTab is not installed; run: npm ci")
    with oracle.AlphaTab() as reader:
        yield reader


class CliResult(NamedTuple):
    exit_code: int
    stdout: str
    stderr: str

    def assert_error(self, exit_code, *fragments):
        """Assert the exact exit status, and one line on stderr that contains every fragment."""
        assert self.exit_code == exit_code, self
        assert self.stderr.count("\n") == 1, self.stderr
        for fragment in fragments:
            assert fragment in self.stderr


@pytest.fixture
def run_cli(tmp_path, monkeypatch, capsys):
    """A function that runs the command line in an empty working directory, and returns a CliResult."""
    monkeypatch.chdir(tmp_path)

    def run_command(*arguments):
        exit_code = main([str(argument) for argument in arguments])
        return CliResult(exit_code, *capsys.readouterr())

    return run_command


@pytest.fixture
def round_trip(tmp_path):
    """A function that saves a Score with a given suffix and loads it again."""

    def save_and_load(score, suffix):
        gtr_ctrl.save(score, tmp_path / f"song{suffix}")
        return gtr_ctrl.load(tmp_path / f"song{suffix}")

    return save_and_load


@pytest.fixture(scope="session")
def tabs(tmp_path_factory):
    """Twenty artists with two songs each, and their labels."""
    directory = tmp_path_factory.mktemp("tabs")
    for artist in range(20):
        (directory / f"Band {artist}").mkdir()
        for song_index in range(2):
            gtr_ctrl.save(make_band_song(2 * artist + song_index), directory / f"Band {artist}" / f"{song_index}.gp5")
    rows = [f"Band {artist},{'metal' if artist % 2 else 'surf rock'}" for artist in range(20)]
    (directory / "labels.csv").write_text("\n".join(["artist,genre", *rows]))
    return directory


@pytest.fixture(scope="session")
def corpus(tabs, tmp_path_factory):
    directory = tmp_path_factory.mktemp("corpus")
    gtr_ctrl.prepare(tabs, directory, tabs / "labels.csv")
    return directory
