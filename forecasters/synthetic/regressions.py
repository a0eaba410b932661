"""Targets that are a function of covariates plus normal noise. The forecasts are exact."""

import math
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from numpy.random import Generator, RandomState

from forecasters.interface import Forecast, History
from forecasters.synthetic.base import TARGET, Columns, Process, make_normal_forecast

UNIFORM_LIMIT = math.sqrt(3)  # for unit variance


@dataclass(frozen=True)
class CovariateProduct(Process):
    """y[t] = a[t] · b[t] + noise, where a and b are known in advance.

    They are independent and centred, so y is uncorrelated with both. They are uniform, since a
    product of normal variables has tails that would be masked as outliers.
    """

    known_count: ClassVar[int] = 2
    noise_std: float

    def generate(self, length: int, rng: RandomState) -> Columns:
        # Rounded, so that the training data covers their whole range.
        a, b = rng.uniform(-UNIFORM_LIMIT, UNIFORM_LIMIT, (2, length)).round(2)
        return {TARGET: a * b + self.noise_std * rng.standard_normal(length), "a": a, "b": b}

    def forecast(self, history: History, rng: Generator) -> Forecast:
        mean = history.known[0, history.length :].prod(axis=1)
        return make_normal_forecast(mean, self.noise_std)


@dataclass(frozen=True)
class Recall(Process):
    """y[t] = x[t − lag] + noise, where x is standard normal and observed up to the origin."""

    past_count: ClassVar[int] = 1
    lag: int
    noise_std: float

    def generate(self, length: int, rng: RandomState) -> Columns:
        x = rng.standard_normal(self.lag + length)
        y = x[:length] + self.noise_std * rng.standard_normal(length)
        return {TARGET: y, "x": x[self.lag :]}

    def forecast(self, history: History, rng: Generator) -> Forecast:
        indices = history.length - self.lag + np.arange(history.horizon)
        is_observed = (indices >= 0) & (indices < history.length)
        mean = np.where(is_observed, history.past[0, :, 0].take(indices, mode="clip"), 0)
        std = np.where(is_observed, self.noise_std, math.hypot(1, self.noise_std))
        return make_normal_forecast(mean, std)
