"""Resample a history from UTC to local time, which daily and weekly seasons follow."""

from dataclasses import dataclass, replace

import numpy as np

from forecasters.imputation import forward_fill
from forecasters.interface import FloatArray, Forecast, History, IntArray


@dataclass(frozen=True)
class HorizonMapping:
    """Maps a forecast on the local grid to the UTC steps of the horizon."""

    indices: IntArray  # (horizon,): the local forecast step of each UTC step
    last_cycle: FloatArray  # (series, season, target): the end of the local history

    def map_to_utc(self, forecast: Forecast) -> Forecast:
        mean, local_horizon = forecast.mean, forecast.mean.shape[1]
        clipped_indices = np.minimum(self.indices, local_horizon - 1)
        # When daylight saving time starts, a fixed-horizon forecast ends an hour early. The
        # remaining steps add the previous cycle's increments to its last step.
        lagged_values = np.concatenate([self.last_cycle, mean], axis=1)
        lagged_indices = np.minimum(self.indices, lagged_values.shape[1] - 1)
        increments = np.nan_to_num(
            lagged_values[:, lagged_indices] - lagged_values[:, clipped_indices]
        )
        if forecast.quantiles is None:
            return Forecast(mean[:, clipped_indices] + increments)
        quantiles = forecast.quantiles[:, clipped_indices] + increments[..., None]
        return Forecast(mean[:, clipped_indices] + increments, quantiles)


def convert_to_local_time(
    history: History, fixed_horizon: bool
) -> tuple[History, HorizonMapping | None]:
    """Return the history on the local grid, and the mapping back if the grids differ.

    A skipped hour becomes a gap, and a repeated hour keeps its first values. Unless
    `fixed_horizon` is true, the horizon grows by the hour that is skipped in it.
    """
    if history.utc_offsets is None:
        return history, None
    offsets = history.utc_offsets.astype("timedelta64[s]")
    step_duration = history.times[0, 1] - history.times[0, 0]
    shifts = np.round((offsets - offsets[0]) / step_duration).astype(np.int64)
    if not (history.seasons and shifts.any()):
        return replace(history, times=history.times + offsets, utc_offsets=None), None

    local_steps = np.arange(len(shifts)) + shifts
    max_local_steps = np.maximum.accumulate(local_steps)
    length = int(max_local_steps[history.length - 1]) + 1
    indices = np.maximum(local_steps[history.length :] - length, 0)
    horizon = history.horizon if fixed_horizon else max(history.horizon, int(indices.max()) + 1)
    grid = np.arange(length + horizon)
    # A skipped local step maps to the next UTC step.
    utc_indices = np.minimum(np.searchsorted(max_local_steps, grid), len(max_local_steps) - 1)
    is_skipped = max_local_steps[utc_indices[:length]] != grid[:length]
    values = history.values[:, utc_indices[:length]]
    values[:, is_skipped] = np.nan
    validation_start = history.validation_start
    if validation_start is not None:
        validation_start = int(max_local_steps[validation_start - 1]) + 1
    local_history = replace(
        history,
        values=values,
        past=history.past[:, utc_indices[:length]],
        known=history.known[:, utc_indices],
        times=history.times[:, :1] + offsets[0] + grid * step_duration,
        horizon=horizon,
        utc_offsets=None,
        validation_start=validation_start,
    )
    last_cycle = forward_fill(values[:, -history.season :]).copy()
    return local_history, HorizonMapping(indices, last_cycle)
