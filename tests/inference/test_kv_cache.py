"""The KV cache, on tiny networks with random weights. The reference is each sequence in a cache of its own."""

from pathlib import Path

import numpy as np
import pytest

from gtr_ctrl.inference.kv_cache import MEMORY_SLACK, KVCache
from gtr_ctrl.inference.model import Model
from gtr_ctrl.models.config import ModelConfig, NetworkConfig
from gtr_ctrl.models.serialization import ModelArtifacts, write_model

torch = pytest.importorskip("torch")

from gtr_ctrl.networks import build_network  # noqa: E402

MEMORY_LENGTH = 8
ROOT = Path(__file__).parents[2]


def make_random_model(directory, num_layers=2, **options):
    config = NetworkConfig(num_layers=num_layers, hidden_size=64, num_heads=2, context_length=32, **options)
    rng = np.random.default_rng(0)
    weights = {
        name: (weight + rng.normal(0, 0.1, weight.shape)).astype(np.float16)
        for name, weight in build_network(config).export_weights().items()
    }
    model_config = ModelConfig(config, (), tokenizer_id=config.required_tokenizer_id)
    write_model(ModelArtifacts(directory, model_config, weights))
    return Model(directory)


@pytest.fixture(scope="module")
def decoder(tmp_path_factory):
    torch.manual_seed(0)
    return make_random_model(tmp_path_factory.mktemp("decoder"), sliding_window=4)


@pytest.fixture(scope="module")
def transformer_xl(tmp_path_factory):
    torch.manual_seed(0)
    return make_random_model(tmp_path_factory.mktemp("transformer_xl"), memory_length=MEMORY_LENGTH)


@pytest.fixture(params=["decoder", "transformer_xl"])
def model(request):
    return request.getfixturevalue(request.param)


def make_rows(model, length, seed=0):
    return [tuple(row) for row in np.random.default_rng(seed).integers(5, size=(length, model.feature_count)).tolist()]


def assert_logits_close(actual, expected):
    """The tolerance allows for int8 activations that round differently."""
    assert actual.shape == expected.shape
    assert np.abs(actual - expected).mean(axis=-1).max() < 0.03 * expected.std()


def prefill_all_but_last_row(model, sequences):
    cache = KVCache(model, len(sequences))
    for index, rows in enumerate(sequences):
        cache.prefill(index, rows[:-1])
    return cache


def assert_last_step_matches(model, cache, sequences):
    expected = np.array([model.compute_logits(rows)[-1] for rows in sequences])
    assert_logits_close(cache.decode_step([rows[-1] for rows in sequences])[:, 0], expected)


def test_decode_steps_match_prefill(model):
    rows = make_rows(model, 20)
    cache = KVCache(model, 1)
    stepped = np.array([cache.decode_step([row])[0, 0].copy() for row in rows])
    assert_logits_close(stepped, KVCache(model, 1).prefill(0, rows))


def test_growth_preserves_every_sequence(model):
    sequences = [make_rows(model, 4, seed=1), make_rows(model, 30, seed=2)]
    cache = KVCache(model, 2, capacity=4)
    cache.decode_step([rows[0] for rows in sequences])  # binds the buffer that growth replaces
    for index, rows in enumerate(sequences):
        cache.prefill(index, rows[1:-1])
    assert_last_step_matches(model, cache, sequences)


def test_add_sequence_starts_empty_and_preserves_the_others(model):
    sequences = [make_rows(model, 9, seed=1), make_rows(model, 1, seed=2)]
    cache = prefill_all_but_last_row(model, sequences[:1])
    cache.add_sequence()
    assert_last_step_matches(model, cache, sequences)


@pytest.mark.parametrize(("removed_index", "remaining_indices"), [(0, [2, 1]), (1, [0, 2]), (2, [0, 1])])
def test_remove_sequence_moves_the_last_to_its_index(model, removed_index, remaining_indices):
    sequences = [make_rows(model, length, seed=length) for length in (5, 12, 9)]
    cache = prefill_all_but_last_row(model, sequences)
    cache.remove_sequence(removed_index)
    assert_last_step_matches(model, cache, [sequences[index] for index in remaining_indices])


def test_sequence_moves_to_a_smaller_cache(model):
    sequences = [make_rows(model, 5, seed=1), make_rows(model, 12, seed=2)]
    source = prefill_all_but_last_row(model, sequences)
    destination = KVCache(model, 0, capacity=4)
    destination.add_sequence(source.get_past(1))
    np.testing.assert_array_equal(destination.get_past(0), source.get_past(1))
    assert_last_step_matches(model, destination, sequences[1:])


def test_truncate_sequence_discards_its_past(model):
    rows = make_rows(model, 6)
    cache = KVCache(model, 1)
    cache.prefill(0, make_rows(model, 10, seed=1))
    cache.truncate_sequence(0, 0)
    assert_logits_close(cache.prefill(0, rows), model.compute_logits(rows))


def test_memory_shift_keeps_exactly_the_latest_memory(transformer_xl):
    rows = make_rows(transformer_xl, MEMORY_LENGTH + MEMORY_SLACK + 1)
    cache = prefill_all_but_last_row(transformer_xl, [rows])
    expected_memory = cache.get_past(0)[:, :, :, -MEMORY_LENGTH:].copy()
    logits = cache.decode_step(rows[-1:])[0]
    np.testing.assert_array_equal(cache.get_past(0)[:, :, :, :-1], expected_memory)
    assert_logits_close(logits, KVCache(transformer_xl, 1).prefill(0, rows)[-1:])


@pytest.mark.parametrize("first_output", [0, 95, 96, 150, -1])
def test_prefill_returns_only_the_requested_logits(model, first_output):
    rows = make_rows(model, 200)
    actual = KVCache(model, 1).prefill(0, rows, first_output)
    np.testing.assert_array_equal(actual, model.compute_logits(rows)[first_output:])


def test_logits_do_not_depend_on_the_window_offset_of_the_batch(decoder):
    long_rows, short_rows = make_rows(decoder, 150, seed=1), make_rows(decoder, 5, seed=2)
    alone = prefill_all_but_last_row(decoder, [long_rows]).decode_step(long_rows[-1:])[0]
    for other_rows in (short_rows, long_rows[:80], long_rows):
        cache = prefill_all_but_last_row(decoder, [other_rows, long_rows])
        np.testing.assert_array_equal(cache.decode_step([other_rows[-1], long_rows[-1]])[1], alone)


def test_eviction_gives_the_keys_of_the_new_positions(tmp_path):
    """With one layer, a key depends only on its own row and position, so recomputing is an exact reference."""
    model = make_random_model(tmp_path, num_layers=1)
    rows = make_rows(model, 30)
    cache, recomputed = (prefill_all_but_last_row(model, [kept]) for kept in (rows, rows[:4] + rows[15:]))
    cache.evict_rows(0, 4, 15)
    np.testing.assert_allclose(cache.get_past(0), recomputed.get_past(0), atol=1e-4)


@pytest.mark.parametrize("path", [None, ROOT / "models" / "paper"])
def test_logits_do_not_depend_on_the_thread_count(path):
    """Timing selects the thread count. These models are large enough for each operator to be split."""
    model = Model(path)
    rows = make_rows(model, 700)
    logits_by_mode = []
    for is_multithreaded in (False, True):
        cache = KVCache(model, 1)
        cache.set_multithreaded(is_multithreaded)
        logits = [cache.prefill(0, rows[:-5])]
        logits += [cache.decode_step([row])[0].copy() for row in rows[-5:]]
        logits_by_mode.append(np.concatenate(logits))
    assert np.array_equal(*logits_by_mode)
