"""Sampled tokens per second: full constrained decoding, against llama.cpp and Hugging Face at equal model size.

python -m benchmarks.sampling [--model DIRECTORY]
"""

import argparse
import math
import os
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import product
from statistics import median

import torch
from transformers import LlamaConfig, LlamaForCausalLM

from benchmarks import llama_cpp
from gtr_ctrl.generation.request import GenerationRequest, TrackSpec
from gtr_ctrl.generation.scheduler import generate_sequences
from gtr_ctrl.inference.kv_cache import KVCache
from gtr_ctrl.inference.model import Model
from gtr_ctrl.models.config import MLP_RATIO
from gtr_ctrl.tokenization.compact import vocabulary

ROUND_COUNT = 5
TOKEN_COUNT = 600  # about 16 bars
REQUEST = GenerationRequest(0, tuple(map(TrackSpec, ("distorted", "distorted", "bass", "drums"))), 16)
COMPARISONS = (
    ("one take", "Hugging Face"),
    ("one take", "llama.cpp"),
    ("one guided take", "llama.cpp"),
    ("one take", "bare step"),
    ("16 takes", "llama.cpp, 16 sequences"),
    ("16 takes", "bare step, 16 sequences"),
    ("bare step", "llama.cpp"),
    ("bare step, 16 sequences", "llama.cpp, 16 sequences"),
)


def build_peer_model(model):
    """Return a Llama of the same depth, hidden size and heads, with as many weights in its matrices.

    Its gated MLP has three matrices for our two. Our larger embedding table costs no products, so it is not counted.
    """
    network = model.config.network
    config = LlamaConfig(
        vocab_size=vocabulary.VOCAB_SIZE,
        hidden_size=network.hidden_size,
        intermediate_size=round(MLP_RATIO * network.hidden_size * 2 / 3 / 32) * 32,  # Q8_0 has blocks of 32
        num_hidden_layers=network.num_layers,
        num_attention_heads=network.num_heads,
        num_key_value_heads=1,
    )
    return LlamaForCausalLM(config).eval()


def count_sampled_tokens(model, request, seeds):
    """Generate one take per seed in one call, and return how many tokens were sampled."""
    sequences = generate_sequences(model, [(request, seed) for seed in seeds], lambda: None)
    return sum(sequence.sampled_token_count for sequence in sequences)


def measure_token_rate(run, seed):
    start = time.perf_counter()
    token_count = run(seed)
    return token_count / (time.perf_counter() - start)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model")
    model = Model(parser.parse_args().model)
    peer = build_peer_model(model)
    prompt = torch.ones((1, 16), dtype=torch.long)
    # Without a genre there is no guidance, which doubles the forward passes of the first bars.
    unguided_request = REQUEST._replace(use_header_controls=False)

    def run_peer(thread_count):
        torch.set_num_threads(thread_count)
        peer.generate(prompt, do_sample=True, min_new_tokens=TOKEN_COUNT, max_new_tokens=TOKEN_COUNT, pad_token_id=0)
        return TOKEN_COUNT

    def run_single_takes(request, seed):
        return sum(count_sampled_tokens(model, request, [seed + offset]) for offset in range(4))

    def run_forward_passes(batch_size):
        cache = KVCache(model, batch_size, TOKEN_COUNT)
        cache.set_multithreaded(batch_size == 1)
        for _ in range(TOKEN_COUNT):
            cache.decode_step([(0,) * model.feature_count] * batch_size)
        return TOKEN_COUNT * batch_size

    def run_forward_passes_on_all_cores(sequence_count):
        thread_count = os.cpu_count()
        with ThreadPoolExecutor(thread_count) as pool:
            return sum(pool.map(run_forward_passes, [math.ceil(sequence_count / thread_count)] * thread_count))

    def select_fastest(measure_rate, settings):
        """Return a function that measures a peer's rate with the best of its `settings`."""
        best_setting = max(settings, key=lambda setting: measure_rate(*setting))
        return lambda _: measure_rate(*best_setting)

    def tune_llama_cpp(sequence_count):
        measure_rate = partial(llama_cpp.measure_decoding_rate, gguf_file.name, sequence_count, TOKEN_COUNT)
        return select_fastest(measure_rate, product(thread_counts, (False, True)))

    def time_run(run):
        return partial(measure_token_rate, run)

    thread_counts = sorted({1, os.cpu_count()})
    count_sampled_tokens(model, REQUEST, [0])  # creates the sessions
    with tempfile.NamedTemporaryFile(suffix=".gguf") as gguf_file:
        llama_cpp.write_gguf(gguf_file.name, peer.config)
        # The machine's speed drifts, so the runs that are compared are neighbours.
        runs = {
            "Hugging Face": select_fastest(time_run(run_peer), product(thread_counts)),
            "one take": time_run(partial(run_single_takes, unguided_request)),
            "llama.cpp": tune_llama_cpp(1),
            "bare step": time_run(lambda _: run_forward_passes(1)),
            "one guided take": time_run(partial(run_single_takes, REQUEST)),
            "bare step, 16 sequences": time_run(lambda _: run_forward_passes_on_all_cores(16)),
            "16 takes": time_run(lambda seed: count_sampled_tokens(model, unguided_request, range(seed, seed + 16))),
            "llama.cpp, 16 sequences": tune_llama_cpp(16),
        }
        rounds = [{name: run(100 * index) for name, run in runs.items()} for index in range(ROUND_COUNT)]
    for name in runs:
        print(f"{name}: {median(rates[name] for rates in rounds):,.0f} tokens/s")
    for name, reference in COMPARISONS:
        ratios = [rates[name] / rates[reference] for rates in rounds]
        print(f"{name} / {reference}: {median(ratios):.2f} ({min(ratios):.2f} to {max(ratios):.2f})")


if __name__ == "__main__":
    main()
