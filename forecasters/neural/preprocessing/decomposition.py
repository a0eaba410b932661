"""Decompose targets into trend, seasonal and residual components, which are forecast jointly."""

from dataclasses import dataclass, replace

import numpy as np

from forecasters.imputation import forward_fill
from forecasters.interface import FloatArray, History
from forecasters.neural.preprocessing.array_ops import compute_rolling_mean, compute_seasonal_mean

COMPONENT_COUNT = 3  # trend, seasonal, residual
SEASONAL_CYCLE_COUNT = 3  # cycles that the seasonal component averages
NONSEASONAL_TREND_WINDOW = 5  # in steps


@dataclass(frozen=True)
class Decomposition:
    """A causal, additive decomposition: no component depends on a later value."""

    is_decomposed: tuple[bool, ...]  # per target

    @property
    def target_indices(self) -> list[int]:
        """The index of the original target, for each output column."""
        indices = []
        for target_index, is_decomposed in enumerate(self.is_decomposed):
            indices += [target_index] * (COMPONENT_COUNT if is_decomposed else 1)
        return indices

    def get_receptive_field(self, season: int) -> int:
        """Return an upper bound on the number of earlier steps that a component depends on."""
        if not any(self.is_decomposed):
            return 0
        return (SEASONAL_CYCLE_COUNT + 1) * max(season, NONSEASONAL_TREND_WINDOW)

    def transform(self, history: History) -> History:
        """Replace the column of each decomposed target with its three components."""
        if not any(self.is_decomposed):
            return history
        columns = np.split(history.values, len(self.is_decomposed), axis=2)
        components = [
            _compute_components(column, history.season) if is_decomposed else column
            for column, is_decomposed in zip(columns, self.is_decomposed, strict=True)
        ]
        return replace(history, values=np.concatenate(components, axis=2))

    def inverse_transform(self, components: FloatArray) -> FloatArray:
        """Sum the components of each target."""
        first_columns = np.searchsorted(self.target_indices, range(len(self.is_decomposed)))
        return np.add.reduceat(components, first_columns, axis=-1)


def _compute_components(values: FloatArray, season: int) -> FloatArray:
    """Return (series, time, component) for one target; NaN where `values` is NaN."""
    filled = forward_fill(values)
    if season > 1:
        trend = compute_rolling_mean(filled, season)
        seasonal = compute_seasonal_mean(filled - trend, season, SEASONAL_CYCLE_COUNT)
    else:
        trend = compute_rolling_mean(filled, NONSEASONAL_TREND_WINDOW)
        seasonal = np.zeros_like(filled)
    components = np.concatenate([trend, seasonal, filled - trend - seasonal], axis=2)
    return np.where(np.isnan(values), np.nan, components)
