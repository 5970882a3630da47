"""Where training runs: the device, its precision, and the other processes under torchrun."""

import logging
import os
import platform
import shutil
import sysconfig
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from typing import NamedTuple, cast

import torch
from torch import distributed

from gtr_ctrl.errors import GtrCtrlError, Parameter, RequestError
from gtr_ctrl.utils.cpu_count import get_worker_count

_logger = logging.getLogger(__name__)
_MIN_TRITON_CAPABILITY = (7, 0)  # the lowest CUDA compute capability that torch.compile supports


class DistributedContext(NamedTuple):
    """This process's device, and its rank among the `world_size` training processes."""

    device: torch.device
    rank: int
    world_size: int

    @property
    def is_main_process(self) -> bool:
        return self.rank == 0

    @property
    def has_bfloat16(self) -> bool:
        """Whether the hardware supports bfloat16. Its emulation is slower than float32."""
        if self.device.type == "cuda":
            return bool(torch.cuda.is_bf16_supported(including_emulation=False))
        return bool(torch.cpu._is_avx512_bf16_supported())

    @property
    def can_compile(self) -> bool:
        """Whether torch.compile works. It needs a C++ compiler and Python's headers, which are often absent."""
        if self.device.type == "cuda" and torch.cuda.get_device_capability(self.device) < _MIN_TRITON_CAPABILITY:
            return False
        has_headers = os.path.exists(os.path.join(sysconfig.get_path("include"), "Python.h"))
        return platform.system() == "Linux" and has_headers and shutil.which(os.environ.get("CXX", "g++")) is not None

    @property
    def loader_worker_count(self) -> int:
        """The number of DataLoader workers. It is 0 on a CPU, where the network already uses every core."""
        return get_worker_count(16) // torch.cuda.device_count() if self.device.type == "cuda" else 0

    def all_reduce_sum(self, *values: float) -> list[float]:
        """Return the sum of each value over all processes."""
        sums = torch.tensor(values, dtype=torch.float64, device=self.device)
        if self.world_size > 1:
            distributed.all_reduce(sums)
        return sums.tolist()

    def all_gather[T](self, value: T) -> list[T]:
        """Return every process's `value`, in rank order."""
        values = [value] * self.world_size
        if self.world_size > 1:
            distributed.all_gather_object(values, value)
        return values

    def call_on_main_process[T](self, function: Callable[[], T]) -> T:
        """Return the result of `function` in every process, or raise its GtrCtrlError in every process."""
        if self.world_size == 1:
            return function()
        result = None
        error = None
        if self.is_main_process:
            try:
                result = function()
            except GtrCtrlError as caught_error:
                error = caught_error
        objects = [result, error]
        distributed.broadcast_object_list(objects, device=self.device)
        broadcast_result, broadcast_error = objects
        if isinstance(broadcast_error, GtrCtrlError):
            raise broadcast_error
        return cast("T", broadcast_result)

    def seed_rng(self, seed: int) -> None:
        """Seed only the generators that the context restores. `torch.manual_seed` would seed every GPU."""
        torch.default_generator.manual_seed(seed)
        if self.device.type == "cuda":
            torch.cuda.manual_seed(seed)


def select_device(name: str | None) -> torch.device:
    """`name` is "cpu", "cuda" or "cuda:N". None selects CUDA if torch can run on it, and otherwise the CPU."""
    if name == "cpu" or (name is None and not torch.cuda.is_available()):
        return torch.device("cpu")
    _, _, index = (name or "").partition(":")
    if index and int(os.environ.get("LOCAL_WORLD_SIZE", "1")) > 1:
        raise RequestError(
            t"every process would share {name}; use {Parameter('device', 'cuda')}, and set CUDA_VISIBLE_DEVICES",
            parameter="device",
        )
    device_index = int(index or os.environ.get("LOCAL_RANK", "0"))
    if (failure_reason := _probe_cuda_device(device_index)) is None:
        return torch.device("cuda", device_index)
    # Under torchrun, a process that fell back alone would wait forever for the others.
    if name or int(os.environ.get("WORLD_SIZE", "1")) > 1:
        raise RequestError(
            t"cannot use cuda:{device_index} ({failure_reason}); use {Parameter('device', 'cpu')}, "
            t"or another build of torch",
            parameter="device",
        )
    _logger.warning(f"Training on the CPU, because torch cannot use cuda:{device_index} ({failure_reason}).")
    return torch.device("cpu")


def _probe_cuda_device(index: int) -> str | None:
    """Launch a kernel, and return the reason if that fails. `is_available` checks only the driver."""
    if not torch.cuda.is_available():
        return f"torch {torch.__version__} finds no CUDA device"
    if index >= torch.cuda.device_count():
        return f"the number of CUDA devices is {torch.cuda.device_count()}"
    try:
        torch.ones(1, device=f"cuda:{index}").add(1).item()
    except RuntimeError as error:
        if "out of memory" in str(error):  # transient, so it must not start a long run on the CPU
            raise GtrCtrlError(
                t"cuda:{index} is out of memory; free it, or choose another with {Parameter('device')}"
            ) from error
        return str(error).partition("\n")[0]
    return None


@contextmanager
def create_distributed_context(device_name: str | None = None) -> Iterator[DistributedContext]:
    """Select the device, and join torchrun's process group. On exit, restore torch's RNG state and current device."""
    device = select_device(device_name)
    is_cuda = device.type == "cuda"
    with (
        torch.cuda.device(device) if is_cuda else nullcontext(),
        torch.random.fork_rng(devices=[device.index] if is_cuda else [], device_type="cuda"),
    ):
        if int(os.environ.get("WORLD_SIZE", "1")) == 1:
            yield DistributedContext(device, rank=0, world_size=1)
            return
        distributed.init_process_group("nccl" if is_cuda else "gloo")
        try:
            yield DistributedContext(device, distributed.get_rank(), distributed.get_world_size())
        finally:
            distributed.destroy_process_group()
