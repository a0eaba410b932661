"""The input features of a network that are computed from the covariates and the time.

Whatever is known in advance is also shifted by the horizon into `past`, so that the body of every
architecture reads it, and not only the head.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from forecasters.imputation import forward_fill
from forecasters.interface import BoolArray, FloatArray
from forecasters.neural.preprocessing.array_ops import (
    compute_masked_mean,
    compute_rolling_mean,
    shift_values,
)
from forecasters.neural.preprocessing.channels import FeatureChannels
from forecasters.neural.preprocessing.seasonality import MIN_CYCLE_COUNT
from forecasters.neural.preprocessing.time_features import TimeFeatures
from forecasters.neural.preprocessing.transforms import Scaler
from forecasters.neural.settings import PreprocessingSettings

# A covariate is nonstationary if its RMS deviation from its rolling mean is below this many σ.
NONSTATIONARITY_THRESHOLD = 0.5


@dataclass(frozen=True)
class CovariateScaler:
    """Forward-fills and standardizes covariates."""

    scaler: Scaler
    is_nonstationary: BoolArray  # (series, 1, covariate)
    window_size: int  # of the rolling mean

    @classmethod
    def fit(cls, values: FloatArray, window_size: int) -> Self:
        standard_scaler = Scaler.fit_standard(values)
        is_varying = np.fmax.reduce(values, axis=1) > np.fmin.reduce(values, axis=1)
        # No effect can be learned for a constant covariate, so an infinite scale maps it to 0.
        scale = np.where(is_varying[:, None], standard_scaler.scale, np.inf)
        scaler = Scaler(standard_scaler.center, scale)
        scaled = _fill_and_scale(values, scaler)
        deviations = scaled - compute_rolling_mean(scaled, window_size)
        local_rms = np.sqrt(compute_masked_mean(deviations**2))
        return cls(scaler, local_rms < NONSTATIONARITY_THRESHOLD, window_size)

    def transform(self, values: FloatArray) -> FloatArray:
        return _fill_and_scale(values, self.scaler)

    def build_past_channels(self, scaled: FloatArray) -> FeatureChannels:
        """Return `scaled` as channels, centering nonstationary ones on their rolling mean."""
        rolling_mean = compute_rolling_mean(scaled, self.window_size)
        return FeatureChannels(scaled, "past", np.where(self.is_nonstationary, rolling_mean, 0))

    def build_known_channels(
        self, scaled: FloatArray, horizon: int, lags: list[int]
    ) -> list[FeatureChannels]:
        """Return the channels of the look-back and the horizon, with the changes over `lags`."""
        past = self.build_past_channels(scaled[:, :-horizon])
        return [
            past,
            FeatureChannels(scaled[:, horizon:], "past", past.level),
            FeatureChannels(scaled, "future", past.level),
            *(FeatureChannels(scaled - shift_values(scaled, lag), "future") for lag in lags),
        ]


def _fill_and_scale(values: FloatArray, scaler: Scaler) -> FloatArray:
    return np.nan_to_num(scaler.transform(forward_fill(values)))


def build_time_channels(
    time_features: TimeFeatures,
    seasons: tuple[float, ...],
    settings: PreprocessingSettings,
    training_length: int,
    horizon: int,
) -> list[FeatureChannels]:
    """Return the Fourier, calendar and trend terms.

    The trend rises from -1 to 0 over the first `training_length` steps.
    """
    # With fewer cycles, a sine is a time index that a network extrapolates.
    periods = tuple(season for season in seasons if training_length >= MIN_CYCLE_COUNT * season)
    terms = [time_features.compute_fourier_terms(periods, settings.fourier)]
    if settings.calendar:
        terms.append(time_features.compute_calendar_terms())
    if settings.trend:
        terms.append(time_features.positions[None, :, None] / training_length - 1)
    shape = (len(time_features.times), len(time_features.positions))
    terms = [np.broadcast_to(term, (*shape, term.shape[2])) for term in terms]
    values = np.concatenate(terms, axis=2)
    return [FeatureChannels(values[:, horizon:], "patch"), FeatureChannels(values, "future")]
