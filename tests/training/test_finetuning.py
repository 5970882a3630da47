import itertools
import shutil
import signal
from pathlib import Path
from types import SimpleNamespace

import pytest

import gtr_ctrl
from gtr_ctrl.corpus.database import Corpus
from gtr_ctrl.errors import OutputError
from gtr_ctrl.models.serialization import read_model
from tests.support.builders import make_band_song

pytest.importorskip("torch")

from gtr_ctrl.training import finetuning, loop
from gtr_ctrl.training.optimization import TrainingEngine


@pytest.fixture(scope="module")
def base_model(corpus, tmp_path_factory):
    return gtr_ctrl.train(corpus, tmp_path_factory.mktemp("base"), size="tiny", steps=2).path


@pytest.fixture(autouse=True)
def training_steps(monkeypatch):
    """Replaces the clock: model_rows step takes 3 seconds. `signals` maps step numbers to the signals to raise."""
    state = SimpleNamespace(count=0, signals={})
    original_step = TrainingEngine.train_step

    def count_step(*arguments):
        state.count += 1
        if state.count in state.signals:
            signal.raise_signal(state.signals[state.count])
        return original_step(*arguments)

    monkeypatch.setattr(TrainingEngine, "train_step", count_step)
    for module in (finetuning, loop):
        monkeypatch.setattr(module, "time", SimpleNamespace(monotonic=lambda: 3.0 * state.count))
    return state


def write_tabs(seeds):
    Path("mine").mkdir(exist_ok=True)
    for seed in seeds:
        gtr_ctrl.save(make_band_song(seed, 8), f"mine/{seed}.gp5")


def test_finetune_measures_gain_on_separate_test_songs(run_cli, base_model):
    write_tabs(seeds := range(100, 110))
    Path("mine/broken.gp5").write_text("not a tab")
    result = run_cli("finetune", "mine", "-o", "model", "--model", base_model, "--minutes", 0.25, "--device", "cpu")
    assert result.exit_code == 0
    assert all(text in result.stdout for text in ("from 6 songs", "the weights: 2.", "2 held out", "Use it"))
    assert "skipped broken.gp5" in result.stderr
    models = [gtr_ctrl.Model(path) for path in (base_model, "model")]
    rows = [[gtr_ctrl.evaluate(f"mine/{seed}.gp5", likelihood=True, model=model) for seed in seeds] for model in models]
    is_test_song = [not row["seen"] for row in rows[1]]
    assert sum(is_test_song) == 2
    test_rows = [list(itertools.compress(model_rows, is_test_song)) for model_rows in rows]
    expected = [
        sum(row["bits"] for row in model_rows) / sum(row["notes"] for row in model_rows) for model_rows in test_rows
    ]
    reported = read_model("model").config.training["fine_tuning"]["test_bits_a_note"]
    assert reported == pytest.approx(expected, rel=0.01)
    assert reported[1] < reported[0]
    assert gtr_ctrl.generate(bars=1, model="model")[0].score.bars
    run_cli("finetune", "mine", "-o", "model").assert_error(1, "model.json", "--force")


def test_finetune_reports_no_gain_if_base_model_saw_every_song(run_cli, base_model, corpus, tabs):
    Path("mine").mkdir()
    for index, song in enumerate(Corpus(corpus).get_split("training")[:4]):
        shutil.copy(tabs / song.path, f"mine/{index}.gp5")
    result = run_cli("finetune", "mine", "-o", "model", "--model", base_model, "--minutes", 0.01)
    assert "gain is not measured" in result.stdout
    assert "before" not in result.stdout


def test_interrupted_finetune_resumes_to_identical_weights(run_cli, base_model, training_steps):
    write_tabs(range(100, 104))
    command = ("finetune", "mine", "--model", base_model, "--minutes", 0.25, "-o")
    assert run_cli(*command, "expected").exit_code == 0
    training_steps.signals = {7: signal.SIGINT, 8: signal.SIGTERM, 11: signal.SIGINT}
    for expected_steps in (2, 3):
        assert run_cli(*command, "model").exit_code == 130
        assert read_model("model").config.training["fine_tuning"]["steps"] == expected_steps
    run_cli(*command, "model", "--seed", 1).assert_error(1, "unfinished", "--force")
    assert (run_cli(*command, "model").exit_code, training_steps.count) == (0, 10)
    expected_weights = Path("expected/weights.safetensors").read_bytes()
    assert Path("model/weights.safetensors").read_bytes() == expected_weights
    assert not Path("model", finetuning.FINETUNING_CHECKPOINT_FILE).exists()

    assert run_cli(*command, "model", "--force").exit_code == 130
    assert Path("model/weights.safetensors").read_bytes() == expected_weights


def test_finetune_keeps_a_model_that_appears_during_the_run(run_cli, base_model, monkeypatch):
    write_tabs(range(100, 102))

    def write_other_model(*_):
        shutil.copytree(base_model, "model", dirs_exist_ok=True)
        return 1.0

    monkeypatch.setattr(TrainingEngine, "evaluate", write_other_model)
    with pytest.raises(OutputError, match="already exists"):
        gtr_ctrl.finetune("mine", "model", model=base_model, minutes=0.01)
    assert read_model("model").config == read_model(base_model).config


def test_finetune_rejects_too_few_tabs(run_cli):
    Path("mine").mkdir()
    run_cli("finetune", "mine", "-o", "model").assert_error(1, "holds no")
    write_tabs([1])
    run_cli("finetune", "mine", "-o", "model").assert_error(1, "only one song")
    assert not Path("model").exists()
