"""Autoregressions with standard normal innovations."""

from dataclasses import dataclass
from itertools import accumulate
from typing import ClassVar

import numpy as np
from numpy.random import Generator, RandomState

from forecasters.interface import FloatArray, Forecast, History
from forecasters.synthetic.base import (
    BURN_IN_STEP_COUNT,
    TARGET,
    Columns,
    Process,
    make_normal_forecast,
    make_sample_forecast,
)

PATH_COUNT = 10_000


@dataclass(frozen=True)
class LinearAutoregression(Process):
    """y[t] = coefficient · y[t − 1] + noise. The forecast is exact."""

    coefficient: float

    def generate(self, length: int, rng: RandomState) -> Columns:
        innovations = rng.standard_normal(BURN_IN_STEP_COUNT + length)
        values = accumulate(innovations, lambda value, noise: self.coefficient * value + noise)
        return {TARGET: np.fromiter(values, float)[-length:]}

    def forecast(self, history: History, rng: Generator) -> Forecast:
        impulse_response = self.coefficient ** np.arange(history.horizon)
        mean = history.values[0, -1, 0] * self.coefficient * impulse_response
        return make_normal_forecast(mean, np.sqrt(np.cumsum(impulse_response**2)))


@dataclass(frozen=True)
class ThresholdAutoregression(Process):
    """An AR(1) whose intercept is `intercept` if y[t − delay] ≤ 0, and its negative otherwise."""

    method: ClassVar[str] = f"simulated with {PATH_COUNT:,} paths"
    coefficient: float
    intercept: float
    delay: int

    def generate(self, length: int, rng: RandomState) -> Columns:
        innovations = rng.standard_normal((BURN_IN_STEP_COUNT + length, 1))
        return {TARGET: self._simulate_paths(np.zeros(self.delay), innovations)[-length:, 0]}

    def forecast(self, history: History, rng: Generator) -> Forecast:
        innovations = rng.standard_normal((history.horizon, PATH_COUNT))
        last_values = history.values[0, -self.delay :, 0]
        return make_sample_forecast(self._simulate_paths(last_values, innovations))

    def _simulate_paths(self, last_values: FloatArray, innovations: FloatArray) -> FloatArray:
        """Return the values after `last_values`, with the shape of `innovations`: (time, path)."""
        values = list(last_values)
        for noise in innovations:
            intercept = np.where(values[-self.delay] <= 0, self.intercept, -self.intercept)
            values.append(intercept + self.coefficient * values[-1] + noise)
        return np.array(values[self.delay :])
