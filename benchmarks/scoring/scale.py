"""Scales of a series at each origin, from its changes up to that origin. All are O(length)."""

from dataclasses import dataclass

import numpy as np

from benchmarks.data.task import Task
from benchmarks.scoring.nan_arithmetic import compute_nanmean, safe_divide
from forecasters.baselines import compute_absolute_changes
from forecasters.interface import FloatArray, IntArray

MAX_ERROR_RATIO = 4.0  # of a series' scaled naive error to the median series'
OUTLIER_RATIO = 5  # to the largest change that cannot be an outlier's
MAX_OUTLIERS = 3
CHANGES_PER_OUTLIER = 48  # a history may hold one outlier, and one more per this many changes
MIN_CHANGES_FOR_OUTLIERS = 7


def compute_change_scale(task: Task, lag: int = 1, exponent: int = 1) -> FloatArray:
    """Return (origin, series, target): the mean of `|change| ** exponent` within one phase."""
    changes = compute_absolute_changes(task.dataset.values, lag)
    changes **= exponent
    mean_values = safe_divide(np.nancumsum(changes, axis=1), np.isfinite(changes).cumsum(axis=1))
    return mean_values[:, list(task.origins)].swapaxes(0, 1)


def compute_training_std(task: Task) -> FloatArray:
    """Return (series, 1, target): the population std of the training data, or 1 if constant."""
    values = task.dataset.values[:, : task.last_training_index + 1]
    # Subtracting the minimum first gives a constant series a std of exactly 0.
    std = np.nanstd(values - np.nanmin(values, axis=1, keepdims=True), axis=1, keepdims=True)
    return np.where(std > 0, std, 1.0)


def compute_series_weights(naive_rmse: FloatArray, scale: FloatArray) -> FloatArray:
    """Return (series, target) weights for skill scores, from two (origin, series, target) arrays.

    A weight is 1, or less for an outlying series. A dormant series has a tiny scale, so its first
    real movement would dominate the panel. Beyond `MAX_ERROR_RATIO`, the weighted error of a
    series decays to that of the median series.
    """
    mean_values = compute_nanmean(safe_divide(naive_rmse, scale), axis=0)
    if not (positive_means := mean_values[mean_values > 0]).size:
        return np.ones_like(mean_values)
    # A median below one typical change is chance, and must not make other series outliers.
    median = max(np.quantile(positive_means, 0.5, method="lower"), 1.0)
    error_ratios = np.fmax(mean_values / median, MAX_ERROR_RATIO)
    return np.asarray(np.maximum((MAX_ERROR_RATIO / error_ratios) ** 2, 1 / error_ratios))


@dataclass(frozen=True)
class TrimmedScale:
    """Both arrays are (series, index, target), each from the values up to that time index."""

    mean_change: FloatArray  # without the outliers' changes
    min_outlier_change: FloatArray  # infinite where there is no outlier


def compute_trimmed_scale(values: FloatArray, indices: IntArray) -> TrimmedScale:
    """Return the mean absolute change without gross outliers, which cause two changes each."""
    changes = compute_absolute_changes(values)
    change_count = np.isfinite(changes).cumsum(axis=1)[:, indices]
    top_changes, other_total = _split_top_changes(
        np.nan_to_num(changes), indices, 2 * MAX_OUTLIERS + 1
    )
    reference_rank = 2 * np.minimum(1 + change_count // CHANGES_PER_OUTLIER, MAX_OUTLIERS)
    reference = np.take_along_axis(top_changes, reference_rank[None], axis=0)[0]
    has_reference = (reference > 0) & (change_count >= MIN_CHANGES_FOR_OUTLIERS)
    is_outlier = has_reference & (top_changes > OUTLIER_RATIO * reference)
    trimmed_total = other_total + top_changes.sum(axis=0, where=~is_outlier)
    return TrimmedScale(
        mean_change=safe_divide(trimmed_total, change_count - is_outlier.sum(axis=0)),
        min_outlier_change=top_changes.min(axis=0, where=is_outlier, initial=np.inf),
    )


def _split_top_changes(
    changes: FloatArray, indices: IntArray, rank_count: int
) -> tuple[FloatArray, FloatArray]:
    """Return the `rank_count` largest changes up to each time index, and the sum of the others.

    The shapes are (rank, series, index, target), descending, and (series, index, target).
    """
    top_changes = []
    for _ in range(rank_count):
        running_max = np.maximum.accumulate(changes, axis=1)
        top_changes.append(running_max[:, indices])
        # Each new maximum is replaced by the one it displaces, which leaves the next rank on top.
        changes = np.minimum(changes, np.pad(running_max[:, :-1], ((0, 0), (1, 0), (0, 0))))
    return np.stack(top_changes), changes.cumsum(axis=1)[:, indices]
