"""Significance tests on a run's rankings, corrected for multiple comparisons."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from benchmarks.analysis.confidence_intervals import CONFIDENCE_LEVEL
from benchmarks.analysis.gaps import compute_pairwise_gaps
from benchmarks.analysis.ranking import ModelRanking
from benchmarks.analysis.reference_models import NAIVE, OPTIONAL_REFERENCE_MODELS
from forecasters.interface import BoolArray, FloatArray

SIGNIFICANCE_ALPHA = 0.05  # the family-wise error rate of each kind of hypothesis
ONE_SIDED_ALPHA = (1 - CONFIDENCE_LEVEL) / 2  # so that one test agrees with a confidence interval
WARPING_METRICS = ("rdr", "dtw")  # these reward noisy forecasts


@dataclass(frozen=True)
class Decisions:
    """The outcome of one hypothesis test for each model. Both arrays are (model,)."""

    is_tested: BoolArray  # false with too few sampling units, or without a complete score
    is_true: BoolArray  # false where not tested

    def to_nullable_array(self) -> pd.arrays.BooleanArray:
        return pd.arrays.BooleanArray(self.is_true, ~self.is_tested)


@dataclass(frozen=True)
class SignificanceResults:
    beats_naive: Decisions
    tied_with_best: Decisions  # true for the best model too
    best_beats: Mapping[str, bool]  # by name, for the optional reference models that were tested
    beats_reference: Decisions  # the incumbent; nothing is tested in a run without one


def apply_holm_correction(p_values: FloatArray) -> FloatArray:
    """Return Holm-Bonferroni adjusted p-values. A NaN stays NaN, and does not count as a test."""
    flat_p_values = p_values.ravel()
    test_count = int(np.isfinite(flat_p_values).sum())
    order = np.argsort(flat_p_values)[:test_count]
    adjusted = np.full_like(flat_p_values, np.nan)
    adjusted[order] = np.minimum(
        np.maximum.accumulate(flat_p_values[order] * np.arange(test_count, 0, -1)), 1
    )
    return adjusted.reshape(p_values.shape)


def run_significance_tests(
    overall: ModelRanking, tasks: Sequence[ModelRanking], incumbent: str | None = None
) -> dict[str, SignificanceResults]:
    """Return the results by task name. Each kind of hypothesis is one family over all rankings."""
    if len(tasks) == 1:  # `overall` repeats the task, and must not double the number of tests
        (results,) = _test_rankings(tasks, [1.0], incumbent)
        return {overall.task: results, tasks[0].task: results}
    # Weighted Bonferroni: the overall ranking gets half of the error rate, and the tasks the rest.
    rankings, weights = [overall, *tasks], [0.5, *(0.5 / len(tasks) for _ in tasks)]
    names = [ranking.task for ranking in rankings]
    return dict(zip(names, _test_rankings(rankings, weights, incumbent), strict=True))


def _test_rankings(
    rankings: Sequence[ModelRanking], weights: Sequence[float], incumbent: str | None
) -> list[SignificanceResults]:
    naive_index = rankings[0].get_model_index(NAIVE)
    p_values = np.stack(
        [_compute_superiority_p_values(ranking, naive_index) for ranking in rankings]
    )
    is_significant = _is_significant(p_values, naive_index)
    beats_naive = map(Decisions, ~np.isnan(p_values), is_significant, strict=True)
    return [
        _test_best_model(ranking, decisions, weight * SIGNIFICANCE_ALPHA, incumbent)
        for ranking, decisions, weight in zip(rankings, beats_naive, weights, strict=True)
    ]


def _compute_model_confidence_set(
    ranking: ModelRanking, best_index: int, alpha: float
) -> Decisions:
    """Return membership of the model confidence set (Hansen, Lunde and Nason, 2011).

    Two tests share `alpha`. The pairwise test is robust to a high-variance model in the set, and
    the test against the set's mean has more power.
    """
    estimate = ranking.get_oriented_estimate(ranking.metric)
    has_p_value = np.isfinite(estimate.compute_p_values([best_index]))
    is_tested = has_p_value & np.isfinite(ranking.ranks) & (ranking.failure_fraction == 0)
    candidates = np.flatnonzero(is_tested).tolist()
    pair_p_values = np.full((len(ranking.models), len(ranking.models)), np.nan)  # (worse, better)
    for index in candidates:
        pair_p_values[index, candidates] = estimate.compute_p_values([index])[candidates]
    np.fill_diagonal(pair_p_values, np.nan)
    is_member = is_tested & ~(apply_holm_correction(pair_p_values)[:, best_index] <= alpha / 2)
    while (member_count := is_member.sum()) > 2:
        p_values = 1 - estimate.compute_p_values(np.flatnonzero(is_member).tolist())
        if not (is_eliminated := is_member & (p_values * member_count <= alpha / 2)).any():
            break
        is_member &= ~is_eliminated
    return Decisions(is_tested, is_member)


def _test_best_model(
    ranking: ModelRanking, beats_naive: Decisions, alpha: float, incumbent: str | None
) -> SignificanceResults:
    no_models = np.zeros(len(ranking.models), dtype=bool)
    untested = Decisions(no_models, no_models)
    if (best_index := ranking.best_index) is None:
        return SignificanceResults(beats_naive, untested, {}, untested)
    ties = _compute_model_confidence_set(ranking, best_index, alpha)
    if beats_naive.is_true[best_index]:
        is_naive = np.arange(len(ranking.models)) == ranking.get_model_index(NAIVE)
        ties = Decisions(ties.is_tested | is_naive, ties.is_true & ~is_naive)
    best_beats = {}
    for reference in OPTIONAL_REFERENCE_MODELS:
        if not ranking.has_model(reference.name):
            continue
        index = ranking.get_model_index(reference.name)
        if ties.is_tested[index]:
            is_significant = (
                _compute_superiority_p_values(ranking, index)[best_index] <= ONE_SIDED_ALPHA
            )
            best_beats[reference.name] = bool(is_significant and not ties.is_true[index])
    beats_incumbent = (
        untested if incumbent is None else _test_challengers(ranking, incumbent, alpha)
    )
    return SignificanceResults(beats_naive, ties, best_beats, beats_incumbent)


def _test_challengers(ranking: ModelRanking, incumbent: str, alpha: float) -> Decisions:
    """Test each ranked model against `incumbent`.

    Holm's correction over all of them keeps the test valid for the one that is selected as best.
    """
    index = ranking.get_model_index(incumbent)
    if ranking.metric in WARPING_METRICS:
        p_values = _compute_superiority_p_values(ranking, index)
    else:
        p_values = ranking.get_oriented_estimate(ranking.metric).compute_p_values([index])
    is_complete = ranking.failure_fraction == 0
    is_tested = np.isfinite(p_values + ranking.ranks) & is_complete & is_complete[index]
    is_tested[index] = False
    is_significant = _is_significant(np.where(is_tested, p_values, np.nan), index, alpha)
    # The reported interval must agree. An error of 0 has none, and its NaN passes.
    _, _, gap_high, _ = compute_pairwise_gaps(ranking).values[:, index].T
    return Decisions(is_tested, is_significant & ~(gap_high >= 0))


def _compute_superiority_p_values(ranking: ModelRanking, reference_index: int) -> FloatArray:
    """Return (model,): p-values for beating the reference on both the ranking metric and RMSE.

    This is an intersection-union test. Unlike RdR, RMSE does not reward noisy forecasts.
    """
    rmse_metric = "rmse_skill" if ranking.estimates["rmse_skill"].is_defined else "rmse"
    p_values = [
        ranking.get_oriented_estimate(metric).compute_p_values([reference_index])
        for metric in (ranking.metric, rmse_metric)
    ]
    return np.where(ranking.failure_fraction == 0, np.maximum(*p_values), np.nan)


def _is_significant(
    p_values: FloatArray, reference_index: int, alpha: float = SIGNIFICANCE_ALPHA
) -> BoolArray:
    """Return where `p_values` pass both Holm's correction and the uncorrected one-sided test."""
    family = p_values.copy()
    family[..., reference_index] = np.nan  # the reference is not tested against itself
    return (apply_holm_correction(family) <= alpha) & (family <= ONE_SIDED_ALPHA)
