"""The Friedman and Nemenyi tests on the ranks of models over tasks (Demšar, 2006)."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import chdtrc

from benchmarks.analysis.significance import SIGNIFICANCE_ALPHA
from forecasters.interface import FloatArray

MIN_TASK_COUNT = 5  # with fewer, the Friedman statistic is far from chi-squared
MIN_MODEL_COUNT = 3


@dataclass(frozen=True)
class RankComparison:
    mean_ranks: FloatArray  # (model,): 1 is the best
    p_value: float  # of the Friedman test
    critical_difference: float  # between mean ranks, by the Nemenyi test

    @property
    def is_significant(self) -> bool:
        return self.p_value <= SIGNIFICANCE_ALPHA

    def find_cliques(self) -> list[tuple[float, float]]:
        """Return the lowest and highest mean rank of each maximal set with no significant pair."""
        ranks = np.sort(self.mean_ranks)
        max_difference = self.critical_difference if self.is_significant else np.inf
        end_indices = np.searchsorted(ranks, ranks + max_difference) - 1
        # Of the sets that end at the same model, the first contains the others.
        ends, starts = np.unique(end_indices, return_index=True)
        return [
            (float(ranks[start]), float(ranks[end]))
            for start, end in zip(starts, ends, strict=True)
            if start < end
        ]


def compare_ranks(errors: FloatArray) -> RankComparison:
    """Test (task, model) `errors`. Ties share their mean rank, and NaN ranks last."""
    task_count, model_count = errors.shape
    ranks = pd.DataFrame(errors).rank(axis=1, na_option="bottom").to_numpy()
    deviations = ranks - (model_count + 1) / 2
    # Dividing by the observed sum of squares corrects for ties.
    between, total = np.sum(deviations.sum(axis=0) ** 2), np.sum(deviations**2)
    statistic = (model_count - 1) * between / total if total else 0.0
    standard_error = np.sqrt(model_count * (model_count + 1) / (12 * task_count))
    return RankComparison(
        mean_ranks=ranks.mean(axis=0),
        p_value=float(chdtrc(model_count - 1, statistic)),
        critical_difference=_compute_range_quantile(model_count) * float(standard_error),
    )


def _compute_range_quantile(sample_size: int) -> float:
    from scipy.stats import studentized_range  # slow to import

    return float(studentized_range.ppf(1 - SIGNIFICANCE_ALPHA, sample_size, np.inf))
