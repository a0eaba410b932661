"""Baseline forecasters. They have no fitted parameters, and use only the history at the origin."""

import math
from typing import Annotated

import numpy as np
from pydantic import ConfigDict, Field
from pydantic.dataclasses import dataclass

from forecasters.imputation import find_last_observed_indices, forward_fill
from forecasters.interface import BoolArray, FitSummary, FloatArray, Forecast, History, IntArray

MIN_DEFAULT_WINDOW = 8  # of the moving average


def compute_absolute_changes(values: FloatArray, lag: int = 1) -> FloatArray:
    """Return each value's absolute difference from the previous observation of its phase.

    The phase is the time index modulo `lag`. The result is (series, time, target), with NaN in gaps
    and at the first observation of a phase.
    """
    series_count, length, target_count = values.shape
    padded = np.pad(values, ((0, 0), (lag, -length % lag), (0, 0)), constant_values=np.nan)
    cycles = padded.reshape(series_count, -1, lag * target_count)
    previous = np.take_along_axis(cycles, find_last_observed_indices(cycles).clip(min=0), axis=1)
    return np.abs(values - previous.reshape(padded.shape)[:, :length])


def compute_mean_absolute_change(values: FloatArray) -> FloatArray:
    """Return the (series, target) mean over consecutive observations; NaN with fewer than two."""
    changes = compute_absolute_changes(values)
    with np.errstate(invalid="ignore"):
        return np.asarray(np.nansum(changes, axis=1) / np.isfinite(changes).sum(axis=1))


def count_later_steps(mask: BoolArray) -> IntArray:
    """Return the number of true values after each step of a (series, time, target) `mask`."""
    return np.asarray(mask.sum(axis=1, keepdims=True) - mask.cumsum(axis=1))


def repeat_last_value(history: History) -> FloatArray:
    """Return the last observation, repeated to shape (series, horizon, target)."""
    return np.repeat(forward_fill(history.values)[:, -1:], history.horizon, axis=1)


class Baseline:
    def fit(self, history: History, seed: int) -> None:
        self.seed = seed


class Naive(Baseline):
    """The random walk forecast."""

    def predict(self, history: History) -> Forecast:
        return Forecast(repeat_last_value(history))


class Drift(Baseline):
    """The random walk with drift: extrapolates the line through the first and last observations."""

    def predict(self, history: History) -> Forecast:
        first_indices = history.observed.argmax(axis=1, keepdims=True)  # (series, 1, target)
        last_indices = history.length - 1 - history.observed[:, ::-1].argmax(axis=1, keepdims=True)
        first_values = np.take_along_axis(history.values, first_indices, axis=1)
        last_values = np.take_along_axis(history.values, last_indices, axis=1)
        slope = (last_values - first_values) / np.maximum(last_indices - first_indices, 1)
        future_indices = history.length + np.arange(history.horizon)[None, :, None]
        return Forecast(last_values + slope * (future_indices - last_indices))


class SeasonalNaive(Baseline):
    """Repeats the last observation of each phase. An unobserved phase gets the naive forecast."""

    def predict(self, history: History) -> Forecast:
        series_count, length, target_count = history.values.shape
        period = history.season
        padding = ((0, 0), (-length % period, 0), (0, 0))
        padded = np.pad(history.values, padding, constant_values=np.nan)
        cycles = padded.reshape(series_count, -1, period * target_count)
        last_cycle = forward_fill(cycles)[:, -1].reshape(series_count, period, target_count)
        mean = last_cycle[:, np.arange(history.horizon) % period]
        return Forecast(np.where(np.isnan(mean), repeat_last_value(history), mean))


@dataclass(kw_only=True, config=ConfigDict(extra="forbid"))
class MovingAverage(Baseline):
    """The mean of the last `window` observations.

    The default window is the horizon or `MIN_DEFAULT_WINDOW`, whichever is longer, rounded up to
    whole cycles of the shortest season.
    """

    window: Annotated[int, Field(ge=1)] | None = None

    def fit(self, history: History, seed: int) -> None:
        self.fit_summary = FitSummary(f"Window of {self._resolve_window(history)}")

    def predict(self, history: History) -> Forecast:
        observed = history.observed
        is_in_window = observed & (count_later_steps(observed) < self._resolve_window(history))
        mean = history.values.mean(axis=1, keepdims=True, where=is_in_window)
        return Forecast(np.repeat(mean, history.horizon, axis=1))

    def _resolve_window(self, history: History) -> int:
        cycle_count = math.ceil(max(history.horizon, MIN_DEFAULT_WINDOW) / history.season)
        return self.window or cycle_count * history.season


class NoisyNaive(Baseline):
    """The naive forecast plus Gaussian noise whose std is the series' mean absolute change."""

    def predict(self, history: History) -> Forecast:
        noise_std = np.nan_to_num(compute_mean_absolute_change(history.values))[:, None]
        rng = np.random.default_rng([self.seed, history.length])
        noise = noise_std * rng.standard_normal(history.forecast_shape)
        return Forecast(repeat_last_value(history) + noise)
