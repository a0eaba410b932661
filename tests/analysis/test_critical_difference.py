import numpy as np
import pytest
from scipy.stats import friedmanchisquare

from benchmarks.analysis.critical_difference import RankComparison, compare_ranks


def test_friedman_p_value_matches_scipy_with_ties():
    errors = np.random.default_rng(0).integers(0, 4, (12, 5)) + np.arange(5) // 2
    expected = friedmanchisquare(*errors.T).pvalue
    assert compare_ranks(errors.astype(float)).p_value == pytest.approx(expected)


def test_critical_difference_matches_demsar_example():
    errors = np.random.default_rng(0).random((14, 4))  # 4 classifiers on 14 datasets
    assert round(compare_ranks(errors).critical_difference, 2) == 1.25


def test_missing_score_ranks_last_and_ties_share_a_rank():
    comparison = compare_ranks(np.array([[np.nan, 1, 1, 9], [0, 2, 3, 1]]))
    assert comparison.mean_ranks.tolist() == [2.5, 2.25, 2.75, 2.5]


def test_identical_models_do_not_differ():
    assert compare_ranks(np.ones((6, 3))).p_value == 1


@pytest.mark.parametrize(
    ("p_value", "expected"), [(0.01, [(1, 2.4), (2, 3.4)]), (0.2, [(1, 6)])], ids=["5%", "20%"]
)
def test_cliques_are_maximal_and_need_a_significant_friedman_test(p_value, expected):
    comparison = RankComparison(np.array([3.4, 1, 6, 2, 2.4]), p_value, critical_difference=1.5)
    assert comparison.find_cliques() == expected
