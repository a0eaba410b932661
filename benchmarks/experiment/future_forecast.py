"""Forecast beyond the data, with the models that a backtest selects or that the user names."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from benchmarks.config.suite import Suite
from benchmarks.data.discontinued import find_discontinued
from benchmarks.data.loading import DatasetLoader, resolve_horizon
from benchmarks.data.preprocessing_notes import add_forecast_notes
from benchmarks.data.splitting import drop_short_series
from benchmarks.data.task import Task
from benchmarks.errors import InputError
from benchmarks.experiment.evaluation import plan_backtest
from benchmarks.experiment.experiment import tune_and_run_fits
from benchmarks.experiment.final_fit import (
    FinalFit,
    fit_named_models,
    plan_final_fits,
    refit_models,
)
from benchmarks.experiment.future_writer import FutureOutput, write_future_forecast
from benchmarks.experiment.git_state import read_git_state
from benchmarks.experiment.ranked_run import RankedRun, rank_and_report
from benchmarks.experiment.run_writer import save_run
from benchmarks.experiment.validation import validate_experiment, validate_future_output
from benchmarks.experiment.weighted_ensemble import Weights
from benchmarks.model_loading.resolution import ModelSet, resolve_models
from benchmarks.scoring.bounds import set_bounds
from benchmarks.store.atomic_write import lock_directory
from forecasters.interface import BoolArray
from forecasters.registry import WEIGHTED_ENSEMBLE


@dataclass(frozen=True, eq=False)
class FutureForecast:
    task: Task  # its only origin is the last time step
    backtest: RankedRun | None
    winner: str
    output: FutureOutput
    fit: FinalFit

    @property
    def stale_ids(self) -> tuple[str, ...]:
        """The ids of the series with a forecast target that is missing at the origin."""
        dataset = self.task.dataset
        is_stale = (np.isnan(dataset.values[:, -1]) & ~self._is_discontinued).any(axis=1)
        return tuple(dataset.ids[index] for index in np.flatnonzero(is_stale))

    @property
    def discontinued(self) -> tuple[str, ...]:
        """The discontinued series, followed by the discontinued targets of the other series."""
        dataset = self.task.dataset
        target_labels = (
            f"{dataset.targets[target_index]} of {dataset.ids[series_index]}"
            for series_index, target_index in np.argwhere(self._is_discontinued)
        )
        return (*self.task.discontinued, *target_labels)

    @property
    def _is_discontinued(self) -> BoolArray:  # (series, target)
        return find_discontinued(self.task.dataset, self.task.origins[0], self.task.horizon)


def forecast_future(suite: Suite, command: str, future_data: Any) -> FutureForecast:
    """Backtest the only task of `suite`, and write the run with its `future.csv`."""
    ((name, config),) = suite.tasks.items()
    model_set, loader = resolve_models(suite), DatasetLoader(config)
    dataset = loader.build_backtest_dataset()
    task = _build_future_task(name, loader, resolve_horizon(config, dataset), future_data)
    backtest = plan_backtest(name, dataset, model_set, suite)
    backtest = replace(backtest, task=add_forecast_notes(backtest.task, task))
    validate_experiment(suite, [backtest], writes_future=True)
    git = read_git_state()
    (backtest,), execution = tune_and_run_fits(suite, [backtest])
    # Held through the refit, so that future.csv is never written beside another run's tables.
    with lock_directory(suite.run_directory):
        save_run(suite, command, git, [backtest], execution)
        ranked_run = rank_and_report(suite.run_directory)
        names = [*_select_models(ranked_run, name), *model_set.ensembles]
        weights = _read_final_weights(ranked_run, model_set)
        fit = refit_models(suite, task, list(dict.fromkeys(names)), weights, backtest, execution)
        metric = ranked_run.leaderboard.rankings[name].metric
        output = write_future_forecast(task, fit.forecasts, suite.run_directory, metric)
    return FutureForecast(task, ranked_run, names[0], output, fit)


def forecast_without_backtest(suite: Suite, future_data: Any) -> FutureForecast:
    """Write `future.csv` with the models that `suite` names. An earlier run's tables are kept."""
    if not suite.models:
        raise InputError("--no-backtest selects no model. Name the models to fit with --models.")
    if suite.reference:
        raise InputError(
            "--reference compares models in a backtest, so it contradicts --no-backtest. Remove "
            "one of them."
        )
    if suite.trials:
        raise InputError(
            "--trials selects settings for a backtest, so it contradicts --no-backtest. Remove one "
            "of them."
        )
    ((name, config),) = suite.tasks.items()
    model_set, loader = resolve_models(suite), DatasetLoader(config)
    names = model_set.requested_names
    horizon = resolve_horizon(config, loader.build_dataset())
    task = _build_future_task(name, loader, horizon, future_data)
    evaluation = plan_final_fits(task, model_set.select_models(names), suite, calibrate=True)
    validate_future_output(suite, evaluation)
    fit = fit_named_models(suite, evaluation, names)
    with lock_directory(suite.run_directory):
        output = write_future_forecast(task, fit.forecasts, suite.run_directory, suite.metric)
    return FutureForecast(task, None, next(iter(fit.forecasts), names[0]), output, fit)


def _build_future_task(name: str, loader: DatasetLoader, horizon: int, future_data: Any) -> Task:
    """Return the task whose only origin is the last time step."""
    config = loader.config
    dataset = loader.build_dataset(config.gap + horizon, future_data)
    origins = (dataset.length - 1,)
    task = Task(name, dataset, horizon, origins, gap=config.gap, standardize=config.standardize)
    return set_bounds(drop_short_series(task), config)


def _select_models(ranked_run: RankedRun, task_name: str) -> list[str]:
    """Return the best model, after `weighted-ensemble` unless that is significantly worse."""
    table = ranked_run.leaderboard.tables_by_task[task_name].set_index("model")
    best = str(table.sort_values("rank").index[0])
    if WEIGHTED_ENSEMBLE not in table.index:
        return [best]
    is_worse = ~table["tied_with_best"].fillna(True) | (table["failures"] > 0)
    return [best] if is_worse[WEIGHTED_ENSEMBLE] else [WEIGHTED_ENSEMBLE, best]


def _read_final_weights(ranked_run: RankedRun, model_set: ModelSet) -> dict[str, Weights]:
    weights = {}
    for name in model_set.weighted_ensembles:
        table = ranked_run.directory.ensemble_weights
        rows = table[(table["model"] == name) & table["seed"].isna()]
        weights[name] = dict(zip(rows["member"], rows["weight"], strict=True))
    return weights
