"""The base class of local forecasters, which fit a univariate model to each series and target."""

from abc import ABC, abstractmethod
from collections import Counter
from dataclasses import dataclass
from typing import Protocol, Self

import numpy as np
from scipy.special import stdtrit

from forecasters.interface import QUANTILE_LEVELS, FitSummary, FloatArray, Forecast, History
from forecasters.quantiles import widen_quantiles
from forecasters.statistical.sampling import SamplingSchedule
from forecasters.zero_inflation import estimate_zero_probability, extend_quantiles_to_zero

MAX_SCALED_MEAN = 1e4  # further from zero, rounding errors dominate numerical gradients


@dataclass(frozen=True)
class UnivariateSeries:
    """One target of one series. Index 0 is the same time step at every origin."""

    values: FloatArray  # (time,): the first and last are observed; NaN in gaps
    known: FloatArray  # (time + horizon, covariate)
    seasons: tuple[float, ...]
    horizon: int  # counted from the last observation, which may precede the origin


@dataclass(frozen=True)
class UnivariateForecast:
    mean: FloatArray  # (horizon,)
    quantiles: FloatArray | None = None  # (horizon, level)


class FittedLocalModel(Protocol):
    """A model of one univariate series, with frozen parameters."""

    @property
    def description(self) -> str: ...

    def forecast(self, series: UnivariateSeries) -> UnivariateForecast: ...


def compute_student_t_quantiles(
    mean: FloatArray, variance: FloatArray, degrees_of_freedom: int
) -> FloatArray:
    """Return (horizon, level) quantiles. Student's t allows for the error in `variance`."""
    t_scores = stdtrit(max(degrees_of_freedom, 1), QUANTILE_LEVELS)
    return np.asarray(mean[:, None] + np.sqrt(variance)[:, None] * t_scores)


@dataclass(frozen=True)
class SeriesScaler:
    """Extracts one target of one series, resampled and scaled to a mean absolute change of 1."""

    series_index: int
    target_index: int
    start: int  # the time index of the first observation used
    offset: float
    scale: float
    schedule: SamplingSchedule

    @classmethod
    def fit(cls, history: History, series_index: int, target_index: int, max_points: int) -> Self:
        values = history.values[series_index, :, target_index]
        steps = np.flatnonzero(~np.isnan(values))
        steps = steps[steps > steps[-1] - max_points]
        mean = values[steps].mean()
        mean_absolute_change = np.abs(np.diff(values[steps])).sum() / max(len(steps) - 1, 1)
        scale = mean_absolute_change or abs(mean) or 1.0
        offset = mean - np.clip(mean, -MAX_SCALED_MEAN * scale, MAX_SCALED_MEAN * scale)
        schedule = SamplingSchedule.infer(steps - steps[0], history.seasons)
        return cls(series_index, target_index, int(steps[0]), float(offset), float(scale), schedule)

    def transform(self, history: History) -> UnivariateSeries:
        values = history.values[self.series_index, self.start :, self.target_index]
        trailing_gap_length = int(np.isnan(values[::-1]).argmin())
        values, known = self.schedule.resample(
            values[: len(values) - trailing_gap_length],
            history.known[self.series_index, self.start :],
        )
        return UnivariateSeries(
            values=(values - self.offset) / self.scale,
            known=known,
            seasons=self.schedule.convert_seasons(history.seasons),
            horizon=len(known) - len(values),
        )

    def inverse_transform(
        self, forecast: FloatArray, history: History, sample_count: int
    ) -> FloatArray:
        """Return `forecast`, which follows `sample_count` samples, at the horizon of `history`."""
        steps = np.arange(history.horizon) + history.length - self.start
        indices = np.maximum(self.schedule.to_samples(steps) - sample_count, 0)
        return np.asarray(forecast[indices] * self.scale + self.offset)


class LocalForecaster(ABC):
    """Fits each (series, target) independently, on its last `max_points` steps."""

    def __init__(self, max_points: int) -> None:
        if max_points < 3:
            raise ValueError(f"max_points must be at least 3, not {max_points}.")
        self.max_points = max_points

    @abstractmethod
    def fit_series(self, series: UnivariateSeries) -> FittedLocalModel: ...

    def fit(self, history: History, seed: int) -> None:
        series_count, _, target_count = history.values.shape
        scalers = [
            SeriesScaler.fit(history, series_index, target_index, self.max_points)
            for series_index, target_index in np.ndindex(series_count, target_count)
        ]
        self.models = {scaler: self.fit_series(scaler.transform(history)) for scaler in scalers}
        form_counts = Counter(model.description for model in self.models.values())
        self.fit_summary = FitSummary.from_form_counts(form_counts)

    def predict(self, history: History) -> Forecast:
        mean = np.empty(history.forecast_shape)
        quantiles = np.empty((*history.forecast_shape, len(QUANTILE_LEVELS)))
        has_quantiles = True
        for scaler, model in self.models.items():
            series = scaler.transform(history)
            forecast = model.forecast(series)
            sample_count = len(series.values)
            index = np.s_[scaler.series_index, :, scaler.target_index]
            mean[index] = scaler.inverse_transform(forecast.mean, history, sample_count)
            if forecast.quantiles is None:
                has_quantiles = False
            else:
                quantiles[index] = scaler.inverse_transform(
                    forecast.quantiles, history, sample_count
                )
        if not has_quantiles:
            return Forecast(mean)
        quantiles = widen_quantiles(quantiles, history.observed.sum(axis=1))
        steps = history.length + np.arange(history.horizon)
        zero_probability = estimate_zero_probability(history.values, history.seasons, steps)
        return Forecast(mean, extend_quantiles_to_zero(mean, quantiles, zero_probability))
