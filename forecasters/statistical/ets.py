"""Exponential smoothing (ETS), with model averaging by Akaike weights."""

from dataclasses import dataclass
from itertools import product
from typing import Any, get_args

import numpy as np

from forecasters.interface import FloatArray
from forecasters.statistical.base import (
    LocalForecaster,
    UnivariateForecast,
    UnivariateSeries,
    compute_student_t_quantiles,
)
from forecasters.statistical.ets_estimation import fit_ets_candidates
from forecasters.statistical.ets_state_space import (
    ErrorType,
    EtsSpec,
    FittedEts,
    SeasonType,
    TrendType,
)
from forecasters.statistical.seasonality import get_usable_seasons

MAX_PERIOD = 366  # a longer season has too many seasonal states to estimate
MIN_RESIDUAL_DEGREES_OF_FREEDOM = 5
MIN_RELATIVE_AKAIKE_WEIGHT = 0.05  # as a fraction of the best model's weight


@dataclass(frozen=True)
class AveragedEtsFit:
    members: tuple[FittedEts, ...]  # in ascending order of AICc
    akaike_weights: FloatArray  # (member,)
    description: str

    def forecast(self, series: UnivariateSeries) -> UnivariateForecast:
        member_forecasts = [member.forecast_mean_and_variance(series) for member in self.members]
        means, variances = np.stack(member_forecasts, axis=1)
        mean = self.akaike_weights @ means
        # The variance of the mixture includes the variance between the members' means.
        variance = self.akaike_weights @ (variances + (means - mean) ** 2)
        best_fit = self.members[0]
        degrees_of_freedom = best_fit.state.step_count - best_fit.spec.parameter_count
        quantiles = compute_student_t_quantiles(mean, variance, degrees_of_freedom)
        return UnivariateForecast(mean, quantiles)


class Ets(LocalForecaster):
    """ETS(`error`, `trend`, `season`). A component that is None is selected by AICc.

    Models with similar AICc can forecast very differently, so they are averaged by their Akaike
    weights. If `average` is false, only the model with the lowest AICc is used.
    """

    def __init__(
        self,
        *,
        error: ErrorType | None = None,
        trend: TrendType | None = None,
        season: SeasonType | None = None,
        average: bool = True,
        max_points: int = 3000,
    ) -> None:
        super().__init__(max_points)
        self.error_types = resolve_component_types("error", error, get_args(ErrorType))
        self.trend_types = resolve_component_types("trend", trend, get_args(TrendType))
        self.season_types = resolve_component_types("season", season, get_args(SeasonType))
        self.average = average

    def fit_series(self, series: UnivariateSeries) -> AveragedEtsFit:
        fits = fit_ets_candidates(self._list_candidate_specs(series), series.values)
        best_fit, *other_fits = fits
        if not self.average:
            return AveragedEtsFit((best_fit,), np.ones(1), str(best_fit.spec))
        weights = np.array([1, *(np.exp((best_fit.aicc - fit.aicc) / 2) for fit in other_fits)])
        weights = weights[weights >= MIN_RELATIVE_AKAIKE_WEIGHT]
        description = f"AICc-weighted forms led by {best_fit.spec}"
        return AveragedEtsFit(tuple(fits[: len(weights)]), weights / weights.sum(), description)

    def _list_candidate_specs(self, series: UnivariateSeries) -> list[EtsSpec]:
        """Return the admissible specifications for `series`, simplest first."""
        seasonal_periods = get_nested_periods(series)
        specs = []
        for season, trend, error in product(self.season_types, self.trend_types, self.error_types):
            # Additive errors divided by a seasonal index have infinite variance.
            if (error, season) == ("A", "M") and self.error_types != ("A",):
                continue
            periods = [1] if season == "N" else seasonal_periods
            specs += [EtsSpec(error, trend, season, period) for period in periods]
        is_positive = np.nanmin(series.values) > 0
        specs = [spec for spec in specs if is_positive or not spec.is_multiplicative]
        if not specs:
            raise ValueError(
                "No ETS model with these error, trend and season settings applies to the series: "
                'a season requires two cycles of observations, and "M" requires values above zero.'
            )
        observation_count = np.count_nonzero(~np.isnan(series.values))
        max_parameter_count = observation_count - MIN_RESIDUAL_DEGREES_OF_FREEDOM
        return [spec for spec in specs if spec.parameter_count <= max_parameter_count] or specs[:1]


def resolve_component_types(
    name: str, setting: str | None, choices: tuple[Any, ...]
) -> tuple[Any, ...]:
    """Return all `choices` if `setting` is None, and otherwise only `setting`."""
    if setting is None:
        return choices
    if setting not in choices:
        raise ValueError(f"{name} must be one of {', '.join(choices)}, not {setting!r}.")
    return (setting,)


def get_nested_periods(series: UnivariateSeries) -> list[int]:
    """Return the shortest usable season and those that contain it, as 168 contains 24."""
    seasons = get_usable_seasons(series)
    return [
        round(season) for season in seasons if season % seasons[0] == 0 and season <= MAX_PERIOD
    ]
