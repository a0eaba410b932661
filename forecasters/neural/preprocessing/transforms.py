"""Invertible transforms of (series, time, target) arrays: log, differencing and scaling."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from forecasters.interface import BoolArray, FloatArray, IntArray
from forecasters.neural.preprocessing.array_ops import (
    compute_masked_mean,
    compute_masked_std,
    replace_zero_scale,
    shift_values,
)
from forecasters.neural.preprocessing.channels import Float32Array

NEAR_ZERO_FRACTION = 0.02  # of the median; the logarithms of smaller values would be outliers
MIN_NON_SEASONAL_LOG_LENGTH = 50
LOG_RANGE_FACTOR = 2.0  # the transform is logarithmic from minimum / factor to maximum * factor


@dataclass(frozen=True)
class LogTransformer:
    """A logarithm with linear tails below `lower` and above `upper`.

    The tails keep later non-positive values finite, and prevent overflow in the inverse.
    All fields are (series, 1, target).
    """

    is_enabled: BoolArray
    offset: FloatArray  # added first; nonzero if the series approaches or crosses zero
    lower: FloatArray
    upper: FloatArray

    @classmethod
    def fit(cls, values: FloatArray, use_log: bool | None, is_seasonal: bool = True) -> Self:
        """Fit to `values`.

        If `use_log` is None, enable the transform for the series that stay well above zero and
        whose differences have a higher Box-Cox likelihood with it. A short series also needs a
        season: otherwise the log's only effect is to extrapolate its early growth exponentially.
        """
        minimum = np.nanmin(values, axis=1, keepdims=True)
        maximum = np.nanmax(values, axis=1, keepdims=True)
        median = np.nanmedian(values, axis=1, keepdims=True)
        is_positive = minimum > NEAR_ZERO_FRACTION * np.abs(median)
        margin = 0.1 * replace_zero_scale(maximum - minimum, maximum) + 1e-9 * abs(maximum)
        offset = np.where(is_positive, 0.0, margin - minimum)
        if use_log is None:
            logs = np.log(values + offset)
            geometric_mean = np.exp(compute_masked_mean(logs))  # the Jacobian term
            log_std = compute_masked_std(np.diff(logs, axis=1)) * geometric_mean
            is_enabled = is_positive & (log_std < compute_masked_std(np.diff(values, axis=1)))
            observation_counts = np.isfinite(values).sum(axis=1, keepdims=True)
            is_enabled &= is_seasonal | (observation_counts >= MIN_NON_SEASONAL_LOG_LENGTH)
        else:
            is_enabled = np.full_like(is_positive, use_log)
        lower, upper = (minimum + offset) / LOG_RANGE_FACTOR, (maximum + offset) * LOG_RANGE_FACTOR
        return cls(is_enabled, offset, lower, upper)

    def transform(self, values: FloatArray) -> FloatArray:
        shifted = values + self.offset
        clipped = np.clip(shifted, self.lower, self.upper)
        return np.where(self.is_enabled, np.log(clipped) + (shifted - clipped) / clipped, values)

    def inverse_transform(self, logs: FloatArray) -> FloatArray:
        clipped = np.clip(logs, np.log(self.lower), np.log(self.upper))
        return np.where(self.is_enabled, np.exp(clipped) * (1 + logs - clipped) - self.offset, logs)


@dataclass(frozen=True)
class Differencer:
    lag: int  # 0 disables differencing

    def transform(self, values: FloatArray) -> FloatArray:
        return values - shift_values(values, self.lag) if self.lag else values

    def average_differences(self, differences: Float32Array) -> Float32Array:
        """Return the mean of the (window, horizon) `differences` that lead up to each step.

        A value is an increasing function of that mean, so quantiles of the mean can be inverted.
        """
        window_count, horizon = differences.shape
        padded = np.pad(differences, ((0, 0), (0, -horizon % self.lag)))
        cycles = padded.reshape(window_count, -1, self.lag)
        means = np.nancumsum(cycles, axis=1) / np.maximum(np.isfinite(cycles).cumsum(axis=1), 1)
        means = np.where(np.isnan(cycles), np.nan, means)
        return means.reshape(window_count, -1)[:, :horizon].astype(differences.dtype)

    def inverse_transform(
        self, mean_differences: FloatArray, previous_values: FloatArray
    ) -> FloatArray:
        """Invert `average_differences`, for a horizon that follows `previous_values`."""
        if not self.lag:
            return mean_differences
        cycles, phases = np.divmod(np.arange(mean_differences.shape[-2]), self.lag)
        last_indices = phases - self.lag
        return np.asarray(
            previous_values[:, last_indices] + (cycles[:, None] + 1) * mean_differences
        )


@dataclass(frozen=True)
class Scaler:
    """The affine transform `(values - center) / scale`. Both fields are (series, 1, target)."""

    center: FloatArray
    scale: FloatArray

    @classmethod
    def fit_standard(cls, values: FloatArray) -> Self:
        mean = compute_masked_mean(values)
        return cls(mean, replace_zero_scale(compute_masked_std(values), mean))

    @classmethod
    def fit_min_max(cls, values: FloatArray) -> Self:
        minimum = np.fmin.reduce(values, axis=1, keepdims=True)
        maximum = np.fmax.reduce(values, axis=1, keepdims=True)
        return cls(np.nan_to_num(minimum), replace_zero_scale(maximum - minimum, maximum))

    @classmethod
    def fit_identity(cls, values: FloatArray) -> Self:
        return cls(np.zeros_like(values[:, :1]), np.ones_like(values[:, :1]))

    def transform(self, values: FloatArray) -> FloatArray:
        return (values - self.center) / self.scale

    def inverse_transform(self, scaled: FloatArray) -> FloatArray:
        return scaled * self.scale + self.center


def select_series[T: (LogTransformer, Scaler)](transform: T, series_indices: IntArray) -> T:
    """Return `transform` for an array whose rows are the series at `series_indices`."""
    return type(transform)(*(array[series_indices] for array in vars(transform).values()))
