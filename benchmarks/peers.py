"""Time other programs at the same tasks. Prints the seconds of a warm call.

python -m benchmarks.peers NAME ARGUMENT...
"""

import io
import subprocess
import sys
import time

import gtr_ctrl
from benchmarks.baseline import send_request

_ALPHATAB_SCRIPT = """
import * as alphaTab from "@coderline/alphatab";
import { readFileSync } from "node:fs";
import { createInterface } from "node:readline";
for await (const line of createInterface({ input: process.stdin })) {
  const [start, usage] = [performance.now(), process.threadCpuUsage()];
  alphaTab.importer.ScoreLoader.loadScoreFromBytes(new Uint8Array(readFileSync(...JSON.parse(line))));
  const wallSeconds = (performance.now() - start) / 1e3;
  process.cpuUsage(); // makes Linux update the thread's CPU time, which otherwise lags by up to one tick
  const { user, system } = process.threadCpuUsage(usage); // without the compiler and collector threads
  console.log(JSON.stringify([wallSeconds, (user + system) / 1e6]));
}
"""


def start_alphatab():
    """Return a process that loads each path from `send_request`, and replies with its wall-clock and CPU seconds."""
    command = ["node", "--input-type=module", "-e", _ALPHATAB_SCRIPT]
    return subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)


def time_warm_call(call, rounds=3):
    """Return the fewest seconds of `rounds` calls after a warm-up call. With `rounds=0`, time that call itself."""
    seconds = []
    for _ in range(1 + rounds):
        start = time.perf_counter()
        call()
        seconds.append(time.perf_counter() - start)
    return min(seconds[1:] or seconds)


def convert_with_pyguitarpro(path):
    import guitarpro

    guitarpro.write(guitarpro.parse(path), io.BytesIO(), version=(5, 1, 0))


def time_pyguitarpro(path, write=""):
    """Time parsing `path`, and also writing it as GP5 if `write` is not empty."""
    import guitarpro

    return time_warm_call(lambda: (convert_with_pyguitarpro if write else guitarpro.parse)(path), 2)


def time_alphatab(path):
    with start_alphatab() as alphatab:
        return min(send_request(alphatab, path)[0] for _ in range(4))


def time_hugging_face(bar_count, take_count):
    """Time one batch of an equally sized model, for as many tokens as gtr-ctrl samples."""
    import torch

    from benchmarks.sampling import REQUEST, build_peer_model, count_sampled_tokens

    model = gtr_ctrl.Model()
    take_count = int(take_count)
    request = REQUEST._replace(bar_count=int(bar_count))
    tokens_per_take = count_sampled_tokens(model, request, range(1, take_count + 1)) // take_count
    peer = build_peer_model(model)
    prompt = torch.ones((take_count, 16), dtype=torch.long)
    context_length = model.config.network.context_length

    def generate_tokens(token_count):
        for start in range(0, token_count, context_length):  # so that its KV cache is no longer than ours
            length = min(token_count - start, context_length)
            peer.generate(prompt, do_sample=True, min_new_tokens=length, max_new_tokens=length, pad_token_id=0)

    generate_tokens(8)
    return time_warm_call(lambda: generate_tokens(tokens_per_take), 0)


def time_muspy(path):
    import muspy

    from benchmarks.metrics import as_music

    music = as_music(gtr_ctrl.load(path))
    return time_warm_call(lambda: (muspy.pitch_class_entropy(music), muspy.groove_consistency(music, 3840)))


PEERS = {
    "pyguitarpro": time_pyguitarpro,
    "alphatab": time_alphatab,
    "hugging_face": time_hugging_face,
    "muspy": time_muspy,
}

if __name__ == "__main__":
    print(PEERS[sys.argv[1]](*sys.argv[2:]))
