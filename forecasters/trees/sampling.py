"""The rows of the feature matrix. A row is one step of one target's forecast from one origin."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np

from forecasters.interface import History, IntArray

MAX_ROWS_PER_OBSERVATION = 8  # further rows with the same label add little information
MAX_WARM_UP_FRACTION = 0.6  # of a series' observations


@dataclass(frozen=True)
class Rows:
    """All arrays are (row,)."""

    series: IntArray
    target: IntArray
    origin: IntArray
    step: IntArray  # from 1 to the horizon

    def __len__(self) -> int:
        return len(self.step)

    @property
    def time(self) -> IntArray:
        """The time index of the forecast step."""
        return self.origin + self.step

    def select(self, indices: IntArray) -> Self:
        return type(self)(*(array[indices] for array in vars(self).values()))


def sample_training_rows(history: History, max_row_count: int, seed: int) -> Rows:
    """Return rows whose label is observed and whose origin follows a warm-up period.

    The rows are spread evenly over the observations, and their steps are uniformly random.
    """
    observed = history.observed
    counts = observed.cumsum(axis=1, dtype=np.int32)
    # The origins of the first cycle lack the seasonal features that every forecast has.
    warm_up_counts = np.minimum(history.season + 1, MAX_WARM_UP_FRACTION * counts[:, -1:])
    is_origin = counts >= np.maximum(warm_up_counts, 2)
    first_origins = is_origin.argmax(axis=1)  # (series, target)
    labels = np.flatnonzero(observed[:, 1:] & is_origin[:, :-1])
    generator = np.random.default_rng(seed)
    if len(labels) > max_row_count:
        labels = np.sort(generator.choice(labels, max_row_count, replace=False))
    series, previous_time, target = np.unravel_index(labels, observed[:, 1:].shape)
    max_repeat_count = min(history.horizon, MAX_ROWS_PER_OBSERVATION)
    repeat_count = min(max_row_count // max(len(labels), 1), max_repeat_count)
    # One step from each stratum of the horizon, so that the rows of a label are distinct.
    edges = np.arange(repeat_count + 1) * history.horizon // repeat_count
    step = 1 + generator.integers(edges[:-1], edges[1:], (len(labels), repeat_count))
    origin = previous_time[:, None] + 1 - step
    is_valid = origin >= first_origins[series, target][:, None]
    label_indices = np.nonzero(is_valid)[0]
    return Rows(series[label_indices], target[label_indices], origin[is_valid], step[is_valid])


def iter_forecast_rows(history: History, batch_size: int) -> Iterator[Rows]:
    """Yield the rows at the origin of `history`, in the order of the flattened forecast."""
    row_count = int(np.prod(history.forecast_shape))
    for start in range(0, row_count, batch_size):
        indices = np.arange(start, min(start + batch_size, row_count))
        series, step_index, target = np.unravel_index(indices, history.forecast_shape)
        yield Rows(series, target, np.full(len(indices), history.length - 1), step_index + 1)
