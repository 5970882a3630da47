"""A command that is killed, or meets a full disk or a read-only directory, corrupts nothing and can be rerun."""

import errno
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from gtr_ctrl.utils import filesystem
from tests.conftest import CliResult
from tests.support import cli_scenarios
from tests.support.cli_scenarios import OUTPUT_PATH, SCENARIOS

pytest.importorskip("scipy")
pytest.importorskip("torch")


class SimulatedKill(BaseException):
    pass


@pytest.fixture(scope="module")
def input_directory(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(directory := tmp_path_factory.mktemp("faults"))
        cli_scenarios.write_input_files(8)
    return directory


@pytest.fixture(params=SCENARIOS)
def scenario(request, run_cli, input_directory):
    shutil.copytree(input_directory, ".", dirs_exist_ok=True)
    return SCENARIOS[request.param]


def inject_fault(patch, write_number, fault):
    """Call `fault` at the 1-based `write_number`, or never if that is None. Return a list with one item per write."""
    writes = []

    def fsync(_):
        writes.append(1)
        if len(writes) == write_number:
            fault()

    patch.setattr(os, "fsync", fsync)
    return writes


def test_a_rerun_after_a_full_disk_and_a_kill_gives_the_same_output(run_cli, scenario, monkeypatch):
    def simulate_kill():
        for name in ("unlink", "rmdir"):  # a killed process runs no cleanup
            patch.setattr(Path, name, lambda *_, **__: None)
        filesystem._remove_stale_files.cache_clear()  # and the rerun is a new process
        raise SimulatedKill

    def raise_disk_full():
        raise OSError(errno.ENOSPC, "No space left on device")

    assert run_cli(*scenario.setup_command.split()).exit_code == 0
    shutil.copytree(OUTPUT_PATH, "earlier")
    with monkeypatch.context() as patch:
        writes = inject_fault(patch, None, simulate_kill)
        assert run_cli(*scenario.command.split()).exit_code == 0
    expected = cli_scenarios.read_output(), scenario.load_output()

    shutil.rmtree(OUTPUT_PATH)
    shutil.copytree("earlier", OUTPUT_PATH)
    with monkeypatch.context() as patch:
        inject_fault(patch, 1, raise_disk_full)
        assert "No space left" in run_cli(*scenario.command.split()).stderr.splitlines()[-1]
    scenario.load_output()
    with monkeypatch.context() as patch, pytest.raises(SimulatedKill):
        inject_fault(patch, len(writes) // 2 + 1, simulate_kill)
        run_cli(*scenario.command.split())
    scenario.load_output()
    assert run_cli(*scenario.command.split()).exit_code == 0
    assert (cli_scenarios.read_output(), scenario.load_output()) == expected


def test_a_read_only_directory_is_rejected_before_the_work(run_cli, scenario, monkeypatch):
    OUTPUT_PATH.mkdir()
    monkeypatch.setattr(os, "access", lambda path, _: Path(path) != OUTPUT_PATH)  # no permission stops root
    run_cli(*scenario.command.split()).assert_error(1, "out", "cannot be written")
    run_cli("generate", "-o", "out/song.gp5").assert_error(1, "out", "cannot be written")
    assert not cli_scenarios.read_output()


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="the system has no device that is always full")
def test_printing_to_a_full_disk_exits_with_1(input_directory):
    with open("/dev/full", "w") as full_device:
        command = [sys.executable, "-m", "gtr_ctrl", "show", input_directory / "tabs/Band 1/song.gp5"]
        process = subprocess.run(command, stdout=full_device, stderr=subprocess.PIPE, text=True)
    CliResult(process.returncode, "", process.stderr).assert_error(1, "No space left")
