"""Model sizes, each with its training hyperparameters."""

from typing import NamedTuple

from gtr_ctrl.models.config import NetworkConfig


class Preset(NamedTuple):
    network: NetworkConfig
    batch_size: int  # sequences per step, over all processes
    learning_rate: float  # of Muon, from which AdamW's is derived; with the paper's settings, of Adam


PRESETS = {
    "tiny": Preset(
        NetworkConfig(num_layers=2, hidden_size=64, num_heads=1, context_length=256), batch_size=4, learning_rate=0.02
    ),
    "small": Preset(
        NetworkConfig(num_layers=4, hidden_size=192, num_heads=3, context_length=1024),
        batch_size=8,
        learning_rate=0.015,
    ),
    "medium": Preset(
        NetworkConfig(num_layers=6, hidden_size=256, num_heads=4, context_length=1024),
        batch_size=12,
        learning_rate=0.01,
    ),
    "large": Preset(
        NetworkConfig(num_layers=8, hidden_size=384, num_heads=6, context_length=1024),
        batch_size=32,
        learning_rate=0.01,
    ),
    "huge": Preset(
        NetworkConfig(num_layers=12, hidden_size=512, num_heads=8, context_length=2048),
        batch_size=64,
        learning_rate=0.008,
    ),
    "xl-small": Preset(
        NetworkConfig(
            num_layers=4, hidden_size=192, num_heads=3, context_length=2048, memory_length=1024, is_windowed=True
        ),
        batch_size=4,
        learning_rate=0.01,
    ),
    "xl-large": Preset(
        NetworkConfig(
            num_layers=12, hidden_size=512, num_heads=8, context_length=2048, memory_length=512, is_windowed=True
        ),
        batch_size=16,
        learning_rate=0.008,
    ),
    # A training sequence is four segments. "paper-small" has as many parameters as "medium".
    "paper-small": Preset(
        NetworkConfig(num_layers=6, hidden_size=256, num_heads=4, context_length=1024, memory_length=256),
        batch_size=4,
        learning_rate=1e-3,
    ),
    "paper": Preset(
        NetworkConfig(num_layers=12, hidden_size=512, num_heads=8, context_length=2048, memory_length=512),
        batch_size=8,
        learning_rate=1e-4,
    ),
}
GPBERT_PRESETS = {
    "tiny": Preset(
        NetworkConfig(num_layers=2, hidden_size=64, num_heads=1, context_length=128), batch_size=8, learning_rate=0.02
    ),
    "medium": Preset(
        NetworkConfig(num_layers=6, hidden_size=256, num_heads=4, context_length=512), batch_size=20, learning_rate=0.01
    ),
    "paper": Preset(
        NetworkConfig(num_layers=12, hidden_size=768, num_heads=12, context_length=512),
        batch_size=12,
        learning_rate=0.002,
    ),
}


def find_nearest_preset(network: NetworkConfig) -> Preset:
    """Return the preset whose hyperparameters suit `network`."""
    return min(
        PRESETS.values(),
        key=lambda preset: (
            preset.network.architecture is not network.architecture,
            preset.network.is_windowed != network.is_windowed,
            abs(preset.network.hidden_size - network.hidden_size),
        ),
    )
