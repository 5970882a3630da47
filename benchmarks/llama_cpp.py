"""llama.cpp as a peer: a Q8_0 model with random weights, and its decoding rate in `llama-batched-bench`."""

import json
import subprocess

import gguf
import numpy as np


def write_gguf(path, config):
    """Write a Llama with the dimensions of `config`, a Hugging Face `LlamaConfig`."""
    rng = np.random.default_rng(0)
    width, mlp_width, head_dim = config.hidden_size, config.intermediate_size, config.head_dim
    writer = gguf.GGUFWriter(path, "llama")
    writer.add_context_length(2048)
    writer.add_embedding_length(width)
    writer.add_block_count(config.num_hidden_layers)
    writer.add_feed_forward_length(mlp_width)
    writer.add_head_count(config.num_attention_heads)
    writer.add_head_count_kv(config.num_key_value_heads)
    writer.add_layer_norm_rms_eps(config.rms_norm_eps)
    writer.add_vocab_size(config.vocab_size)
    writer.add_tokenizer_model("none")

    shapes = {"token_embd": (config.vocab_size, width), "output": (config.vocab_size, width), "output_norm": (width,)}
    key_shape = (config.num_key_value_heads * head_dim, width)
    layer_shapes = {
        "attn_norm": (width,),
        "attn_q": (width, width),
        "attn_k": key_shape,
        "attn_v": key_shape,
        "attn_output": (width, width),
        "ffn_norm": (width,),
        "ffn_gate": (mlp_width, width),
        "ffn_up": (mlp_width, width),
        "ffn_down": (width, mlp_width),
    }
    for index in range(config.num_hidden_layers):
        shapes |= {f"blk.{index}.{name}": shape for name, shape in layer_shapes.items()}
    for name, shape in shapes.items():
        if len(shape) == 1:
            writer.add_tensor(f"{name}.weight", np.ones(shape, np.float32))
        else:
            quantization = gguf.GGMLQuantizationType.Q8_0
            values = gguf.quantize(0.02 * rng.standard_normal(shape, np.float32), quantization)
            writer.add_tensor(f"{name}.weight", values, raw_dtype=quantization)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


def measure_decoding_rate(path, sequence_count, token_count, thread_count, flash_attention):
    """Return tokens per second over all sequences. The tool runs only the network: it samples nothing."""
    command = ["llama-batched-bench", "--model", path, "--output-format", "jsonl", "--threads", thread_count]
    command += ["--ctx-size", sequence_count * 1024, "-npp", 16, "-ntg", token_count, "-npl", sequence_count]
    command += ["--flash-attn", "on" if flash_attention else "off"]
    output = subprocess.run([*map(str, command)], capture_output=True, text=True, check=True).stdout
    return json.loads(next(line for line in output.splitlines() if line.startswith("{")))["speed_tg"]
