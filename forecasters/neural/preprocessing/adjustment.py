"""Seasonal adjustment, fitted jointly with the linear effects of the future covariates."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from forecasters.imputation import interpolate_gaps
from forecasters.interface import FloatArray
from forecasters.neural.preprocessing.array_ops import compute_masked_mean
from forecasters.neural.preprocessing.seasonality import MIN_CYCLE_COUNT, SeasonalProfile
from forecasters.neural.preprocessing.time_features import TimeFeatures

RIDGE_PENALTY = 0.01  # relative to a covariate's sum of squares
BACKFITTING_ITERATIONS = 3
# With this many observations, a network learns an effect better than a fixed adjustment does.
MAX_COVARIATE_ADJUSTMENT_SIZE = 5_000  # in the panel
MAX_SEASONAL_ADJUSTMENT_LENGTH = 20_000  # in a series
MAX_SHORT_PERIOD = 1_000
MIN_LONG_PERIOD_CYCLE_COUNT = 8  # with fewer cycles, a longer profile is mostly noise


@dataclass(frozen=True)
class SeasonalAdjuster:
    """The deterministic component of a series: seasonal profiles plus covariate effects."""

    profiles: tuple[SeasonalProfile, ...]
    coefficients: FloatArray  # (series, covariate, target)

    @classmethod
    def fit(
        cls,
        values: FloatArray,
        known: FloatArray,
        time_features: TimeFeatures,
        seasons: tuple[float, ...],
    ) -> Self:
        """Fit by backfitting. `known` is (series, time, covariate), scaled and without gaps."""
        periods = [season for season in seasons if values.shape[1] >= MIN_CYCLE_COUNT * season]
        coefficients = _fit_ridge_regression(values, known)
        profiles: list[SeasonalProfile] = []
        for _ in range(BACKFITTING_ITERATIONS if known.size else 1):
            profiles, seasonal = [], np.zeros_like(values)
            for period in periods:
                residuals = values - known @ coefficients - seasonal
                profile = SeasonalProfile.fit(residuals, time_features, period)
                profiles.append(profile)
                seasonal = seasonal + profile.predict(time_features)
            coefficients = _fit_ridge_regression(values - seasonal, known)
        return cls(tuple(profiles), coefficients)

    def predict(self, time_features: TimeFeatures, known: FloatArray) -> FloatArray:
        """Return the deterministic component, (series, time, target)."""
        seasonal_components = (profile.predict(time_features) for profile in self.profiles)
        return sum(seasonal_components, start=known @ self.coefficients)


def select_adjusted_seasons(
    values: FloatArray, seasons: tuple[float, ...], look_back: int, is_requested: bool | None
) -> tuple[float, ...]:
    """Return the seasons to remove. If `is_requested` is None, select them from the data."""
    if is_requested is not None:
        return seasons if is_requested else ()
    length = np.isfinite(values).sum(axis=1).max()
    max_period = max(MAX_SHORT_PERIOD, length / MIN_LONG_PERIOD_CYCLE_COUNT)
    seasons = tuple(season for season in seasons if season <= max_period)
    is_learnable = length >= MAX_SEASONAL_ADJUSTMENT_LENGTH and max(seasons, default=0) <= look_back
    return () if is_learnable else seasons


def should_adjust_covariates(values: FloatArray, is_requested: bool | None) -> bool:
    """Return `is_requested`, or if it is None, whether `values` has few observations."""
    if is_requested is not None:
        return is_requested
    return bool(np.isfinite(values).any(axis=2).sum() < MAX_COVARIATE_ADJUSTMENT_SIZE)


def _fit_ridge_regression(values: FloatArray, known: FloatArray) -> FloatArray:
    """Regress `values` on `known` in first differences, to avoid spurious regression on trends."""
    if not known.size:
        return np.zeros((len(values), 0, values.shape[2]))
    is_complete = np.asarray(np.isfinite(values).all(axis=2, keepdims=True))
    is_complete_pair = is_complete[:, 1:] & is_complete[:, :-1]

    def compute_centered_differences(array: FloatArray) -> FloatArray:
        differences = np.where(is_complete_pair, np.diff(array, axis=1), np.nan)
        return np.nan_to_num(differences - compute_masked_mean(differences))

    design = compute_centered_differences(known)
    response = compute_centered_differences(interpolate_gaps(values))
    gram = design.swapaxes(1, 2) @ design
    penalty = np.eye(known.shape[2]) * (RIDGE_PENALTY * gram + 1)
    coefficients = np.linalg.solve(gram + penalty, design.swapaxes(1, 2) @ response)
    return np.asarray(coefficients, dtype=np.float64)
