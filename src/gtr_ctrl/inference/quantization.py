"""Convert stored float16 weights to the tensors that the ONNX graphs take. Matrices become int8."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gtr_ctrl.models.config import NetworkConfig
from gtr_ctrl.models.integer_ranges import MAX_WEIGHT_LEVEL, get_max_input_level
from gtr_ctrl.models.positional_encoding import build_sinusoid_table
from gtr_ctrl.models.serialization import Weights

_MAX_FEATURE_COUNT = 64  # an upper bound on the embeddings that are summed for one row
_FLOAT32_SIGNIFICAND_BITS = 24


def merge_control_embedding(weights: Weights, gain: float) -> Weights:
    """Return `weights` with the track-control vectors, multiplied by `gain`, appended to the graph's one table."""
    merged = dict(weights)
    control_vectors = merged.pop("control_embedding.weight") * np.float16(gain)
    merged["embedding.weight"] = np.concatenate((weights["embedding.weight"], control_vectors))
    return merged


def quantize_weights(weights: Weights, config: NetworkConfig, is_quantized: bool = True) -> dict[str, NDArray[Any]]:
    """Return the graph's external tensors by name. Unless `is_quantized`, the matrices stay float32."""
    tensors: dict[str, NDArray[Any]] = {}
    for name, stored_weight in weights.items():
        weight = stored_weight.astype(np.float32)  # a copy, which the helpers may modify
        if name == "embedding.weight":
            tensors[name] = _round_for_exact_sums(weight)
        elif weight.ndim == 1:
            tensors[name] = weight
        elif name.endswith("position.weight"):
            tensors[name.replace("weight", "table")] = _precompute_position_keys(weight, config)
        elif not is_quantized:
            tensors[name] = np.ascontiguousarray(weight.T)
        else:
            tensors[f"{name}.int8"], scales = _quantize_matrix(weight)
            tensors[f"{name}.scales"] = scales / get_max_input_level(name.removesuffix(".weight"))
    return tensors


def _round_for_exact_sums(table: NDArray[np.float32]) -> NDArray[np.float32]:
    """Round `table` in place to a fixed-point grid on which the sum of a row's embeddings is exact in float32.

    The summation order depends on the batch, and the logits must not.
    """
    _, exponent = math.frexp(max(table.max(), -table.min()) * _MAX_FEATURE_COUNT)
    step = np.float32(2.0 ** (exponent - _FLOAT32_SIGNIFICAND_BITS))
    table /= step
    table.round(out=table)
    table *= step
    return table


def _precompute_position_keys(weight: NDArray[np.float32], config: NetworkConfig) -> NDArray[np.float32]:
    """Return Transformer-XL's scaled key for each distance, [num_heads, head_dim, memory_length + 1]."""
    sinusoids = build_sinusoid_table(config.memory_length + 1, config.hidden_size)
    keys: NDArray[np.float32] = weight @ sinusoids.T * config.head_dim**-0.5
    return keys.reshape(config.num_heads, config.head_dim, -1)


def _quantize_matrix(weight: NDArray[np.float32]) -> tuple[NDArray[np.int8], NDArray[np.float32]]:
    """Return symmetric absmax values [in_features, out_features] and scales [out_features]. Overwrites `weight`."""
    scales = np.maximum(np.abs(weight).max(axis=1), 1e-12) / MAX_WEIGHT_LEVEL
    weight /= scales[:, None]
    return np.ascontiguousarray(np.rint(weight, out=weight).astype(np.int8).T), scales
