"""The prefixes and directories that a task's `data` can refer to."""

from pathlib import Path
from typing import Any

_WHEEL_DIRECTORY = Path(__file__).parents[1] / "data" / "bundled"
_CHECKOUT_DIRECTORY = Path(__file__).parents[2] / "datasets"
BUNDLED_DIRECTORY = _WHEEL_DIRECTORY if _WHEEL_DIRECTORY.is_dir() else _CHECKOUT_DIRECTORY
BUNDLED_PREFIX = "bundled:"
PACKAGED_PREFIX = "fcompdata:"
SYNTHETIC_PREFIX = "synthetic:"
URL_PREFIXES = ("https://", "http://")


def is_local_path(data: Any) -> bool:
    """Return whether `data` is a file system path, not a URL, a dataset name or a DataFrame."""
    prefixes = (BUNDLED_PREFIX, PACKAGED_PREFIX, SYNTHETIC_PREFIX, *URL_PREFIXES)
    return isinstance(data, str | Path) and not str(data).startswith(prefixes)
