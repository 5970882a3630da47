"""The decoder as an ONNX graph with a KV cache."""

from gtr_ctrl.models.config import NetworkConfig
from gtr_ctrl.models.graph.builder import GraphBuilder
from gtr_ctrl.models.graph.layers import add_backbone_nodes
from gtr_ctrl.tokenization.base import EmbeddingLayout
from gtr_ctrl.tokenization.compact.features import (
    BASE_FEATURE_COUNT,
    BASE_TABLE_SIZE,
    EMBEDDING_TABLE_SIZE,
    FEATURE_OFFSETS,
    HINT_COUNT,
    HINT_FEATURES,
)
from gtr_ctrl.tokenization.compact.vocabulary import VOCAB_SIZE


def build_decoder_graph(config: NetworkConfig, is_quantized: bool) -> bytes:
    """Return a graph from rows [batch, time, features] to logits [batch, outputs, VOCAB_SIZE]."""
    if config.has_track_controls:
        layout = EmbeddingLayout(FEATURE_OFFSETS, EMBEDDING_TABLE_SIZE)
    else:
        layout = EmbeddingLayout(FEATURE_OFFSETS[:BASE_FEATURE_COUNT], BASE_TABLE_SIZE)
    builder = GraphBuilder(config, len(layout.offsets), VOCAB_SIZE, is_quantized)

    def add_attention(layer_index: int, qkv: str) -> str:
        return builder.add_cached_attention(layer_index, qkv, config.get_attention_window(layer_index))

    normed = add_backbone_nodes(builder, config, layout, add_attention)
    hints = builder.add_slice(builder.add_output_slice("rows"), HINT_FEATURES.start, HINT_FEATURES.stop, axis=2)
    logits = builder.add_linear(normed, "head", config.hidden_size, VOCAB_SIZE)
    copy_gates = builder.add_linear(normed, "trust", config.hidden_size, HINT_COUNT)
    builder.add_node("ScatterElements", logits, hints, copy_gates, outputs=["logits"], axis=2, reduction="add")
    return builder.serialize()
