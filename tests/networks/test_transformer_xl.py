"""Transformer-XL and the paper's three variants of it."""

import numpy as np
import pytest
from msgspec.structs import replace

import gtr_ctrl
from gtr_ctrl.errors import RequestError
from gtr_ctrl.inference.kv_cache import KVCache
from gtr_ctrl.models.config import DADAGP, ModelConfig, NetworkConfig
from gtr_ctrl.models.serialization import ModelArtifacts, write_model
from gtr_ctrl.score.instruments import get_track_instrument
from gtr_ctrl.tokenization import dadagp
from tests.support.builders import make_band_song

torch = pytest.importorskip("torch")

from gtr_ctrl.networks import build_network  # noqa: E402
from gtr_ctrl.training.presets import PRESETS, Preset  # noqa: E402

CONFIG = NetworkConfig(num_layers=2, hidden_size=128, num_heads=2, context_length=128, memory_length=32)


@pytest.fixture
def network():
    """A network with weights large enough that every term of the attention matters."""
    torch.manual_seed(0)
    network = build_network(CONFIG).eval().requires_grad_(False)
    for weight in network.parameters():
        weight += 0.08 * torch.randn_like(weight)
    network.u *= 10
    network.v *= 10
    return network


def make_tokens(count, seed=0):
    return torch.randint(dadagp.VOCAB_SIZE, (1, count), generator=torch.Generator().manual_seed(seed))


def compute_uncached_logits(network, sequence):
    """Run one token per step. The memory holds the layer inputs, so keys are recomputed at every step."""
    memory, steps = None, []
    for token in sequence.split(1, dim=1):
        logits, memory = network.forward_segment(token, memory)
        steps.append(logits[0, 0].numpy())
    return np.array(steps)


def test_cached_and_uncached_logits_agree(network, tmp_path):
    write_model(ModelArtifacts(tmp_path, ModelConfig(CONFIG, (), tokenizer_id=DADAGP), network.export_weights()))
    model, sequences = gtr_ctrl.Model(tmp_path), [make_tokens(250, seed) for seed in range(2)]
    expected = [compute_uncached_logits(network, sequence) for sequence in sequences]
    rows = [[(token,) for token in sequence[0].tolist()] for sequence in sequences]
    cache = KVCache(model, 2)  # two sequences of different lengths, both far past the memory
    cache.prefill(0, rows[0][:1])
    cache.prefill(1, rows[1][:50])
    stepped = np.array(
        [cache.decode_step(pair)[:, 0].copy() for pair in zip(rows[0][1:201], rows[1][50:], strict=True)]
    )
    for actual, reference in (
        (model.compute_logits(rows[0]), expected[0]),
        (stepped[:, 0], expected[0][1:201]),
        (stepped[:, 1], expected[1][50:]),
    ):
        assert np.abs(actual - reference).mean() < 0.04 * reference.std()


def test_segment_logits_match_single_steps(network):
    sequence = make_tokens(CONFIG.memory_length + 1)
    np.testing.assert_allclose(network(sequence[..., None])[0], compute_uncached_logits(network, sequence), atol=1e-3)


def test_receptive_field_is_one_segment_per_layer(network):
    sequence = make_tokens(4 * CONFIG.memory_length)
    changed = sequence.clone()
    changed[0, 5] += 1
    is_changed = (network(sequence[..., None]) != network(changed[..., None]))[0].any(dim=1)
    assert is_changed.nonzero().flatten().tolist() == list(range(5, (CONFIG.num_layers + 1) * CONFIG.memory_length))


@pytest.mark.parametrize("memory_length", [32, 200])
def test_windowed_logits_match_single_steps_of_each_song(network, memory_length):
    network.config = replace(CONFIG, memory_length=memory_length)
    windowed = build_network(replace(network.config, is_windowed=True)).requires_grad_(False)
    windowed.load_state_dict(network.state_dict())
    batch = torch.cat([make_tokens(300, seed) for seed in range(2)]).clamp(min=dadagp.END + 1)
    song_starts = (140, 270)
    batch[(0, 1), song_starts] = dadagp.END
    for logits, tokens, song_start in zip(windowed(batch[..., None]), batch, song_starts, strict=True):
        expected = [compute_uncached_logits(network, song) for song in tokens[None].tensor_split([song_start], dim=1)]
        np.testing.assert_allclose(logits, np.concatenate(expected), atol=1e-3)


def test_paper_preset_has_the_published_parameter_count():
    with torch.device("meta"):
        assert round(sum(weight.numel() for weight in build_network(PRESETS["paper"].network).parameters()) / 1e6) in (
            43,
            44,
        )


@pytest.mark.parametrize("variant", ["unconditional", "inst-CTRL", "genre-CTRL"])
def test_each_variant_trains_samples_and_scores(corpus, tmp_path, monkeypatch, variant):
    monkeypatch.setitem(PRESETS, "paper-small", Preset(CONFIG, batch_size=2, learning_rate=0.01))
    trained = gtr_ctrl.train(corpus, tmp_path, size="paper-small", variant=variant, steps=20)
    assert trained.bits_a_note < 12
    genre = "metal" if variant == "genre-CTRL" else None
    for instruments in ("bass,drums", None):
        for take in gtr_ctrl.generate(
            genre, instruments, 3, seed=1, takes=2, model=tmp_path, output=tmp_path / "t.gp", force=True
        ):
            assert (len(take.score.bars), take.genre) == (3, genre)
            assert not instruments or {get_track_instrument(track) for track in take.score.tracks} <= {"bass", "drums"}
    metrics = gtr_ctrl.evaluate(make_band_song(99), likelihood=True, genre=genre, model=tmp_path)
    assert metrics["bits_a_note"] == pytest.approx(trained.bits_a_note, rel=0.2)
    with pytest.raises(RequestError, match="at most 1 of bass"):
        gtr_ctrl.generate(instruments="bass,bass", model=tmp_path)
    with pytest.raises(RequestError, match="variant"):
        gtr_ctrl.train(corpus, tmp_path, variant="inst" if genre else "genre")
