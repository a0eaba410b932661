"""The gaps between models."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats

from tests.analysis.simulations import make_seasonal_series, make_walk_tasks
from tests.helpers.leaderboards import make_leaderboard, make_task

GAP_COLUMNS = ["gap", "gap_low", "gap_high"]
BEST_COLUMNS = ["gap_to_best", "gap_to_best_low", "gap_to_best_high"]


@pytest.fixture(scope="module")
def leaderboard():
    return make_leaderboard(*make_walk_tasks(np.random.default_rng(0), origins=12, task_count=2))


def test_gap_to_best_is_the_ratio_of_errors_and_a_row_of_the_pairwise_table(leaderboard):
    for task, rows in leaderboard.table.groupby("task"):
        best = rows[rows["rank"].eq(1).fillna(False)].iloc[0]
        assert_allclose(rows["gap_to_best"], (1 - rows["rdr"]) / (1 - best["rdr"]) - 1, atol=1e-12)
        assert best[BEST_COLUMNS].tolist() == [0, 0, 0]
        pairs = leaderboard.pairwise_table.set_index(["task", "other_model"]).sort_index()
        expected = pairs.loc[task, best["model"]].set_index("model")[GAP_COLUMNS]
        assert len(expected) == len(rows) - 1
        assert_allclose(rows.set_index("model").loc[expected.index, BEST_COLUMNS], expected)


def test_interval_excludes_zero_exactly_where_the_p_value_is_significant(leaderboard):
    pairs = leaderboard.pairwise_table
    is_significant = pairs["p_value"] < 0.05
    assert 0 < is_significant.mean() < 1
    assert is_significant.equals((pairs["gap_low"] > 0) | (pairs["gap_high"] < 0))


def test_swapping_the_models_inverts_the_interval(leaderboard):
    _, low, high, p_values = np.moveaxis(leaderboard.gaps["overall"].values, -1, 0)
    assert_allclose((1 + low) * (1 + high.T), 1)
    assert_allclose(p_values, p_values.T)


def test_interval_on_disjoint_windows_is_the_widened_t_interval_of_the_log_ratio():
    origin_count = 10
    task = make_task(make_seasonal_series(np.random.default_rng(0), 240), 12, origin_count, 12)
    leaderboard = make_leaderboard(task, models=[], metric="mae")
    naive, seasonal = leaderboard.sampling_units["task"].windows.errors["mae"].reshape(2, -1)
    standard_error = stats.sem(naive / naive.mean() - seasonal / seasonal.mean())
    half_width = stats.t.ppf(0.975, origin_count - 1) * (1 + 2 / origin_count) * standard_error
    expected = naive.mean() / seasonal.mean() * np.exp([0, -half_width, half_width]) - 1
    assert_allclose(leaderboard.gaps["task"].get_gap(0, 1)[:3], expected)


def test_gap_has_no_interval_with_too_few_sampling_units():
    table = make_leaderboard(*make_walk_tasks(np.random.default_rng(0), origins=2)).table
    assert table["gap_to_best"].notna().all()
    assert table[BEST_COLUMNS[1:]].isna().all(axis=None)


def test_gap_to_a_perfect_forecast_is_undefined():
    task = make_task(np.tile(np.arange(12), 10), 12, origins=4, season=12)
    gaps = make_leaderboard(task, models=[]).tables_by_task["task"].set_index("model")
    assert gaps.loc["seasonal-naive", "gap_to_best"] == 0
    assert gaps.loc["naive", BEST_COLUMNS].isna().all()
