"""Which forecaster is really better on this data, and by how much?

Each command is a function of this package. The functions are loaded on first access, so importing
the package does not import NumPy or pandas.
"""

import time
from importlib import import_module
from typing import TYPE_CHECKING, Any

from benchmarks.errors import InputError

if TYPE_CHECKING:
    from benchmarks.api.commands import check, forecast, inspect, report, run, score

__all__ = ["InputError", "check", "forecast", "inspect", "report", "run", "score"]

IMPORT_TIME = time.time()  # a source file modified later may differ from the code that is running


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module 'benchmarks' has no attribute {name!r}")
    return getattr(import_module("benchmarks.api.commands"), name)
