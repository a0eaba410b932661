"""Sliding windows over a history's features, extracted on demand."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from forecasters.interface import BoolArray, FloatArray, IntArray
from forecasters.neural.layout import SHARED_FEATURE, InputLayout
from forecasters.neural.preprocessing.channels import (
    ChannelKind,
    ChannelTable,
    FeatureChannels,
    Float32Array,
)
from forecasters.neural.preprocessing.transforms import Differencer
from forecasters.neural.preprocessing.window_config import WindowConfig

INPUT_CLIP_VALUE = 20.0  # in scaled units; keeps an outlier from saturating the network


class Batch(NamedTuple):
    past: Float32Array  # (window, patch, feature)
    future: Float32Array  # (window, horizon, feature)
    target: Float32Array  # (window, horizon, target); NaN if missing or held out


class WindowDataset:
    """All windows of a history, indexed by series and by the time index of the origin."""

    def __init__(
        self,
        channels: Sequence[FeatureChannels],
        static: FloatArray,
        target: FeatureChannels,
        differencers: Mapping[int, Differencer],
        config: WindowConfig,
    ) -> None:
        """`differencers` has the differencer that each column of `target` has passed.

        `static`, (series, feature), is repeated in every patch and at every step of the horizon.
        """
        self.config = config
        self.series_count, self.length, _ = target.values.shape
        self.observed = np.asarray(np.isfinite(target.values).any(axis=2))  # (series, time)
        self._static = static.astype(np.float32)
        self._differencers = differencers
        self._left_padding = max([config.look_back, *(group.period for group in channels)])
        self._rows_per_series = self._left_padding + self.length + config.horizon
        build_table = partial(
            ChannelTable,
            series_count=self.series_count,
            rows_per_series=self._rows_per_series,
            left_padding=self._left_padding,
        )

        def select_channels(kind: ChannelKind) -> list[FeatureChannels]:
            return [group for group in channels if group.kind == kind]

        self._steps = build_table(select_channels("past"))
        self._patches = build_table(select_channels("patch"))
        self._future = build_table(select_channels("future"))
        self._target = build_table([target], fill_value=np.nan)
        self._periodic = [
            (build_table([group]), group.period) for group in select_channels("periodic")
        ]
        # The logarithm lets a head learn quickly that the error grows as a power of the lead time.
        lead_times = np.linspace(0, 1, config.horizon + 1, dtype=np.float32)[1:]
        self._lead_times = np.stack([2 * lead_times - 1, np.log(lead_times) + 1])

    @property
    def layout(self) -> InputLayout:
        lead_time_channels = (SHARED_FEATURE,) * len(self._lead_times)
        static_channels = (SHARED_FEATURE,) * self._static.shape[1]
        future_tables = [self._future, *(table for table, _ in self._periodic)]
        future_channels = sum((table.target_indices for table in future_tables), lead_time_channels)
        return InputLayout(
            self.config.patch_length,
            self._steps.target_indices,
            self._patches.target_indices + static_channels,
            future_channels + static_channels,
        )

    def get_batch(
        self,
        series_indices: IntArray,
        origins: IntArray,
        sequence_length: int = 1,
        is_masked: BoolArray | None = None,
    ) -> Batch:
        """Return `sequence_length` consecutive windows per origin, the last of which ends there.

        Targets are NaN from the first step where `is_masked`, (time + horizon,). A window that
        ends before the first time step has a `past` of zeros and no target.
        """
        config = self.config
        origins = np.add.outer(
            origins, np.arange(1 - sequence_length, 1) * config.look_back
        ).ravel()
        is_before_start, origins = origins < 0, np.maximum(origins, 0)
        first_rows = series_indices.repeat(sequence_length) * self._rows_per_series
        rows = first_rows + self._left_padding + origins
        batch = Batch(self._read_past(rows), self._read_future(rows), self._read_target(rows))
        batch.past[is_before_start], batch.target[is_before_start] = 0, np.nan
        if is_masked is not None:
            # A later target would reveal the masked ones, so a window ends at the first of them.
            steps = origins[:, None] + np.arange(1, config.horizon + 1)
            batch.target[np.logical_or.accumulate(is_masked[steps], axis=1)] = np.nan
        return batch

    def get_latest_batch(self, sequence_length: int = 1) -> Batch:
        """Return the windows of each series whose origin is the last time step."""
        origins = np.full(self.series_count, self.length - 1)
        return self.get_batch(np.arange(self.series_count), origins, sequence_length)

    def _read_past(self, rows: IntArray) -> Float32Array:
        patch_count, patch_length = self.config.patch_count, self.config.patch_length
        features = [
            self._steps.read_range(rows, 1 - self.config.look_back, patch_count, patch_length),
            self._patches.read_offsets(rows, np.arange(1 - patch_count, 1) * patch_length),
            self._read_static(rows, patch_count),
        ]
        return _concatenate_inputs(features, axis=2)

    def _read_future(self, rows: IntArray) -> Float32Array:
        """Return a view of (window, feature, horizon), on which NumPy and XLA are faster."""
        horizon = self.config.horizon
        features = [
            np.broadcast_to(self._lead_times, (len(rows), *self._lead_times.shape)),
            self._read_horizon(self._future, rows).swapaxes(1, 2),
            *(table.read_cycles(rows, period, horizon) for table, period in self._periodic),
            self._read_static(rows, horizon).swapaxes(1, 2),
        ]
        return _concatenate_inputs(features, axis=1).swapaxes(1, 2)

    def _read_static(self, rows: IntArray, length: int) -> Float32Array:
        return self._static[rows // self._rows_per_series, None].repeat(length, axis=1)

    def _read_target(self, rows: IntArray) -> Float32Array:
        target = self._read_horizon(self._target, rows)
        for column, differencer in self._differencers.items():
            if differencer.lag:
                target[..., column] = differencer.average_differences(target[..., column])
        return target

    def _read_horizon(self, table: ChannelTable, rows: IntArray) -> Float32Array:
        windows = table.read_range(rows, 1, patch_count=1, patch_length=self.config.horizon)
        return windows.reshape(len(rows), self.config.horizon, table.channel_count)


def _concatenate_inputs(features: list[Float32Array], axis: int) -> Float32Array:
    """Return a C-contiguous array, clipped to `INPUT_CLIP_VALUE`."""
    shape = list(features[0].shape)
    shape[axis] = sum(feature.shape[axis] for feature in features)
    inputs = np.concatenate(features, axis, out=np.empty(shape, np.float32))
    return np.clip(inputs, -INPUT_CLIP_VALUE, INPUT_CLIP_VALUE, out=inputs)
