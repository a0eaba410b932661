"""The reported prediction intervals, and corrections to the width of model-based quantiles."""

import numpy as np

from forecasters.interface import QUANTILE_LEVELS, FloatArray, IntArray

MEDIAN_INDEX = QUANTILE_LEVELS.index(0.5)
# Nominal coverage in percent → the quantile levels of the lower and upper limit.
PREDICTION_INTERVALS = {80: (0.1, 0.9), 95: (0.025, 0.975)}


def scale_quantiles(quantiles: FloatArray, factors: FloatArray) -> FloatArray:
    """Multiply the distance of `quantiles` (…, level) from their median by `factors`."""
    median = quantiles[..., MEDIAN_INDEX, None]
    return np.asarray(median + (quantiles - median) * factors)


def widen_quantiles(quantiles: FloatArray, observation_counts: IntArray) -> FloatArray:
    """Scale `quantiles` about the median by 1 + 1/√n, for (series, target) `observation_counts` n.

    In-sample errors underestimate forecast errors after model selection. Without this correction,
    80% prediction intervals cover about 65% of the actuals of short business series.
    """
    return scale_quantiles(quantiles, 1 + 1 / np.sqrt(observation_counts)[:, None, :, None])
