"""Confidence intervals and regression checks of the metrics that are ratios of sums."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import stats

import benchmarks
from tests.helpers.leaderboards import make_leaderboard, make_multi_target_task, make_task

METRIC_NAMES = ["wape", "total_wape", "rmsse", "wql"]
VALUES = np.random.default_rng(0).gamma(4, 1, size=(20, 200, 2))


def get_rows(task, metric="wape"):
    leaderboard = make_leaderboard(task, models=["recent-mean"], metric=metric)
    return leaderboard.tables_by_task["task"].set_index("model")


def test_bias_interval_is_that_of_ratio_estimator():
    task = make_task(VALUES[0, :, 0], horizon=4, origins=10)
    actual_sums = task.actuals.sum(axis=(1, 2, 3))
    excess_sums = 4 * VALUES[0, list(task.origins), 0] - actual_sums
    residuals = excess_sums - excess_sums.sum() / actual_sums.sum() * actual_sums
    expected = stats.t.ppf(0.975, 9) * (1 + 2 / 10) * stats.sem(residuals) / actual_sums.mean()

    row = get_rows(task).loc["naive"]

    assert_allclose(row["bias_high"] - row["bias"], expected)


@pytest.mark.parametrize("name", ["wape", "total_wape", "rmsse"])
def test_intervals_and_gaps_ignore_units_of_targets(name):
    columns = [name, f"{name}_low", f"{name}_high", "bias_low", "gap_to_best_high"]
    expected, rescaled = (
        get_rows(make_multi_target_task(VALUES * [1, factor], horizon=4, origins=8), name)[columns]
        for factor in (1, 1e6)
    )

    assert expected.notna().all(axis=None)
    pd.testing.assert_frame_equal(rescaled, expected)


def test_panel_dominated_by_one_series_has_too_few_units_for_wape():
    values = VALUES[..., 0].copy()
    values[0] *= 1000

    row = get_rows(make_task(values, horizon=4)).loc["naive"]

    assert row["evidence"] == 1
    assert np.isnan(row["wape_low"])
    assert np.isfinite(row["mase_low"])


def test_check_scores_shared_windows_on_scales_of_reference_run(working_directory):
    table = pd.DataFrame(
        {"time": range(200), "units": VALUES[0, :, 0], "cost": 1e3 * VALUES[0, :, 1]}
    )
    options = {"time": "time", "target": ["units", "cost"], "horizon": 4, "models": [], "jobs": 1}
    old = benchmarks.run(table[:192], name="old", origins=4, **options)
    benchmarks.run(table[50:], name="new", origins=6, **options)
    expected = old.scores.set_index("model").loc["naive", METRIC_NAMES]

    result = benchmarks.check("results/new", against="results/old", metric=METRIC_NAMES)

    rows = result.comparisons.query("model == 'naive'").set_index("metric").loc[METRIC_NAMES]
    assert_allclose(rows["before"], expected.astype(float))
    assert_allclose(rows["after"][:3], rows["before"][:3])  # the quantiles depend on the history
