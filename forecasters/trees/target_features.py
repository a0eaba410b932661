"""Lags and rolling statistics of the target. Each uses only the values up to a row's origin."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from forecasters.baselines import compute_absolute_changes
from forecasters.imputation import find_last_observed_indices
from forecasters.interface import FloatArray, History, IntArray
from forecasters.trees.rolling import RollingArray
from forecasters.trees.sampling import Rows

MIN_LEVEL_WINDOW = 4
SHORT_WINDOW = 3
MEAN_WINDOW_MULTIPLES = (1, 2, 4, 8, 16)  # all multiples are of the level window
SLOPE_LAG_MULTIPLES = (1, 4)
PROFILE_WINDOW_MULTIPLES = (1, 4, 16)
SCALE_WINDOW_MULTIPLE = 4
MIN_SCALE_WINDOW = 24
OVERALL_SCALE_WEIGHT = 0.25  # keeps the scale positive after a constant run
CYCLE_COUNTS = (1, 3, 8)  # of the means at one seasonal phase


@dataclass(frozen=True)
class TargetFeatures:
    """Features before scaling, with NaN where their observations are missing."""

    scale: FloatArray  # (row,): 0 if the series is constant up to the origin
    forecasts: FloatArray  # (forecast, row): simple forecasts, starting with the naive one
    levels: FloatArray  # (feature, row): other values of the target
    differences: FloatArray  # (feature, row): differences between values of the target
    unitless: FloatArray  # (feature, row)

    def normalize(self, center: FloatArray, scale: FloatArray) -> list[FloatArray]:
        """Return the (row,) features relative to `center`, in units of `scale`."""
        divisor = np.where(scale > 0, scale, np.nan)
        return [
            *((self.forecasts - center) / divisor),
            *((self.levels - center) / divisor),
            *(self.differences / divisor),
            *self.unitless,
        ]


class TargetFeatureExtractor:
    def __init__(self, history: History, lag_count: int) -> None:
        self.history = history
        self.lag_count = lag_count
        self.window = compute_level_window(history)
        values = history.values
        self.values = RollingArray(values)
        self.changes = RollingArray(compute_absolute_changes(values))
        self.is_zero = RollingArray(np.where(history.observed, values == 0, np.nan))
        self.first_observed_indices = history.observed.argmax(axis=1)
        self.last_observed_indices = find_last_observed_indices(values)
        self.last_nonzero_indices = find_last_observed_indices(np.where(values, values, np.nan))

    def extract(self, rows: Rows) -> TargetFeatures:
        origin_index = rows.series, rows.origin, rows.target
        last_value = self._get_values(rows, self.last_observed_indices[origin_index])
        windows = [SHORT_WINDOW, *(multiple * self.window for multiple in MEAN_WINDOW_MULTIPLES)]
        means = [self.values.compute_means(*origin_index, window) for window in windows]
        overall_mean = self.values.compute_means(*origin_index, self.history.length)
        lags = self._get_values(rows, rows.origin - np.arange(self.lag_count)[:, None])
        trends = self._compute_trends(rows)

        scale_window = max(SCALE_WINDOW_MULTIPLE * self.window, MIN_SCALE_WINDOW)
        overall_change = self.changes.compute_means(*origin_index, self.history.length)
        recent_change = self.changes.compute_means(*origin_index, scale_window)
        recent_change = np.where(np.isnan(recent_change), overall_change, recent_change)
        scale = recent_change + OVERALL_SCALE_WEIGHT * (overall_change - recent_change)

        forecasts = [last_value, *means, overall_mean, *(last_value + trend for trend in trends)]
        levels = [*lags[1:], np.zeros(len(rows))]  # the latter gives the level relative to scale
        differences = [
            *trends,
            last_value - self._get_values(rows, rows.origin - 1),
            self.changes.compute_means(*origin_index, self.window),
            overall_change,
        ]
        for period in self.history.seasons:
            times = rows.time - self._compute_aligned_lags(rows, period)  # (cycle, row)
            profile = self._compute_profile(rows, times)
            forecasts += self._compute_seasonal_forecasts(rows, times, last_value)
            differences.append(profile)
            if period == self.history.seasons[0]:
                forecasts += (
                    self.values.compute_means(*origin_index, multiple * self.window) + profile
                    for multiple in PROFILE_WINDOW_MULTIPLES
                )
            else:
                exact_lags = compute_seasonal_lags(rows.step, period)
                levels.append(self._get_values(rows, rows.time - exact_lags))

        last_nonzero = self.last_nonzero_indices[origin_index]
        unitless = [
            rows.step,
            self.is_zero.compute_means(*origin_index, scale_window),
            np.where(last_nonzero < 0, np.nan, rows.origin - last_nonzero),
        ]
        return TargetFeatures(
            np.nan_to_num(scale), *map(np.array, (forecasts, levels, differences, unitless))
        )

    def _compute_aligned_lags(self, rows: Rows, period: float) -> IntArray:
        """Return (cycle, row) lags. A year of days is rounded to 364, to keep the weekday."""
        lags = compute_seasonal_lags(rows.step, period, np.arange(CYCLE_COUNTS[-1])[:, None])
        season = self.history.season
        if period <= 2 * season:
            return lags
        cycle_counts = np.maximum(np.round(lags / season), np.ceil(rows.step / season))
        return cycle_counts.astype(np.int64) * season

    def _compute_seasonal_forecasts(
        self, rows: Rows, times: IntArray, last_value: FloatArray
    ) -> list[FloatArray]:
        """Return means of the values at `times`, also shifted by the change in level since then."""
        values, origins = self._get_values(rows, times), times - rows.step
        level = self._compute_levels(rows, rows.origin)
        level_changes = level - self._compute_levels(rows, origins)
        value_changes = last_value - self._get_values(rows, origins)
        means: list[FloatArray] = []
        for forecasts in (values, values + level_changes, values + value_changes):
            means += average_latest_cycles(forecasts, CYCLE_COUNTS)
        return means

    def _compute_profile(self, rows: Rows, times: IntArray) -> FloatArray:
        """Return the mean deviation of the values at `times` from the centered level."""
        window_ends = np.minimum(times + self.window // 2, rows.origin)
        deviations = self._get_values(rows, times) - self._compute_levels(rows, window_ends)
        [profile] = average_latest_cycles(deviations, [len(deviations)])
        return profile

    def _compute_trends(self, rows: Rows) -> list[FloatArray]:
        """Return the change up to the forecast step at the drift, then at each recent slope."""
        first_indices = self.first_observed_indices[rows.series, rows.target]
        last_indices = self.last_observed_indices[rows.series, rows.origin, rows.target]
        change = self._get_values(rows, last_indices) - self._get_values(rows, first_indices)
        drift = change / np.maximum(last_indices - first_indices, 1)
        level, slopes = self._compute_levels(rows, rows.origin), [drift]
        for lag in (multiple * self.window for multiple in SLOPE_LAG_MULTIPLES):
            slope = (level - self._compute_levels(rows, rows.origin - lag)) / lag
            slopes.append(np.where(np.isnan(slope), drift, slope))
        return [slope * rows.step for slope in slopes]

    def _compute_levels(self, rows: Rows, time: IntArray) -> FloatArray:
        return self.values.compute_means(rows.series, time, rows.target, self.window)

    def _get_values(self, rows: Rows, time: IntArray) -> FloatArray:
        return self.values.get_values(rows.series, time, rows.target)


def compute_level_window(history: History) -> int:
    """Return the window whose mean is the current level: whole cycles of the shortest season."""
    return history.season * math.ceil(MIN_LEVEL_WINDOW / history.season)


def compute_seasonal_lags(
    step: IntArray, period: float, cycle_index: IntArray | int = 0
) -> IntArray:
    """Return the lag from a forecast step to its phase. Cycle 0 ends at the origin."""
    return np.round((np.ceil(step / period) + cycle_index) * period).astype(np.int64)


def average_latest_cycles(values: FloatArray, cycle_counts: Sequence[int]) -> list[FloatArray]:
    """Return, for each count, the (row,) mean of that many leading cycles of (cycle, row) `values`.

    A NaN does not count as a cycle. The mean is NaN if a row has no other value.
    """
    sums = np.zeros((len(cycle_counts), values.shape[1]))
    limits, counts = np.array(cycle_counts, np.int8)[:, None], np.zeros(values.shape[1], np.int8)
    for cycle in values:
        is_observed = np.isfinite(cycle)
        counts += is_observed
        np.add(sums, cycle, out=sums, where=is_observed & (counts <= limits))
    with np.errstate(invalid="ignore"):
        return list(sums / np.minimum(counts, limits))
