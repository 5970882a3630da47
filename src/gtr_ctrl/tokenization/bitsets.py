"""Sets of token IDs as bitmasks: Python integers in which bit i is set if token i is a member."""

from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import NDArray


def to_bitmask(token_ids: Iterable[int]) -> int:
    """Return the bitmask that contains exactly `token_ids`."""
    bitmask = 0
    for token_id in token_ids:
        bitmask |= 1 << token_id
    return bitmask


def to_bool_array(bitmasks: Sequence[int], vocab_size: int) -> NDArray[np.bool_]:
    """Unpack bitmasks to an array [len(bitmasks), vocab_size]. `vocab_size` must be a multiple of 8."""
    packed = np.frombuffer(b"".join([bitmask.to_bytes(vocab_size // 8, "little") for bitmask in bitmasks]), np.uint8)
    return np.unpackbits(packed, bitorder="little").view(np.bool_).reshape(len(bitmasks), vocab_size)
