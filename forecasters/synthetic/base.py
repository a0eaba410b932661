"""The interface of a process, and the conversion of a predictive distribution to a forecast."""

from statistics import NormalDist
from typing import ClassVar, Protocol

import numpy as np
from numpy.random import Generator, RandomState

from forecasters.interface import QUANTILE_LEVELS, FloatArray, Forecast, History

TARGET = "y"
BURN_IN_STEP_COUNT = 500  # discarded, so that the initial state has no effect
NORMAL_QUANTILES = np.array([NormalDist().inv_cdf(level) for level in QUANTILE_LEVELS])

type Columns = dict[str, FloatArray]


class Process(Protocol):
    """The equations of one series, used both to generate it and to forecast it."""

    method: ClassVar[str] = "exact"  # how `forecast` computes the distribution, for the report
    past_count: ClassVar[int] = 0  # the number of covariates that `forecast` reads
    known_count: ClassVar[int] = 0

    def generate(self, length: int, rng: RandomState) -> Columns:
        """Return `TARGET` and the covariates. `RandomState` is stable across NumPy versions."""

    def forecast(self, history: History, rng: Generator) -> Forecast:
        """Return the mean and quantiles of the next values, conditional on `history`."""


def make_normal_forecast(mean: FloatArray, std: FloatArray | float) -> Forecast:
    """Return the forecast of a normal distribution, whose `mean` has the shape (horizon,)."""
    quantiles = mean[:, None] + np.multiply.outer(std, NORMAL_QUANTILES)
    return Forecast(mean[None, :, None], quantiles[None, :, None])


def make_sample_forecast(paths: FloatArray) -> Forecast:
    """Return the mean and empirical quantiles of `paths`, with shape (horizon, path)."""
    quantiles = np.quantile(paths, QUANTILE_LEVELS, axis=1).T
    return Forecast(paths.mean(axis=1)[None, :, None], quantiles[None, :, None])
