"""Clip covariates to their training range plus a margin, to limit extrapolation."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from forecasters.interface import BoolArray, FloatArray

RANGE_MARGIN = 0.5  # allowed on either side of the training range, as a fraction of its width
TREND_MARGIN = 2.0  # times the training slope, so that accelerating growth stays within the limits


@dataclass(frozen=True)
class CovariateLimits:
    """All arrays are (series, 1, covariate). Without a training value, the range is NaN."""

    minimum: FloatArray
    maximum: FloatArray
    slope: FloatArray  # the least-squares slope per step times its R², so near 0 without a trend
    training_length: int

    @classmethod
    def fit(cls, covariates: FloatArray, has_target: BoolArray) -> Self:
        """Fit on the training steps, at which `has_target`, (series, time), is true."""
        length = has_target.shape[1]
        values = np.where(has_target[..., None], covariates[:, :length], np.nan)
        minimum = np.fmin.reduce(values, axis=1, keepdims=True)
        maximum = np.fmax.reduce(values, axis=1, keepdims=True)
        return cls(minimum, maximum, compute_trend_slope(values), length)

    def clip(self, covariates: FloatArray) -> FloatArray:
        """Return `covariates` with the steps after training clipped. NaNs are preserved."""
        new_values = covariates[:, self.training_length :]
        margin = RANGE_MARGIN * (self.maximum - self.minimum)
        lower, upper = self.minimum - margin, self.maximum + margin
        if not ((new_values < lower) | (new_values > upper)).any():
            return covariates
        trend = TREND_MARGIN * self.slope * np.arange(1, new_values.shape[1] + 1)[:, None]
        lower, upper = lower + np.minimum(trend, 0), upper + np.maximum(trend, 0)
        clipped = np.where(
            new_values < lower, lower, np.where(new_values > upper, upper, new_values)
        )
        return np.concatenate([covariates[:, : self.training_length], clipped], axis=1)


def compute_trend_slope(values: FloatArray) -> FloatArray:
    """Return the least-squares slope along axis 1 times its R², ignoring gaps."""
    is_observed = ~np.isnan(values)
    observation_count = np.maximum(is_observed.sum(axis=1, keepdims=True), 1)

    def center(array: FloatArray) -> FloatArray:
        mean = np.where(is_observed, array, 0).sum(axis=1, keepdims=True) / observation_count
        return np.where(is_observed, array - mean, 0)

    steps = center(np.arange(values.shape[1], dtype=float)[:, None])
    values = center(values)
    covariance, step_variance, variance = (
        product.sum(axis=1, keepdims=True) for product in (steps * values, steps**2, values**2)
    )
    with np.errstate(invalid="ignore", divide="ignore"):
        slope = covariance / step_variance
        return np.asarray(np.nan_to_num(slope * (slope * covariance / variance)))
