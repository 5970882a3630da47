import numpy as np
import pytest
from msgspec.structs import replace

import gtr_ctrl
from gtr_ctrl.corpus.database import SongRecord
from gtr_ctrl.errors import RequestError
from gtr_ctrl.models.config import ModelConfig, NetworkConfig
from gtr_ctrl.models.serialization import ModelArtifacts, read_model, write_model
from gtr_ctrl.models.subgenres import PARENT_GENRES
from gtr_ctrl.tokenization.compact.features import BASE_FEATURE_COUNT, BASE_TABLE_SIZE, FEATURE_OFFSETS, Feature
from gtr_ctrl.tokenization.compact.vocabulary import TOKEN_IDS
from tests.support.builders import make_band_song, make_bar, make_song, make_track

pytest.importorskip("torch")

from gtr_ctrl.networks import build_network
from gtr_ctrl.training.upgrade import upgrade_config, upgrade_weights

OLD_CONFIG = ModelConfig(NetworkConfig(1, 64, 1, 256), ("metal", "folk"))


def make_records(genre, tags, count):
    return [SongRecord("", "", genre, tags, "", "training", 1, 1, 1)] * count


@pytest.fixture(scope="module")
def models(tmp_path_factory):
    """A model with random weights and no track controls, and its upgrade."""
    directory, rng = tmp_path_factory.mktemp("models"), np.random.default_rng(0)
    shapes = build_network(OLD_CONFIG.network).export_weights()
    weights = {name: rng.normal(0, 0.1, weight.shape).astype(np.float16) for name, weight in shapes.items()}
    old = ModelArtifacts(directory / "old", OLD_CONFIG, weights)
    config = upgrade_config(OLD_CONFIG, make_records("metal", "old school thrash", 30) + make_records("", "shred", 1))
    new = ModelArtifacts(directory / "new", config, upgrade_weights(old, config))
    for artifacts in (old, new):
        artifacts.path.mkdir()
        write_model(artifacts)
    return gtr_ctrl.Model(old.path), gtr_ctrl.Model(new.path)


def compute_logits(model, genre=0, texture=0):
    row = [0] * len(Feature)
    row[Feature.GENRE], row[Feature.TEXTURE] = genre, texture
    return model.compute_logits([tuple(row)])


def test_upgrade_preserves_logits(models):
    old, new = models
    assert new.genres == ("metal", "folk", "thrash-metal")
    expected = compute_logits(old, genre=1, texture=2)
    expected[:, TOKEN_IDS["genre"][2]] = expected[:, TOKEN_IDS["genre"][0]]
    assert np.array_equal(compute_logits(new, genre=3, texture=2), expected)


def test_new_genre_replaces_the_rarest_subgenre_of_a_full_model():
    genres = (*dict.fromkeys(PARENT_GENRES.values()), *"abcdefg", *PARENT_GENRES)
    songs = make_records("flamenco", ";".join(PARENT_GENRES.keys() - {"emo"}), 5)
    expected = tuple("flamenco" if genre == "emo" else genre for genre in genres)
    assert upgrade_config(replace(OLD_CONFIG, genres=genres), songs).genres == expected


def test_subgenre_is_used_only_on_request(models):
    _, model = models
    assert gtr_ctrl.generate("Old school thrash", "bass", 1, model=model, seed=0)[0].genre == "thrash-metal"
    takes = gtr_ctrl.generate(None, "bass", 1, model=model, seed=0, takes=12)
    assert {take.genre for take in takes} <= {"metal", "folk"}
    with pytest.raises(RequestError, match="choose from metal, folk; metal subgenres: thrash-metal"):
        gtr_ctrl.generate("polka", model=model)


def test_like_changes_the_take(models):
    old, new = models
    song = make_band_song(0, length=4)
    plain, prompted = (gtr_ctrl.continue_song(song, 1, model=new, seed=0, like=like)[0] for like in (None, song))
    assert prompted.score != plain.score
    with pytest.raises(RequestError, match="without style prompts"):
        gtr_ctrl.generate(model=old, like=song)
    with pytest.raises(RequestError, match="has no notes"):
        gtr_ctrl.generate(model=new, like=make_song(make_track(make_bar())))


def test_warm_start_trains_controls_faster_than_old_weights(models, corpus, tmp_path):
    old = read_model(models[0].path)
    gtr_ctrl.train(corpus, tmp_path, start_from=old.path, steps=1, batch_size=8, learning_rate=0.002)
    new = read_model(tmp_path)
    assert (new.config.training["batch_size"], new.config.training["learning_rate"]) == (8, 0.002)
    vectors = new.weights["control_embedding.weight"]
    # Adam's first step has the size of the learning rate, which the warmup divides by 40.
    assert np.abs(vectors).max() == pytest.approx(0.04 / 40, rel=0.01)
    assert np.abs(new.weights["embedding.weight"] - old.weights["embedding.weight"]).max() < 0.01 / 40
    assert not vectors[FEATURE_OFFSETS[BASE_FEATURE_COUNT:] - BASE_TABLE_SIZE].any()

    write_model(new._replace(config=replace(new.config, track_control_gain=0.0)))
    model = gtr_ctrl.Model(tmp_path)
    assert all(np.array_equal(compute_logits(model), compute_logits(model, texture=value)) for value in range(14))
