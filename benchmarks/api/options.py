"""Type hints for the keyword options, and their conversion to a validated suite."""

import math
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, TypedDict

from benchmarks.analysis.ranking import OVERALL
from benchmarks.config.locations import is_local_path
from benchmarks.config.option_types import split_list
from benchmarks.config.protocol import restrict_to_protocol
from benchmarks.config.run_options import TaskFilter
from benchmarks.config.suite import Suite, TaskConfig
from benchmarks.config.suite_file import map_paths, read_suite
from benchmarks.config.task_selection import select_tasks
from benchmarks.config.validation import validate_options
from benchmarks.data.reading.formats.compression import get_data_stem
from benchmarks.errors import InputError, make_unknown_name_error
from benchmarks.model_loading.plugins import get_object_name
from benchmarks.model_loading.resolution import BUILT_IN_MODELS
from benchmarks.scoring.metrics import (
    COVERAGE_METRICS,
    RANKING_METRICS,
    validate_metric_names,
    validate_ranking_metric,
)
from forecasters.model_source import ModelSource

if TYPE_CHECKING:
    import pandas as pd

type Data = str | Path | pd.DataFrame | pd.Series[Any]
type Columns = str | Sequence[str]

DEFAULT_SUITE = "core"
CHECKABLE_METRICS = (*RANKING_METRICS, *COVERAGE_METRICS)


class ReadOptionsDict(TypedDict, total=False):
    """The keywords of `inspect`. The fields in `benchmarks.config` declare and document them."""

    time: Columns
    target: Columns
    id: Columns
    past: Columns
    future: Columns
    static: Columns
    holidays: str
    season: float | Sequence[float]
    start: str
    end: str
    sheet: str
    encoding: str
    date_format: str
    decimal: Literal[".", ","]
    duplicates: Literal["mean", "sum", "first", "last"]
    absent_rows: Literal["zero", "missing"]
    test_data: str | Path


class RunOptions(ReadOptionsDict, total=False):
    """The keywords of `run`, `forecast` and `score`."""

    horizon: int | Sequence[int]
    gap: int
    origins: int
    step: int
    first_origin: str
    train_end: str
    validation: bool
    standardize: bool
    lower_bound: float | Literal["none"]
    upper_bound: float
    tasks: Sequence[str]
    models: Sequence[Any]  # names, `file.py:name`, classes or functions
    settings: Mapping[str, Mapping[str, Any]]
    ensembles: Mapping[str, Mapping[str, Any]]
    pipeline: Mapping[str, Any]
    seeds: int
    first_seed: int
    trials: int
    metric: str
    table_metrics: str | Sequence[str]
    reference: Any  # like an item of `models`, or a column of external forecasts
    refit: bool
    refit_every: int
    out: str | Path
    name: str
    publish: bool
    jobs: int
    timeout: float
    scheduler: str
    fresh: bool
    quiet: bool


def build_suite(
    data: Data | None, suite: str | Path | None, options: RunOptions, forecasts: Any = None
) -> Suite:
    """Return `suite`, or a suite of one task on `data`, with `options` overriding its keys."""
    overrides: dict[str, Any] = {key: value for key, value in options.items() if value is not None}
    for key in overrides:
        if key not in RunOptions.__optional_keys__:
            raise make_unknown_name_error("option", key, RunOptions.__optional_keys__)
    if data is None:
        base = read_suite(suite or DEFAULT_SUITE)
    elif suite is None:
        base = _build_single_task_suite(data, forecasts)
    else:
        raise InputError("Pass either --suite or --data, not both.")
    fields = dict(base) | {key: overrides[key] for key in overrides if key in Suite.model_fields}
    fields |= _override_tasks(base, overrides)
    merged = validate_options(Suite, fields | _override_models(base, overrides))
    validate_ranking_metric(merged.metric)
    validate_metric_names(merged.table_metrics)
    validate_metric_names(table.metric for table in base.published)
    validate_metric_names(name for group in base.task_groups.values() for name in group.metrics)
    return map_paths(merged, lambda path: str(Path(path).expanduser().resolve()))


def require_single_horizon(suite: Suite, command: str) -> None:
    """Raise InputError if the only data source of `suite` was split into several tasks."""
    if len(suite.tasks) > 1:
        raise InputError(
            f"`{command}` takes one --horizon, not {len(suite.tasks)}. `run` takes several."
        )


def parse_check_metrics(metric: str | Sequence[str]) -> list[str]:
    """Return the distinct names in `metric`, which must all be in `CHECKABLE_METRICS`."""
    names = list(dict.fromkeys(to_list(metric)))
    for name in names:
        if name not in CHECKABLE_METRICS:
            raise make_unknown_name_error("metric", name, CHECKABLE_METRICS)
    return names


def parse_tolerance(value: float | str) -> float:
    try:
        tolerance = float(value)
    except TypeError, ValueError:
        tolerance = math.nan
    if not 0 <= tolerance < math.inf:
        raise InputError(f"--tolerance must be a non-negative number, such as 0.02, not '{value}'.")
    return tolerance


def to_list(value: Any) -> list[Any]:
    """Return the items of a comma-separated string, list or tuple, or else `[value]`."""
    items = split_list(value)
    return list(items) if isinstance(items, list | tuple) else [items]


def _build_single_task_suite(data: Data, forecasts: Any) -> Suite:
    file_stem = get_data_stem(Path(str(data)).resolve()) if is_local_path(data) else ""
    name = file_stem.lstrip(".") or "data"
    task_name = f"{name}-data" if name == OVERALL else name  # reserved for the overall ranking
    task = validate_options(TaskConfig, {"data": data, "forecasts": forecasts})
    return Suite(name=name, tasks={task_name: task})


def _override_tasks(base: Suite, overrides: Mapping[str, Any]) -> dict[str, Any]:
    """Return the suite's task fields: the selected tasks of `base`, with `overrides` applied."""
    task_fields = {key: value for key, value in overrides.items() if key in TaskConfig.model_fields}
    tasks = {
        name: validate_options(TaskConfig, dict(task) | task_fields)
        for name, task in base.tasks.items()
    }
    selected_tasks = select_tasks(tasks, validate_options(TaskFilter, overrides).tasks, base.name)
    return restrict_to_protocol(base, tasks, selected_tasks)


def _override_models(base: Suite, overrides: Mapping[str, Any]) -> dict[str, Any]:
    """Return the suite's model fields. A class or function gets a `settings` entry of its name."""
    settings = base.settings | dict(overrides.get("settings", {}))
    ensembles = base.ensembles | dict(overrides.get("ensembles", {}))
    models = to_list(overrides.get("models", []))
    reference = overrides.get("reference", base.reference)
    _bind_plugin_settings(settings, [*models, *(base.models or ()), reference])
    fields: dict[str, Any] = {"settings": settings, "ensembles": ensembles}
    if callable(reference):
        fields["reference"] = _register_model_object(settings, reference)
    if "models" in overrides:
        fields["models"] = [
            model if isinstance(model, str) else _register_model_object(settings, model)
            for model in models
        ]
    return fields


def _register_model_object(settings: dict[str, Any], model: Any) -> str:
    """Add the class or function `model` to `settings`, and return its name."""
    name = get_object_name(model)
    settings[name] = {"model": model} | settings.get(name, {})
    if settings[name]["model"] is not model:
        raise InputError(f"Two models are called '{name}'. Give them distinct names in `settings`.")
    return name


def _bind_plugin_settings(settings: dict[str, Any], models: Sequence[Any]) -> None:
    """Make `[settings.f]` without a `model` key configure the plug-in `mine.py:f`."""
    for source in [ModelSource.parse(model) for model in models if isinstance(model, str)]:
        name = source.attribute
        is_plugin = source.location and name not in BUILT_IN_MODELS
        if is_plugin and isinstance(settings.get(name), Mapping):
            settings[name] = {"model": str(source), **settings[name]}
