"""The relative gap between the errors of two models, with its paired interval and p-value.

The inference is on the log of the error ratio, so swapping the models inverts the interval, and a
window that scales the errors of both models alike does not widen it.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import stdtr, stdtrit

from benchmarks.analysis.confidence_intervals import CONFIDENCE_LEVEL, compute_skewness_factor
from benchmarks.analysis.ranking import ModelRanking
from benchmarks.analysis.rounding import RELATIVE_TOLERANCE
from benchmarks.scoring.metrics import METRICS
from benchmarks.scoring.nan_arithmetic import safe_divide
from forecasters.interface import FloatArray


class Gap(NamedTuple):
    """A model's error ÷ another model's error − 1. The fields are columns of `pairwise.csv`."""

    gap: float
    gap_low: float
    gap_high: float
    p_value: float  # two-sided, and not corrected for multiple comparisons


@dataclass(frozen=True)
class PairwiseGaps:
    values: FloatArray  # (model, other model, field of `Gap`); NaN where undefined

    def get_gap(self, model_index: int, other_index: int) -> Gap:
        return Gap(*self.values[model_index, other_index].tolist())


def compute_pairwise_gaps(ranking: ModelRanking) -> PairwiseGaps:
    """Return the gaps on the ranking metric. The error of a skill score is 1 minus the score.

    There is no interval or p-value for an error of 0, or for a model with an unsuccessful fit.
    """
    estimate = ranking.estimates[ranking.metric]
    errors = METRICS[ranking.metric].to_error(estimate.score)
    is_equal = np.isclose(errors[:, None], errors, rtol=RELATIVE_TOLERANCE, atol=0)
    ratios = np.where(is_equal, 1.0, safe_divide(errors[:, None], errors))
    is_tested = (errors > 0) & (ranking.failure_fraction == 0)
    # The derivative of log(error) by the score, up to a sign that all models share.
    weights = safe_divide(is_tested.astype(float), np.nan_to_num(errors), if_zero=0)
    standard_errors, degrees_of_freedom = np.stack(
        [estimate.compute_paired_standard_error(weights, index) for index in range(len(errors))],
        axis=-1,
    )
    standard_errors *= compute_skewness_factor(degrees_of_freedom)
    standard_errors[~np.outer(is_tested, is_tested)] = np.nan
    with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
        factors = np.exp(stdtrit(degrees_of_freedom, (1 + CONFIDENCE_LEVEL) / 2) * standard_errors)
        # The product with 0 keeps a NaN.
        statistics = np.where(is_equal, 0 * standard_errors, np.log(ratios) / standard_errors)
    p_values = 2 * stdtr(degrees_of_freedom, -np.abs(statistics))
    fields = [ratios - 1, ratios / factors - 1, ratios * factors - 1, p_values]
    return PairwiseGaps(np.stack(fields, axis=-1))
