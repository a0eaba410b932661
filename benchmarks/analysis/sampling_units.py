"""The sampling units of a task, and the variance of a sum over its windows.

Overlapping windows share actuals, and series share shocks. So windows are summed per origin time
(Driscoll and Kraay), and those sums get a HAC variance: the equal-weighted cosine (EWC) estimator
of Lazarus, Lewis, Stock and Watson (2018).
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np

from benchmarks.analysis.correlation import RecentSeries, compute_series_correlation
from benchmarks.analysis.window_errors import WindowErrors
from benchmarks.store.manifest import TaskRecord
from forecasters.interface import BoolArray, FloatArray, IntArray

MIN_SAMPLE_SIZE = 3
MAX_COSINE_COUNT = 31  # lower frequencies alone are robust to longer autocorrelation


@dataclass(frozen=True)
class VarianceEstimator:
    """Projects each unit's influence on a score onto terms whose squares sum to its variance."""

    sample_size: float  # the effective number of independent units
    project: Callable[[FloatArray], FloatArray]  # (model, unit) → (model, term)


@dataclass(frozen=True)
class SamplingUnits:
    """The units that a task's windows are clustered into: origin times or series."""

    windows: WindowErrors
    unit: Literal["origin", "series"]
    origin_steps: IntArray  # (origin, 1 or series): each origin on a time axis that all share
    horizon: int
    correlation: float = 0.0  # between two series, where series are the units

    @cached_property
    def _clusters(self) -> tuple[IntArray, IntArray]:
        """The distinct origin steps, and the index among them of each (origin, series)."""
        steps = np.broadcast_to(self.origin_steps, self.windows.scale.shape[:2])
        unique_steps, cluster_index = np.unique(steps, return_inverse=True)
        return unique_steps, cluster_index.ravel()

    def sum_by_unit(self, values: FloatArray) -> FloatArray:
        """Sum (model, origin, series, target) `values` to (model, unit), ignoring NaN."""
        if self.unit == "series":
            return np.asarray(np.nansum(values, axis=(1, 3)))
        rows = np.nansum(values, axis=3).reshape(len(values), -1)
        return np.stack([np.bincount(self._clusters[1], row) for row in rows])

    def build_variance_estimator(
        self, is_scored: BoolArray, weights: FloatArray | None = None
    ) -> VarianceEstimator:
        """Return the estimator for the windows where `is_scored`, of which there is at least one.

        `is_scored` has shape (origin, series, target). `weights`, the denominators of a weighted
        metric, has shape (model, origin, series, target).
        """
        (window_counts,) = self.sum_by_unit(is_scored[None].astype(float))
        if self.unit == "series":
            series_count = float(np.count_nonzero(window_counts))
            if weights is not None:  # Kish: a few large series count as few, among many small ones
                series_weights = self.sum_by_unit(weights).max(axis=0)
                series_count = series_weights.sum() ** 2 / (series_weights**2).sum()
            return build_equicorrelated_estimator(series_count, self.correlation)
        steps = self._clusters[0]
        sample_size = count_independent_windows(steps, window_counts, self.horizon)
        cosine_count = min(round(sample_size) - 1, MAX_COSINE_COUNT)
        basis = _build_cosine_basis(window_counts, cosine_count)
        if cosine_count:  # overlap damps the higher frequencies, which would bias the variance down
            counts = window_counts[:, None]
            expected = _compute_overlap_variance(steps, counts, self.horizon)
            estimated = _compute_overlap_variance(steps, counts * basis, self.horizon)
            basis *= np.sqrt(expected / estimated)
        return VarianceEstimator(cosine_count + 1, lambda influence: influence @ basis)


def build_equicorrelated_estimator(unit_count: float, correlation: float) -> VarianceEstimator:
    """Return the estimator for units with a mean `correlation`, by Kish's effective sample size."""
    design_effect = 1 + (unit_count - 1) * correlation
    # The sample variance of correlated units omits the variance that they share.
    inflation = unit_count / max(unit_count - 1, 1) * design_effect / (1 - correlation)
    return VarianceEstimator(
        unit_count / design_effect, lambda influence: influence * np.sqrt(inflation)
    )


def count_independent_windows(
    origin_steps: IntArray, window_counts: FloatArray, horizon: int
) -> float:
    """Return Kish's effective sample size of overlapping windows."""
    variance = _compute_overlap_variance(origin_steps, window_counts[:, None], horizon)
    return float(window_counts.sum() ** 2 / variance)


def _compute_overlap_variance(origin_steps: IntArray, weights: FloatArray, horizon: int) -> float:
    """Return the total variance of weighted sums of standardized windows, one sum per column.

    The correlation of two windows is assumed to be the fraction by which they overlap.
    """
    edges = np.concatenate([origin_steps, origin_steps + horizon])
    order = np.argsort(edges)
    active_window_weights = np.cumsum(np.concatenate([weights, -weights])[order], axis=0)[:-1]
    return float((active_window_weights**2).sum(axis=1) @ np.diff(edges[order]) / horizon)


def _build_cosine_basis(window_counts: FloatArray, cosine_count: int) -> FloatArray:
    """Return the (unit, cosine) DCT-II basis, orthonormal under the weights `window_counts`."""
    weights = window_counts / window_counts.sum()
    midpoints = np.cumsum(weights) - weights / 2
    cosines = np.cos(np.pi * np.outer(midpoints, np.arange(cosine_count + 1)))
    upper_triangular = np.linalg.qr(cosines * np.sqrt(weights)[:, None], mode="r")
    return np.asarray((cosines @ np.linalg.pinv(upper_triangular))[:, 1:])


def select_sampling_units(
    task: TaskRecord, windows: WindowErrors, load_series: Callable[[], RecentSeries]
) -> SamplingUnits:
    """Return origins as the units, or series if there are too few independent origins."""
    origin_indices = np.array(task.origins)
    steps, times = origin_indices[:, None], windows.origin_times
    horizon = task.total_horizon  # a window's errors include the shocks during its gap
    effective_window_count = count_independent_windows(
        origin_indices, np.ones(len(origin_indices)), horizon
    )
    if round(effective_window_count) < MIN_SAMPLE_SIZE <= task.series:
        correlation = compute_series_correlation(load_series())
        return SamplingUnits(windows, "series", steps, horizon, correlation)
    if not windows.has_shared_time_axis:
        steps = np.rint((times - times.min()) / load_series().step_length).astype(np.int64)
    return SamplingUnits(windows, "origin", steps, horizon)
