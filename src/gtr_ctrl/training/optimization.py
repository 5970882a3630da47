"""A network with its optimizers: one optimization step, and evaluation."""

import math
from contextlib import nullcontext
from typing import Any

import torch
from torch.nn.parallel import DistributedDataParallel
from torch.overrides import TorchFunctionMode

from gtr_ctrl.networks.base import Network
from gtr_ctrl.training.checkpoint import TrainingState
from gtr_ctrl.training.distributed import DistributedContext
from gtr_ctrl.training.tasks.base import Task, TrainingBatch

_CPU_MICRO_BATCH_TOKENS = 2048  # a CPU is fastest while the activations fit in its cache
_GPU_MICRO_BATCH_TOKENS = 65536
_MAX_GRADIENT_NORM = 1.0


class _Float32Mode(TorchFunctionMode):
    """Replaces bfloat16 with float32. torch's Muon always uses bfloat16, which is 20 times slower if emulated."""

    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        if kwargs and kwargs.get("dtype") is torch.bfloat16:
            kwargs = kwargs | {"dtype": torch.float32}
        return func(*args, **kwargs or {})


class TrainingEngine:
    """Optimizes `network` with mixed precision, gradient accumulation and data parallelism."""

    def __init__(self, network: Network, learning_rate: float, context: DistributedContext, compiled: bool) -> None:
        self.network = network.to(context.device)
        self._context = context
        self._is_compiled = compiled
        if compiled:
            network.compile_modules()
        self._model: torch.nn.Module = network
        if context.world_size > 1:
            self._model = DistributedDataParallel(network, gradient_as_bucket_view=True)
        self._optimizers = network.create_optimizers(learning_rate)
        self._base_learning_rates = [group["lr"] for group in self._get_parameter_groups()]
        self._scaled_rows: list[tuple[torch.Tensor, list[int], float]] = []  # table, row indices, factor

    def set_row_learning_rate(self, table: torch.Tensor, row_indices: list[int], learning_rate: float) -> None:
        """Give some rows of the parameter `table` their own peak learning rate, by scaling their updates."""
        for group, base_rate in zip(self._get_parameter_groups(), self._base_learning_rates, strict=True):
            if any(parameter is table for parameter in group["params"]):
                self._scaled_rows.append((table.detach(), row_indices, learning_rate / base_rate))

    def _get_parameter_groups(self) -> list[dict[str, Any]]:
        return [group for optimizer in self._optimizers for group in optimizer.param_groups]

    def get_state(self) -> TrainingState:
        return TrainingState(self.network.state_dict(), [optimizer.state_dict() for optimizer in self._optimizers])

    def load_state(self, state: TrainingState) -> None:
        self.network.load_state_dict(state.network)
        for optimizer, optimizer_state in zip(self._optimizers, state.optimizers, strict=False):
            optimizer.load_state_dict(optimizer_state)

    def train_step(self, batch: TrainingBatch, batch_fraction: float, lr_multiplier: float) -> float:
        """Take one step on `batch`, which is this process's `batch_fraction` of the global batch.

        Returns this process's term of the global mean loss, in bits per target.
        """
        loss = self._accumulate_gradients(batch, batch_fraction)
        torch.nn.utils.clip_grad_norm_(self.network.parameters(), _MAX_GRADIENT_NORM)
        for group, learning_rate in zip(self._get_parameter_groups(), self._base_learning_rates, strict=True):
            group["lr"] = learning_rate * lr_multiplier
        previous_rows = [table[indices] for table, indices, _ in self._scaled_rows]
        with nullcontext() if self._context.has_bfloat16 else _Float32Mode():
            for optimizer in self._optimizers:
                optimizer.step()
                optimizer.zero_grad()
        for (table, indices, factor), previous in zip(self._scaled_rows, previous_rows, strict=True):
            table[indices] = previous.lerp(table[indices], factor)
        return loss.item() / math.log(2)

    def _accumulate_gradients(self, batch: TrainingBatch, batch_fraction: float) -> torch.Tensor:
        """Backpropagate in micro-batches, and return the sum of their weighted losses in nats."""
        device = self._context.device
        tensors = [torch.as_tensor(array).contiguous().to(device) for array in batch]
        sequence_count, sequence_length = tensors[0].shape[:2]
        max_token_count = _CPU_MICRO_BATCH_TOKENS if device.type == "cpu" else _GPU_MICRO_BATCH_TOKENS
        micro_batch_size = max(max_token_count // sequence_length, 1)
        total_loss = torch.zeros((), device=device)
        for start in range(0, sequence_count, micro_batch_size):
            stop = start + micro_batch_size
            inputs, logit_adjustments, targets = (tensor[start:stop] for tensor in tensors)
            defers_sync = isinstance(self._model, DistributedDataParallel) and stop < sequence_count
            with self._model.no_sync() if defers_sync else nullcontext():  # type: ignore[operator]
                with torch.autocast(device.type, torch.bfloat16, enabled=self._context.has_bfloat16):
                    weight = batch_fraction * len(inputs) / sequence_count
                    loss = self._model(inputs, logit_adjustments, targets) * weight
                (loss * self._context.world_size).backward()  # DDP averages the gradients over the processes
            total_loss += loss.detach()
        return total_loss

    def evaluate(self, task: Task, network: Network | None = None) -> float | None:
        """Return the task's metric for `network`, by default the one being trained."""
        network = (network or self.network).eval()
        # Sequence lengths vary, and each new length would be compiled again.
        with torch.no_grad(), torch.compiler.set_stance("force_eager") if self._is_compiled else nullcontext():
            metric_value = task.compute_metric(network)
        network.train()
        return metric_value
