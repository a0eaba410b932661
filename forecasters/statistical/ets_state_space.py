"""The ETS innovations state space model: its specification, state update and forecasts."""

from dataclasses import dataclass, replace
from typing import Literal, Self

import numpy as np

from forecasters.interface import FloatArray
from forecasters.statistical.base import UnivariateSeries
from forecasters.statistical.ets_filter import FIRST_SEASONAL_STATE, run_batch_filter
from forecasters.statistical.log_transform import replace_nonpositive
from forecasters.statistical.seasonality import SeasonalIndices

ErrorType = Literal["A", "M"]
TrendType = Literal["N", "A", "Ad"]
SeasonType = Literal["N", "A", "M"]


@dataclass(frozen=True)
class EtsSpec:
    """A model in Hyndman's taxonomy: N is none, A additive, Ad damped and M multiplicative."""

    error: ErrorType = "A"
    trend: TrendType = "N"
    season: SeasonType = "N"
    period: int = 1

    def __str__(self) -> str:
        period = f"[{self.period}]" if self.period > 1 else ""
        return f"ETS({self.error},{self.trend},{self.season}){period}"

    @property
    def has_trend(self) -> bool:
        return self.trend != "N"

    @property
    def has_season(self) -> bool:
        return self.season != "N"

    @property
    def is_multiplicative(self) -> bool:
        return "M" in (self.error, self.season)

    @property
    def smoothing_mask(self) -> list[bool]:
        """Whether the model has each of the smoothing parameters alpha, beta, gamma and phi."""
        return [True, self.has_trend, self.has_season, self.trend == "Ad"]

    @property
    def parameter_count(self) -> int:
        """The number of smoothing parameters and free initial states."""
        level_and_slope_count = 2 if self.has_trend else 1
        return self.smoothing_mask.count(True) + level_and_slope_count + self.period - 1


@dataclass(frozen=True)
class EtsState:
    """The level, slope and seasonal states after `step_count` values."""

    step_count: int
    level: float
    slope: float
    seasonal: SeasonalIndices

    def to_vector(self) -> FloatArray:
        """Return the level, the slope and the seasonal states of the next cycle."""
        next_cycle = self.seasonal.get_component(self.step_count, self.seasonal.period)
        return np.concatenate([[self.level, self.slope], next_cycle])

    def run_filter(
        self, smoothing_params: FloatArray, values: FloatArray
    ) -> tuple[Self, FloatArray]:
        """Return the state after `values`, and their one-step forecasts."""
        state, fitted_values = self.to_vector(), np.empty(len(values))
        is_multiplicative = self.seasonal.is_multiplicative
        run_batch_filter(
            values, smoothing_params[None], state[None], is_multiplicative, fitted_values[None]
        )
        (level, slope), cycle = state[:FIRST_SEASONAL_STATE], state[FIRST_SEASONAL_STATE:]
        seasonal = replace(self.seasonal, values=np.roll(cycle, self.step_count))
        return type(self)(self.step_count + len(values), level, slope, seasonal), fitted_values


@dataclass(frozen=True)
class FittedEts:
    spec: EtsSpec
    smoothing_params: FloatArray  # alpha, beta, gamma, phi
    state: EtsState  # at the end of the training series
    error_variance: float  # of the one-step errors, which are relative if `spec.error` is "M"
    aicc: float
    floor: float | None  # replaces non-positive values if `spec` is multiplicative

    def compute_final_state(self, values: FloatArray) -> EtsState:
        """Return the state after `values`, which start with the training series."""
        # The last training value is observed, so a gap right after it can be interpolated.
        last_index = self.state.step_count - 1
        filled_values = self.state.seasonal.fill_gaps(values[last_index:], last_index)
        new_values = replace_nonpositive(filled_values, self.floor)[1:]
        state, _ = self.state.run_filter(self.smoothing_params, new_values)
        return state

    def forecast_mean_and_variance(self, series: UnivariateSeries) -> tuple[FloatArray, FloatArray]:
        state = self.compute_final_state(series.values)
        *_, phi = self.smoothing_params
        damped_steps = np.cumsum(phi ** np.arange(1, series.horizon + 1))  # φ + φ² + … + φ^h
        trend = state.level + damped_steps * state.slope
        mean = state.seasonal.reseasonalize(trend, state.step_count)
        return mean, self._compute_forecast_variance(mean, damped_steps, state)

    def _compute_forecast_variance(
        self, mean: FloatArray, damped_steps: FloatArray, state: EtsState
    ) -> FloatArray:
        """Return the variance from the psi weights, to first order for a multiplicative model."""
        alpha, beta, gamma, _ = self.smoothing_params
        horizon = len(mean)
        seasonal_weights = np.where(np.arange(1, horizon) % self.spec.period == 0, gamma, 0.0)
        psi_weights = np.r_[1, alpha + beta * damped_steps[:-1] + seasonal_weights]
        error_scales = mean if self.spec.error == "M" else np.ones_like(mean)
        seasonal_factors = (
            state.seasonal.get_component(state.step_count, horizon)
            if self.spec.season == "M"
            else 1.0
        )
        multipliers = np.convolve(psi_weights**2, (error_scales / seasonal_factors) ** 2)[:horizon]
        return np.asarray(self.error_variance * seasonal_factors**2 * multipliers)
