"""Transformer-XL as an ONNX graph. It caches the keys and values of the memory instead of the layer inputs."""

import numpy as np

from gtr_ctrl.models.config import MLP_RATIO, NORM_EPSILON, NetworkConfig
from gtr_ctrl.models.graph.builder import FLOAT, INT64, GraphBuilder
from gtr_ctrl.tokenization import dadagp


def build_transformer_xl_graph(config: NetworkConfig, is_quantized: bool) -> bytes:
    """Return a graph from rows [batch, time, 1] to logits [batch, outputs, dadagp.VOCAB_SIZE]."""
    builder = GraphBuilder(config, column_count=1, logit_count=dadagp.VOCAB_SIZE, is_quantized=is_quantized)
    add_node = builder.add_node
    add_constant = builder.add_constant
    hidden_size = config.hidden_size
    mlp_size = MLP_RATIO * hidden_size
    window = config.memory_length + 1

    def add_layer_norm(x: str, name: str) -> str:
        gain = builder.add_weight(f"{name}.weight", FLOAT, hidden_size)
        bias = builder.add_weight(f"{name}.bias", FLOAT, hidden_size)
        return add_node("LayerNormalization", x, gain, bias, epsilon=NORM_EPSILON)

    def add_linear_with_bias(x: str, name: str, in_features: int, out_features: int) -> str:
        product = builder.add_linear(x, name, in_features, out_features)
        return add_node("Add", product, builder.add_weight(f"{name}.bias", FLOAT, out_features))

    tokens = add_node("Squeeze", "rows", add_constant([2]))
    table = builder.add_weight("embedding.weight", FLOAT, dadagp.VOCAB_SIZE, hidden_size)
    x = add_node("Mul", add_node("Gather", table, tokens), add_constant(np.float32(hidden_size**0.5)))
    content_bias = builder.add_weight("u", FLOAT, hidden_size)
    position_bias = builder.add_weight("v", FLOAT, hidden_size)
    # Padded with zeros, so that adding it to the packed qkv changes only the query.
    content_bias = add_node("Pad", content_bias, add_constant([0, 2 * hidden_size]))
    distances = _add_distances(builder, config)
    for layer_index in range(config.num_layers):
        prefix = f"blocks.{layer_index}"
        normed = add_layer_norm(x, f"{prefix}.first_norm")
        qkv = builder.add_linear(normed, f"{prefix}.qkv", hidden_size, 3 * hidden_size)
        query = add_node("Add", builder.add_slice(qkv, 0, hidden_size, axis=2), position_bias)
        query = add_node("Reshape", query, add_constant([0, 0, config.num_heads, config.head_dim]))
        position_keys = builder.add_weight(f"{prefix}.position.table", FLOAT, config.num_heads, config.head_dim, window)
        scores_by_distance = add_node("MatMul", add_node("Transpose", query, perm=[0, 2, 1, 3]), position_keys)
        scores_by_key = add_node("GatherElements", scores_by_distance, distances, axis=3)
        attended = builder.add_cached_attention(layer_index, add_node("Add", qkv, content_bias), window, scores_by_key)
        if layer_index == config.num_layers - 1:
            x, attended = builder.add_output_slice(x), builder.add_output_slice(attended)  # the cache is complete
        x = add_node("Add", x, builder.add_linear(attended, f"{prefix}.out", hidden_size, hidden_size))
        normed = add_layer_norm(x, f"{prefix}.second_norm")
        hidden = add_node("Relu", add_linear_with_bias(normed, f"{prefix}.up", hidden_size, mlp_size))
        x = add_node("Add", x, add_linear_with_bias(hidden, f"{prefix}.down", mlp_size, hidden_size))
    logits = add_linear_with_bias(add_layer_norm(x, "norm"), "head", hidden_size, dadagp.VOCAB_SIZE)
    add_node("Identity", logits, outputs=["logits"])
    return builder.serialize()


def _add_distances(builder: GraphBuilder, config: NetworkConfig) -> str:
    """Add the distance from each new token back to each key, [batch, heads, time, length].

    Distances are clipped to 0..memory_length. Attention masks exactly the clipped ones.
    """
    add_node = builder.add_node
    add_constant = builder.add_constant
    row_count = add_node("Gather", add_node("Shape", "rows"), add_constant(1))
    offsets = add_node("Range", add_node("Sub", add_constant(1), row_count), add_constant(1), add_constant(1))
    last_positions = add_node("Unsqueeze", add_node("Cast", "last", to=INT64), add_constant([1, 2]))
    query_positions = add_node("Add", last_positions, offsets)
    key_positions = add_node("Range", add_constant(0), add_node("Cast", "length", to=INT64), add_constant(1))
    distances = add_node("Sub", add_node("Unsqueeze", query_positions, add_constant([3])), key_positions)
    distances = add_node("Clip", distances, add_constant(0), add_constant(config.memory_length))
    return add_node("Expand", distances, add_constant([1, config.num_heads, 1, 1]))
