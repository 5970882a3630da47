import inspect
import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace
from unittest.mock import Mock

import numpy as np
import pytest

import gtr_ctrl
from gtr_ctrl import defaults
from gtr_ctrl.corpus.deduplication import compute_fingerprint
from gtr_ctrl.corpus.membership import TrainingSetIndex
from gtr_ctrl.inference.kv_cache import KVCache
from gtr_ctrl.models.serialization import PRETRAINED_MODEL_DIRECTORY, read_model
from gtr_ctrl.tokenization.bitsets import to_bool_array
from gtr_ctrl.tokenization.compact.tokenizer import CompactTokenizer
from gtr_ctrl.tokenization.compact.vocabulary import VOCAB_SIZE
from gtr_ctrl.utils import extras
from tests.support.builders import make_band_song

torch = pytest.importorskip("torch")

from gtr_ctrl.networks.decoder import Decoder  # noqa: E402
from gtr_ctrl.training import loop, trainer  # noqa: E402
from gtr_ctrl.training.optimization import TrainingEngine  # noqa: E402
from gtr_ctrl.training.presets import PRESETS  # noqa: E402

STEP_COUNT = 12


@pytest.fixture(scope="module")
def trained_model(corpus, tmp_path_factory):
    return gtr_ctrl.train(corpus, tmp_path_factory.mktemp("model"), size="tiny", steps=STEP_COUNT)


def test_new_model_learns_and_generates(corpus, trained_model, tmp_path):
    assert trained_model.bits_a_note < gtr_ctrl.train(corpus, tmp_path, size="tiny", steps=1).bits_a_note
    assert (trained_model.path / "loss.png").read_bytes().startswith(b"\x89PNG")
    (take,) = gtr_ctrl.generate("Surf-Rock", "distorted,bass", 2, model=trained_model.path)
    assert (take.genre, len(take.score.bars)) == ("surf rock", 2)


def test_interrupted_run_resumes_to_identical_weights(corpus, trained_model, tmp_path, monkeypatch):
    train_step = TrainingEngine.train_step
    calls = []

    def interrupt(*arguments):
        calls.append(1)
        if len(calls) == 5:
            signal.raise_signal(signal.SIGINT)
        return train_step(*arguments)

    monkeypatch.setattr(TrainingEngine, "train_step", interrupt)
    with pytest.raises(KeyboardInterrupt):
        gtr_ctrl.train(corpus, tmp_path, size="tiny", steps=STEP_COUNT)
    gtr_ctrl.train(corpus, tmp_path, steps=STEP_COUNT)
    assert len(calls) == STEP_COUNT
    assert (tmp_path / "weights.safetensors").read_bytes() == (trained_model.path / "weights.safetensors").read_bytes()


def test_slow_validation_leaves_the_budget_to_training(corpus, tmp_path, monkeypatch):
    steps, validations = [], []  # the seconds that each takes
    monkeypatch.setattr(TrainingEngine, "train_step", lambda *_: steps.append(10) or 1.0)
    monkeypatch.setattr(TrainingEngine, "evaluate", lambda *_: validations.append(100) or 1.0)
    monkeypatch.setattr(loop, "time", SimpleNamespace(monotonic=lambda: sum(steps + validations)))
    gtr_ctrl.train(corpus, tmp_path, size="tiny", minutes=10, steps=100)
    assert (len(steps), len(validations)) == (50, 2)


def test_distributed_training_matches_one_process(corpus, trained_model, tmp_path):
    launcher = [
        sys.executable,
        "-m",
        "torch.distributed.run",
        "--standalone",
        "--local-addr=127.0.0.1",
        "--nproc-per-node=2",
    ]
    command = [
        *launcher,
        "-m",
        "gtr_ctrl",
        "train",
        corpus,
        "-o",
        tmp_path,
        "--size",
        "tiny",
        "--steps",
        str(STEP_COUNT),
    ]
    result = subprocess.run(command, capture_output=True, text=True, check=True)
    assert result.stdout.count(f"step {STEP_COUNT} after") == 1
    assert "leak" not in result.stderr
    single_process, two_processes = (read_model(path).config.training for path in (trained_model.path, tmp_path))
    assert two_processes["tokens"] == single_process["tokens"]
    assert two_processes["validation_bits_a_note"] == pytest.approx(single_process["validation_bits_a_note"], rel=0.01)


def test_time_budget_ends_run_that_resumes_without_checkpoint(corpus, tmp_path):
    first = gtr_ctrl.train(corpus, tmp_path, size="tiny", minutes=0.01)
    assert first.minutes >= 0.01
    (tmp_path / "checkpoint.pt").unlink()  # the weights alone are enough
    assert gtr_ctrl.train(corpus, tmp_path, steps=first.steps + 2).steps == first.steps + 2


def test_cpu_without_bfloat16_uses_only_float32(corpus, trained_model, tmp_path, monkeypatch):
    monkeypatch.setattr(torch.cpu, "_is_avx512_bf16_supported", lambda: False)
    dtypes, addmm = set(), torch.addmm
    monkeypatch.setattr(
        torch, "addmm", lambda *tensors, **options: dtypes.add(tensors[0].dtype) or addmm(*tensors, **options)
    )
    result = gtr_ctrl.train(corpus, tmp_path, size="tiny", steps=STEP_COUNT)
    assert dtypes == {torch.float32}
    assert result.bits_a_note == pytest.approx(trained_model.bits_a_note, rel=0.02)


def test_checkpoint_loading_runs_no_code(run_cli, corpus):
    class CodePayload:
        def __reduce__(self):
            return os.mkdir, ("intruded",)

    Path("model").mkdir()
    torch.save({"format_version": 1, "states": CodePayload()}, "model/checkpoint.pt")
    run_cli("train", corpus, "-o", "model").assert_error(1, "checkpoint.pt", "damaged")
    assert not Path("intruded").exists()


def test_checkpoint_with_unknown_version_is_rejected(run_cli, corpus):
    Path("model").mkdir()
    torch.save({"format_version": 99}, "model/checkpoint.pt")
    run_cli("train", corpus, "-o", "model").assert_error(1, "checkpoint.pt", "version 99")


@pytest.mark.parametrize(
    ("options", "fragments"), [(("--size", "giant"), ("giant", "tiny")), (("--minutes", "0"), ("minutes",))]
)
def test_train_rejects_invalid_options(run_cli, corpus, options, fragments):
    run_cli("train", corpus, "-o", "model", *options).assert_error(2, *fragments)
    assert not Path("model").exists()


def test_train_rejects_a_missing_corpus(run_cli):
    run_cli("train", "nowhere", "-o", "model").assert_error(1, "nowhere", "gtr-ctrl prepare")
    assert not Path("model").exists()


def test_train_rejects_another_size_for_an_existing_model(run_cli, corpus, trained_model):
    run_cli("train", corpus, "-o", trained_model.path, "--size", "small").assert_error(2, "--size")


def test_train_rejects_a_corrupt_checkpoint(run_cli, corpus):
    Path("damaged").mkdir()
    Path("damaged/checkpoint.pt").write_text("nonsense")
    run_cli("train", corpus, "-o", "damaged").assert_error(1, "checkpoint.pt", "damaged")


def test_train_names_the_missing_extra(run_cli, corpus, monkeypatch):
    monkeypatch.setattr(extras, "find_spec", lambda name: None)
    run_cli("train", corpus, "-o", "model").assert_error(2, "torch", ".[train]")
    assert not Path("model").exists()


def test_train_restores_the_global_rng(corpus, tmp_path):
    expected_state = torch.get_rng_state()
    gtr_ctrl.train(corpus, tmp_path, size="tiny", steps=1, seed=7)
    assert torch.equal(torch.get_rng_state(), expected_state)


def test_crash_before_export_keeps_the_songs_of_the_base_model(corpus, tmp_path, trained_model, monkeypatch):
    base_directory = shutil.copytree(trained_model.path, tmp_path / "base")
    base_song = make_band_song(999)
    index = TrainingSetIndex.from_fingerprints([compute_fingerprint(base_song)])
    (base_directory / "songs.safetensors").write_bytes(index.serialize())
    output_directory = tmp_path / "model"
    with monkeypatch.context() as patch:
        patch.setattr(trainer, "write_model", Mock(side_effect=KeyboardInterrupt))
        with pytest.raises(KeyboardInterrupt):
            gtr_ctrl.train(corpus, output_directory, start_from=base_directory, steps=1)
    assert not (output_directory / "songs.safetensors").exists()
    gtr_ctrl.train(corpus, output_directory, steps=1)
    assert TrainingSetIndex.load(output_directory).contains(base_song)


@pytest.mark.parametrize("name", ["train", "finetune", "train_gpbert"])
def test_signature_has_a_resolvable_result_type(name):
    assert "path" in inspect.signature(getattr(gtr_ctrl, name)).return_annotation._fields


def test_presets_match_the_documented_sizes():
    assert tuple(PRESETS) == defaults.SIZES


def test_int8_runtime_matches_torch_with_and_without_kv_cache():
    artifacts, model = read_model(PRETRAINED_MODEL_DIRECTORY), gtr_ctrl.Model()
    network = Decoder(artifacts.config.network)
    network.load_weights(artifacts.weights)
    ((window, _),) = (
        CompactTokenizer()
        .build_scoring_input(make_band_song(1, 8), 0, context_length=artifacts.config.network.context_length)
        .windows
    )
    rows, allowed = window.rows[:-1], to_bool_array(window.allowed_tokens[:-1], VOCAB_SIZE)
    assert len(rows) > 2 * artifacts.config.network.sliding_window
    with torch.no_grad():
        expected = network(torch.tensor([rows]))[0].numpy()
    cache = KVCache(model, 1, 16)  # so small that it has to grow
    cached_logits = np.array(
        [*cache.prefill(0, rows[:10]), *(cache.decode_step([row])[0, 0].copy() for row in rows[10:])]
    )
    for logits in (model.compute_logits(rows), cached_logits):
        assert np.abs(logits - expected)[allowed].mean() < 0.07
        actual, reference = (torch.tensor(np.where(allowed, x, -1e9)).log_softmax(-1) for x in (logits, expected))
        assert (reference.exp() * (reference - actual)).sum(-1).mean() < 0.002  # the KL divergence, in nats per token
