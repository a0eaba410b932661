"""Plan an evaluation at the cutoffs of a table of external forecasts."""

from collections import defaultdict
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.analysis.reference_models import find_reference_name
from benchmarks.config.run_options import ORIGIN_OPTIONS
from benchmarks.config.suite import Suite
from benchmarks.data.alignment import ForecastsByModelSeed, align_series
from benchmarks.data.dataset import Dataset
from benchmarks.data.loading import DatasetLoader, resolve_train_end, set_train_end
from benchmarks.data.reading import read_external_forecasts
from benchmarks.data.reading.external_forecasts.keys import find_first_cutoff
from benchmarks.data.reading.formats.loader import load_table
from benchmarks.data.splitting import drop_short_series
from benchmarks.data.task import Task
from benchmarks.errors import InputError
from benchmarks.experiment.evaluation import TaskEvaluation, has_global_model
from benchmarks.model_loading.resolution import resolve_models
from benchmarks.store.fit_result import BacktestForecasts, FitFailure, FitResult
from forecasters.interface import FloatArray

NAME_CONFLICT_SUFFIX = " (outside)"


def plan_external_evaluation(name: str, suite: Suite) -> TaskEvaluation:
    """Plan the suite's fits at the cutoffs of the `forecasts` table of the task `name`."""
    _validate_external_task(name, suite)
    config = suite.tasks[name]
    loader = DatasetLoader(config)
    source: Any = Path(config.forecasts) if isinstance(config.forecasts, str) else config.forecasts
    table = load_table(source)

    def find_first_origin(dataset: Dataset) -> int | None:
        return resolve_train_end(config, dataset) or find_first_cutoff(table, dataset)

    dataset = loader.build_dataset(find_first_origin=find_first_origin)
    external = read_external_forecasts(table, dataset, config.gap)
    last_step = external.origins[-1] + external.gap + external.horizon
    future_step_count = last_step + 1 - dataset.length
    if future_step_count > 0:
        dataset = loader.build_dataset(future_step_count, find_first_origin=find_first_origin)
    dataset = replace(dataset, notes=dataset.notes + external.notes)
    task = Task(
        name,
        dataset,
        external.horizon,
        external.origins,
        evaluation_mask=external.evaluation_mask,
        gap=external.gap,
        standardize=config.standardize,
    )
    model_names = [model for model, _ in external.forecasts]
    suffixed_names = [model + NAME_CONFLICT_SUFFIX for model in model_names]
    model_set = resolve_models(suite, [*model_names, *suffixed_names])
    task, forecasts = align_series(task, external.forecasts, has_global_model(model_set))
    task = drop_short_series(set_train_end(task, config))
    internal_names = {*model_set.models, *model_set.ensembles}
    external_results = {
        model + NAME_CONFLICT_SUFFIX if model in internal_names else model: results
        for model, results in _convert_to_results(forecasts, dataset, task).items()
    }
    if suite.reference:
        find_reference_name(suite.reference, [*internal_names, *external_results])  # or raises
    evaluation = TaskEvaluation.from_task(task, model_set, suite)
    return replace(evaluation, external_results=external_results)


def _validate_external_task(name: str, suite: Suite) -> None:
    if len(suite.tasks) > 1:
        raise InputError(f"Task {name} has `forecasts`, so it must be its suite's only task.")
    for key in ORIGIN_OPTIONS:
        if getattr(suite.tasks[name], key):
            raise InputError(
                f"Task {name} has `forecasts`, which determine the test windows. Remove `{key}`."
            )


def _convert_to_results(
    forecasts: ForecastsByModelSeed, dataset: Dataset, task: Task
) -> dict[str, dict[int, FitResult]]:
    """Restrict `forecasts` to the series and targets of `task`. A non-finite forecast fails."""
    series_mask = np.isin(dataset.ids, task.dataset.ids)
    target_mask = np.isin(dataset.targets, task.dataset.targets)

    def select_task_values(values: FloatArray) -> FloatArray:
        return values[:, series_mask][:, :, :, target_mask]

    has_actual = np.isfinite(task.actuals)
    results: dict[str, dict[int, FitResult]] = defaultdict(dict)
    for (model, seed), (all_means, all_quantiles) in forecasts.items():
        mean = select_task_values(all_means)
        result: FitResult
        if invalid_count := np.count_nonzero(~np.isfinite(mean) & has_actual):
            result = FitFailure(f"{invalid_count} of its forecasts are empty or not finite")
        elif all_quantiles is None:
            result = BacktestForecasts(mean, None, seconds=np.nan)
        else:
            quantiles = _sort_quantiles(select_task_values(all_quantiles))
            result = BacktestForecasts(mean, quantiles, seconds=np.nan)
        results[model][seed or 0] = result
    return results


def _sort_quantiles(quantiles: FloatArray) -> FloatArray:
    """Remove quantile crossing by sorting the last axis. Missing levels remain NaN."""
    sorted_values = np.sort(quantiles)
    result = quantiles.copy()
    result[~np.isnan(quantiles)] = sorted_values[~np.isnan(sorted_values)]
    return result
