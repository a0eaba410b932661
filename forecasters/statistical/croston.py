"""Croston's method with the Syntetos-Boylan bias correction, vectorized over series."""

from typing import Annotated

import numpy as np
from pydantic import ConfigDict, Field
from pydantic.dataclasses import dataclass

from forecasters.baselines import count_later_steps
from forecasters.interface import BoolArray, FloatArray, Forecast, History, UnsuitableError

# Syntetos, Boylan and Croston's threshold of the mean interval between demands. Below it, the
# correction adds more bias than it removes.
MIN_INTERMITTENT_INTERVAL = 1.32
MAX_NEGATIVE_FRACTION = 0.1  # of a demand series' nonzero values, which may include returns


@dataclass(kw_only=True, config=ConfigDict(extra="forbid"))
class Croston:
    """The smoothed size of the nonzero demands, divided by the smoothed interval between them."""

    alpha: Annotated[float, Field(gt=0, le=1)] = 0.1

    def fit(self, history: History, seed: int) -> None:
        negative_counts = (history.values < 0).sum(axis=1)
        nonzero_counts = (np.abs(history.values) > 0).sum(axis=1)
        if np.mean(negative_counts > MAX_NEGATIVE_FRACTION * nonzero_counts) > 0.5:
            raise UnsuitableError("it is a model of demand, and this data is often negative")

    def predict(self, history: History) -> Forecast:
        observed = history.observed
        has_demand = observed & (history.values != 0)
        positions = observed.cumsum(axis=1)  # a gap is not a step without demand
        demand_positions = np.maximum.accumulate(np.where(has_demand, positions, 0), axis=1)
        intervals = np.diff(demand_positions, axis=1, prepend=0)

        weights = self._compute_smoothing_weights(has_demand)
        size = np.sum(weights * history.values, axis=1, where=has_demand)
        interval = np.sum(weights * intervals, axis=1)
        rate = size / np.maximum(interval, 1)  # both are 0 without a demand
        is_intermittent = positions[:, -1] > MIN_INTERMITTENT_INTERVAL * has_demand.sum(axis=1)
        rate = np.where(is_intermittent, (1 - self.alpha / 2) * rate, rate)
        return Forecast(np.repeat(rate[:, None], history.horizon, axis=1))

    def _compute_smoothing_weights(self, has_demand: BoolArray) -> FloatArray:
        """Return the weights of exponential smoothing that is initialized at the first demand."""
        gains = np.where(has_demand.cumsum(axis=1) == 1, 1.0, self.alpha)
        return np.where(has_demand, gains * (1 - self.alpha) ** count_later_steps(has_demand), 0.0)
