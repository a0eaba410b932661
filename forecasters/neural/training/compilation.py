"""XLA compilation, with recovery from a corrupt compile cache."""

import re
from collections.abc import Callable
from typing import Any

import tensorflow as tf

from forecasters.neural.training.runtime import COMPILE_CACHE_DIRECTORY

# TensorFlow logs a retracing warning when several models compile the same Python function.
tf.get_logger().setLevel("ERROR")


class CompiledFunction:
    """An XLA-compiled function. If a cache entry is corrupt, it clears the cache and retries."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self._function = function
        self._compiled = self._compile_function()

    def __call__(self, *arguments: Any) -> Any:
        try:
            return self._compiled(*arguments)
        except tf.errors.OpError as error:
            if _is_cache_write_error(error):
                raise OSError(
                    "Cannot write to the compile cache. Free disk space, or set BENCHMARKS_CACHE "
                    "to another directory."
                ) from error
            if not _is_corrupt_cache_error(error):
                raise
            # The error does not name the corrupt entry.
            for entry in COMPILE_CACHE_DIRECTORY.glob("*.pb"):
                entry.unlink(missing_ok=True)
            self._compiled = self._compile_function()
            return self._compiled(*arguments)

    def _compile_function(self) -> Any:
        return tf.function(self._function, jit_compile=True, autograph=False)


def _is_cache_write_error(error: Any) -> bool:
    """Return whether `error` names a temporary file in the compile cache."""
    return bool(re.search(rf"{re.escape(str(COMPILE_CACHE_DIRECTORY))}\S+\.tmp;", error.message))


def _is_corrupt_cache_error(error: Any) -> bool:
    """Return whether XLA failed to read a cache entry, or rejected its serialized content."""
    is_unreadable = isinstance(error, tf.errors.OutOfRangeError | tf.errors.DataLossError)
    return is_unreadable or bool(re.search(r"[Ss]erialized (cache|entry|HLO)", error.message))
