"""Positional encoding tables, shared by training and inference."""

from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

FREQUENCY_BASE = 10_000.0


@lru_cache(maxsize=4)
def build_rotary_tables(position_count: int, head_dim: int) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
    """Return the cosine and sine tables of rotary position embedding (RoPE), each [position_count, head_dim / 2]."""
    angles = np.outer(np.arange(position_count), _compute_frequencies(head_dim)).astype(np.float32)
    return np.cos(angles), np.sin(angles)


def shift_rotary_positions(keys: NDArray[np.float32], distance: int) -> NDArray[np.float32]:
    """Return rotated `keys` [..., head_dim] as they would be if they were `distance` positions later."""
    angles = distance * _compute_frequencies(keys.shape[-1])
    cos, sin = np.cos(angles).astype(np.float32), np.sin(angles).astype(np.float32)
    first, second = np.split(keys, 2, axis=-1)
    return np.concatenate((first * cos - second * sin, second * cos + first * sin), axis=-1)


def build_sinusoid_table(distance_count: int, hidden_size: int) -> NDArray[np.float32]:
    """Return Transformer-XL's encoding of each relative distance from 0, [distance_count, hidden_size]."""
    cos, sin = build_rotary_tables(distance_count, hidden_size)
    return np.concatenate((sin, cos), axis=1)


def _compute_frequencies(head_dim: int) -> NDArray[np.float64]:
    return FREQUENCY_BASE ** (-np.arange(0, head_dim, 2) / head_dim)
