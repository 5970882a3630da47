"""GPBERT as an ONNX graph that classifies one window."""

from gtr_ctrl.models.config import NetworkConfig
from gtr_ctrl.models.graph.builder import CONTRIB_DOMAIN, GraphBuilder
from gtr_ctrl.models.graph.layers import add_backbone_nodes
from gtr_ctrl.tokenization.classifier_inputs import MAX_CLASSES
from gtr_ctrl.tokenization.registry import get_tokenizer


def build_encoder_graph(config: NetworkConfig, is_quantized: bool) -> bytes:
    """Return a graph from rows [1, time, columns] to genre logits [1, 1, MAX_CLASSES] and the pooled embedding."""
    layout = get_tokenizer(config.encoder_tokenizer).classifier_layout
    builder = GraphBuilder(config, len(layout.offsets), MAX_CLASSES, is_quantized)
    x = add_backbone_nodes(builder, config, layout, lambda _, qkv: _add_bidirectional_attention(builder, config, qkv))
    pooling_weights = builder.add_node("Softmax", builder.add_linear(x, "pool", config.hidden_size, 1), axis=1)
    pooled = builder.add_node("ReduceSum", builder.add_node("Mul", pooling_weights, x), builder.add_constant([1]))
    logits = builder.add_linear(pooled, "genres", config.hidden_size, MAX_CLASSES)
    builder.add_node("Identity", logits, outputs=["logits"])
    builder.add_output(pooled, "embedding", "batch", 1, config.hidden_size)
    return builder.serialize()


def _add_bidirectional_attention(builder: GraphBuilder, config: NetworkConfig, qkv: str) -> str:
    """All heads share one key and value, so their queries form one longer sequence for a single fused head."""
    add_node = builder.add_node
    query_end, key_end = config.hidden_size, config.hidden_size + config.head_dim
    queries_and_key = builder.add_slice(qkv, 0, key_end, axis=2)
    first_position = builder.add_constant([0])
    rotated = add_node("RotaryEmbedding", queries_and_key, first_position, "cos", "sin", domain=CONTRIB_DOMAIN)
    queries = builder.add_slice(rotated, 0, query_end, axis=2)
    attended = add_node(
        "MultiHeadAttention",
        add_node("Reshape", queries, builder.add_constant([1, -1, config.head_dim])),
        builder.add_slice(rotated, query_end, key_end, axis=2),
        builder.add_slice(qkv, key_end, key_end + config.head_dim, axis=2),
        domain=CONTRIB_DOMAIN,
        num_heads=1,
    )
    return add_node("Reshape", attended, builder.add_constant([1, -1, config.hidden_size]))
