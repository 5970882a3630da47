"""ONNX Runtime sessions for a model's graph and its quantized weights."""

import os
from functools import cache
from types import ModuleType
from typing import TYPE_CHECKING

from gtr_ctrl.inference.quantization import merge_control_embedding, quantize_weights
from gtr_ctrl.models.config import Architecture
from gtr_ctrl.models.serialization import CorruptModelError, ModelArtifacts, read_graph

if TYPE_CHECKING:
    from onnxruntime import InferenceSession

_LOG_SEVERITY_FATAL = 4
# An idle worker thread spins through the sampling between two passes, and then sleeps, so that it frees its CPU.
_SPIN_MICROSECONDS = 500


@cache
def import_onnxruntime() -> ModuleType:
    """Import and configure ONNX Runtime. No other code may import it at run time."""
    # Without this variable, the import stores a machine identifier and reports usage to Microsoft.
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    # The flash attention kernel is used only at batch size 1 and rounds differently, so a take would depend on the
    # number of takes in its batch. This switch is available only as an environment variable.
    os.environ.setdefault("ORT_GQA_DISABLE_FLASH_ATTENTION", "1")
    import onnxruntime

    # For older versions on Windows, and for a program that imported onnxruntime first.
    onnxruntime.disable_telemetry_events()
    module: ModuleType = onnxruntime
    return module


class SessionCache:
    """One session per thread count, all sharing one copy of the weights. It must outlive its sessions."""

    def __init__(self, artifacts: ModelArtifacts, is_quantized: bool = True) -> None:
        onnxruntime = import_onnxruntime()
        self._path = artifacts.path
        self._graph = read_graph(artifacts, is_quantized)
        self._sessions: dict[int, InferenceSession] = {}
        config = artifacts.config.network
        weights = dict(artifacts.weights)
        if config.architecture is Architecture.ENCODER:
            weights.pop("head.weight", None)  # the masked-token head is not part of the classifier's graph
        try:
            if config.has_track_controls:
                weights = merge_control_embedding(weights, artifacts.config.track_control_gain)
            # The sessions hold pointers to these buffers.
            self._initializers = {
                name: onnxruntime.OrtValue.ortvalue_from_numpy(tensor)
                for name, tensor in quantize_weights(weights, config, is_quantized).items()
            }
        except Exception as error:  # weights of a wrong shape or dtype raise many exception types
            raise CorruptModelError(self._path, error) from error

    def get_session(self, num_threads: int) -> InferenceSession:
        """Return the session with `num_threads` intra-op threads, creating it on first use."""
        if num_threads not in self._sessions:
            self._sessions[num_threads] = self._create_session(num_threads)
        return self._sessions[num_threads]

    def _create_session(self, num_threads: int) -> InferenceSession:
        onnxruntime = import_onnxruntime()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = num_threads
        options.add_session_config_entry("session.intra_op.spin_duration_us", str(_SPIN_MICROSECONDS))
        # The graph is exported with fused operators, so there is nothing to optimize.
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
        options.log_severity_level = _LOG_SEVERITY_FATAL
        try:
            options.add_external_initializers(list(self._initializers), list(self._initializers.values()))
            return onnxruntime.InferenceSession(self._graph, options, ["CPUExecutionProvider"], enable_fallback=0)
        except Exception as error:  # ONNX Runtime's exceptions have no narrower common base
            raise CorruptModelError(self._path, error) from error
