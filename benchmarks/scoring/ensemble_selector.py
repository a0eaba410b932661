"""Select an ensemble's weights at an origin, from the forecast windows that ended by then."""

import math
from collections.abc import Sequence
from dataclasses import fields

import numpy as np

from benchmarks.data.task import Task
from benchmarks.scoring.ensemble_losses import LossFactory, build_loss_factory
from benchmarks.scoring.greedy_selection import compute_prior_weights, select_greedy_weights
from benchmarks.scoring.metrics import MetricInputs
from benchmarks.scoring.scale import compute_change_scale
from benchmarks.scoring.scorer import Scorer
from benchmarks.store.fit_result import BacktestForecasts
from forecasters.interface import BoolArray, FloatArray, IntArray

MAX_SAMPLED_WINDOWS = 4_000  # per task
MAX_SAMPLED_VALUES = 200_000
MIN_SAMPLED_WINDOWS = 100


class EnsembleSelector:
    """Holds a sample of the windows of `tasks`, which share a time axis."""

    def __init__(self, tasks: Sequence[Task], metric: str) -> None:
        self.metric = metric
        self._scorers = [Scorer(task) for task in tasks]
        self._rows = [_sample_windows(task) for task in tasks]
        self._windows = self._gather_windows([task.actuals for task in tasks])
        scales, steps = [], []
        for task, rows in zip(tasks, self._rows, strict=True):
            # Not `Scorer.scale`, whose series weights depend on later windows.
            scale = compute_change_scale(task)
            scales.append(scale.ravel()[rows])
            steps.append(task.steps[np.unravel_index(rows, scale.shape)[0]])
        self._scale, self._steps = np.concatenate(scales), np.concatenate(steps)
        self._series_count = len(tasks[0].dataset.ids) * len(tasks[0].dataset.targets)

    def sample_forecasts(self, means: Sequence[FloatArray]) -> FloatArray:
        """Return (window, horizon), from a model's point forecasts of each task."""
        return self._gather_windows(means).forecast

    def select_weights(
        self, forecasts: FloatArray, is_baseline: BoolArray, origins: Sequence[int]
    ) -> list[FloatArray]:
        """Return (member,) weights by origin, from each member's result of `sample_forecasts`."""
        build_losses = build_loss_factory(self.metric, self._windows, self._scale, forecasts)
        return [self._select_at_origin(build_losses, is_baseline, origin) for origin in origins]

    def _select_at_origin(
        self, build_losses: LossFactory, is_baseline: BoolArray, origin: int
    ) -> FloatArray:
        has_ended = self._steps[:, -1] <= origin
        rows = np.flatnonzero(has_ended & np.isfinite(self._windows.observed_counts))
        if not len(rows):
            return compute_prior_weights(is_baseline)
        compute_losses = build_losses(rows)
        if not compute_losses(np.zeros(len(is_baseline))).any():  # the metric is undefined or 0
            return compute_prior_weights(is_baseline)
        steps = self._steps[rows]
        disjoint_count = self._series_count * len(np.unique(steps)) / steps.shape[1]
        return select_greedy_weights(compute_losses, is_baseline, min(disjoint_count, len(rows)))

    def _gather_windows(self, means: Sequence[FloatArray]) -> MetricInputs:
        parts = [
            scorer.build_metric_inputs(BacktestForecasts(mean)).select_windows(rows)
            for scorer, mean, rows in zip(self._scorers, means, self._rows, strict=True)
        ]
        arrays = {
            field.name: np.concatenate([getattr(part, field.name) for part in parts])
            for field in fields(MetricInputs)
            if field.name != "quantiles"
        }
        return MetricInputs(quantiles=None, **arrays)


def _sample_windows(task: Task) -> IntArray:
    """Return ascending window indices. They depend on the task's shape, and not on its values."""
    window_count = math.prod(task.forecast_shape) // task.horizon
    limit = np.clip(MAX_SAMPLED_VALUES // task.horizon, MIN_SAMPLED_WINDOWS, MAX_SAMPLED_WINDOWS)
    rows = np.random.default_rng(0).choice(window_count, min(window_count, limit), replace=False)
    return np.sort(rows)
