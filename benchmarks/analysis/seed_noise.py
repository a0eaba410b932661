"""Test whether seed noise explains a rise in a model's error between two runs.

The noise is estimated from the reference run alone. Broken training raises the variance of the new
seeds, which must not mask the regression: a worse new seed never raises the p-value.
"""

import numpy as np
from scipy.special import stdtr

from forecasters.interface import FloatArray

# The prior of the moderated t test (Smyth, 2004) for the std of log errors over seeds.
PRIOR_STD = 0.05
PRIOR_DEGREES_OF_FREEDOM = 2
# Networks sometimes reach a poor local optimum, so an outlier must exceed the worst seed this much.
MIN_OUTLIER_RATIO = 2.5


def compute_regression_p_values(before: FloatArray, after: FloatArray) -> tuple[float, float]:
    """Return one-sided p-values for the mean seed and the worst seed, from positive errors.

    If the reference seeds agree, or each run has one seed, the noise is assumed to be zero.
    """
    log_before, log_after = np.log(before), np.log(after)
    has_outlier = after.max() > MIN_OUTLIER_RATIO * before.max()
    if np.ptp(log_before) == 0 and (len(log_before) > 1 or len(log_after) == 1):
        return 0.0, 0.0 if has_outlier else 1.0
    square_sum, sample_df = len(log_before) * log_before.var(), len(log_before) - 1
    moderated_df = sample_df + PRIOR_DEGREES_OF_FREEDOM
    moderated_variance = (square_sum + PRIOR_DEGREES_OF_FREEDOM * PRIOR_STD**2) / moderated_df

    def compute_p_value(
        log_error: float, seed_count: int, variance: float, degrees_of_freedom: int
    ) -> float:
        standard_error = np.sqrt(variance * (1 / len(log_before) + 1 / seed_count))
        return float(stdtr(degrees_of_freedom, (log_before.mean() - log_error) / standard_error))

    mean_p_value = compute_p_value(
        log_after.mean(), len(log_after), moderated_variance, moderated_df
    )
    if sample_df and len(log_after) > 1:  # a rare local optimum cannot make every seed worse
        best_seed_p_value = compute_p_value(log_after.min(), 1, square_sum / sample_df, sample_df)
        mean_p_value = min(mean_p_value, best_seed_p_value)
    worst_seed_p_value = len(log_after) * compute_p_value(
        log_after.max(), 1, moderated_variance, moderated_df
    )
    return mean_p_value, min(worst_seed_p_value, 1.0) if has_outlier else 1.0
