"""Training with changed splits, with signals, and with unusable devices."""

import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

import gtr_ctrl
from gtr_ctrl.corpus.database import Corpus
from gtr_ctrl.errors import GtrCtrlError
from gtr_ctrl.models.serialization import read_model

torch = pytest.importorskip("torch")

from gtr_ctrl.training import checkpoint, distributed  # noqa: E402
from gtr_ctrl.training.optimization import TrainingEngine  # noqa: E402

# Signals its own process group while the worker starts or during the second step. One process covers every case,
# because importing torch is slow.
SIGNAL_SCRIPT = """
import os, signal, sys
from gtr_ctrl.cli import main
from gtr_ctrl.training.optimization import TrainingEngine
from gtr_ctrl.training.distributed import DistributedContext
from torch.utils.data import DataLoader

DistributedContext.loader_worker_count = 1
for command, stop_signal, owner, method in (
    ("train", signal.SIGTERM, TrainingEngine, "train_step"),
    ("train-gpbert", signal.SIGINT, DataLoader, "__iter__"),
):
    original = getattr(owner, method)
    def call_and_signal(*arguments):
        result = original(*arguments)
        os.killpg(0, stop_signal)
        return result
    setattr(owner, method, call_and_signal)
    print(main([command, sys.argv[1], "-o", command, "--size", "tiny", "--steps", "30"]))
    setattr(owner, method, original)
"""


@pytest.fixture(scope="module")
def resplit_corpus(corpus, tabs, tmp_path_factory):
    """Training songs of `corpus` fill its validation and test splits."""
    directory, songs = tmp_path_factory.mktemp("resplit"), Corpus(corpus).get_split("training")[:8]
    splits = ["validation", "test"] + ["training"] * 6
    rows = [f"{song.path},{split}" for song, split in zip(songs, splits, strict=True)]
    (directory / "given.csv").write_text("\n".join(["file,split", *rows]))
    gtr_ctrl.prepare(tabs, directory, tabs / "labels.csv", split=directory / "given.csv")
    return directory


def load_run(model_directory):
    stored = checkpoint.load_checkpoint(model_directory / "checkpoint.pt", checkpoint.TrainingRun)
    return stored and stored.run


def test_train_excludes_songs_that_it_was_trained_on(corpus, resplit_corpus, tmp_path, caplog):
    gtr_ctrl.train(corpus, tmp_path / "a", size="tiny", steps=1)
    assert gtr_ctrl.train(corpus, tmp_path / "a", steps=2).bits_a_note
    assert not caplog.text
    assert gtr_ctrl.train(resplit_corpus, tmp_path / "b", start_from=tmp_path / "a", steps=1).bits_a_note is None
    assert "already trained on 2 of the 2" in caplog.text
    assert gtr_ctrl.train(resplit_corpus, tmp_path / "b", steps=2).bits_a_note is None
    assert "have changed" not in caplog.text
    assert gtr_ctrl.train(resplit_corpus, tmp_path / "a", steps=3).bits_a_note is None
    assert "have changed" in caplog.text


def test_train_gpbert_refuses_a_changed_corpus_and_excludes_inherited_songs(run_cli, corpus, resplit_corpus):
    options = ("--size", "tiny", "--steps", 2)
    assert "Balanced accuracy" in run_cli("train-gpbert", corpus, "-o", "a", *options).stdout
    run_cli("train-gpbert", resplit_corpus, "-o", "a", *options).assert_error(2, "splits have changed", "--from")
    assert "not measured" in run_cli("train-gpbert", resplit_corpus, "-o", "b", "--from", "a", *options).stdout
    assert read_model("b").config.training["validation_balanced_accuracy"] is None


@pytest.mark.skipif(not hasattr(os, "killpg"), reason="needs process groups")
def test_signal_to_process_group_saves_checkpoint(corpus, tmp_path):
    command = [sys.executable, "-c", SIGNAL_SCRIPT, corpus]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, start_new_session=True, timeout=300)
    assert (result.returncode, result.stdout.split()) == (0, ["130", "130"]), result.stderr
    assert "Traceback" not in result.stderr
    for name in ("train", "train-gpbert/pretraining"):
        assert load_run(tmp_path / name).step == 1


def test_signal_in_last_pretraining_step_stops_run(run_cli, corpus, monkeypatch):
    monkeypatch.setattr(TrainingEngine, "train_step", lambda *_: signal.raise_signal(signal.SIGTERM) or 1.0)
    assert run_cli("train-gpbert", corpus, "-o", "model", "--size", "tiny", "--steps", 3).exit_code == 130
    assert load_run(Path("model/pretraining")).is_finished
    assert load_run(Path("model")) is None


def mock_cuda(monkeypatch, error_message=None):
    def launch_kernel(size, device):
        if error_message:
            raise RuntimeError(error_message)
        return torch.zeros(size)

    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 2)
    monkeypatch.setattr(torch, "ones", launch_kernel)


@pytest.mark.parametrize(("name", "expected"), [(None, "cuda:0"), ("cuda:1", "cuda:1"), ("cpu", "cpu")])
def test_select_device_returns_requested_device(monkeypatch, name, expected):
    mock_cuda(monkeypatch)
    assert str(distributed.select_device(name)) == expected


def test_select_device_skips_gpu_without_kernels(monkeypatch, caplog):
    mock_cuda(monkeypatch, "CUDA error: no kernel image is available for execution on the device\nDetails")
    assert distributed.select_device(None).type == "cpu"
    assert "no kernel image" in caplog.text
    with pytest.raises(GtrCtrlError, match="no kernel image"):
        distributed.select_device("cuda")


def test_select_device_rejects_gpu_out_of_memory(monkeypatch):
    mock_cuda(monkeypatch, "CUDA error: out of memory")
    with pytest.raises(GtrCtrlError, match="out of memory"):
        distributed.select_device(None)


@pytest.mark.parametrize("command", ["train", "train-gpbert", "finetune"])
def test_training_commands_reject_unusable_device(run_cli, corpus, command):
    run_cli(command, corpus, "-o", "model", "--device", "gpu").assert_error(2, "'gpu'", "cuda:N")
    run_cli(command, corpus, "-o", "model", "--device", "cuda:99").assert_error(2, "cuda:99", "--device cpu")
    assert not Path("model").exists()
