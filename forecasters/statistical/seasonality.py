"""Usable seasonal periods, an F test of seasonality, and classical seasonal indices."""

import warnings
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.stats import f_oneway

from forecasters.imputation import interpolate_gaps
from forecasters.interface import FloatArray
from forecasters.statistical.base import UnivariateSeries

MIN_CYCLE_COUNT = 2


def get_usable_seasons(series: UnivariateSeries) -> tuple[float, ...]:
    """Return the seasons with MIN_CYCLE_COUNT cycles of observations, in ascending order."""
    observation_count = np.count_nonzero(~np.isnan(series.values))
    return tuple(
        season
        for season in series.seasons
        if season >= 2 and observation_count >= MIN_CYCLE_COUNT * np.ceil(season)
    )


def get_min_period(series: UnivariateSeries) -> int:
    """Return the shortest usable season rounded to an integer, or 1 if there is none."""
    return round(min(get_usable_seasons(series), default=1))


def compute_seasonal_f_test_p_value(values: FloatArray, period: int) -> float:
    """Return the p-value of a one-way ANOVA of the first differences, grouped by phase."""
    differences = np.diff(values)
    with warnings.catch_warnings(action="ignore"):  # F is infinite for a noise-free season
        return float(f_oneway(*(differences[phase::period] for phase in range(period))).pvalue)


def interpolate_1d(values: FloatArray) -> FloatArray:
    return interpolate_gaps(values[None, :, None])[0, :, 0]


def compute_centered_moving_average(values: FloatArray, period: int) -> FloatArray:
    """Return the trend of a classical decomposition, with NaN in the first and last half cycle."""
    weights = np.full(period, 1 / period)
    if period % 2 == 0:
        weights = np.convolve(weights, [0.5, 0.5])
    margin = np.full(period // 2, np.nan)
    return np.concatenate([margin, np.convolve(values, weights, mode="valid"), margin])


@dataclass(frozen=True)
class SeasonalIndices:
    """A fixed seasonal pattern. The methods take `start`, the time index of their first value."""

    values: FloatArray  # (period,): step t has the seasonal index `values[t % period]`
    is_multiplicative: bool = False

    @classmethod
    def fit(cls, values: FloatArray, period: int, is_multiplicative: bool = False) -> Self:
        """Estimate the indices by classical decomposition, averaging observed values only."""
        if period == 1:
            return cls(np.zeros(1))
        trend = compute_centered_moving_average(interpolate_1d(values), period)
        detrended = values / trend - 1 if is_multiplicative else values - trend
        steps = np.flatnonzero(~np.isnan(detrended))
        totals = np.bincount(steps % period, detrended[steps], minlength=period)
        means = totals / np.maximum(np.bincount(steps % period, minlength=period), 1)
        if is_multiplicative:
            return cls((1 + means) / (1 + means.mean()), is_multiplicative)
        return cls(means - means.mean())

    @property
    def period(self) -> int:
        return len(self.values)

    def get_component(self, start: int, length: int) -> FloatArray:
        """Return the seasonal component of `length` consecutive steps."""
        return self.values[np.arange(start, start + length) % self.period]

    def deseasonalize(self, values: FloatArray, start: int = 0) -> FloatArray:
        seasonal = self.get_component(start, len(values))
        return values / seasonal if self.is_multiplicative else values - seasonal

    def reseasonalize(self, adjusted: FloatArray, start: int = 0) -> FloatArray:
        seasonal = self.get_component(start, len(adjusted))
        return adjusted * seasonal if self.is_multiplicative else adjusted + seasonal

    def fill_gaps(self, values: FloatArray, start: int = 0) -> FloatArray:
        """Fill gaps by linear interpolation of the seasonally adjusted values."""
        interpolated = self.reseasonalize(interpolate_1d(self.deseasonalize(values, start)), start)
        return np.where(np.isnan(values), interpolated, values)


def interpolate_seasonally(values: FloatArray, period: int) -> FloatArray:
    """Fill the gaps of a training series using its own additive seasonal indices."""
    if not np.isnan(values).any():
        return values
    return SeasonalIndices.fit(values, period).fill_gaps(values)
