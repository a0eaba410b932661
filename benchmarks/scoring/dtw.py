"""Dynamic time warping (DTW) of many windows at once, equal to `tslearn.metrics.dtw` on each.

tslearn takes seconds to import and compile in every process, and validates its input on each call.
This kernel is compiled once and cached on disk.
"""

from contextlib import suppress

import numpy as np
from numba import njit

from forecasters.interface import FloatArray

BLOCK_SIZE = 32  # windows in the innermost loop, which has no data dependency and uses SIMD


@njit(nogil=True)  # type: ignore[untyped-decorator]
def compute_dtw_distances(actual: FloatArray, forecast: FloatArray) -> FloatArray:
    """Return (window,) from two (window, horizon) arrays, skipping steps whose actual is NaN."""
    window_count, horizon = actual.shape
    distances, step_counts = np.full(window_count, np.nan), np.zeros(window_count)
    observed_actual = np.zeros((horizon, BLOCK_SIZE))
    observed_forecast = np.zeros((horizon, BLOCK_SIZE))
    # Two rows of the accumulated cost matrix, each after a border cell.
    costs, previous = np.zeros((horizon + 1, BLOCK_SIZE)), np.zeros((horizon + 1, BLOCK_SIZE))
    for start in range(0, window_count, BLOCK_SIZE):
        lane_count = min(BLOCK_SIZE, window_count - start)
        for lane in range(lane_count):
            step_count = 0
            for step in range(horizon):
                if not np.isnan(actual[start + lane, step]):
                    observed_actual[step_count, lane] = actual[start + lane, step]
                    observed_forecast[step_count, lane] = forecast[start + lane, step]
                    step_count += 1
            step_counts[start + lane] = step_count
        previous[:] = np.inf
        previous[0] = 0.0
        for row in range(horizon):
            costs[0] = np.inf
            for column in range(horizon):
                for lane in range(lane_count):
                    difference = observed_actual[row, lane] - observed_forecast[column, lane]
                    above, diagonal = previous[column + 1, lane], previous[column, lane]
                    lowest = min(above, costs[column, lane], diagonal)
                    costs[column + 1, lane] = difference * difference + lowest
            for lane in range(lane_count):
                if step_counts[start + lane] == row + 1:  # later cells are from stale values
                    distances[start + lane] = np.sqrt(costs[row + 1, lane])
            costs, previous = previous, costs
    return distances


with suppress(RuntimeError):  # no writable cache directory: each process compiles the kernel
    compute_dtw_distances.enable_caching()
