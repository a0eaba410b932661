"""Differencing, and the tests that select its orders."""

import warnings
from dataclasses import dataclass

import numpy as np
from scipy import signal
from statsmodels.tsa.statespace.tools import diff
from statsmodels.tsa.stattools import kpss

from forecasters.interface import FloatArray
from forecasters.statistical.likelihood import VARIANCE_EPSILON
from forecasters.statistical.seasonality import compute_seasonal_f_test_p_value
from forecasters.statistical.stl import decompose_stl

SEASONAL_STRENGTH_THRESHOLD = 0.64  # Wang, Smith and Hyndman's measure; auto.arima's threshold
SIGNIFICANCE_LEVEL = 0.05
MIN_KPSS_LENGTH = 10  # the test has almost no power on a shorter series


@dataclass(frozen=True)
class DifferencingOrders:
    ordinary: int = 0  # d
    seasonal: int = 0  # D
    period: int = 1

    @property
    def total(self) -> int:
        return self.ordinary + self.seasonal

    @property
    def polynomial(self) -> FloatArray:
        """The lag polynomial (1 − B)^d (1 − B^period)^D, lowest lag first."""
        degree = self.ordinary + self.seasonal * self.period
        return self.difference(np.pad([1.0], degree))

    def difference(self, values: FloatArray) -> FloatArray:
        return np.asarray(diff(values, self.ordinary, self.seasonal, self.period))

    def integrate(self, differences: FloatArray, past_values: FloatArray) -> FloatArray:
        """Return the continuation of `past_values` that has these `differences`."""
        state = signal.lfiltic([1.0], self.polynomial, past_values[::-1])
        return np.asarray(signal.lfilter([1.0], self.polynomial, differences, zi=state)[0])


def needs_seasonal_difference(values: FloatArray, period: int) -> bool:
    """Return whether the seasonal strength is high and the F test of seasonality significant."""
    if period == 1 or np.diff(values).var() < VARIANCE_EPSILON:
        return False
    seasonal, remainder = decompose_stl(values, period)
    is_strong = remainder.var() < (1 - SEASONAL_STRENGTH_THRESHOLD) * (seasonal + remainder).var()
    # Over two or three cycles, even white noise has a high seasonal strength.
    return bool(is_strong) and compute_seasonal_f_test_p_value(values, period) < SIGNIFICANCE_LEVEL


def needs_ordinary_difference(values: FloatArray) -> bool:
    """Return whether the KPSS test rejects level stationarity.

    A series shorter than MIN_KPSS_LENGTH is assumed to be a random walk.
    """
    if len(values) < MIN_KPSS_LENGTH:
        return len(values) > 1
    if values.var() < VARIANCE_EPSILON:
        return False
    with warnings.catch_warnings(action="ignore"):  # the p-value may be outside the lookup table
        p_value = kpss(values, nlags=int(3 * np.sqrt(len(values)) / 13))[1]
    is_stationary = p_value >= SIGNIFICANCE_LEVEL
    return not is_stationary
