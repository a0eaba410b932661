"""Score the forecasts of one task. Windows are ordered by origin, then series, then target."""

from dataclasses import replace

import numpy as np

from benchmarks.data.series_names import format_series_name
from benchmarks.data.task import Task
from benchmarks.formatting import format_list
from benchmarks.scoring.aggregation import WindowGroups, aggregate_metric
from benchmarks.scoring.metrics import (
    METRICS,
    SAMPLED_COLUMNS,
    MetricInputs,
    compute_window_column,
    list_window_columns,
)
from benchmarks.scoring.nan_arithmetic import compute_nanmean, safe_divide
from benchmarks.scoring.scale import (
    compute_change_scale,
    compute_series_weights,
    compute_training_std,
)
from benchmarks.store.fit_result import BacktestForecasts
from forecasters.imputation import forward_fill
from forecasters.interface import FloatArray, IntArray

MIN_UNREPORTED_WEIGHT = 0.5

type ErrorsByMetric = dict[str, FloatArray]  # metric or weight → (window,)


def flatten_windows(forecasts: FloatArray) -> FloatArray:
    """Reshape (origin, series, horizon, target, …) to (window, horizon, …)."""
    return forecasts.swapaxes(2, 3).reshape(-1, forecasts.shape[2], *forecasts.shape[4:])


class Scorer:
    def __init__(self, task: Task) -> None:
        self.task = task
        # The training mean cancels in every error, and would make percentage errors meaningless.
        self._std = compute_training_std(task) if task.standardize else None
        scaled_task = task
        if self._std is not None:
            dataset = replace(task.dataset, values=task.dataset.values / self._std)
            scaled_task = replace(task, dataset=dataset)
        self.actual = flatten_windows(scaled_task.actuals)
        self.scale = compute_change_scale(scaled_task).ravel()
        season = task.get_history(0).season
        self.seasonal_scale = compute_change_scale(scaled_task, season).ravel()
        self.squared_seasonal_scale = compute_change_scale(scaled_task, season, exponent=2).ravel()
        self.target_indices = np.arange(len(self.actual)) % len(task.dataset.targets)
        self._single_group = WindowGroups.from_indices(self.target_indices)
        self._target_groups = WindowGroups.from_indices(self.target_indices, self.target_indices)
        self._sampled_rows: IntArray | slice = slice(None)
        if task.is_dense:
            rows_by_origin = np.arange(len(self.actual)).reshape(len(task.origins), -1)
            self._sampled_rows = rows_by_origin[task.sampled_indices].ravel()
        last_values = forward_fill(task.dataset.values)[:, list(task.origins), None].swapaxes(0, 1)
        naive_forecast = np.broadcast_to(task.clip_to_bounds(last_values), task.forecast_shape)
        self.naive_errors = self.compute_window_errors(BacktestForecasts(naive_forecast))
        origin_count, series_count, _, target_count = task.forecast_shape
        shape = (origin_count, series_count, target_count)
        naive_rmse, scale = self.naive_errors["rmse"].reshape(shape), self.scale.reshape(shape)
        self.series_weights = compute_series_weights(naive_rmse, scale)
        self.scale = (scale / self.series_weights).ravel()

    def build_metric_inputs(self, backtest: BacktestForecasts) -> MetricInputs:
        return MetricInputs(
            actual=self.actual,
            forecast=self._to_windows(backtest.mean),
            quantiles=None if backtest.quantiles is None else self._to_windows(backtest.quantiles),
            seasonal_scale=self.seasonal_scale,
            squared_seasonal_scale=self.squared_seasonal_scale,
            target_indices=self.target_indices,
        )

    def _to_windows(self, forecasts: FloatArray) -> FloatArray:
        """Flatten forecasts or their quantiles, in the units of `actual`."""
        if self._std is not None:
            forecasts = forecasts / (self._std if forecasts.ndim == 4 else self._std[..., None])
        return flatten_windows(forecasts)

    def compute_window_errors(self, backtest: BacktestForecasts) -> ErrorsByMetric:
        windows = sample = self.build_metric_inputs(backtest)
        if self.task.is_dense:  # the quantiles already have only the sampled windows
            windows = replace(windows, quantiles=None)
            sample = replace(windows.select_windows(self._sampled_rows), quantiles=sample.quantiles)
        errors = {name: np.full(len(self.actual), np.nan) for name in list_window_columns()}
        for name, values in errors.items():
            if name in SAMPLED_COLUMNS:
                values[self._sampled_rows] = compute_window_column(name, sample)
            else:
                values[:] = compute_window_column(name, windows)
        return errors

    def aggregate_scores(self, errors: ErrorsByMetric) -> dict[str, float]:
        """Return every metric over all windows."""
        return self._aggregate(errors, self._single_group)[0]

    def aggregate_target_scores(self, errors: ErrorsByMetric) -> list[dict[str, float]]:
        """Return every metric for each target."""
        return self._aggregate(errors, self._target_groups)

    def _aggregate(self, errors: ErrorsByMetric, groups: WindowGroups) -> list[dict[str, float]]:
        columns = errors | {"scale": self.scale}
        scores = [aggregate_metric(name, columns, self.naive_errors, groups) for name in METRICS]
        return [dict(zip(METRICS, row, strict=True)) for row in np.transpose(scores).tolist()]

    def compute_step_errors(self, backtest: BacktestForecasts) -> FloatArray:
        """Return (2, horizon): the MAE by forecast step, unscaled and scaled as in RdR."""
        absolute_errors = np.abs(self.actual - self._to_windows(backtest.mean))
        return compute_nanmean(
            np.stack([absolute_errors, safe_divide(absolute_errors, self.scale[:, None])]), axis=1
        )

    def describe_downweighted_series(self) -> tuple[str, ...]:
        dataset, weights = self.task.dataset, self.series_weights
        indices = np.argwhere(weights < MIN_UNREPORTED_WEIGHT)
        if not len(indices):
            return ()
        names = [
            format_series_name(dataset.ids, dataset.targets, *index)
            for index in sorted(map(tuple, indices), key=weights.__getitem__)
        ]
        return (
            "Given less weight in RdR and RMSE skill, since their errors are far larger than their "
            f"historical changes and would dominate the other series: {format_list(names)}.",
        )

    def count_undefined_windows(self) -> dict[str, int]:
        """Return, by metric, the count of windows that have actuals but an undefined score."""
        has_actuals = ~np.isnan(self.naive_errors["mae"])
        counts = {}
        for name, metric in METRICS.items():
            if metric.is_skill_score:
                errors = safe_divide(self.naive_errors[metric.skill_components[0]], self.scale)
            else:
                errors = self.naive_errors[name]
            if metric.counts_undefined_windows and (
                count := (np.isnan(errors) & has_actuals).sum()
            ):
                counts[name] = int(count)
        return counts
