"""Extend the lower quantiles of intermittent series to zero.

A continuous distribution around a positive mean can exclude 0, although it is the most frequent
value. If a value is 0 with probability p, no quantile at a level below p is positive.
"""

import numpy as np

from forecasters.interface import QUANTILE_LEVELS, FloatArray, IntArray
from forecasters.quantiles import MEDIAN_INDEX, PREDICTION_INTERVALS

LOWER_LEVELS = np.array(QUANTILE_LEVELS[:MEDIAN_INDEX])
LOWER_LIMIT_LEVEL = PREDICTION_INTERVALS[80][0]
MIN_RECENT_STEPS = 28
RECENT_CYCLE_COUNT = 2
PHASE_CYCLE_COUNT = 12
MIN_LONG_SEASON_CYCLES = 8  # with fewer, a phase of a longer season often lacks zeros by chance
MAX_LIMIT_RATIO = 0.75  # of the lower limit to the mean; above it, the model explains the zeros


def estimate_zero_probability(
    values: FloatArray, seasons: tuple[float, ...], steps: IntArray
) -> FloatArray | None:
    """Return (series, step, target) for the time indices `steps`; None if zeros are rare.

    It is the fraction of zeros in the latest `values`, or at a step's seasonal phase if that is
    lower: the zeros of a night or a closed weekday do not apply to the other phases.
    """
    length = values.shape[1]
    recent_count = max(MIN_RECENT_STEPS, round(RECENT_CYCLE_COUNT * min(seasons, default=1)))
    recent_fraction = _compute_zero_fraction(values[:, None, -recent_count:])
    is_intermittent = recent_fraction > LOWER_LIMIT_LEVEL
    if not is_intermittent.any():
        return None
    probability = np.where(is_intermittent, recent_fraction, 0.0).repeat(len(steps), axis=1)
    for period in seasons:
        if period > seasons[0] and length < MIN_LONG_SEASON_CYCLES * period:
            break
        cycles = np.ceil((steps[:, None] - length + 1) / period) + np.arange(PHASE_CYCLE_COUNT)
        times = steps[:, None] - np.round(cycles * period).astype(np.int64)  # (step, cycle)
        phase_values = np.where(times[..., None] < 0, np.nan, values[:, times.clip(min=0)])
        probability = np.fmin(probability, _compute_zero_fraction(phase_values))
    return probability


def extend_quantiles_to_zero(
    mean: FloatArray, quantiles: FloatArray, zero_probability: FloatArray | None
) -> FloatArray:
    """Return `quantiles` with a maximum of 0 at the levels below `zero_probability` and 0.5."""
    if zero_probability is None:
        return quantiles
    lower_limit = quantiles[..., QUANTILE_LEVELS.index(LOWER_LIMIT_LEVEL)]
    is_unexplained = lower_limit <= np.maximum(MAX_LIMIT_RATIO, zero_probability) * mean
    is_zero = is_unexplained[..., None] & (zero_probability[..., None] > LOWER_LEVELS)
    extended = quantiles.copy()
    lower_quantiles = extended[..., :MEDIAN_INDEX]
    lower_quantiles[is_zero & (lower_quantiles > 0)] = 0
    return extended


def _compute_zero_fraction(values: FloatArray) -> FloatArray:
    """Return the fraction of zeros among the observations on axis 2; NaN if there are none."""
    with np.errstate(invalid="ignore"):
        return np.asarray((values == 0).sum(axis=2) / np.isfinite(values).sum(axis=2))
