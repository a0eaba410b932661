"""The input features of a network that are computed from the targets."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from forecasters.interface import BoolArray, FloatArray, History
from forecasters.neural.preprocessing.array_ops import (
    compute_masked_std,
    compute_rolling_mean,
    compute_rolling_slope,
    compute_seasonal_mean,
    compute_started_mask,
    replace_zero_scale,
    shift_values,
)
from forecasters.neural.preprocessing.channels import FeatureChannels
from forecasters.neural.preprocessing.level import compute_rms_deviation
from forecasters.neural.preprocessing.target_transformer import TargetTransformer, TransformedTarget
from forecasters.neural.preprocessing.window_config import WindowConfig
from forecasters.neural.settings import PreprocessingSettings

SEASONAL_MEAN_CYCLE_COUNT = 4
MAX_DEFAULT_LAG = 400
MIN_CYCLES_PER_DEFAULT_LAG = 3


@dataclass(frozen=True)
class TargetFeatures:
    """Features of the transformed targets. The arrays are (series, 1, target); None omits one."""

    lags: tuple[int, ...]
    seasonal_mean_period: int  # 0 disables the seasonal means
    window_config: WindowConfig
    value_scale: FloatArray
    change_scale: FloatArray | None
    deterministic_scale: FloatArray | None
    shows_level: BoolArray

    @classmethod
    def fit(
        cls,
        transformer: TargetTransformer,
        target: TransformedTarget,
        history: History,
        window_config: WindowConfig,
        settings: PreprocessingSettings,
    ) -> Self:
        # Multiples of the shortest season, so that an annual lag keeps the day of the week.
        periods = [int(season // history.season) * history.season for season in history.seasons]
        max_lag = min(MAX_DEFAULT_LAG, history.length // MIN_CYCLES_PER_DEFAULT_LAG)
        default_lags = tuple(period for period in periods if 1 < period <= max_lag)
        window_rms = compute_rms_deviation(target.level, target.values, -window_config.look_back)
        change_rms = compute_rms_deviation(target.filled, target.values, 1)
        deterministic_scale = np.maximum(
            compute_masked_std(target.deterministic), transformer.scaler.scale
        )
        return cls(
            lags=default_lags if settings.lags is None else settings.lags,
            seasonal_mean_period=default_lags[0] if default_lags and settings.seasonal_means else 0,
            window_config=window_config,
            value_scale=np.maximum(window_rms, 1),
            change_scale=replace_zero_scale(change_rms, np.ones(1)) if settings.changes else None,
            deterministic_scale=deterministic_scale if target.deterministic.any() else None,
            shows_level=transformer.is_stationary & settings.level,
        )

    @property
    def receptive_field(self) -> int:
        """The number of earlier steps that the changes, lags and seasonal means depend on."""
        seasonal_mean_steps = (SEASONAL_MEAN_CYCLE_COUNT + 1) * self.seasonal_mean_period
        return max([1, seasonal_mean_steps, *(2 * lag for lag in self.lags)])

    def transform(self, target: TransformedTarget, columns: list[int]) -> list[FeatureChannels]:
        """Return the channels of the targets in `columns`, divided by the local scale."""
        channels = [*self._iter_past_channels(target), *self._iter_future_channels(target)]
        return [
            replace(group, scale=target.scale, target_indices=tuple(columns)) for group in channels
        ]

    def _iter_past_channels(self, target: TransformedTarget) -> Iterator[FeatureChannels]:
        values, config = target.filled, self.window_config
        yield FeatureChannels(values / self.value_scale, "past", target.level / self.value_scale)
        if self.change_scale is not None:
            yield FeatureChannels((values - shift_values(values, 1)) / self.change_scale, "past")
            has_started = compute_started_mask(target.values)
            slope = compute_rolling_slope(values, has_started, config.max_level_window)
            yield FeatureChannels(np.arcsinh(slope * config.horizon), "patch")
        if self.shows_level.any():
            yield FeatureChannels(values * self.shows_level, "patch")

    def _iter_future_channels(self, target: TransformedTarget) -> Iterator[FeatureChannels]:
        values = target.filled
        if self.shows_level.any():
            yield FeatureChannels(target.level * self.shows_level, "periodic", period=1)
        if self.deterministic_scale is not None:
            yield FeatureChannels(target.deterministic / self.deterministic_scale, "future")
        for lag in self.lags:
            if lag <= self.window_config.look_back:
                yield FeatureChannels(values, "periodic", target.level, period=lag)
            else:
                detrended = values - compute_rolling_mean(values, lag)
                yield FeatureChannels(detrended, "periodic", period=lag)
        if period := self.seasonal_mean_period:
            detrended = values - compute_rolling_mean(values, period)
            seasonal_mean = compute_seasonal_mean(detrended, period, SEASONAL_MEAN_CYCLE_COUNT)
            yield FeatureChannels(seasonal_mean, "periodic", period=period)
