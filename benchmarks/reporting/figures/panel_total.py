"""Sum the actuals and the backtest forecasts of a panel over its series."""

from dataclasses import dataclass

import numpy as np

from benchmarks.reporting.figures.series_selection import (
    MAX_TITLE_WIDTH,
    PlotSeries,
    select_latest_windows,
)
from benchmarks.reporting.labels import format_total_title
from benchmarks.store.manifest import TaskRecord
from benchmarks.store.run_directory import RunDirectory
from forecasters.interface import BoolArray, FloatArray

MAX_TARGET_COUNT = 3


@dataclass(frozen=True)
class PanelTotals:
    series_list: list[PlotSeries]  # one per target; no intervals, since quantiles are not additive
    has_missing_actuals: bool


def load_panel_totals(run_directory: RunDirectory, task: TaskRecord) -> PanelTotals:
    """Return the totals of the first targets. The series must share one time axis.

    A series without an actual at a step is excluded from the sum of the forecasts there too.
    """
    windows, forecasts = select_latest_windows(task), {}
    for model, arrays in run_directory.iter_forecast_arrays(task, ["actual", "forecast"]):
        # (series, target, window, horizon). The actuals are the same for every model.
        actuals, means = np.moveaxis(arrays.mean(axis=1)[:, windows], 1, 3)
        forecasts[model] = _sum_series(means, np.isfinite(actuals))
    stored = run_directory.read_series(task)
    values = _sum_series(stored.values, np.isfinite(stored.values))  # (target, time)
    origins = np.array(task.forecast_origins)[windows] + task.gap
    # `score` ignores the values that external forecasts omit, so sum only the scored ones.
    steps = origins[:, None] + np.arange(1, task.horizon + 1)
    is_in_data = steps < task.length
    values[:, steps[is_in_data]] = _sum_series(actuals, np.isfinite(actuals))[:, is_in_data]
    series_list = [
        PlotSeries(
            name=format_total_title(task.series, target, task.targets, MAX_TITLE_WIDTH),
            times=stored.times[0],
            values=values[index],
            origins=origins,
            forecasts={model: totals[index] for model, totals in forecasts.items()},
        )
        for index, target in enumerate(task.targets[:MAX_TARGET_COUNT])
    ]
    has_missing_actuals = bool(np.isnan(actuals[:, :MAX_TARGET_COUNT, is_in_data]).any())
    return PanelTotals(series_list, has_missing_actuals)


def _sum_series(values: FloatArray, is_included: BoolArray) -> FloatArray:
    """Sum over axis 0 where `is_included`. The sum of no series is NaN."""
    return np.where(is_included.any(axis=0), values.sum(axis=0, where=is_included), np.nan)
