"""The PyTorch networks. `models.graph` has their ONNX equivalents."""

from collections.abc import Callable

from gtr_ctrl.models.config import Architecture, NetworkConfig
from gtr_ctrl.networks.base import Network
from gtr_ctrl.networks.decoder import Decoder
from gtr_ctrl.networks.encoder import Encoder
from gtr_ctrl.networks.transformer_xl import TransformerXL
from gtr_ctrl.networks.windowed_transformer_xl import WindowedTransformerXL


def _build_transformer_xl(config: NetworkConfig) -> Network:
    return WindowedTransformerXL(config) if config.is_windowed else TransformerXL(config)


_NETWORK_BUILDERS: dict[Architecture, Callable[[NetworkConfig], Network]] = {
    Architecture.DECODER: Decoder,
    Architecture.TRANSFORMER_XL: _build_transformer_xl,
    Architecture.ENCODER: Encoder,
}


def build_network(config: NetworkConfig) -> Network:
    """Return the PyTorch network for `config`, with newly initialized weights."""
    return _NETWORK_BUILDERS[config.architecture](config)
