"""Synthetic data, and in-process backtests on it."""

from dataclasses import replace

import numpy as np
import pandas as pd

from benchmarks.config.suite import TaskConfig
from benchmarks.data.loading import build_backtest_task, load_dataset
from benchmarks.runner.fitting import FitSpec, Job, run_job
from benchmarks.scoring.bounds import ForecastClipper
from benchmarks.store.fit_result import BacktestForecasts


def make_monthly_frame(length=60, seed=0):
    steps = np.arange(length)
    noise = np.random.default_rng(seed).normal(0, 2, length)
    sales = 100 + steps + 20 * np.sin(2 * np.pi * steps / 12) + noise
    return pd.DataFrame(
        {"month": pd.date_range("2015-01-01", periods=length, freq="MS"), "sales": sales.round(2)}
    )


def make_backtest_task(frame, **options):
    config = TaskConfig(data=frame, **options)
    return build_backtest_task("sample", config, load_dataset(config))


def run_model_backtest(model, task, seed=0, refit=False):
    """Fit and forecast in this process, as a worker does, and clip to the bounds."""
    task = replace(task, refit_every=1) if refit else task
    (result,) = run_job(Job(model, (FitSpec("", task, seed),)))
    assert isinstance(result, BacktestForecasts), result
    return ForecastClipper(task).clip_result(model.name, result)


def compute_mae(result, task):
    return np.nanmean(np.abs(result.mean - task.actuals))
