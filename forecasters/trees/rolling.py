"""Lags and rolling means at arbitrary indices of a (series, time, channel) array."""

from functools import cached_property

import numpy as np

from forecasters.interface import FloatArray, IntArray

type ArrayIndex = tuple[IntArray | int | slice, ...]


class RollingArray:
    """Index arguments are broadcast against each other. A step before the first is missing."""

    def __init__(self, values: FloatArray) -> None:
        self.values = values

    def get_values(self, series: IntArray, time: IntArray, channel: IntArray | int) -> FloatArray:
        return np.where(time < 0, np.nan, self.values[series, np.maximum(time, 0), channel])

    def compute_means(
        self, series: IntArray, time: IntArray, channel: IntArray | int, window: int
    ) -> FloatArray:
        """Return the mean of the observations in the `window` steps up to `time`; NaN if none."""
        stop = series, np.maximum(time + 1, 0), channel
        if time.size > self.values.size:  # cheaper to compute every mean, and index only once
            starts = np.maximum(np.arange(self.values.shape[1] + 1) - window, 0)
            return np.asarray(self._compute_window_means(np.s_[:, starts], np.s_[:, :])[stop])
        start = series, np.maximum(time + 1 - window, 0), channel
        return self._compute_window_means(start, stop)

    def _compute_window_means(self, start: ArrayIndex, stop: ArrayIndex) -> FloatArray:
        with np.errstate(invalid="ignore"):
            sums = self._sums[stop] - self._sums[start]
            return np.asarray(sums / (self._counts[stop] - self._counts[start]))

    @cached_property
    def _sums(self) -> FloatArray:
        addends = np.where(np.isnan(self.values), 0.0, self.values)
        return np.cumulative_sum(addends, axis=1, include_initial=True)

    @cached_property
    def _counts(self) -> IntArray:
        is_observed = ~np.isnan(self.values)
        return np.cumulative_sum(is_observed, axis=1, dtype=np.int32, include_initial=True)
