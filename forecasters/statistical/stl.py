"""Seasonal-trend decomposition using loess, for one period (STL) or several (MSTL)."""

import math
from collections.abc import Sequence

import numpy as np
from scipy.ndimage import uniform_filter1d
from statsmodels.tsa.seasonal import STL

from forecasters.interface import FloatArray

# Odd, so that each moving average is centered.
SMOOTHING_WIDTHS = tuple(2**power - 1 for power in range(1, 12))


def decompose_stl(
    values: FloatArray, period: int, seasonal_window: int = 11
) -> tuple[FloatArray, FloatArray]:
    """Return the seasonal and remainder components. `seasonal_window` is in cycles."""
    jump = math.ceil(period / 10)  # loess at every step would cost O(length × period)
    stl = STL(values, period, seasonal_window, seasonal_deg=0, trend_jump=jump, low_pass_jump=jump)
    decomposition = stl.fit(inner_iter=2)
    return decomposition.seasonal, decomposition.resid


def decompose_mstl(values: FloatArray, periods: Sequence[int]) -> FloatArray:
    """Return the (season, time) seasonal components, by MSTL's backfitting and default windows.

    statsmodels' `MSTL` uses the same jumps for every period, which is too slow for a period of
    8,766 or too coarse for one of 24. It also drops a period with exactly two cycles.
    """
    components = np.zeros((len(periods), len(values)))
    for _ in range(min(len(periods), 2)):
        for index, period in enumerate(periods):
            adjusted = values - (components.sum(axis=0) - components[index])
            seasonal, remainder = decompose_stl(adjusted, period, seasonal_window=11 + 4 * index)
            components[index] = smooth_seasonal_component(seasonal, remainder, period)
    return components


def smooth_seasonal_component(
    seasonal: FloatArray, remainder: FloatArray, period: int
) -> FloatArray:
    """Average adjacent phases, at a width selected by leave-one-cycle-out cross-validation.

    STL estimates each phase separately, so its estimate from a few long cycles is mostly noise.
    The maximum width is `period`, which removes the seasonal pattern.
    """
    partial_cycle_length = len(seasonal) % period
    cycles = (seasonal + remainder)[partial_cycle_length:].reshape(-1, period)
    leave_one_out_means = (cycles.sum(axis=0) - cycles) / (len(cycles) - 1)
    widths = [*(width for width in SMOOTHING_WIDTHS if width < max(period / 2, 2)), period]
    errors = [
        np.mean((cycles - uniform_filter1d(leave_one_out_means, width, mode="wrap")) ** 2)
        for width in widths
    ]
    padded_cycles = np.r_[seasonal[partial_cycle_length:period], seasonal].reshape(-1, period)
    smoothed = uniform_filter1d(padded_cycles, widths[np.argmin(errors)], mode="wrap")
    return np.asarray(smoothed.ravel()[-len(seasonal) :])
