import json
from pathlib import Path

import numpy as np
import pytest

import gtr_ctrl
from gtr_ctrl import defaults
from gtr_ctrl.classification import GENRES
from gtr_ctrl.models.serialization import read_model
from gtr_ctrl.score import replace
from gtr_ctrl.tokenization import classifier_inputs
from tests.support.builders import make_band_song, make_bar, make_song, make_track

torch = pytest.importorskip("torch")

from gtr_ctrl.networks import build_network  # noqa: E402
from gtr_ctrl.training.presets import GPBERT_PRESETS  # noqa: E402


def make_styled_song(seed):
    """Odd seeds have no drums."""
    score = make_band_song(seed, 12)
    return replace(score, tracks=score.tracks[: 3 - seed % 2])


@pytest.fixture(scope="module")
def two_genre_corpus(tmp_path_factory):
    directory = tmp_path_factory.mktemp("styles")
    for seed in range(22):
        (directory / f"tabs/{seed}").mkdir(parents=True)
        gtr_ctrl.save(make_styled_song(seed), directory / f"tabs/{seed}/song.gp5")
    (directory / "labels.csv").write_text(
        "artist,genre\n" + "".join(f"{n},{('loud', 'calm')[n % 2]}\n" for n in range(22))
    )
    gtr_ctrl.prepare(directory / "tabs", directory / "corpus", directory / "labels.csv")
    return directory / "corpus"


@pytest.mark.parametrize("language", defaults.LANGUAGES)
def test_gpbert_learns_genres_and_onnx_matches_torch(run_cli, two_genre_corpus, language):
    command = ("train-gpbert", two_genre_corpus, "-o", "bert", "--size", "tiny", "--steps", 100, "--language", language)
    assert "GPBERT 100.0%, linear 100.0%" in run_cli(*command).stdout
    assert [gtr_ctrl.classify(make_styled_song(seed), "bert").genre for seed in (100, 101)] == ["loud", "calm"]
    artifacts = read_model("bert")
    network = build_network(network_config := artifacts.config.network)
    network.load_weights(artifacts.weights)
    rows = np.array(
        classifier_inputs.build_classifier_windows(make_styled_song(100), language, network_config.context_length, 8)
    )
    expected = network(torch.tensor(rows)).mean(dim=0)[:2].detach().numpy()
    assert gtr_ctrl.Classifier("bert").compute_logits(make_styled_song(100)) == pytest.approx(expected, abs=0.1)

    weights = Path("bert/weights.safetensors").read_bytes()
    assert run_cli(*command).exit_code == 0
    run_cli(*command, "--by-song").assert_error(2, "another model")
    assert Path("bert/weights.safetensors").read_bytes() == weights
    run_cli("generate", "--model", "bert").assert_error(1, "classifier")
    run_cli("train", two_genre_corpus, "-o", "bert").assert_error(2, "classifier")
    run_cli("classify", "--model", "bert/pretraining", "song.gp5").assert_error(1, "no finished classifier")


def test_pretrained_classifier_returns_probabilities_and_rejects_empty_songs(run_cli):
    gtr_ctrl.save(make_band_song(1), "song.gp5")
    gtr_ctrl.save(make_song(make_track(make_bar(), make_bar())), "empty.gp5")
    result = run_cli("classify", "--json", "empty.gp5", "song.gp5")
    result.assert_error(1, "empty.gp5", "no notes")
    prediction = json.loads(result.stdout)
    assert (list(prediction), tuple(prediction["scores"])) == (["file", "genre", "scores"], GENRES)
    assert sum(prediction["scores"].values()) == pytest.approx(1)
    assert prediction["scores"][prediction["genre"]] == max(prediction["scores"].values())
    assert prediction["scores"]["metal"] > prediction["scores"]["classical"]


def test_parallel_classification_matches_serial(run_cli):
    names = [f"{seed}.gp5" for seed in range(24)]
    for seed, name in enumerate(names):
        gtr_ctrl.save(make_band_song(seed).only_bars(range(2)), name)
    predictions = [json.loads(line) for line in run_cli("classify", "--json", *names).stdout.splitlines()]
    assert predictions == [{"file": name, **gtr_ctrl.classify(name)._asdict()} for name in names]


def test_presets_match_the_documented_sizes():
    assert tuple(GPBERT_PRESETS) == defaults.GPBERT_SIZES
