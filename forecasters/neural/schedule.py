"""Sampling of training windows."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from forecasters.interface import BoolArray, IntArray
from forecasters.neural.preprocessing.windows import Batch, WindowDataset


@dataclass(frozen=True)
class Pool:
    """A subset of `windows` to sample batches from."""

    windows: WindowDataset
    series_indices: IntArray  # (window,)
    origins: IntArray  # (window,)
    is_masked: BoolArray  # (time + horizon,): the steps at which targets are replaced with NaN
    sequence_length: int = 1  # each sampled window is the last of this many consecutive ones

    @classmethod
    def of(cls, windows: WindowDataset, is_included: BoolArray | None = None) -> Self:
        """Select the windows with an observed target at the time steps where `is_included`.

        A window's first target step must be included. It also needs `look_back // 2` earlier
        observations, or half of a shorter series.
        """
        config, length = windows.config, windows.length
        is_masked = np.ones(length + config.horizon, dtype=bool)
        is_masked[:length] = False if is_included is None else ~is_included

        context_counts: IntArray = np.cumsum(windows.observed, axis=1)
        min_context_counts = np.minimum(config.look_back, context_counts[:, -1:]) // 2
        has_context = context_counts >= np.maximum(min_context_counts, 1)

        target_counts: IntArray = np.cumsum(windows.observed & ~is_masked[:length], axis=1)
        last_target_indices = np.minimum(np.arange(length) + config.horizon, length - 1)
        has_target = target_counts[:, last_target_indices] > target_counts

        series_indices, origins = np.nonzero(has_context & has_target & ~is_masked[1 : length + 1])
        return cls(windows, series_indices, origins, is_masked)

    def __len__(self) -> int:
        return len(self.origins)

    def draw(self, count: int, generator: np.random.Generator) -> Batch:
        """Sample `count` windows without replacement, cycling if the pool has fewer."""
        indices = generator.choice(len(self), min(count, len(self)), replace=False)
        return self._get_batch(np.resize(indices, count))

    def spread(self, max_count: int) -> Batch:
        """Return up to `max_count` evenly spaced windows."""
        return self._get_batch(self.select_spaced_indices(max_count))

    def select_spaced_indices(self, max_count: int) -> IntArray:
        """Return the indices of the windows that `spread` returns."""
        return np.unique(np.linspace(0, len(self) - 1, min(max_count, len(self))).astype(np.int64))

    def _get_batch(self, indices: IntArray) -> Batch:
        return self.windows.get_batch(
            self.series_indices[indices],
            self.origins[indices],
            self.sequence_length,
            self.is_masked,
        )
