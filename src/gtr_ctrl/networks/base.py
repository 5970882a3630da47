"""The interface between a network and the training loop."""

from abc import ABC, abstractmethod

import numpy as np
import torch
from torch import Tensor, nn

from gtr_ctrl.models.serialization import Weights

MASKED_LOGIT = -1e9


class Network(nn.Module, ABC):
    """Attribute names of submodules and parameters are the keys of stored weights, so they must not be renamed."""

    @abstractmethod
    def forward(self, rows: Tensor, allowed: Tensor | None = None, targets: Tensor | None = None) -> Tensor:
        """Return the logits [batch, time, vocab_size] for `rows` [batch, time, columns].

        Given the grammar's masks `allowed` [batch, time, vocab_size] and `targets` [batch, time], return the mean loss
        in nats instead, so that torch.compile can fuse the loss with the output head.
        """

    @abstractmethod
    def compile_modules(self) -> None:
        """Apply torch.compile per block. Blocks share compiled code, so this is far faster than compiling the whole."""

    @abstractmethod
    def create_optimizers(self, learning_rate: float) -> list[torch.optim.Optimizer]:
        """Return optimizers that together cover every parameter."""

    def export_weights(self) -> Weights:
        """Return the state dict as float16 arrays."""
        return {name: weight.detach().cpu().numpy().astype(np.float16) for name, weight in self.state_dict().items()}

    def load_weights(self, weights: Weights) -> None:
        """Load the result of `export_weights`. The keys must match exactly."""
        self.load_state_dict({name: torch.from_numpy(weight.astype(np.float32)) for name, weight in weights.items()})
