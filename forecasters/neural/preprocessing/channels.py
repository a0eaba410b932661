"""Feature channels, and the table from which their windows are read."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from forecasters.interface import FloatArray, IntArray
from forecasters.neural.layout import SHARED_FEATURE
from forecasters.neural.preprocessing.array_ops import RELATIVE_TOLERANCE

Float32Array = NDArray[np.float32]
ChannelKind = Literal["past", "patch", "future", "periodic", "target"]


@dataclass(frozen=True)
class FeatureChannels:
    """Feature channels, and the part of a `Batch` in which they appear.

    Attributes:
        values: The features, (1 or series, time, channel).
        kind: In `Batch.past`, "past" is read at every step of the look-back, and "patch" at the
            last step of each patch. In `Batch.future`, "future" is read at every step of the
            horizon, and "periodic" repeats the last `period` steps over it.
        level: If set, its value at the origin is subtracted from the whole window.
        scale: If set, the whole window is then divided by its value at the origin.
        period: The cycle length of "periodic" channels.
        target_indices: The target that each channel is derived from; empty if all share them.
    """

    values: FloatArray
    kind: ChannelKind
    level: FloatArray | None = None
    scale: FloatArray | None = None
    period: int = 0
    target_indices: tuple[int, ...] = ()


class ChannelTable:
    """Channels as (row, channel) arrays, in which the padded series follow each other."""

    def __init__(
        self,
        groups: Sequence[FeatureChannels],
        series_count: int,
        rows_per_series: int,
        left_padding: int,
        fill_value: float = 0.0,
    ) -> None:
        """Pad each series with its first value on the left, and `fill_value` on the right."""
        self.target_indices = tuple(
            target
            for group in groups
            for target in group.target_indices or (SHARED_FEATURE,) * group.values.shape[2]
        )
        self.channel_count = len(self.target_indices)

        shape = (series_count, rows_per_series, self.channel_count)

        def stack_groups(arrays: list[FloatArray | None], default: float) -> Float32Array:
            table, first_column = np.full(shape, default, np.float32), 0
            for group, array in zip(groups, arrays, strict=True):
                columns = slice(first_column, first_column + group.values.shape[2])
                if array is not None:
                    table[:, left_padding : left_padding + array.shape[1], columns] = array
                first_column = columns.stop
            table[:, :left_padding] = table[:, left_padding, None]
            return table.reshape(series_count * rows_per_series, self.channel_count)

        self._values = stack_groups([group.values for group in groups], fill_value)
        self._levels = self._scales = None
        if any(group.level is not None for group in groups):
            self._levels = stack_groups([group.level for group in groups], 0.0)
        if any(group.scale is not None for group in groups):
            self._scales = stack_groups([group.scale for group in groups], 1.0)
            self._scales[self._scales < RELATIVE_TOLERANCE] = 1  # a constant series

    def read_range(
        self, origin_rows: IntArray, offset: int, patch_count: int, patch_length: int
    ) -> Float32Array:
        """Return (window, patch, patch_length * channel), from each `origin_rows + offset` on."""
        shape = (len(origin_rows), patch_count, patch_length * self.channel_count)
        if not self.channel_count:
            return np.empty(shape, np.float32)
        # NumPy is much faster on long flat slices than on rows of a few channels.
        flat_windows = sliding_window_view(self._values.ravel(), shape[1] * shape[2])
        windows = flat_windows[(origin_rows + offset) * self.channel_count].reshape(shape)
        return self._normalize(windows, origin_rows, patch_length)

    def read_offsets(self, origin_rows: IntArray, offsets: IntArray) -> Float32Array:
        """Return (window, offset, channel): the rows at `offsets` from each of `origin_rows`."""
        windows = self._values.take(origin_rows[:, None] + offsets, axis=0)
        return self._normalize(windows, origin_rows, patch_length=1)

    def read_cycles(self, origin_rows: IntArray, period: int, length: int) -> Float32Array:
        """Return (window, channel, length): the last `period` rows up to each origin, repeated."""
        cycle = self.read_range(origin_rows, 1 - period, min(period, length), patch_length=1)
        return np.tile(cycle.swapaxes(1, 2), math.ceil(length / period))[..., :length]

    def _normalize(
        self, windows: Float32Array, origin_rows: IntArray, patch_length: int
    ) -> Float32Array:
        if self._levels is not None:
            windows -= np.tile(self._levels[origin_rows], patch_length)[:, None]
        if self._scales is not None:
            windows /= np.tile(self._scales[origin_rows], patch_length)[:, None]
        return windows
