"""Sampling and training throughput of the paper-size Transformer-XL with random weights, against eager float32.

python -m benchmarks.paper
"""

import tempfile
import time
from pathlib import Path

import numpy as np
import torch

from gtr_ctrl.generation.request import GenerationRequest
from gtr_ctrl.generation.scheduler import generate_sequences
from gtr_ctrl.inference.model import Model
from gtr_ctrl.models.config import DADAGP, ModelConfig
from gtr_ctrl.models.serialization import ModelArtifacts, write_model
from gtr_ctrl.networks import build_network
from gtr_ctrl.training.distributed import DistributedContext, create_distributed_context
from gtr_ctrl.training.optimization import TrainingEngine
from gtr_ctrl.training.presets import PRESETS
from gtr_ctrl.training.tasks.base import TrainingBatch

CONFIG = PRESETS["paper"].network
LEARNING_RATE = PRESETS["paper"].learning_rate


class Float32Context(DistributedContext):
    has_bfloat16 = False


def measure_throughput(count_tokens):
    start = time.perf_counter()
    return count_tokens() / (time.perf_counter() - start)


@torch.no_grad()
def benchmark_sampling():
    network = build_network(CONFIG).eval()
    _, memory = network.forward_segment(torch.zeros((1, CONFIG.memory_length), dtype=torch.long), None)
    token = torch.zeros((1, 1), dtype=torch.long)
    uncached = measure_throughput(lambda: len([network.forward_segment(token, memory) for _ in range(30)]))
    with tempfile.TemporaryDirectory() as directory:
        model_config = ModelConfig(CONFIG, (), tokenizer_id=DADAGP)
        write_model(ModelArtifacts(Path(directory), model_config, network.export_weights()))
        model = Model(directory)
    request = GenerationRequest(None, (), 2)  # random weights fill a bar with some thousand tokens
    cached = measure_throughput(
        lambda: sum(
            sequence.sampled_token_count for sequence in generate_sequences(model, [(request, 0)], lambda: None)
        )
    )
    print(f"sampling: {cached:.0f} tokens/s, against {uncached:.1f} uncached: {cached / uncached:.1f}x")


def benchmark_training(context, compiled):
    engine = TrainingEngine(build_network(CONFIG), LEARNING_RATE, context, compiled)
    tokens = np.random.default_rng(0).integers(2000, size=(2, CONFIG.context_length))
    batch = TrainingBatch(tokens[..., None], np.empty((2, 0), np.bool_), tokens)

    def run_step():
        engine.train_step(batch, 1.0, 1.0)
        return tokens.size

    run_step()  # warm-up, which includes compilation
    return measure_throughput(run_step)


def main():
    benchmark_sampling()
    with create_distributed_context() as context:
        baseline, optimized = (
            benchmark_training(Float32Context(*context), compiled=False),
            benchmark_training(context, compiled=context.can_compile),
        )
    print(f"training: {optimized:.0f} tokens/s, against {baseline:.0f} in eager float32: {optimized / baseline:.1f}x")


if __name__ == "__main__":
    main()
