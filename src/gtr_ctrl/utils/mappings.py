"""Lookups in the tables that map a file format's constants to the Score's."""

from collections.abc import Mapping
from typing import Any


def reverse_lookup(table: Mapping[Any, Any], value: object, default: Any = None) -> Any:
    """Return the first key of `table` that maps to `value`, or `default` if there is none."""
    return next((key for key, candidate in table.items() if candidate == value), default)
