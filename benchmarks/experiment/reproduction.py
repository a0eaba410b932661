"""Write the resolved `suite.toml`, which reproduces a run without relying on inferred values."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow.csv import write_csv

from benchmarks.config.suite import Suite, TaskConfig
from benchmarks.config.suite_file import write_suite
from benchmarks.data.reading.formats.competition import COMPETITION_TARGET
from benchmarks.data.reading.formats.dataframe import convert_dataframe, write_parquet
from benchmarks.data.task import Task
from benchmarks.experiment.evaluation import TaskEvaluation
from benchmarks.experiment.object_module import write_object_module
from benchmarks.model_loading.plugins import get_object_name
from benchmarks.model_loading.resolution import BUILT_IN_MODELS, ModelSet
from benchmarks.store.schema import DATAFRAME_FILES, DATAFRAME_PARQUET_FILES, SUITE_FILE
from forecasters.model_source import ModelSource
from forecasters.registry import ORACLE


def write_resolved_suite(
    suite: Suite, evaluations: Sequence[TaskEvaluation], staging: Path, directory: Path
) -> None:
    """Write the suite and its in-memory inputs to `staging`, with paths valid in `directory`."""
    tasks = {}
    for evaluation in evaluations:
        config = suite.tasks[evaluation.task.name]
        resolved_fields = _get_inferred_fields(config, evaluation.task)
        resolved_fields |= _write_dataframes(config, staging, directory)
        tasks[evaluation.task.name] = config.model_copy(update=resolved_fields)
    model_fields = _resolve_model_fields(suite, evaluations[0].model_set, staging, directory)
    resolved_suite = suite.model_copy(update=model_fields | {"tasks": tasks})
    write_suite(resolved_suite, staging / SUITE_FILE, base_directory=directory)


def _get_inferred_fields(config: TaskConfig, task: Task) -> dict[str, Any]:
    """Return the targets and the test windows that `task` used."""
    fields: dict[str, Any] = {}
    if task.dataset.targets != (COMPETITION_TARGET,):  # competition data rejects `target`
        fields["target"] = task.dataset.targets
    if config.forecasts is None:
        fields["horizon"] = (task.horizon,)
        # After `train_end`, the count of validation windows is not that of the test windows.
        if not config.validation or task.train_end is None:
            fields["origins"] = _count_origins_per_series(task)
        fields["step"] = config.step or task.horizon
    return fields


def _count_origins_per_series(task: Task) -> int:
    if task.evaluation_mask is None:
        return len(task.origins)
    # `task.origins` is the union of the origins of all series.
    return int(task.evaluation_mask.any(axis=2).sum(axis=0).max())


def _write_dataframes(config: TaskConfig, staging: Path, directory: Path) -> dict[str, str]:
    """Save the fields of `config` that are pandas objects, and return their paths by field."""
    paths = {}
    for field, parquet_name in DATAFRAME_PARQUET_FILES.items():
        source = getattr(config, field)
        if isinstance(source, pd.DataFrame | pd.Series):
            table = convert_dataframe(source, field)
            write_csv(pa.table(table.columns), staging / DATAFRAME_FILES[field])
            write_parquet(table, staging / parquet_name)
            paths[field] = str((directory / parquet_name).resolve())
    return paths


def _resolve_model_fields(
    suite: Suite, model_set: ModelSet, staging: Path, directory: Path
) -> dict[str, Any]:
    """Return `models`, `settings` and `ensembles` with groups expanded and objects saved."""
    settings = {
        name: _to_toml_value(model_settings)
        for name, model_settings in suite.settings.items()
        if name in model_set.models
    }
    objects = {
        name: model.source
        for name, model in model_set.models.items()
        if not isinstance(model.source, ModelSource)
    }
    for name, source in write_object_module(objects, staging, directory).items():
        settings[name]["model"] = source
    references = tuple(
        name if name in BUILT_IN_MODELS or name in settings else str(model.source)
        for name, model in model_set.models.items()
        if model is not ORACLE  # the tasks imply it
    )
    return {"models": references, "settings": settings, "ensembles": model_set.ensembles}


def _to_toml_value(value: Any) -> Any:
    """Convert `value` recursively to TOML types. TOML has no null, so None values are dropped."""
    if isinstance(value, dict):
        return {str(key): _to_toml_value(item) for key, item in value.items() if item is not None}
    if isinstance(value, list | tuple | range | np.ndarray):
        return [_to_toml_value(item) for item in value]
    if isinstance(value, np.generic):
        return value.item()
    if isinstance(value, str | int | float):
        return value
    if callable(value):
        return str(ModelSource(value.__module__, get_object_name(value)))
    return str(value)
