"""Seasonal profiles: an exponentially weighted mean of the cycles, denoised by a Wiener filter."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np

from forecasters.imputation import interpolate_gaps
from forecasters.interface import FloatArray, IntArray
from forecasters.neural.preprocessing.array_ops import (
    MIN_DENOMINATOR,
    compute_rolling_mean,
    compute_started_mask,
    shift_values,
)
from forecasters.neural.preprocessing.time_features import DAYS_PER_COMMON_YEAR, TimeFeatures

MIN_CYCLE_COUNT = 2
MAX_CYCLE_COUNT = 200
MIN_DECAY_SPAN = 3  # in cycles
DECAY_SPAN_FRACTION = 0.25  # of a series' cycle count


@dataclass(frozen=True)
class SeasonalProfile:
    period: float
    uses_day_of_year: bool  # keeps the phase of a fixed-date holiday across leap years
    effects: FloatArray  # (series, phase, target)

    @classmethod
    def fit(cls, values: FloatArray, time_features: TimeFeatures, period: float) -> Self:
        """Fit to `values`. The profile is 0 for a series with too few observations."""
        uses_day_of_year = time_features.is_annual_by_date(period)
        phases = _compute_phases(time_features, period, uses_day_of_year)
        phase_count = DAYS_PER_COMMON_YEAR if uses_day_of_year else round(period)
        cycles = _group_by_cycle(_remove_trend(values, round(period)), phases, period, phase_count)
        effects = _compute_denoised_mean(cycles, _compute_recency_weights(cycles))
        observation_counts = np.isfinite(values).sum(axis=1, keepdims=True)
        has_min_cycles = observation_counts >= MIN_CYCLE_COUNT * period
        return cls(period, uses_day_of_year, np.where(has_min_cycles, effects, 0.0))

    def predict(self, time_features: TimeFeatures) -> FloatArray:
        """Return the seasonal component, (series, time, target)."""
        phases = _compute_phases(time_features, self.period, self.uses_day_of_year)
        return self.effects[np.arange(len(self.effects))[:, None], phases]


def _compute_phases(time_features: TimeFeatures, period: float, uses_day_of_year: bool) -> IntArray:
    if uses_day_of_year:
        return time_features.compute_day_of_year()
    return time_features.compute_phase(period)


def _remove_trend(values: FloatArray, period: int) -> FloatArray:
    """Subtract a centered moving average of `period` steps, extrapolated linearly to the origin.

    The first half period of each series is NaN.
    """
    half_width = period // 2
    means = compute_rolling_mean(interpolate_gaps(values), period)
    if period % 2 == 0:
        means = (means + shift_values(means, 1)) / 2
    slope_length = max(min(period, values.shape[1] - period - 1), 1)
    slope = (means[:, -1:] - means[:, -1 - slope_length : -slope_length]) / slope_length
    extrapolation = means[:, -1:] + slope * np.arange(1, half_width + 1)[:, None]
    trend = np.concatenate([means[:, half_width:], extrapolation], axis=1)
    steps_since_start = np.cumsum(compute_started_mask(values), axis=1)
    return np.where(steps_since_start > half_width, values - trend, np.nan)


def _group_by_cycle(
    values: FloatArray, phases: IntArray, period: float, phase_count: int
) -> FloatArray:
    """Return the mean of `values` per (series, cycle, phase, target); NaN for an empty cell.

    Cycles are in chronological order, and the last one ends at the origin.
    """
    series_count, length, target_count = values.shape
    cycle_ages = (np.arange(length)[::-1] // period).astype(np.int64)  # 0 for the last cycle
    cycle_count = min(cycle_ages[0] + 1, MAX_CYCLE_COUNT)
    is_included = np.isfinite(values) & (cycle_ages < cycle_count)[:, None]
    series, time, target = np.nonzero(is_included)
    cycle = cycle_count - 1 - cycle_ages[time]
    phase = np.broadcast_to(phases, (series_count, length))[series, time]
    shape = (series_count, cycle_count, phase_count, target_count)
    cell_indices = np.ravel_multi_index((series, cycle, phase, target), shape)
    sums = np.bincount(cell_indices, values[series, time, target], minlength=math.prod(shape))
    with np.errstate(invalid="ignore"):
        return np.asarray(sums / np.bincount(cell_indices, minlength=len(sums))).reshape(shape)


def _compute_recency_weights(cycles: FloatArray) -> FloatArray:
    """Return weights (series, cycle, 1, target) that decay exponentially with a cycle's age."""
    cycle_counts = np.isfinite(cycles).any(axis=2, keepdims=True).sum(axis=1, keepdims=True)
    decay = 1 - 1 / np.maximum(cycle_counts * DECAY_SPAN_FRACTION, MIN_DECAY_SPAN)
    return np.asarray(decay ** np.arange(cycles.shape[1])[::-1, None, None])


def _compute_denoised_mean(cycles: FloatArray, recency_weights: FloatArray) -> FloatArray:
    """Return the weighted mean cycle, with each harmonic scaled by `1 - noise power / power`."""
    weights = np.where(np.isfinite(cycles), recency_weights, 0.0)
    weights = weights / np.maximum(weights.sum(axis=1, keepdims=True), MIN_DENOMINATOR)
    mean = np.nansum(weights * cycles, axis=1)  # (series, phase, target)

    # The squares of the scaled residuals sum to the sampling variance of the weighted mean.
    inverse_sample_size = (weights**2).sum(axis=1, keepdims=True)  # Kish's effective sample size
    bias_correction = np.maximum(1 - inverse_sample_size, 0.25)
    residual_scale = np.sqrt(weights * inverse_sample_size / bias_correction)
    residuals = np.nan_to_num(cycles - mean[:, None]) * residual_scale
    noise_power = _smooth_spectrum((np.abs(np.fft.rfft(residuals, axis=2)) ** 2).sum(axis=1))

    harmonics = np.fft.rfft(mean, axis=1)
    power = _smooth_spectrum(np.abs(harmonics) ** 2)
    gain = np.maximum(power - noise_power, 0) / np.maximum(power, MIN_DENOMINATOR)
    gain[:, 0] = 0  # a profile has zero mean
    return np.fft.irfft(harmonics * gain, n=mean.shape[1], axis=1)


def _smooth_spectrum(spectrum: FloatArray) -> FloatArray:
    """Average the power of harmonic `k` over the harmonics within `k // 4` of it."""
    harmonics = np.arange(spectrum.shape[1])
    starts = harmonics - harmonics // 4
    stops = np.minimum(harmonics + harmonics // 4 + 1, len(harmonics))
    sums = np.pad(np.cumsum(spectrum, axis=1), ((0, 0), (1, 0), (0, 0)))
    return np.asarray((sums[:, stops] - sums[:, starts]) / (stops - starts)[:, None])
