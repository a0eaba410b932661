"""The invertible sequence of transforms between target values and a network's scale."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from forecasters.imputation import forward_fill
from forecasters.interface import BoolArray, FloatArray, IntArray, UnsuitableError
from forecasters.neural.preprocessing.adjustment import (
    SeasonalAdjuster,
    select_adjusted_seasons,
)
from forecasters.neural.preprocessing.array_ops import (
    MIN_DENOMINATOR,
    compute_masked_mean,
    replace_zero_scale,
    shift_values,
)
from forecasters.neural.preprocessing.level import (
    LocalLevel,
    compute_rms_deviation,
    detect_stationarity,
)
from forecasters.neural.preprocessing.time_features import TimeFeatures
from forecasters.neural.preprocessing.transforms import (
    Differencer,
    LogTransformer,
    Scaler,
    select_series,
)
from forecasters.neural.preprocessing.volatility import LocalScale
from forecasters.neural.preprocessing.window_config import WindowConfig
from forecasters.neural.settings import PreprocessingSettings
from forecasters.preprocessing.outliers import detect_intermittency

DIFFERENCING_THRESHOLD = 0.9  # of the lag-1 autocorrelation of the first differences
SCALER_FACTORIES = {
    "standard": Scaler.fit_standard,
    "min-max": Scaler.fit_min_max,
    "none": Scaler.fit_identity,
}


@dataclass(frozen=True)
class TransformedTarget:
    """The output of `TargetTransformer.transform`. All arrays are (series, time, target)."""

    values: FloatArray  # NaN in gaps
    filled: FloatArray  # `values`, forward-filled
    level: FloatArray
    scale: FloatArray
    adjusted: FloatArray  # before differencing and scaling, with gaps filled
    deterministic: FloatArray  # seasonal and covariate effects; includes the horizon


@dataclass(frozen=True)
class InverseTransform:
    """The inverse of a `TargetTransformer`, for the horizons of some windows."""

    log_transformer: LogTransformer
    differencer: Differencer
    scaler: Scaler
    level: FloatArray  # (window, 1, target)
    scale: FloatArray  # (window, 1, target)
    adjusted: FloatArray  # (window, lag, target): the initial values for integration
    deterministic: FloatArray  # (window, horizon, target)

    def apply(self, predictions: FloatArray) -> FloatArray:
        """Convert `predictions` (…, window, horizon, target) to the data's units."""
        differences = self.scaler.inverse_transform(predictions * self.scale + self.level)
        adjusted = self.differencer.inverse_transform(differences, self.adjusted)
        return self.log_transformer.inverse_transform(adjusted + self.deterministic)


@dataclass(frozen=True)
class TargetTransformer:
    """Applies the log, seasonal adjustment, differencing, and global and local scaling."""

    log_transformer: LogTransformer
    adjuster: SeasonalAdjuster
    differencer: Differencer
    scaler: Scaler
    local_level: LocalLevel | None
    local_scale: LocalScale
    is_stationary: BoolArray  # (series, 1, target)

    @classmethod
    def fit(
        cls,
        values: FloatArray,
        known: FloatArray,
        time_features: TimeFeatures,
        seasons: tuple[float, ...],
        window_config: WindowConfig,
        settings: PreprocessingSettings,
    ) -> Self:
        log_transformer = LogTransformer.fit(values, settings.log, is_seasonal=bool(seasons))
        logs = log_transformer.transform(values)

        adjusted_seasons = select_adjusted_seasons(
            values, seasons, window_config.look_back, settings.seasonal_adjustment
        )
        adjuster = SeasonalAdjuster.fit(logs, known, time_features, adjusted_seasons)
        adjusted = logs - adjuster.predict(time_features, known)

        differencer = Differencer(_select_difference_lag(adjusted, settings.difference))
        differences, filled = _difference_and_fill(adjusted, differencer)

        horizon = window_config.horizon
        local_level = LocalLevel.fit(filled, differences, horizon, window_config.max_level_window)
        rms_deviation = compute_rms_deviation(local_level.transform(filled), differences, horizon)
        change_scale = replace_zero_scale(rms_deviation, compute_masked_mean(np.abs(logs)))
        if settings.scaling == "change":
            scaler = Scaler(compute_masked_mean(differences), change_scale)
        else:
            scaler = SCALER_FACTORIES[settings.scaling](differences)

        # The dynamics of a stationary series may depend on its amplitude, which must stay visible.
        is_stationary = detect_stationarity(filled, differences, window_config.max_level_window)
        # The volatility of an intermittent series only counts its recent events, and is noise.
        is_intermittent = detect_intermittency(values)[:, None]
        is_scaled = ~(is_stationary | is_intermittent) & (
            settings.window_scaling and settings.level
        )
        is_varying = change_scale == rms_deviation
        local_scale = LocalScale.fit(
            scaler.transform(differences), is_scaled, is_varying, window_config.look_back
        )

        return cls(
            log_transformer,
            adjuster,
            differencer,
            scaler,
            local_level=local_level if settings.level else None,
            local_scale=local_scale,
            is_stationary=is_stationary,
        )

    def transform(
        self, values: FloatArray, known: FloatArray, time_features: TimeFeatures
    ) -> TransformedTarget:
        """Transform `values`. `known` and `time_features` may also cover the horizon."""
        length = values.shape[1]
        deterministic = self.adjuster.predict(time_features, known)
        adjusted = self.log_transformer.transform(values) - deterministic[:, :length]
        scaled, filled = map(
            self.scaler.transform, _difference_and_fill(adjusted, self.differencer)
        )
        level = self.local_level.transform(filled) if self.local_level else np.zeros_like(filled)

        # A gap in a differenced series is extrapolated at the latest rate of change.
        slope: FloatArray | float = 0.0
        if lag := self.differencer.lag:
            latest_difference = (level if self.local_level else filled)[:, -1:]
            slope = self.scaler.inverse_transform(latest_difference) / lag
        drift = slope * np.arange(length)[:, None]
        adjusted = np.where(np.isnan(adjusted), forward_fill(adjusted - drift) + drift, adjusted)
        scale = self.local_scale.transform(scaled)
        return TransformedTarget(scaled, filled, level, scale, adjusted, deterministic)

    def build_inverse(
        self, target: TransformedTarget, series_indices: IntArray, origins: IntArray
    ) -> InverseTransform:
        """Return the inverse for the windows of `target` at `series_indices` and `origins`."""

        def read_steps(values: FloatArray, start: int, stop: int) -> FloatArray:
            steps = np.maximum(origins[:, None] + np.arange(start, stop), 0)
            return np.asarray(values[series_indices[:, None], steps])

        level = read_steps(target.level, 0, 1)
        if not self.local_level:
            is_varying = self.local_scale.is_varying[series_indices]
            level = np.where(is_varying, level, read_steps(target.filled, 0, 1))
        horizon = target.deterministic.shape[1] - target.values.shape[1]
        return InverseTransform(
            select_series(self.log_transformer, series_indices),
            self.differencer,
            select_series(self.scaler, series_indices),
            level,
            scale=read_steps(target.scale, 0, 1),
            adjusted=read_steps(target.adjusted, 1 - self.differencer.lag, 1),
            deterministic=read_steps(target.deterministic, 1, 1 + horizon),
        )


def _select_difference_lag(adjusted: FloatArray, requested_lag: int | None) -> int:
    """Return `requested_lag`, or if it is None, 1 for smooth series and 0 otherwise."""
    lag = requested_lag
    if lag is None:
        lag = 1 if _compute_difference_autocorrelation(adjusted) > DIFFERENCING_THRESHOLD else 0
    length = adjusted.shape[1]
    if lag > length // 2:
        raise UnsuitableError(
            f"`difference` is {lag}, more than half the history length of {length} steps"
        )
    return lag


def _compute_difference_autocorrelation(values: FloatArray) -> float:
    """Return the median, over series and targets, of the differences' lag-1 autocorrelation.

    The differences are not centered, so a steady trend also gives a value near 1.
    """
    differences = np.diff(values, axis=1)
    mean_product = compute_masked_mean(differences * shift_values(differences, 1))
    mean_square = compute_masked_mean(differences**2)
    return float(np.median(mean_product / np.maximum(mean_square, MIN_DENOMINATOR)))


def _difference_and_fill(
    adjusted: FloatArray, differencer: Differencer
) -> tuple[FloatArray, FloatArray]:
    """Return the differences, NaN where either operand is missing, and a forward-filled copy."""
    differences = differencer.transform(adjusted).copy()
    differences[:, : differencer.lag] = np.nan
    return differences, np.nan_to_num(forward_fill(differences))
