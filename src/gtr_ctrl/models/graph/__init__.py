"""The ONNX graph of each architecture. Importing `onnx` is slow, so a model directory stores its graph."""

from gtr_ctrl.models.config import Architecture, NetworkConfig
from gtr_ctrl.models.graph.decoder import build_decoder_graph
from gtr_ctrl.models.graph.encoder import build_encoder_graph
from gtr_ctrl.models.graph.transformer_xl import build_transformer_xl_graph

_GRAPH_BUILDERS = {
    Architecture.DECODER: build_decoder_graph,
    Architecture.TRANSFORMER_XL: build_transformer_xl_graph,
    Architecture.ENCODER: build_encoder_graph,
}


def build_onnx_graph(config: NetworkConfig, is_quantized: bool = True) -> bytes:
    """Return the serialized ONNX graph for `config`. It contains no weights."""
    return _GRAPH_BUILDERS[config.architecture](config, is_quantized)
