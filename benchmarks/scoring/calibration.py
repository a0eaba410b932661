"""Prediction intervals for forecasts without quantiles, from the residuals known at each origin."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np

from benchmarks.data.task import Task
from benchmarks.scoring.conformal import (
    ResidualQuantiles,
    RollingConformal,
    compute_random_walk_quantiles,
)
from benchmarks.scoring.nan_arithmetic import safe_divide
from benchmarks.scoring.scale import compute_trimmed_scale
from benchmarks.store.fit_result import BacktestForecasts, FitResult
from forecasters.imputation import find_last_observed_indices
from forecasters.interface import QUANTILE_LEVELS, FloatArray, IntArray
from forecasters.zero_inflation import estimate_zero_probability, extend_quantiles_to_zero

MAX_RESIDUAL_FRACTION = 0.5  # of an outlier's change; a larger residual is due to the outlier


class ScaledWindows:
    """The scale and the lead times of a task's forecast windows, the same for every model."""

    def __init__(self, task: Task) -> None:
        self.task = task
        values, origins = task.dataset.values, np.array(task.origins)
        steps = np.minimum(task.steps, task.dataset.length - 1)
        indices = np.union1d(origins, steps)
        trimmed = compute_trimmed_scale(values, indices)
        scale = trimmed.mean_change[:, np.searchsorted(indices, origins), None]
        self.scale = scale.swapaxes(0, 1)  # (origin, series, 1, target)
        outlier_changes = trimmed.min_outlier_change[:, np.searchsorted(indices, steps)]
        self.max_residuals = MAX_RESIDUAL_FRACTION * outlier_changes.swapaxes(0, 1)
        self.leads = _compute_leads(task)

    def compute_residuals(self, result: FitResult | None, target: int) -> FloatArray:
        """Return scaled residuals (origin, series, horizon); NaN if unknown or from an outlier."""
        if not isinstance(result, BacktestForecasts):
            return np.full(self.task.forecast_shape[:3], np.nan)
        residuals = self.task.actuals[..., target] - result.mean[..., target]
        residuals[np.abs(residuals) > self.max_residuals[..., target]] = np.nan
        return safe_divide(residuals, self.scale[..., target])


class QuantileCalibrator:
    """Intervals at the sampled origins of `task`, from a model's residuals on `residual_tasks`.

    An origin uses only residuals whose actual is at or before it, so `task` may be one of them.
    """

    def __init__(self, task: Task, residual_tasks: Sequence[Task | None]) -> None:
        self.sampled_indices = task.sampled_indices
        task = task.select_sampled_origins()
        self.windows = ScaledWindows(task)
        self.sources = {
            index: self.windows if source is task else ScaledWindows(source)
            for index, source in enumerate(residual_tasks)
            if source is not None
        }
        self.estimators = {name: self._build_estimator(name) for name in task.dataset.targets}
        self.random_walk = compute_random_walk_quantiles(np.array(task.origins))

    def add_quantiles(
        self, forecast: BacktestForecasts, results: Sequence[FitResult | None]
    ) -> BacktestForecasts:
        """Add conformal quantiles to `forecast`, unless it has its own.

        `results` are the same model's forecasts of `residual_tasks`.
        """
        if forecast.quantiles is not None:
            return forecast
        mean = forecast.mean[self.sampled_indices]
        quantiles = np.empty((*mean.shape, len(QUANTILE_LEVELS)))
        for target, name in enumerate(self.estimators):
            estimate = self._estimate_quantiles(name, results)
            growth = self.windows.leads[..., target] ** estimate.power[:, None, None]
            widths = np.nan_to_num(self.windows.scale[..., target]) * growth
            unit_quantiles = estimate.unit_quantiles[:, None, None]
            np.multiply(widths[..., None], unit_quantiles, out=quantiles[..., target, :])
        quantiles += mean[..., None]
        return self.extend_to_zero(replace(forecast, quantiles=quantiles))

    def extend_to_zero(self, forecast: BacktestForecasts) -> BacktestForecasts:
        """Lower the quantiles of intermittent series to 0, in place.

        A mean of quantiles needs this too: it excludes 0 as soon as one of them does.
        """
        assert forecast.quantiles is not None
        mean = forecast.mean[self.sampled_indices]
        for index, zero_probability in enumerate(self._zero_probabilities):
            forecast.quantiles[index] = extend_quantiles_to_zero(
                mean[index], forecast.quantiles[index], zero_probability
            )
        return forecast

    @cached_property
    def _zero_probabilities(self) -> list[FloatArray | None]:  # by origin
        task = self.windows.task
        values, seasons = task.dataset.values, task.dataset.seasons
        return [
            estimate_zero_probability(values[:, : origin + 1], seasons, steps)
            for origin, steps in zip(task.origins, task.steps, strict=True)
        ]

    def _select_sources(self, target_name: str) -> list[tuple[int, ScaledWindows, int]]:
        """Return (index in `residual_tasks`, windows, target index) of those with the target."""
        return [
            (index, windows, windows.task.dataset.targets.index(target_name))
            for index, windows in self.sources.items()
            if target_name in windows.task.dataset.targets
        ]

    def _build_estimator(self, target_name: str) -> RollingConformal:
        times, series, leads = [], [], []
        for _, windows, target in self._select_sources(target_name):
            source = windows.task
            is_scored = np.isfinite(source.actuals[..., target]) & (windows.scale[..., target] > 0)
            steps = _convert_steps(source, self.windows.task)
            times.append(np.where(is_scored, steps[:, None], -1).ravel())
            series.append(np.indices(is_scored.shape)[1].ravel())
            leads.append(windows.leads[..., target].ravel())
        task = self.windows.task
        return RollingConformal(
            np.concatenate(times),
            np.concatenate(series),
            np.concatenate(leads),
            np.array(task.origins),
            task.horizon,
        )

    def _estimate_quantiles(
        self, target_name: str, results: Sequence[FitResult | None]
    ) -> ResidualQuantiles:
        residuals = np.concatenate(
            [
                windows.compute_residuals(results[index], target).reshape(-1, windows.task.horizon)
                for index, windows, target in self._select_sources(target_name)
            ]
        )  # (window, horizon)
        sign_products = np.full_like(residuals, np.nan)
        sign_products[:, 1:] = np.sign(residuals[:, 1:]) * np.sign(residuals[:, :-1])
        estimator = self.estimators[target_name]
        estimate = estimator.estimate_quantiles(residuals.ravel(), sign_products.ravel())
        is_missing = np.isnan(estimate.unit_quantiles)
        return ResidualQuantiles(
            np.where(is_missing, self.random_walk.unit_quantiles, estimate.unit_quantiles),
            np.where(is_missing[:, 0], self.random_walk.power, estimate.power),
        )


def _convert_steps(source: Task, task: Task) -> IntArray:
    """Return the steps of `source` as indices of the time axis of `task`.

    The axes differ if the final fit of `forecast` selects another calendar than its backtest.
    """
    source_dataset, dataset = source.dataset, task.dataset
    if (source_dataset.frequency.label, source_dataset.seasons) == (
        dataset.frequency.label,
        dataset.seasons,
    ):
        return source.steps
    source_times = source_dataset.times[0, np.minimum(source.steps, source_dataset.length - 1)]
    return np.asarray(np.searchsorted(dataset.times[0], source_times))


def _compute_leads(task: Task) -> FloatArray:
    """Return (origin, series, horizon, target): the time since the last observation, at least 1.

    Its unit is the mean interval between observations, over which the scale measures a change.
    """
    values, origins = task.dataset.values, list(task.origins)
    is_observed = np.isfinite(values)
    latest = find_last_observed_indices(values)[:, origins].swapaxes(0, 1)
    interval_counts = is_observed.cumsum(axis=1)[:, origins].swapaxes(0, 1) - 1
    mean_interval = np.maximum(latest - is_observed.argmax(axis=1), 1) / interval_counts.clip(1)
    steps_since_latest = task.steps[:, None, :, None] - latest[:, :, None]
    return np.asarray(np.maximum(steps_since_latest / mean_interval[:, :, None], 1))
