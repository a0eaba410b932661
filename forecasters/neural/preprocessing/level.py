"""The local level: a rolling mean that is subtracted from a window's inputs and targets."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from forecasters.interface import BoolArray, FloatArray, IntArray
from forecasters.neural.preprocessing.array_ops import (
    compute_masked_mean,
    compute_masked_std,
    compute_rolling_mean,
)

SAMPLED_OFFSET_COUNT = 6
SAMPLED_ORIGIN_COUNT = 2_000  # approximate
MAX_STATIONARY_STD_RATIO = 0.25  # of the rolling mean to the values
MIN_STATIONARY_WINDOW_COUNT = 8


@dataclass(frozen=True)
class LocalLevel:
    window_sizes: IntArray  # (series, 1, target)

    @classmethod
    def fit(
        cls, filled: FloatArray, values: FloatArray, horizon: int, max_window_size: int
    ) -> Self:
        """Select the power of two whose rolling mean of `filled` best forecasts `values`."""
        candidates = 2 ** np.arange(max_window_size.bit_length())
        errors = [
            compute_rms_deviation(compute_rolling_mean(filled, int(size)), values, horizon)
            for size in candidates
        ]
        return cls(candidates[np.argmin(errors, axis=0)])

    def transform(self, filled: FloatArray) -> FloatArray:
        """Return the level at every origin, (series, time, target)."""
        level = filled
        for size in np.unique(self.window_sizes):
            level = np.where(self.window_sizes == size, compute_rolling_mean(filled, size), level)
        return level


def detect_stationarity(filled: FloatArray, values: FloatArray, window_size: int) -> BoolArray:
    """Return (series, 1, target): whether the mean of `window_size` steps is nearly constant.

    A short series never is: it reverts to its own mean by construction.
    """
    observation_counts = np.isfinite(values).cumsum(axis=1)
    has_full_window = np.isfinite(values) & (observation_counts >= window_size)
    means = np.where(has_full_window, compute_rolling_mean(filled, window_size), np.nan)
    is_constant = compute_masked_std(means) < MAX_STATIONARY_STD_RATIO * compute_masked_std(values)
    is_long = observation_counts[:, -1:] >= MIN_STATIONARY_WINDOW_COUNT * window_size
    return np.asarray(is_constant & is_long)


def compute_rms_deviation(level: FloatArray, values: FloatArray, max_offset: int) -> FloatArray:
    """Return the root mean square of `values[t + offset] - level[t]`, as (series, 1, target).

    The origins `t` are subsampled, as are the offsets from 1 to `max_offset` (from -1 if it is
    negative). Origins at which `values` is NaN are excluded.
    """
    length = values.shape[1]
    offsets = np.linspace(np.sign(max_offset), max_offset, SAMPLED_OFFSET_COUNT)
    origins = np.arange(length)[:: -max(length // SAMPLED_ORIGIN_COUNT, 1)]
    indices = origins[:, None] + np.unique(offsets.round().astype(int))  # (origin, offset)
    is_in_range = (indices >= 0) & (indices < length)
    origin_indices = np.broadcast_to(origins[:, None], indices.shape)[is_in_range]
    observed_level = np.where(np.isnan(values), np.nan, level)
    deviations = values[:, indices[is_in_range]] - observed_level[:, origin_indices]
    return np.sqrt(compute_masked_mean(deviations**2))
