"""Decide whether a rerun may keep the tables of `results/NAME`, instead of scoring again.

The forecast cache holds a fingerprint for each run directory: a hash of the inputs of scoring and
of the files that it wrote. The tables are kept only if the current inputs and files match it.
"""

import hashlib
import json
import pickle
import platform
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import fields, is_dataclass, replace
from functools import partial
from importlib import metadata
from typing import Any

import numpy as np
from pydantic import BaseModel

import benchmarks
from benchmarks.config.suite import Suite
from benchmarks.errors import InputError
from benchmarks.experiment.evaluation import TaskEvaluation
from benchmarks.runner.cache_keys import (
    BENCHMARKS_DIRECTORY,
    FORECASTERS_DIRECTORY,
    SHARED_DISTRIBUTIONS,
    hash_project_source,
)
from benchmarks.runner.fitting import FitSpec
from benchmarks.runner.planning import ExecutionResult
from benchmarks.store.forecast_cache import ForecastCache
from benchmarks.store.inventory import hash_file, read_inventory
from benchmarks.store.manifest import Manifest
from benchmarks.store.schema import MANIFEST_FILE, SCORED_FILES
from forecasters.model_spec import ModelSpec

FINGERPRINTED_FILES = (MANIFEST_FILE, *SCORED_FILES)
# Read at import, since a process keeps the libraries that it has loaded.
LIBRARY_VERSIONS = {
    name: metadata.version(name) for name in (*SHARED_DISTRIBUTIONS, "numba", "pyarrow")
}


def hash_scoring_inputs(
    suite: Suite, evaluations: Sequence[TaskEvaluation], execution: ExecutionResult
) -> str | None:
    """Hash all that the tables depend on. Return None if the source changed after its import."""
    source_hash = hash_project_source()
    if _is_source_newer_than_import():
        return None
    inputs = [
        source_hash,
        platform.python_version(),
        LIBRARY_VERSIONS,
        suite.metric,
        [config.note for config in suite.tasks.values()],
        # Trials affect the tables only through the cache keys of the selected settings.
        [
            replace(item, studies=(), model_set=replace(item.model_set, search_spaces={}))
            for item in evaluations
        ],
    ]
    text = json.dumps(inputs, default=partial(_encode_input, execution))
    return hashlib.sha256(text.encode()).hexdigest()


def load_reusable_manifest(suite: Suite, input_hash: str | None) -> Manifest | None:
    """Return the previous run's manifest, if its tables are intact and are from `input_hash`."""
    directory = suite.run_directory
    fingerprint = ForecastCache(suite.cache_directory).load_run_fingerprint(directory)
    if suite.fresh or input_hash is None or fingerprint is None:
        return None
    paths = [directory / name for name in FINGERPRINTED_FILES]
    digests = {path.name: [hash_file(path)] for path in paths if path.is_file()}
    if fingerprint != _compute_run_fingerprint(input_hash, digests):
        return None
    return Manifest.model_validate_json((directory / MANIFEST_FILE).read_bytes())


def record_scoring_inputs(suite: Suite, input_hash: str) -> None:
    """Record that the run just saved is from `input_hash`. The caller must still hold the lock."""
    fingerprint = _compute_run_fingerprint(input_hash, read_inventory(suite.run_directory))
    with suppress(InputError):  # such as a full disk; the next run then scores again
        ForecastCache(suite.cache_directory).save_run_fingerprint(suite.run_directory, fingerprint)


def _compute_run_fingerprint(input_hash: str, digests: Mapping[str, list[str]]) -> str:
    text = json.dumps([input_hash, *map(digests.get, FINGERPRINTED_FILES)])
    return hashlib.sha256(text.encode()).hexdigest()


def _is_source_newer_than_import() -> bool:
    return any(
        file.stat().st_mtime > benchmarks.IMPORT_TIME
        for directory in (BENCHMARKS_DIRECTORY, FORECASTERS_DIRECTORY)
        for file in directory.rglob("*.py")
    )


def _encode_input(execution: ExecutionResult, value: Any) -> Any:
    """Convert `value` for JSON. A dataclass gives every field, so that a new one is hashed too."""
    match value:
        case FitSpec():
            return [value.key, execution.identify_result(value.key)]
        case ModelSpec():  # its source and settings are in the keys of its fits
            return vars(value) | {"source": None, "settings": None}
        case np.ndarray() if value.dtype.hasobject:
            return value.tolist()
        case np.ndarray():
            return [value.dtype.str, value.shape, hashlib.sha256(value.tobytes()).hexdigest()]
        case BaseModel():
            return value.model_dump()
        case _ if is_dataclass(value):
            return [type(value).__name__, *(getattr(value, field.name) for field in fields(value))]
    return pickle.dumps(value).hex()
