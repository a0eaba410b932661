"""Shifts, rolling statistics and NaN-aware means of (series, time, channel) arrays."""

import numpy as np

from forecasters.interface import BoolArray, FloatArray

RELATIVE_TOLERANCE = 1e-12
MIN_DENOMINATOR = 1e-300


def shift_values(values: FloatArray, lag: int) -> FloatArray:
    """Return `values` delayed by `lag` steps, padded on the left with the first value."""
    length = values.shape[1]
    lag = min(lag, length)
    return np.concatenate([values[:, :1].repeat(lag, axis=1), values[:, : length - lag]], axis=1)


def compute_started_mask(values: FloatArray) -> BoolArray:
    """Return a mask that is true from each channel's first finite value on."""
    return np.asarray(np.logical_or.accumulate(np.isfinite(values), axis=1))


def compute_rolling_mean(values: FloatArray, window_size: int) -> FloatArray:
    """Return the trailing mean of `window_size` steps, padding with the first value."""
    if window_size == 1:
        return values
    first_value = values[:, :1]
    sums = np.cumsum(values - first_value, axis=1)
    return first_value + (sums - shift_values(sums, window_size)) / window_size


def compute_seasonal_mean(values: FloatArray, period: int, cycle_count: int) -> FloatArray:
    """Return the trailing mean of `cycle_count` values that are `period` steps apart."""
    cycles = [shift_values(values, cycle * period) for cycle in range(cycle_count)]
    return np.asarray(np.mean(cycles, axis=0))


def compute_rolling_slope(
    values: FloatArray, has_started: BoolArray, window_size: int
) -> FloatArray:
    """Return the least-squares slope over the last `window_size` steps where `has_started`."""
    time = np.arange(values.shape[1])[:, None]

    def compute_rolling_sum(terms: FloatArray) -> FloatArray:
        sums = np.cumsum(np.where(has_started, terms, 0), axis=1)
        return sums - np.where(time >= window_size, shift_values(sums, window_size), 0)

    count = np.minimum(np.cumsum(has_started, axis=1), window_size)
    mean_time = time - (count - 1) / 2
    cross_products = compute_rolling_sum(values * time) - mean_time * compute_rolling_sum(values)
    time_sum_of_squares = count * (count**2 - 1) / 12  # 0.5 for two steps, and 0 for fewer
    return np.asarray(cross_products / np.maximum(time_sum_of_squares, 0.5))


def compute_masked_mean(values: FloatArray) -> FloatArray:
    """Return the mean over time, ignoring NaN, as (series, 1, channel); 0 if all are NaN."""
    count = np.sum(~np.isnan(values), axis=1, keepdims=True)
    return np.asarray(np.nansum(values, axis=1, keepdims=True) / np.maximum(count, 1))


def compute_masked_std(values: FloatArray) -> FloatArray:
    """Return the standard deviation over time, with the conventions of `compute_masked_mean`."""
    return np.sqrt(compute_masked_mean((values - compute_masked_mean(values)) ** 2))


def replace_zero_scale(scale: FloatArray, magnitude: FloatArray) -> FloatArray:
    """Return `scale`, with 1 where it is within rounding error of 0 relative to `magnitude`."""
    return np.where(scale > RELATIVE_TOLERANCE * np.abs(magnitude), scale, 1.0)
