import numpy as np
import pytest

from benchmarks.reporting.summary import build_summary
from benchmarks.reporting.tables import RankingTables
from tests.helpers.leaderboards import ConstantForecaster, make_leaderboard, make_task


def rank_constant_forecast(value, task_levels=(100,), origins=20):
    """Rank a constant forecast on noise, where it beats the baselines despite a bias."""
    noise = np.random.default_rng(0).normal(0, 20, size=(10, 300))
    tasks = [
        make_task(level + noise, horizon=6, origins=origins, name=f"level{level}")
        for level in task_levels
    ]
    models = {"constant": ConstantForecaster(value)}
    return make_leaderboard(*tasks, models=(), custom_models=models, metric="mae")


def get_warnings(leaderboard):
    points = build_summary(leaderboard, leaderboard.primary_task).points
    return "".join(point for point in points if point.startswith("Warning"))


@pytest.mark.parametrize(
    ("value", "expected"), [(93, "under-forecasts by 6."), (108, "over-forecasts by 8.")]
)
def test_large_significant_bias_gets_warning(value, expected):
    warning = get_warnings(rank_constant_forecast(value))

    assert f"constant {expected}" in warning
    assert "The best model with a bias within ±3% is " in warning


def test_small_bias_gets_no_warning():
    leaderboard = rank_constant_forecast(102)

    assert leaderboard.table["bias_low"].iloc[0] > 0
    assert not get_warnings(leaderboard)


def test_large_bias_without_significance_gets_no_warning():
    leaderboard = rank_constant_forecast(93, origins=3)

    assert leaderboard.table["bias"].iloc[0] < -0.03
    assert not get_warnings(leaderboard)


def test_opposite_biases_of_tasks_do_not_cancel():
    warning = get_warnings(rank_constant_forecast(100, task_levels=(93, 107)))

    assert "over-forecasts" in warning
    assert "under-forecasts" in warning


def test_main_tables_show_bias_in_percent():
    leaderboard = rank_constant_forecast(93)
    tables = RankingTables(leaderboard, leaderboard.primary_task)

    for table in (tables.build_full_table(), tables.build_compact_table()):
        (column,) = (column for column in table.columns if column.title == "Bias")
        assert column.cells[0].text == f"{leaderboard.table['bias'].iloc[0]:.1%}"
