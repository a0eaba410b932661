import numpy as np
import pytest

from benchmarks.reporting.summary import build_summary
from tests.analysis.simulations import make_walk_tasks
from tests.helpers.leaderboards import FAST_MODELS, Extrapolator, make_leaderboard, make_task

SEASON = 10 * np.sin(np.arange(240) * np.pi / 6)


def make_walk(seed, *shape):
    return np.random.default_rng(seed).normal(size=shape).cumsum(axis=-1)


def get_row(leaderboard, model, task="task"):
    return leaderboard.tables_by_task[task].set_index("model").loc[model]


def test_seasonal_naive_beats_naive_on_seasonal_series():
    for seed in range(20):
        values = SEASON + np.random.default_rng(seed).normal(size=240)
        leaderboard = make_leaderboard(make_task(values, 12, origins=6, season=12))
        assert get_row(leaderboard, "seasonal-naive")[["rank", "beats_naive"]].tolist() == [1, True]
        assert leaderboard.tables_by_task["task"]["tied_with_best"].sum() == 1


def test_noisy_naive_has_positive_rdr_but_does_not_beat_naive():
    leaderboard = make_leaderboard(
        make_task(make_walk(0, 4000), 120, origins=24), models=["noisy-naive"]
    )
    noisy_row = get_row(leaderboard, "noisy-naive")
    assert noisy_row["rdr_low"] > 0
    assert not noisy_row["beats_naive"]
    assert get_row(leaderboard, "naive")["rank"] == 1


def test_models_that_differ_by_chance_are_tied_with_best():
    leaderboard = make_leaderboard(
        make_task(make_walk(1, 240), 12, origins=6), models=["drift", "momentum"]
    )
    assert leaderboard.tables_by_task["task"]["tied_with_best"].all()


@pytest.mark.parametrize(("origins", "step"), [(1, 12), (2, 12), (24, 1)])
def test_fewer_than_three_independent_windows_give_no_test_result(origins, step):
    table = make_leaderboard(
        make_task(SEASON + make_walk(0, 240), 12, origins, season=12, step=step)
    ).table
    assert table[["beats_naive", "tied_with_best", "rdr_low", "mase_high"]].isna().all(axis=None)
    assert table["rdr_std"].notna().any()


def test_windows_without_actuals_do_not_count_as_samples():
    values = SEASON + make_walk(0, 240)
    values[-24:-12] = np.nan
    assert (
        make_leaderboard(make_task(values, 12, origins=3, season=12))
        .table["beats_naive"]
        .isna()
        .all()
    )


def test_independent_series_at_one_origin_count_as_samples():
    leaderboard = make_leaderboard(make_task(SEASON + 0.1 * make_walk(0, 30, 240), 12, season=12))
    assert get_row(leaderboard, "seasonal-naive")["beats_naive"]


def test_highly_correlated_series_give_no_test_result():
    task = make_task(make_walk(0, 240) + 0.1 * make_walk(1, 30, 240), 12)
    assert make_leaderboard(task).table["beats_naive"].isna().all()


def test_perfect_forecast_beats_naive_and_copy_of_naive_does_not():
    values = np.tile([1.0, 5, 2, 8], 20)
    assert get_row(make_leaderboard(make_task(values, 4, 3, season=4)), "seasonal-naive")[
        "beats_naive"
    ]
    assert not get_row(make_leaderboard(make_task(values, 4, 3)), "seasonal-naive")["beats_naive"]


@pytest.mark.parametrize("metric", ["rdr", "rmse_skill", "rmse"])
@pytest.mark.parametrize(("slope", "is_better"), [(1e-13, False), (1e-6, True)])
def test_rounding_error_neither_beats_naive_nor_ranks_above_it(metric, slope, is_better):
    sloped = Extrapolator(2, lambda horizon: -2 * slope * np.arange(1, horizon + 1))
    task = make_task(np.arange(120.0) - 60, 4, origins=20)
    leaderboard = make_leaderboard(task, models=[], custom_models={"sloped": sloped}, metric=metric)
    row, naive_row = get_row(leaderboard, "sloped"), get_row(leaderboard, "naive")
    assert row["rmse_skill"] > 0
    assert row["beats_naive"] == is_better
    assert (row["rank"] < naive_row["rank"]) == is_better
    assert naive_row["tied_with_best"] != is_better


@pytest.mark.parametrize(("sarima_model", "expected"), [("drift", True), ("seasonal-naive", False)])
def test_best_model_beats_sarima_only_if_significantly_better(sarima_model, expected):
    task = make_task(SEASON + 0.1 * make_walk(0, 240), 12, origins=6, season=12)
    leaderboard = make_leaderboard(task, custom_models={"sarima": FAST_MODELS[sarima_model]})
    assert get_row(leaderboard, "seasonal-naive")["beats_sarima"] == expected
    assert leaderboard.tables_by_task["task"]["beats_sarima"].count() == 1


def test_holm_correction_covers_all_tasks_of_report():
    weakly_seasonal_task = make_task(
        0.3 * SEASON + np.random.default_rng(2).normal(size=240), 12, 4, season=12
    )
    other_tasks = [make_task(make_walk(index, 240), 12, 4, name=str(index)) for index in range(8)]
    assert get_row(make_leaderboard(weakly_seasonal_task), "seasonal-naive")["beats_naive"]
    assert not get_row(make_leaderboard(weakly_seasonal_task, *other_tasks), "seasonal-naive")[
        "beats_naive"
    ]


def test_confidence_interval_excludes_naive_where_model_beats_it():
    significant_count = 0
    for seed in range(30):
        values = 0.15 * SEASON + np.random.default_rng(seed).normal(size=240)
        table = make_leaderboard(make_task(values, 12, 6, season=12), models=[]).tables_by_task[
            "task"
        ]
        winners = table[table["beats_naive"]]
        significant_count += len(winners)
        assert (winners[["rdr_low", "rmse_skill_low"]] >= 0).all(axis=None)
    assert significant_count > 5


def test_overlapping_origins_narrow_confidence_interval():
    values = 0.1 * np.tile(SEASON, 4) + np.random.default_rng(0).normal(size=960)
    dense, sparse = (
        make_leaderboard(make_task(values, 24, origins, season=12, step=step), metric="mse")
        for origins, step in [(600, 1), (25, 24)]
    )
    assert get_row(dense, "naive")["evidence"] == get_row(sparse, "naive")["evidence"]
    dense_width, sparse_width = (
        np.ptp(get_row(leaderboard, "drift")[["mse_low", "mse_high"]])
        for leaderboard in (dense, sparse)
    )
    assert dense_width < 0.7 * sparse_width


def test_single_task_and_overall_share_their_results():
    leaderboard = make_leaderboard(make_task(SEASON + make_walk(0, 240), 12, origins=6, season=12))
    assert leaderboard.significance["overall"] is leaderboard.significance["task"]


def test_summary_explains_sample_size_of_correlated_series():
    tasks = make_walk_tasks(np.random.default_rng(0), origins=1, series_count=60, loadings=0.95)
    points = build_summary(make_leaderboard(*tasks), "0").points
    assert "the 60 series are correlated and count as 1 independent test window" in points[0]
