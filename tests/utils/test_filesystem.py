"""Atomic writes: exclusivity, cleanup after a kill, links, modes, special files and multi-file updates."""

import errno
import os
import stat
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from itertools import count
from pathlib import Path

import numpy as np
import pytest

import gtr_ctrl
from gtr_ctrl.errors import OutputError
from gtr_ctrl.models.config import ModelConfig, NetworkConfig
from gtr_ctrl.models.serialization import ModelArtifacts, read_graph, read_model, write_model
from gtr_ctrl.utils import filesystem
from tests.support.builders import make_band_song

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="it needs POSIX links, modes and locks")


@pytest.fixture(params=["hard links", "no hard links"])
def file_system(request, monkeypatch):
    def refuse_link(*_):
        raise OSError(errno.EPERM, "Operation not permitted")

    if request.param == "no hard links":
        monkeypatch.setattr(os, "link", refuse_link)


@pytest.mark.usefixtures("file_system")
@pytest.mark.parametrize("overwrite", [False, True])
def test_concurrent_writers_leave_one_complete_file(tmp_path, monkeypatch, overwrite):
    path, barrier = tmp_path / "song.gp5", threading.Barrier(4)
    monkeypatch.setattr(os, "fsync", lambda _: barrier.wait(60))  # all temporary files exist before any rename

    def try_write(data):
        try:
            filesystem.write_atomically(path, data, overwrite=overwrite)
        except OutputError as error:
            assert "already exists" in str(error)
            return None
        return data

    with ThreadPoolExecutor(4) as pool:
        written = list(filter(None, pool.map(try_write, [b"a", b"bb", b"ccc", b"dddd"])))
    assert len(written) == (4 if overwrite else 1)
    assert path.read_bytes() in written
    assert os.listdir(tmp_path) == ["song.gp5"]


@pytest.mark.usefixtures("file_system")
@pytest.mark.parametrize(
    "command", ["convert in/a.gp5 out/a.gp", "convert in out --to gp", "generate --bars 1 -o out/a.gp"]
)
def test_a_file_created_after_the_check_is_not_overwritten(run_cli, monkeypatch, command):
    for name in ("in", "out"):
        Path(name).mkdir()
    gtr_ctrl.save(make_band_song(1, 1), "in/a.gp5")
    monkeypatch.setattr(os, "fsync", lambda _: Path("out/a.gp").write_text("concurrent"))
    run_cli(*command.split()).assert_error(1, "already exists")
    assert (os.listdir("out"), Path("out/a.gp").read_text()) == (["a.gp"], "concurrent")


def test_stale_temporary_files_are_removed_and_active_ones_are_kept(tmp_path):
    (tmp_path / ".gtr-ctrl-0123456789abcdef.partial").write_text("from a killed writer")
    (tmp_path / ".download.partial").write_text("from another program")
    with filesystem._create_temporary_file(tmp_path) as (active_path, _):
        filesystem.write_atomically(tmp_path / "a", b"data")
        assert set(os.listdir(tmp_path)) == {"a", ".download.partial", active_path.name}


@pytest.mark.parametrize("mode", [0o600, 0o664, 0o444])
def test_symbolic_links_and_modes_are_kept(tmp_path, mode):
    target, link = tmp_path / "target", tmp_path / "link.gp5"
    target.write_text("old")
    target.chmod(mode)
    link.symlink_to("target")
    gtr_ctrl.save(make_band_song(1, 1), link, force=True)
    assert (link.is_symlink(), stat.S_IMODE(target.stat().st_mode)) == (True, mode)
    assert target.read_bytes() == gtr_ctrl.dumps(make_band_song(1, 1), "gp5").data


def test_a_dangling_link_is_followed_only_with_force(tmp_path):
    (link := tmp_path / "link").symlink_to("target")
    with pytest.raises(OutputError, match="already exists"):
        filesystem.write_atomically(link, b"data", overwrite=False)
    filesystem.write_atomically(link, b"data")
    assert (link.is_symlink(), (tmp_path / "target").read_bytes()) == (True, b"data")


def test_a_fifo_is_written_in_place(tmp_path):
    os.mkfifo(fifo := tmp_path / "pipe.mid")
    with open(os.open(fifo, os.O_RDONLY | os.O_NONBLOCK), "rb") as reader:
        gtr_ctrl.save(make_band_song(1, 1), fifo, force=True)
        assert reader.read() == gtr_ctrl.dumps(make_band_song(1, 1), "midi").data
    assert fifo.is_fifo()


def write_version(directory, version, overwrite=True):
    weights = {"weight": np.zeros(version, np.float16)}
    model = ModelArtifacts(directory, ModelConfig(NetworkConfig(version, 8, 1, 8), ()), weights)
    write_model(model, {"songs.safetensors": bytes(version)}, overwrite=overwrite)


def read_versions(directory):
    model, songs = read_model(directory), filesystem.resolve_file(directory, "songs.safetensors").read_bytes()
    graph_layer_count = read_graph(model).count(b"GroupQueryAttention")
    return {model.config.network.num_layers, len(model.weights["weight"]), graph_layer_count, len(songs)}


class Killed(BaseException):
    pass


def kill_at_call(patch, call_index):
    """From that call on, every call that changes the file system raises, so no cleanup runs."""
    indexes = count()

    def wrap(function):
        def call_unless_killed(*arguments):
            if next(indexes) >= call_index:
                raise Killed
            return function(*arguments)

        return call_unless_killed

    for name in ("fsync", "mkdir", "rename", "replace", "rmdir", "unlink"):
        patch.setattr(os, name, wrap(getattr(os, name)))


def test_a_model_update_killed_at_any_step_leaves_the_old_model_or_the_new(tmp_path, monkeypatch):
    (tmp_path / "notes.txt").write_text("unrelated")
    expected_names = ["model.json", "network.onnx", "notes.txt", "songs.safetensors", "weights.safetensors"]
    outcomes = []
    for call_index in range(14):
        write_version(tmp_path, 1)  # also recovers from the previous kill
        assert (sorted(os.listdir(tmp_path)), read_versions(tmp_path)) == (expected_names, {1})
        with monkeypatch.context() as patch:
            kill_at_call(patch, call_index)
            try:
                write_version(tmp_path, 2)
            except Killed:
                outcomes.append(read_versions(tmp_path))
    assert outcomes == [{1}] * 6 + [{2}] * 5


def test_a_model_update_keeps_links_and_modes_and_honors_overwrite(tmp_path):
    write_version(tmp_path, 1)
    (tmp_path / "model.json").chmod(0o600)
    (tmp_path / "weights.safetensors").rename(tmp_path / "blob")
    (tmp_path / "weights.safetensors").symlink_to("blob")
    write_version(tmp_path, 2)
    with pytest.raises(OutputError, match="already exists"):
        write_version(tmp_path, 3, overwrite=False)
    assert read_versions(tmp_path) == {2}
    assert (tmp_path / "weights.safetensors").is_symlink()
    assert stat.S_IMODE((tmp_path / "model.json").stat().st_mode) == 0o600
