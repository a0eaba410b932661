"""A task: a dataset, a horizon, and the origins to forecast from."""

import hashlib
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import batched
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from benchmarks.data.dataset import Dataset
from benchmarks.data.overlap import find_non_overlapping_origins
from forecasters.interface import BoolArray, FloatArray, History, IntArray

MIN_DENSE_VALUE_COUNT = 1_000_000  # origins × series × horizon × targets
MIN_DENSE_OVERLAP = 10  # origins for each window in a selection of non-overlapping ones


@dataclass(frozen=True)
class Task:
    name: str
    dataset: Dataset
    horizon: int
    origins: tuple[int, ...]  # ascending; each is the index of the last step of a history
    excluded_ids: tuple[str, ...] = ()  # series that are too short at the first origin
    evaluation_mask: BoolArray | None = None  # (origin, series, horizon); None scores all steps
    discontinued: tuple[str, ...] = ()  # series and targets that ended before the first origin
    lower_bound: float | None = None  # of forecasts; None: 0 where the history is non-negative
    upper_bound: float = np.inf
    gap: int = 0  # unscored steps between an origin and its `horizon` scored steps
    refit_every: int | None = None  # origins per fit; None fits only at the first origin
    train_end: int | None = None  # a time index; later steps up to the first origin only validate
    standardize: bool = False  # whether errors are in training standard deviations
    panel_size: int | None = None  # in a shard, the series count of the whole task

    @property
    def total_horizon(self) -> int:
        """Return the number of steps that a model forecasts, including the gap."""
        return self.gap + self.horizon

    @property
    def lead_times(self) -> IntArray:
        """Return (horizon,): the number of steps from an origin to each scored step."""
        return np.arange(self.gap + 1, self.total_horizon + 1)

    @property
    def last_training_index(self) -> int:
        """Return the last time index that the parameters of the first fit may depend on."""
        return self.origins[0] if self.train_end is None else min(self.train_end, self.origins[0])

    @property
    def origins_by_fit(self) -> list[tuple[int, ...]]:
        """Return the origins grouped by fit. Each fit is made at the first origin of its group."""
        return list(batched(self.origins, self.refit_every or len(self.origins), strict=False))

    @property
    def forecast_shape(self) -> tuple[int, int, int, int]:
        return len(self.origins), len(self.dataset.ids), self.horizon, len(self.dataset.targets)

    @cached_property
    def is_dense(self) -> bool:
        """Return whether the task is large, and forecasts each step from many origins.

        A task with an `evaluation_mask` never is, since a sample of origins could omit a series.
        """
        origin_count, series_count, horizon, target_count = self.forecast_shape
        value_count = origin_count * (self.panel_size or series_count) * horizon * target_count
        if value_count < MIN_DENSE_VALUE_COUNT or self.evaluation_mask is not None:
            return False
        window_count = len(find_non_overlapping_origins(self.origins, horizon))
        return origin_count >= MIN_DENSE_OVERLAP * window_count

    @cached_property
    def sampled_indices(self) -> IntArray | slice:
        """Index the origins that have quantiles, DTW and rows in `forecasts.parquet`.

        These are all origins, or in a dense task those whose windows do not overlap.
        """
        if not self.is_dense:
            return slice(None)
        return np.array(find_non_overlapping_origins(self.origins, self.horizon))

    def select_sampled_origins(self) -> Self:
        """Return the task restricted to the origins at `sampled_indices`."""
        if not self.is_dense:
            return self
        return replace(self, origins=tuple(np.array(self.origins)[self.sampled_indices].tolist()))

    def get_history(self, origin: int) -> History:
        """Return the data available at `origin`, as copies: a view would expose later values."""
        dataset, end = self.dataset, origin + 1
        offsets, future_end = dataset.utc_offsets, end + self.total_horizon
        return History(
            values=dataset.values[:, :end].copy(),
            past=dataset.past[:, :end].copy(),
            known=dataset.known[:, :future_end].copy(),
            times=dataset.times[:, :future_end].copy(),
            horizon=self.total_horizon,
            seasons=dataset.seasons,
            targets=dataset.targets,
            utc_offsets=None if offsets is None else offsets[:future_end].copy(),
            ids=dataset.ids,
            past_names=dataset.past_labels,
            known_names=dataset.known_labels,
            static={name: values.copy() for name, values in dataset.static.items()},
        )

    def get_fit_history(self, origin: int) -> History:
        """Return the history at `origin`, with the steps after `train_end` marked as validation."""
        history = self.get_history(origin)
        if self.train_end is None or self.train_end >= origin:
            return history
        return replace(history, validation_start=self.train_end + 1)

    @cached_property
    def steps(self) -> IntArray:
        """Return the (origin, horizon) time indices of the scored steps."""
        return np.add.outer(self.origins, self.lead_times)

    @cached_property
    def actuals(self) -> FloatArray:
        """Return the (origin, series, horizon, target) actuals, NaN at unscored steps."""
        values, length = self.dataset.values, self.dataset.length
        actuals = values[:, np.minimum(self.steps, length - 1)].swapaxes(0, 1)
        is_scored = (self.steps < length)[:, None]
        if self.evaluation_mask is not None:
            is_scored = is_scored & self.evaluation_mask
        return np.where(is_scored[..., None], actuals, np.nan)

    def clip_to_bounds(self, forecasts: FloatArray) -> FloatArray:
        """Clip forecasts or their quantiles to the task's bounds."""
        return np.clip(forecasts, self.get_lower_bounds(forecasts), self.upper_bound)

    def get_lower_bounds(self, forecasts: FloatArray) -> FloatArray:
        """Return the bounds that broadcast to `forecasts`, or to their quantiles."""
        bounds = self.lower_bounds
        if forecasts.ndim == 4:
            return bounds
        return (bounds[self.sampled_indices] if len(bounds) > 1 else bounds)[..., None]

    @cached_property
    def lower_bounds(self) -> FloatArray:
        """Return `lower_bound`, or 0 for a non-negative history, broadcastable to the forecasts."""
        if self.lower_bound is not None:
            return np.full((1, 1, 1, 1), self.lower_bound)
        was_negative = np.logical_or.accumulate(self.dataset.values < 0, axis=1)
        bounds = np.where(was_negative[:, list(self.origins), None], -np.inf, 0.0).swapaxes(0, 1)
        is_uniform = bounds.min() == bounds.max()  # NumPy clips to a scalar several times faster
        return bounds[:1, :1, :, :1] if is_uniform else bounds

    def select_series(self, series_indices: slice | IntArray) -> Self:
        """Return the task restricted to the series at `series_indices`."""
        dataset = self.dataset
        subset = replace(
            dataset,
            ids=tuple(np.array(dataset.ids, dtype=object)[series_indices]),
            values=dataset.values[series_indices],
            past=dataset.past[series_indices],
            known=dataset.known[series_indices],
            times=dataset.times if len(dataset.times) == 1 else dataset.times[series_indices],
            static={name: values[series_indices] for name, values in dataset.static.items()},
        )
        mask = None if self.evaluation_mask is None else self.evaluation_mask[:, series_indices]
        return replace(self, dataset=subset, evaluation_mask=mask)

    @cached_property
    def data_hash(self) -> str:
        """Return a hash of all model inputs, independent of the name and format of the file."""
        history = self.get_history(self.origins[-1])
        seasons, times = np.array(history.seasons, dtype=float), history.times.view(np.int64)
        arrays = [
            history.values,
            history.past,
            history.known,
            times,
            seasons,
            np.array(history.targets),
        ]
        # A constant offset shifts no season, and stored runs of such data must stay comparable.
        if history.utc_offsets is not None and np.ptp(history.utc_offsets):
            arrays.append(history.utc_offsets)
        for values in history.static.values():
            arrays.append(np.array(values.tolist()))  # the narrowest string dtype
        return _hash_arrays(*arrays)

    @cached_property
    def names_hash(self) -> str:
        """Return a hash of the ids and column names, which only a plug-in's forecasts depend on."""
        dataset = self.dataset
        names = (dataset.ids, dataset.past_labels, dataset.known_labels, list(dataset.static))
        return _hash_arrays(*(np.array(group, dtype=str) for group in names))

    @cached_property
    def actuals_hash(self) -> str:
        return _hash_arrays(self.actuals)


def _hash_arrays(*arrays: NDArray[Any]) -> str:
    digest = hashlib.sha256()
    for array in arrays:
        # NaN has many bit patterns, which must all give the same hash.
        canonical = np.where(np.isnan(array), np.nan, array) if array.dtype == float else array
        digest.update(repr(array.shape).encode() + canonical.tobytes())
    return digest.hexdigest()
