"""The ONNX equivalent of `networks.layers`."""

from collections.abc import Callable

import numpy as np

from gtr_ctrl.models.config import MLP_RATIO, NORM_EPSILON, Architecture, NetworkConfig
from gtr_ctrl.models.graph.builder import CONTRIB_DOMAIN, FLOAT, GraphBuilder
from gtr_ctrl.tokenization.base import EmbeddingLayout


def add_backbone_nodes(
    builder: GraphBuilder, config: NetworkConfig, layout: EmbeddingLayout, add_attention: Callable[[int, str], str]
) -> str:
    """Add the nodes from `rows` to the last block's normalized output.

    `add_attention` takes a layer index and that layer's packed query, key and value.
    """
    hidden_size = config.hidden_size
    mlp_size = MLP_RATIO * hidden_size
    unit_gain = builder.add_constant(np.ones(hidden_size, np.float32))

    def add_residual_and_norm(x: str, update: str) -> tuple[str, str]:
        """Return `x + update`, and its RMSNorm, from one fused operator."""
        total = builder.make_value_name("sum")
        normed = builder.add_node(
            "SkipSimplifiedLayerNormalization",
            x,
            update,
            unit_gain,
            outputs=[builder.make_value_name("normed"), "", "", total],
            domain=CONTRIB_DOMAIN,
            epsilon=NORM_EPSILON,
        )
        return total, normed

    table = builder.add_weight("embedding.weight", FLOAT, layout.table_size, hidden_size)
    indices = builder.add_node("Add", "rows", builder.add_constant(layout.offsets))
    embeddings = builder.add_node("Gather", table, indices)
    x = builder.add_node("ReduceSum", embeddings, builder.add_constant([2]), keepdims=0)
    normed = builder.add_node("SimplifiedLayerNormalization", x, unit_gain, epsilon=NORM_EPSILON)
    for layer_index in range(config.num_layers):
        prefix = f"blocks.{layer_index}"
        qkv = builder.add_linear(normed, f"{prefix}.qkv", hidden_size, hidden_size + 2 * config.head_dim)
        attended = add_attention(layer_index, qkv)
        if layer_index == config.num_layers - 1 and config.architecture is Architecture.DECODER:
            x, attended = builder.add_output_slice(x), builder.add_output_slice(attended)  # the cache is complete
        x, normed = add_residual_and_norm(x, builder.add_linear(attended, f"{prefix}.out", hidden_size, hidden_size))
        hidden = builder.add_node("Relu", builder.add_linear(normed, f"{prefix}.up", hidden_size, mlp_size))
        squared = builder.add_node("Mul", hidden, hidden)
        x, normed = add_residual_and_norm(x, builder.add_linear(squared, f"{prefix}.down", mlp_size, hidden_size))
    return normed
