"""Impute missing values in arrays of shape (series, time, channel)."""

import numpy as np

from forecasters.interface import FloatArray, IntArray


def find_last_observed_indices(values: FloatArray) -> IntArray:
    """Return the time index of the last observation at or before each step, or -1 if none."""
    steps = np.arange(values.shape[1])[None, :, None]
    return np.maximum.accumulate(np.where(np.isnan(values), -1, steps), axis=1)


def forward_fill(values: FloatArray) -> FloatArray:
    """Carry the last observation forward. Leading NaNs take the first observation."""
    is_missing = np.isnan(values)
    if not is_missing.any():
        return values
    first_indices = is_missing.argmin(axis=1, keepdims=True)
    source_indices = np.maximum(find_last_observed_indices(values), first_indices)
    return np.take_along_axis(values, source_indices, axis=1)


def interpolate_gaps(values: FloatArray) -> FloatArray:
    """Interpolate linearly. Leading and trailing NaNs take the nearest observation."""
    filled = values.copy()
    steps = np.arange(values.shape[1])
    is_missing = np.isnan(values)
    for series, channel in np.argwhere(is_missing.any(axis=1) & ~is_missing.all(axis=1)):
        is_observed = ~is_missing[series, :, channel]
        observations = values[series, is_observed, channel]
        filled[series, :, channel] = np.interp(steps, steps[is_observed], observations)
    return filled
