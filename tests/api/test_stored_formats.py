"""Data that version 0.1.0 stored still opens. That version wrote the fixtures: never regenerate them."""

import gzip
import json
import shutil
from pathlib import Path

import msgspec
import numpy as np
import pytest

import gtr_ctrl
from gtr_ctrl.corpus.database import Corpus
from gtr_ctrl.models.serialization import read_model
from tests.support.builders import make_band_song


@pytest.fixture
def stored_directory(tmp_path):
    directory = shutil.copytree(Path(__file__).parents[1] / "fixtures/format_1", tmp_path / "stored")
    shutil.unpack_archive(directory / "models.tar.xz", directory)
    return directory


def assert_stored_value(actual, expected, location):
    """Fields are matched by their encoded names. A field that was added later must have its default."""
    if isinstance(expected, dict):
        fields = {field.encode_name: field for field in msgspec.structs.fields(actual)}
        assert expected.keys() <= fields.keys(), location
        for name, field in fields.items():
            if name in expected:
                assert_stored_value(getattr(actual, field.name), expected[name], f"{location}.{name}")
            else:
                assert getattr(actual, field.name) == field.default, f"{location}.{name}"
    elif isinstance(expected, list):
        assert len(actual) == len(expected), location
        for index, item in enumerate(expected):
            assert_stored_value(actual[index], item, f"{location}[{index}]")
    else:
        assert actual == expected, location


def test_corpus_loads_every_field(stored_directory):
    expected = json.loads(gzip.decompress((stored_directory / "expected.json.gz").read_bytes()))
    with Corpus(stored_directory / "corpus") as corpus:
        assert [list(song) for song in corpus.songs] == expected["songs"]
        assert corpus.identity == expected["identity"]
        for song in corpus.songs:
            assert_stored_value(corpus.load_score(song), expected["scores"][song.path], song.path)


def test_model_generates_and_identifies_its_training_songs(stored_directory):
    model = gtr_ctrl.Model(stored_directory / "model")
    (take,) = gtr_ctrl.generate("metal", "distorted,bass", 2, model=model, seed=0)
    assert (take.genre, len(take.score.bars)) == ("metal", 2)
    results = [gtr_ctrl.evaluate(make_band_song(seed, 8), bars=1, likelihood=True, model=model) for seed in (0, 4)]
    assert [result["seen"] for result in results] == [True, False]


def test_checkpoint_resumes_to_the_uninterrupted_weights(stored_directory):
    pytest.importorskip("torch")
    output_directory = stored_directory / "unfinished"
    initial_weights = read_model(output_directory).weights
    assert gtr_ctrl.train(stored_directory / "corpus", output_directory, steps=6).steps == 6
    expected_weights = read_model(stored_directory / "finished").weights

    def compute_distance(weights):
        return sum(np.abs(weights[name].astype(float) - expected).sum() for name, expected in expected_weights.items())

    # Processors round differently, so the result is not bitwise equal.
    assert compute_distance(read_model(output_directory).weights) < 0.2 * compute_distance(initial_weights)
