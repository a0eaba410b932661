"""Cross-sectional correlation between series and between tasks, from their recent changes."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations

import numpy as np

from benchmarks.scoring.nan_arithmetic import compute_nanmean, safe_divide
from forecasters.interface import FloatArray, IntArray

CHANGE_COUNT = 250  # per series
MAX_PAIRWISE_SERIES = 200
MAX_CORRELATION = 0.99
MIN_TASK_CORRELATION_Z_SCORE = 3.0


@dataclass(frozen=True)
class RecentSeries:
    """The last `CHANGE_COUNT + season` steps of a task's series."""

    values: FloatArray  # (series, target, step)
    times: IntArray  # (series, step): seconds, or step numbers
    season: int

    @cached_property
    def step_length(self) -> float:
        """In the unit of `times`. The mean over a few steps, since months differ in length."""
        last_times = self.times[:, -13:]
        return float(np.median(np.diff(last_times).mean(axis=1)))

    @cached_property
    def changes(self) -> FloatArray:
        """(series, target, change): seasonally differenced one-step changes, as z-scores."""
        changes = np.diff(self.values)
        if 1 < self.season < changes.shape[-1] // 2:
            changes = changes[..., self.season :] - changes[..., : -self.season]
        centered = changes - compute_nanmean(changes, axis=-1)[..., None]
        return safe_divide(centered, np.sqrt(compute_nanmean(centered**2, axis=-1))[..., None])

    @property
    def change_times(self) -> IntArray:
        return self.times[:, -self.changes.shape[-1] :]


def compute_series_correlation(series: RecentSeries) -> float:
    """Return a bound on the mean correlation between two series' losses at the same time.

    Series that move against each other have a mean correlation near zero and still share their
    large errors, which the mean squared correlation measures.
    """
    time_index = np.unique(series.change_times, return_inverse=True)[1]
    estimates = (
        _compute_mean_correlation(series.changes, time_index),
        _compute_mean_squared_correlation(series.changes, time_index),
    )
    return float(np.clip(max(estimates), 0, MAX_CORRELATION))


def _compute_mean_correlation(changes: FloatArray, time_index: IntArray) -> float:
    target_count = changes.shape[1]
    cell_index = time_index[:, None] * target_count + np.arange(target_count)[:, None]
    is_observed = np.isfinite(changes)
    cell_index, values = cell_index[is_observed], changes[is_observed]
    counts = np.bincount(cell_index)
    # The square of a sum, less the squares, is the sum over all ordered pairs.
    product_sum = (np.bincount(cell_index, values) ** 2).sum() - (values**2).sum()
    return float(product_sum / max((counts * (counts - 1)).sum(), 1))


def _compute_mean_squared_correlation(changes: FloatArray, time_index: IntArray) -> float:
    """Return the mean product of the correlations in two halves of the data.

    Unlike the square of one sample correlation, the product has no upward bias from noise.
    """
    rows = np.unique(np.linspace(0, len(changes) - 1, MAX_PAIRWISE_SERIES).astype(int))
    column_index = np.unique(time_index[rows], return_inverse=True)[1]
    aligned = np.full((len(rows), column_index.max() + 1, changes.shape[1]), np.nan)
    aligned[np.arange(len(rows))[:, None], column_index] = changes[rows].swapaxes(1, 2)
    is_early = np.arange(aligned.shape[1]) <= np.median(column_index)
    early, late = (
        _compute_correlations(aligned[:, half].reshape(len(rows), -1))
        for half in (is_early, ~is_early)
    )
    products = (early * late)[np.triu_indices(len(rows), k=1)]
    return float(np.nan_to_num(compute_nanmean(products)))


def _compute_correlations(z_scores: FloatArray) -> FloatArray:
    """Return (row, row) correlations, each over the columns that both rows have."""
    values, is_observed = np.nan_to_num(z_scores), np.isfinite(z_scores).astype(float)
    square_sums = values**2 @ is_observed.T
    return safe_divide(values @ values.T, np.sqrt(square_sums * square_sums.T))


def compute_task_correlations(tasks: Sequence[RecentSeries]) -> FloatArray:
    """Return (task, task): the absolute correlations of mean changes, 0 unless significant."""
    means = [_compute_mean_change_by_time(task) for task in tasks]
    correlations = np.eye(len(tasks))
    for first, second in combinations(range(len(tasks)), 2):
        _, *indices = np.intersect1d(means[first][0], means[second][0], return_indices=True)
        pair = np.stack([means[first][1][indices[0]], means[second][1][indices[1]]])
        correlation = abs(_compute_correlations(pair)[0, 1])
        if correlation * np.sqrt(pair.shape[1]) > MIN_TASK_CORRELATION_Z_SCORE:
            correlations[first, second] = correlations[second, first] = correlation
    return correlations


def _compute_mean_change_by_time(series: RecentSeries) -> tuple[IntArray, FloatArray]:
    is_observed = np.isfinite(series.changes)
    all_times = np.broadcast_to(series.change_times[:, None], is_observed.shape)
    times, time_index = np.unique(all_times[is_observed], return_inverse=True)
    return times, np.bincount(time_index, series.changes[is_observed]) / np.bincount(time_index)
