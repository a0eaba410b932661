"""The Theta method in Hyndman and Billah's form: simple exponential smoothing (SES) with drift.

statsmodels' `ThetaModel` cannot take new observations with frozen parameters, so it is not used.
"""

from dataclasses import dataclass

import numpy as np
from statsmodels.tsa.stattools import acf

from forecasters.interface import FloatArray
from forecasters.statistical.base import LocalForecaster, UnivariateForecast, UnivariateSeries
from forecasters.statistical.ets_estimation import fit_ets_candidates
from forecasters.statistical.ets_state_space import EtsSpec, FittedEts
from forecasters.statistical.likelihood import VARIANCE_EPSILON
from forecasters.statistical.seasonality import (
    SeasonalIndices,
    compute_seasonal_f_test_p_value,
    get_min_period,
    interpolate_1d,
    interpolate_seasonally,
)

ACF_CRITICAL_VALUE = 1.645  # two-sided at 90%, as in the M competitions
F_TEST_SIGNIFICANCE_LEVEL = 0.001
MIN_SEASONAL_INDEX = 0.01  # dividing by an index near zero would amplify noise


@dataclass(frozen=True)
class ThetaFit:
    seasonal: SeasonalIndices
    ses: FittedEts
    drift: float

    @property
    def description(self) -> str:
        if self.seasonal.period == 1:
            return "Theta"
        season_type = "multiplicative" if self.seasonal.is_multiplicative else "additive"
        return f"Theta, {season_type} season [{self.seasonal.period}]"

    def forecast(self, series: UnivariateSeries) -> UnivariateForecast:
        state = self.ses.compute_final_state(self.seasonal.deseasonalize(series.values))
        alpha = self.ses.smoothing_params[0]
        level_lag = (1 - (1 - alpha) ** state.step_count) / alpha  # behind a linear trend, in steps
        adjusted = state.level + self.drift * (level_lag + np.arange(series.horizon))
        return UnivariateForecast(self.seasonal.reseasonalize(adjusted, state.step_count))


class Theta(LocalForecaster):
    """The drift is 1 − 1 / `theta` times the slope of the linear trend, so `theta` = 1 is SES."""

    def __init__(self, *, theta: float = 2.0, max_points: int = 10_000) -> None:
        super().__init__(max_points)
        if theta < 1:
            raise ValueError(f"theta must be at least 1, not {theta}.")
        self.theta = theta

    def fit_series(self, series: UnivariateSeries) -> ThetaFit:
        seasonal = select_seasonal_indices(series.values, get_min_period(series))
        adjusted = seasonal.deseasonalize(series.values)
        steps = np.arange(len(adjusted))
        slope = np.polyfit(steps, interpolate_1d(adjusted), 1)[0] if len(steps) > 1 else 0.0
        [ses] = fit_ets_candidates([EtsSpec("A", "N", "N")], adjusted)
        return ThetaFit(seasonal, ses, (1 - 1 / self.theta) * slope)


def select_seasonal_indices(values: FloatArray, period: int) -> SeasonalIndices:
    """Return multiplicative indices if possible, else additive; of period 1 if not seasonal."""
    if period == 1 or not is_seasonal(interpolate_seasonally(values, period), period):
        return SeasonalIndices.fit(values, period=1)
    if np.nanmin(values) > 0:
        seasonal = SeasonalIndices.fit(values, period, is_multiplicative=True)
        if seasonal.values.min() > MIN_SEASONAL_INDEX:
            return seasonal
    return SeasonalIndices.fit(values, period)


def is_seasonal(values: FloatArray, period: int) -> bool:
    """Return whether the autocorrelation at lag `period`, or the F test, is significant."""
    if values.var() < VARIANCE_EPSILON:
        return False
    autocorrelations = acf(values, nlags=period)
    # Bartlett's formula.
    standard_error = np.sqrt((1 + 2 * np.sum(autocorrelations[1:-1] ** 2)) / len(values))
    if abs(autocorrelations[-1]) > ACF_CRITICAL_VALUE * standard_error:
        return True
    # The autocorrelation test has little power on three or four cycles.
    return compute_seasonal_f_test_p_value(values, period) < F_TEST_SIGNIFICANCE_LEVEL
