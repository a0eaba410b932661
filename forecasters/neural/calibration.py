"""Calibration of the width of a network's quantiles, on its validation windows."""

import math

import numpy as np

from forecasters.interface import QUANTILE_LEVELS, FloatArray
from forecasters.neural.preprocessing.channels import Float32Array
from forecasters.quantiles import MEDIAN_INDEX, PREDICTION_INTERVALS

PRIOR_SAMPLE_SIZE = 5  # the effective sample size at which a correction is applied by half
MIN_HALF_WIDTH = 1e-3  # in units of the scaled target
MAX_FACTOR = 4.0


def compute_width_factors(
    quantiles: FloatArray, target: Float32Array, observation_count: int
) -> FloatArray:
    """Return (level,): the factor for each quantile's distance from the median.

    With it, every central interval has its nominal coverage of `target`, whose values are
    `observation_count` distinct observations. The 80% interval is never narrowed, since the
    future differs more from the training windows than the validation windows do.
    """
    is_observed = np.isfinite(target)
    medians = quantiles[is_observed, MEDIAN_INDEX]
    errors, offsets = target[is_observed] - medians, quantiles[is_observed] - medians[:, None]
    factors = np.ones(len(QUANTILE_LEVELS))
    for index, level in enumerate(QUANTILE_LEVELS[:MEDIAN_INDEX]):
        half_widths = np.where(errors < 0, -offsets[:, index], offsets[:, -1 - index])
        scores = np.abs(errors) / np.maximum(half_widths, MIN_HALF_WIDTH)
        factors[[index, -1 - index]] = np.quantile(scores, 1 - 2 * level)
    factors = factors.clip(1 / MAX_FACTOR, MAX_FACTOR)
    factors /= min(factors[QUANTILE_LEVELS.index(PREDICTION_INTERVALS[80][0])], 1)
    factors = np.minimum(factors, MAX_FACTOR)
    # The errors of adjacent steps are correlated, the more so the longer the horizon.
    sample_size = observation_count / math.sqrt(target.shape[1])
    return np.asarray(factors ** (sample_size / (sample_size + PRIOR_SAMPLE_SIZE)))
