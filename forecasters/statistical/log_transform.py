"""The log transform: when to use it, and how to handle non-positive values after training."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from forecasters.interface import FloatArray
from forecasters.statistical.likelihood import VARIANCE_EPSILON

MAX_GROWTH_FACTOR = 10  # times the maximum observation; the inverse transform is linear above it
MAX_RMS_LOG_CHANGE = 1.0  # above it, consecutive values typically differ by a factor of about 3
MIN_DIFFERENCE_COUNT = 12  # to compare the likelihoods in logs and in levels


def compute_positive_floor(values: FloatArray) -> float | None:
    """Return the replacement for later non-positive values, or None if `values` has any."""
    minimum = float(np.nanmin(values))
    return minimum / 2 if minimum > 0 else None


def replace_nonpositive(values: FloatArray, floor: float | None) -> FloatArray:
    return values if floor is None else np.where(values <= 0, floor, values)


def is_lumpy(values: FloatArray, period: int) -> bool:
    """Return whether positive `values` vary by large factors at both lag 1 and lag `period`.

    A multiplicative model would extrapolate the ratio of two such values as growth.
    """
    logs = np.log(values)
    changes_by_lag = np.diff(logs[~np.isnan(logs)]), logs[period:] - logs[:-period]
    squares_by_lag = [changes[~np.isnan(changes)] ** 2 for changes in changes_by_lag]
    mean_squares = [squares.mean() for squares in squares_by_lag if len(squares)]
    return bool(min(mean_squares, default=0) > MAX_RMS_LOG_CHANGE**2)


def has_higher_likelihood_in_logs(values: FloatArray, period: int) -> bool:
    """Compare the Gaussian likelihoods of the lag-`period` differences in logs and in levels."""
    if len(values) < MIN_DIFFERENCE_COUNT + period:
        return False
    logs = np.log(values)
    level_variance = np.var(values[period:] - values[:-period])
    log_variance = np.var(logs[period:] - logs[:-period])
    jacobian = np.exp(logs[period:].mean() + logs[:-period].mean())
    return bool(level_variance > VARIANCE_EPSILON and log_variance * jacobian < level_variance)


@dataclass(frozen=True)
class LogTransform:
    """The natural logarithm, or the identity if `floor` is None."""

    floor: float | None = None  # replaces non-positive values

    @classmethod
    def fit(cls, values: FloatArray, period: int, log: bool | None) -> Self:
        """Return the transform that `log` specifies, or select it from `values` if it is None."""
        floor = compute_positive_floor(values)
        if log and floor is None:
            raise ValueError("log = true requires every value of the series to be above zero.")
        if log is None:
            is_eligible = floor is not None and not is_lumpy(values, period)
            log = is_eligible and has_higher_likelihood_in_logs(values, period)
        return cls(floor if log else None)

    @property
    def description_suffix(self) -> str:
        return "" if self.floor is None else " on logs"

    def transform(self, values: FloatArray) -> FloatArray:
        return values if self.floor is None else np.log(replace_nonpositive(values, self.floor))

    def inverse_transform(self, forecast: FloatArray, past_values: FloatArray) -> FloatArray:
        """Return `forecast` in levels. A linear tail bounds the growth of trends and quantiles."""
        if self.floor is None:
            return forecast
        clipped = np.minimum(forecast, np.log(MAX_GROWTH_FACTOR * np.nanmax(past_values)))
        return np.asarray(np.exp(clipped) * (1 + forecast - clipped))
