"""Compute the cache key of a forecast: a hash of its data, settings, code and libraries."""

import hashlib
import json
import platform
from collections.abc import Iterable
from dataclasses import asdict
from functools import cache
from importlib import metadata
from pathlib import Path
from typing import Any

import cloudpickle

import benchmarks
import forecasters
from benchmarks.data.task import Task
from benchmarks.errors import InputError, format_exception
from benchmarks.model_loading.extras import EXTRA_DISTRIBUTIONS, get_checkpoint_files
from benchmarks.model_loading.plugins import get_object_name
from benchmarks.runner.dependencies.state import hash_file
from forecasters.model_source import ModelSource
from forecasters.model_spec import ModelSpec

BENCHMARKS_DIRECTORY = Path(benchmarks.__file__).parent
FORECASTERS_DIRECTORY = Path(forecasters.__file__).parent
SHARED_PACKAGES = ("adapters", "preprocessing")  # in the cache key of every model
SHARED_DISTRIBUTIONS = ("numpy", "pandas", "scipy")
FAMILY_DISTRIBUTIONS = {
    "statistical": ("statsmodels", "numba"),
    "synthetic": (),
    "trees": ("lightgbm",),
    "neural": ("tensorflow", "keras", "keras-tcn"),
}

_get_version = cache(metadata.version)


def compute_cache_key(fingerprint: str, task: Task, seed: int) -> str:
    windows = [task.gap, task.horizon, task.origins_by_fit, task.last_training_index, task.is_dense]
    return _hash_json([fingerprint, task.data_hash, windows, seed])


def compute_model_fingerprint(model: ModelSpec, source_hash: str | None = None) -> str:
    """Hash the settings, source code and library versions of `model`, but not its name.

    `source_hash` is the result of `hash_model_source`, if the caller has it.
    """
    source_hash = source_hash or hash_model_source(model)
    versions = [platform.python_version(), *map(_get_version, list_distributions(model))]
    config = [_get_source_identity(model), model.settings, asdict(model.preprocessing)]
    return _hash_json([config, source_hash, hash_checkpoint(model), versions])


def hash_model_source(model: ModelSpec) -> str:
    return hash_files(list_source_files(model))


def list_source_files(model: ModelSpec) -> list[Path]:
    """Return the files of this project whose content is part of the model's cache keys."""
    files = [
        BENCHMARKS_DIRECTORY / "data" / "overlap.py",
        BENCHMARKS_DIRECTORY / "data" / "task.py",
        BENCHMARKS_DIRECTORY / "runner" / "fitting.py",
        BENCHMARKS_DIRECTORY / "runner" / "resolution.py",
        BENCHMARKS_DIRECTORY / "store" / "cache_entry.py",
        BENCHMARKS_DIRECTORY / "store" / "packing.py",
        *FORECASTERS_DIRECTORY.glob("*.py"),
    ]
    for package in (*SHARED_PACKAGES, *model.source_packages):
        files += _list_modules(FORECASTERS_DIRECTORY / package)
    return files


def _list_modules(directory: Path) -> list[Path]:
    if files := list(directory.rglob("*.py")):
        return files
    raise FileNotFoundError(f"Cannot compute a cache key: {directory} contains no Python files.")


def hash_checkpoint(model: ModelSpec) -> str | None:
    return hash_files(get_checkpoint_files(model)) if model.extra and model.pretrained else None


def list_distributions(model: ModelSpec) -> list[str]:
    """Return the distributions whose versions are part of the model's cache keys."""
    distributions = list(SHARED_DISTRIBUTIONS)
    for package in model.source_packages:
        distributions += FAMILY_DISTRIBUTIONS[package]
    if model.extra:
        distributions += EXTRA_DISTRIBUTIONS[model.extra]
    return distributions


def hash_project_source() -> str:
    return hash_files([*_list_modules(BENCHMARKS_DIRECTORY), *_list_modules(FORECASTERS_DIRECTORY)])


def hash_files(files: Iterable[Path]) -> str:
    return _hash_json([hash_file(file) for file in sorted(files)])


def _get_source_identity(model: ModelSpec) -> Any:
    """Return the value that identifies `model.source`. A source object is hashed as its pickle.

    A file's path is included, because a copy in another directory imports other modules. The
    files that a plug-in imports and opens are in the dependency record of each forecast.
    """
    if not isinstance(model.source, ModelSource):
        return model.source
    file = model.source.path
    return [str(model.source), hash_file(file) if file else None]


def _hash_json(value: Any) -> str:
    text = json.dumps(value, sort_keys=True, default=_hash_pickle)
    return hashlib.sha256(text.encode()).hexdigest()


def _hash_pickle(value: Any) -> str:
    try:
        return hashlib.sha256(cloudpickle.dumps(value)).hexdigest()
    except Exception as error:
        raise InputError(
            f"{get_object_name(value)} cannot be sent to a worker: "
            f"{format_exception(error)}. Define the model in a file, and pass it as file.py:name."
        ) from error
