"""The local scale: recent volatility, by which a window's inputs and targets are divided."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from forecasters.interface import BoolArray, FloatArray
from forecasters.neural.preprocessing.array_ops import (
    compute_masked_mean,
    compute_rolling_mean,
    replace_zero_scale,
)

LOOK_BACKS_PER_WINDOW = 2
PRIOR_WEIGHT = 0.25  # of the volatility of the whole history; keeps the scale away from 0
MAX_SCALE = 8.0


@dataclass(frozen=True)
class LocalScale:
    """The mean absolute change in a recent window, relative to that of the training history."""

    mean_change: FloatArray  # (series, 1, target)
    is_enabled: BoolArray  # (series, 1, target)
    is_varying: BoolArray  # (series, 1, target); false if the training history is constant
    window_size: int

    @classmethod
    def fit(
        cls, scaled: FloatArray, is_enabled: BoolArray, is_varying: BoolArray, look_back: int
    ) -> Self:
        window_size = LOOK_BACKS_PER_WINDOW * look_back
        return cls(compute_mean_change(scaled), is_enabled, is_varying, window_size)

    def transform(self, scaled: FloatArray) -> FloatArray:
        """Return the scale at every origin, (series, time, target).

        A series that was constant in training has only its recent changes to give it a unit, so
        its scale is 0 for as long as it stays constant.
        """
        changes = _compute_absolute_changes(scaled)
        ratios = np.where(np.isnan(changes), self.is_varying, changes / self.mean_change)
        recent_ratio = compute_rolling_mean(ratios, self.window_size)
        scale = np.minimum(PRIOR_WEIGHT + (1 - PRIOR_WEIGHT) * recent_ratio, MAX_SCALE)
        scale = np.where(self.is_enabled, scale, 1.0)
        return np.where(self.is_varying, scale, recent_ratio * self.mean_change)


def compute_mean_change(values: FloatArray) -> FloatArray:
    """Return (series, 1, target): the mean absolute change, or 1 if there is none."""
    mean_change = compute_masked_mean(_compute_absolute_changes(values))
    return replace_zero_scale(mean_change, np.ones(1))


def _compute_absolute_changes(values: FloatArray) -> FloatArray:
    return np.asarray(np.abs(np.diff(values, axis=1, prepend=np.nan)))
