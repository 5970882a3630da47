"""The rate at which one core builds training sequences, against a checkout of version 0.1.0.

python -m benchmarks.training_data CHECKOUT CORPUS [--rounds 10] [--seed 0]

Each side is a warm process. They alternate, so a change in load affects both alike. With the checkout's model
configuration, both sides build the same kind of sequence. Track controls, which 0.1.0 lacks, are timed as a third side.
"""

import argparse
import gc
import json
import os
import subprocess
import sys
import time
from contextlib import ExitStack
from pathlib import Path

from benchmarks.baseline import send_request

_REPOSITORY = Path(__file__).parent.parent
_SEQUENCES_PER_BATCH = 12
_BATCHES_PER_ROUND = 3


def create_batch_builder(is_baseline, corpus_directory, model_directory, seed):
    """Return a function from sequence indices to a batch. The imports are those of the side's own package."""
    if is_baseline:
        from gtr_ctrl.corpus.store import Corpus
        from gtr_ctrl.sampling.model_folder import read_description
        from gtr_ctrl.training.examples import Examples

        description = read_description(Path(model_directory))
        examples = Examples(Corpus(corpus_directory), description, seed, None)
        return lambda indices: examples.batch(indices, description.shape.context)
    from gtr_ctrl.corpus.database import Corpus
    from gtr_ctrl.models.serialization import read_config
    from gtr_ctrl.training.tasks.compact_lm import CompactLMTask

    return CompactLMTask(Corpus(corpus_directory), read_config(Path(model_directory)), seed, None).build_batch


def serve_requests():
    """Read the setup and then one [round index] a line. Print the token count and the CPU seconds of each round."""
    build_batch = create_batch_builder(*json.loads(input()))
    build_batch(range(-_SEQUENCES_PER_BATCH, 0))
    gc.freeze()  # as the training loop does after its first step
    print("null", flush=True)
    for line in sys.stdin:
        (round_index,) = json.loads(line)
        token_count = 0
        start = time.process_time()
        for batch_index in range(round_index * _BATCHES_PER_ROUND, (round_index + 1) * _BATCHES_PER_ROUND):
            first_index = batch_index * _SEQUENCES_PER_BATCH
            *_, targets = build_batch(range(first_index, first_index + _SEQUENCES_PER_BATCH))
            token_count += targets.size
        print(json.dumps([token_count, time.process_time() - start]), flush=True)


def start_worker(checkout):
    environment = os.environ | {"PYTHONPATH": os.pathsep.join((str(checkout / "src"), str(_REPOSITORY)))}
    command = [sys.executable, "-m", "benchmarks.training_data", "--worker"]
    return subprocess.Popen(command, env=environment, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checkout", type=Path)
    parser.add_argument("corpus")
    parser.add_argument("--rounds", type=int, default=10)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    sides = {  # the checkouts of the source and of the model configuration
        "baseline": (arguments.checkout, arguments.checkout),
        "same configuration": (_REPOSITORY, arguments.checkout),
        "with track controls": (_REPOSITORY, _REPOSITORY),
    }
    with ExitStack() as stack:
        workers = [stack.enter_context(start_worker(source)) for source, _ in sides.values()]
        for worker, (name, (_, model_checkout)) in zip(workers, sides.items(), strict=True):
            (config_path,) = model_checkout.glob("src/gtr_ctrl/*/model.json")
            send_request(worker, name == "baseline", arguments.corpus, str(config_path.parent), arguments.seed)
        rounds = [[send_request(worker, index) for worker in workers] for index in range(arguments.rounds)]
    rates = [
        sum(token_count for token_count, _ in results) / sum(seconds for _, seconds in results)
        for results in zip(*rounds, strict=True)
    ]
    for name, rate in zip(sides, rates, strict=True):
        print(f"{name}: {rate:,.0f} tokens per CPU second, {rate / rates[0]:.2f}x")


if __name__ == "__main__":
    serve_requests() if sys.argv[1:] == ["--worker"] else main()
