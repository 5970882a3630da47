"""`evaluate` and `classify` on directories and corpora, and their summaries."""

import json
import math
from pathlib import Path

import numpy as np
import pytest

import gtr_ctrl
from gtr_ctrl.classification.gpbert import is_decisive
from gtr_ctrl.models.serialization import read_model
from gtr_ctrl.tokenization.likelihood import compute_nll_bits
from gtr_ctrl.tokenization.registry import get_tokenizer
from tests.support.builders import make_band_song


@pytest.fixture
def takes(run_cli):
    """Three tabs of two bars, an invalid file, and a file that is no tab."""
    Path("takes/inner").mkdir(parents=True)
    for seed, name in enumerate(("a.gp5", "c.gp", "inner/d.gp5"), 100):
        gtr_ctrl.save(make_band_song(seed, 2), f"takes/{name}")
    Path("takes/b.gp5").write_bytes(b"")
    Path("takes/notes.txt").write_text("no tab")
    return [str(Path("takes", name)) for name in ("a.gp5", "c.gp", "inner/d.gp5")]


def parse_lines(result):
    return [json.loads(line) for line in result.stdout.splitlines()]


@pytest.mark.parametrize("command", ["evaluate", "classify"])
def test_a_directory_gives_the_rows_of_its_files(run_cli, takes, command):
    result = run_cli(command, "takes")
    assert result.exit_code == 1
    assert "b.gp5: " in result.stderr
    assert result.stdout == run_cli(command, *takes).stdout


def test_summary_aggregates_the_valid_files(run_cli, takes):
    result = run_cli("evaluate", "takes", "--summary", "--json")
    (summary,) = parse_lines(result)
    entropies = [gtr_ctrl.evaluate(path)["pce"] for path in takes]
    assert (result.exit_code, summary["failed"]) == (1, [str(Path("takes/b.gp5"))])
    assert summary["metrics"]["pce"]["song_count"] == 3
    assert summary["metrics"]["pce"]["mean"] == pytest.approx(np.mean(entropies))
    assert "pip" not in summary["metrics"]
    rows = [line.split()[:3] for line in run_cli("evaluate", "takes", "--summary").stdout.splitlines()]
    assert ["pce", "3", f"{np.mean(entropies):.4f}"] in rows


def test_against_cuts_real_songs_to_the_samples_and_matches_the_sample_sizes(run_cli, takes, corpus):
    songs = gtr_ctrl.Corpus(corpus)
    songs.songs = songs.get_split("training")[:7]
    summary = gtr_ctrl.summarize_tabs(map(Path, takes), "bass", against=songs, split="training")
    assert (summary.real_metrics["bars"].song_count, summary.real_metrics["bars"].mean) == (4, 2)
    assert summary.metrics.keys() - summary.real_metrics.keys() == {"pip", "uip"}
    assert (summary.frechet.sample_size, summary.frechet.reference_size) == (3, 4)
    assert 0 < summary.frechet.real_distance != summary.frechet.distance > 0


def test_corpus_likelihood_is_all_bits_over_all_notes_given_each_genre(run_cli, corpus, tabs):
    options = (corpus, "--split", "training", "--count", 4, "--bars", "1-2", "--likelihood", "--json")
    (summary,) = parse_lines(run_cli("evaluate", *options))
    rows = parse_lines(run_cli("evaluate", *options, "--no-summary"))
    genres = {song.path: "metal" if song.genre == "metal" else None for song in gtr_ctrl.Corpus(corpus)}
    assert {genres[row["file"]] for row in rows} == {"metal", None}
    for row in rows:
        expected = gtr_ctrl.evaluate(tabs / row["file"], bars="1-2", likelihood=True, genre=genres[row["file"]])
        assert row["bits"] == pytest.approx(expected["bits"])
    expected_mean = sum(row["bits"] for row in rows) / sum(row["notes"] for row in rows)
    assert summary["metrics"]["bits_a_note"]["mean"] == pytest.approx(expected_mean)
    assert sum(metrics["bits_a_note"]["song_count"] for metrics in summary["genres"].values()) == 4


def test_a_subset_depends_only_on_its_seed_and_is_nested(tabs):
    def select_files(count, seed):
        return set(gtr_ctrl.evaluate_tabs(tabs, count=count, seed=seed).files)

    assert select_files(5, 1) < select_files(10, 1) != select_files(10, 2)
    assert len(select_files(999, 1)) == 40


def test_log_probs_add_up_to_the_float32_likelihood_of_torch():
    torch = pytest.importorskip("torch")
    from gtr_ctrl.networks import build_network

    song = make_band_song(1, 12)
    artifacts = read_model(gtr_ctrl.Model().path)
    network = build_network(artifacts.config.network).eval().requires_grad_(False)
    network.load_weights(artifacts.weights)
    scoring_input = get_tokenizer("compact").build_scoring_input(song, None, context_length=1024)
    expected_bits = compute_nll_bits(scoring_input, lambda rows: network(torch.tensor([rows]))[0].numpy())
    values = gtr_ctrl.evaluate(song, log_probs=True)
    assert values["bits"] == pytest.approx(expected_bits, rel=1e-5)
    assert sum(values["log_probs"]) == pytest.approx(-values["bits"] * math.log(2))
    tokens = gtr_ctrl.Tokenizer().tokenize(song)
    assert values["tokens"] == tokens[tokens.index("bar") + 1 :]
    assert len(values["log_probs"]) == len(values["tokens"])


def test_the_embedding_is_the_input_of_the_genre_head(run_cli, takes):
    embedding = gtr_ctrl.embed_song(takes[0])
    classifier = gtr_ctrl.Classifier()
    logits = classifier.compute_logits(gtr_ctrl.load(takes[0]))
    head = read_model(classifier.path).weights["genres.weight"][: len(logits)]
    assert head @ embedding == pytest.approx(logits, abs=0.1)
    assert parse_lines(run_cli("evaluate", takes[0], "--embedding"))[0]["embedding"] == embedding.tolist()


def test_fast_classification_stops_only_at_a_clear_margin():
    clear, close = np.array([3.0, 0, 0]), np.array([1.0, 0.9, -5])
    assert is_decisive([clear] * 3, 8)
    assert not is_decisive([clear] * 2, 8)
    assert not is_decisive([close] * 7, 8)


def test_invalid_selections_are_refused(run_cli, takes, corpus):
    Path("empty").mkdir()
    run_cli("evaluate", "empty").assert_error(2, "empty", "--all-formats")
    run_cli("evaluate", "takes", "--split", "test").assert_error(2, "--split")
    run_cli("evaluate", "takes", "--count", 0).assert_error(2, "--count")
    run_cli("evaluate", "takes", "--against", "empty").assert_error(1, "not a prepared corpus")
    run_cli("evaluate", "takes", "--summary", "--embedding").assert_error(2, "--embedding")
    run_cli("evaluate", corpus, "takes").assert_error(2, "alone")
    run_cli("evaluate", corpus, "--against", corpus).assert_error(2, "--count")
    run_cli("evaluate", corpus, "--genre", "jazz").assert_error(2, "surf rock")
    with pytest.raises(gtr_ctrl.TabError, match="evaluate_tabs"):
        gtr_ctrl.evaluate("takes")
