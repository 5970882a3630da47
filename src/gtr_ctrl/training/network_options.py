"""The options of `train` that determine a network: a preset, and overrides of its dimensions."""

from typing import NamedTuple

from msgspec.structs import replace

from gtr_ctrl import defaults
from gtr_ctrl.errors import Parameter, RequestError
from gtr_ctrl.models.config import Architecture, NetworkConfig
from gtr_ctrl.training.presets import PRESETS

HEAD_DIM = 64  # of every preset

# Option name -> attribute of `NetworkConfig`.
_ATTRIBUTE_NAMES = {
    "layers": "num_layers",
    "width": "hidden_size",
    "context": "context_length",
    "memory": "memory_length",
}


class NetworkOptions(NamedTuple):
    """None selects the preset's value for a new model, and the stored value for an existing one."""

    size: str | None = None
    layers: int | None = None
    width: int | None = None
    context: int | None = None
    memory: int | None = None

    def create_config(self) -> NetworkConfig:
        config = PRESETS[self.size or defaults.SIZE].network
        if self.width:
            if self.width % HEAD_DIM:
                raise RequestError(
                    t"{Parameter('width')} must be a multiple of {HEAD_DIM}, not {self.width}", parameter="width"
                )
            config = replace(config, hidden_size=self.width, num_heads=self.width // HEAD_DIM)
        return self.apply_lengths(replace(config, num_layers=self.layers or config.num_layers))

    def apply_lengths(self, config: NetworkConfig) -> NetworkConfig:
        """Return `config` with `context` and `memory`, on which the shapes of the weights do not depend."""
        if self.memory and config.architecture is not Architecture.TRANSFORMER_XL:
            raise RequestError(
                t"only a Transformer-XL has a memory; omit {Parameter('memory')}, "
                t"or use {Parameter('size', 'xl-small')}",
                parameter="memory",
            )
        config = replace(
            config,
            context_length=self.context or config.context_length,
            memory_length=self.memory or config.memory_length,
        )
        if config.memory_length >= config.context_length:
            raise RequestError(
                t"{Parameter('memory')} ({config.memory_length}) must be less than {Parameter('context')} "
                t"({config.context_length}), or training never fills the memory",
                parameter="memory",
            )
        return config

    def check_config(self, config: NetworkConfig) -> None:
        """Raise RequestError if a given option differs from the existing `config`."""
        for name, attribute_name in _ATTRIBUTE_NAMES.items():
            value, stored_value = getattr(self, name), getattr(config, attribute_name)
            if value not in (None, stored_value):
                raise RequestError(
                    t"{Parameter(name, str(value))} does not match the existing model, which has {stored_value}; "
                    t"omit {Parameter(name)}, or train a new model",
                    parameter=name,
                )
        if self.size and self.create_config() != replace(config, has_track_controls=False):
            raise RequestError(
                t"{Parameter('size', self.size)} does not match the existing model ({config.num_layers} layers, "
                t"hidden size {config.hidden_size}); omit {Parameter('size')}, or train a new model",
                parameter="size",
            )
