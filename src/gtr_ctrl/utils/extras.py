"""Checks for optional dependencies."""

from collections.abc import Sequence
from importlib.util import find_spec

from gtr_ctrl.errors import RequestError


def require_extra(feature: str, extra: str, module_names: Sequence[str]) -> None:
    """Raise RequestError if one of the optional dependencies that `extra` installs is missing."""
    for module_name in module_names:
        if not find_spec(module_name):
            raise RequestError(
                f"{feature} needs {module_name}; install the {extra} extra, "
                f'in the gtr-ctrl source directory: pip install ".[{extra}]"'
            )
