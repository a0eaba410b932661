"""Locate the cache directory for downloads and compiled programs."""

import atexit
import os
import shutil
import tempfile
from functools import cache
from pathlib import Path

from platformdirs import user_cache_path


def get_cache_directory() -> Path:
    try:
        return Path(os.environ.get("BENCHMARKS_CACHE") or user_cache_path("forecast-benchmarks"))
    except RuntimeError:  # the user has no home directory
        return _create_temporary_cache()


@cache
def _create_temporary_cache() -> Path:
    """Create a private directory that is removed when this process exits."""
    directory = tempfile.mkdtemp(prefix="forecast-benchmarks-")
    atexit.register(shutil.rmtree, directory, ignore_errors=True)
    return Path(directory)
