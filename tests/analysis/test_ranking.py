import numpy as np
import pandas as pd
import pytest

from benchmarks import InputError
from benchmarks.analysis.leaderboard import build_leaderboard
from benchmarks.scoring.metrics import METRICS
from benchmarks.store.manifest import ModelRecord

NAN = float("nan")


def build_table(tasks, metric="rdr", column=None, seed_averaged=None):
    """Return the leaderboard by (task, model), from task → model → a score or status per seed."""
    rows = []
    for task, models in tasks.items():
        for model, seeds in ({"naive": [0], "seasonal-naive": [0]} | models).items():
            for seed, value in enumerate(seeds):
                is_status = isinstance(value, str)
                result = (
                    {"status": value} if is_status else {"status": "ok", column or metric: value}
                )
                rows.append({"task": task, "model": model, "seed": seed} | result)
    scores = pd.DataFrame(rows, columns=["task", "model", "seed", "status", "seconds", *METRICS])
    records = tuple(
        ModelRecord(name=name, group="plug-in", summary="", ranked=name != "noisy-naive")
        for name in scores["model"].unique()
    )
    if seed_averaged:
        seed_averaged = pd.DataFrame(seed_averaged, columns=["task", "model", *METRICS])
    leaderboard = build_leaderboard(scores, records, metric, dict.fromkeys(tasks), seed_averaged)
    return leaderboard.table.set_index(["task", "model"]).sort_index(level=0, sort_remaining=False)


def get_ranks(table, task="overall"):
    return table.loc[task, "rank"].dropna().to_dict()


def test_rank_uses_mean_and_sample_std_over_seeds():
    table = build_table({"t": {"erratic": [0.9, 0.1, 0.2], "steady": [0.5, 0.5]}})
    assert get_ranks(table, "t") == {"steady": 1, "erratic": 2, "naive": 3, "seasonal-naive": 3}
    erratic = table.loc["t", "erratic"]
    assert erratic[["rdr", "rdr_std", "seeds"]].tolist() == pytest.approx([0.4, 0.19**0.5, 3])
    assert np.isnan(table.loc[("t", "naive"), "rdr_std"])


def test_scores_equal_within_rounding_share_rank():
    table = build_table({"t": {"a": [0.3], "b": [0.1 + 0.2], "c": [0.2]}})
    assert [get_ranks(table)[name] for name in "abc"] == [1, 1, 3]


def test_control_model_is_sorted_by_score_without_rank():
    table = build_table({"t": {"a": [0.1], "noisy-naive": [0.5, 0.6]}})
    assert table.loc["t"].index[:2].tolist() == ["noisy-naive", "a"]
    assert get_ranks(table, "t") == {"a": 1, "naive": 2, "seasonal-naive": 2}


@pytest.mark.parametrize("status", ["failed", "skipped"])
def test_failed_or_skipped_fit_never_improves_rank(status):
    easy = {"poor": [-5, -5], "once": [0.5, 0.5], "twice": [0.9, status], "absent": [1, 1]}
    hard = {"poor": [-5, -5], "once": [0.5, status], "twice": [0.9, status]}
    table = build_table({"easy": easy, "hard": hard | {"absent": [status] * 2}})
    assert [get_ranks(table)[name] for name in ("poor", "once", "twice", "absent")] == [3, 4, 5, 6]
    assert get_ranks(table, "easy")["absent"] == 1
    assert np.isnan(table.loc[("overall", "absent"), "rdr"])
    assert table.loc[("overall", "twice"), "failures" if status == "failed" else "skips"] == 2


def test_overall_score_averages_tasks_per_seed():
    table = build_table({"t": {"a": [0.2, 0.4]}, "u": {"a": [0.8, 0.6]}})
    assert table.loc["overall", "a"][["rdr", "rdr_std"]].tolist() == pytest.approx([0.5, 0])


def test_overall_metric_with_units_is_ratio_to_naive():
    small = {"naive": [1], "seasonal-naive": [9], "a": [0.2], "b": [1]}
    large = {"naive": [1000], "seasonal-naive": [9000], "a": [1000], "b": [600]}
    overall = build_table({"small": small, "large": large}, "rmse").loc["overall"]
    assert overall["rmse"].to_dict() == pytest.approx(
        {"a": 0.6, "b": 0.8, "naive": 1, "seasonal-naive": 9}
    )
    assert overall.loc["a", "rank"] == 1


def test_task_with_undefined_metric_is_ranked_by_mae():
    table = build_table({"flat": {"a": [2], "b": [1]}}, "rdr", column="mae")
    assert set(table["ranked_by"]) == {"mae"}
    assert get_ranks(table) == {"naive": 1, "seasonal-naive": 1, "b": 3, "a": 4}


def test_task_with_undefined_metric_is_excluded_from_overall_mean():
    flat = {"naive": [NAN], "seasonal-naive": [NAN], "a": [NAN]}
    assert build_table({"flat": flat, "t": {"a": [0.4]}}).loc[("overall", "a"), "rdr"] == 0.4


def test_win_rate_and_skill_compare_with_seasonal_naive():
    error_ratios = {"t": 0.5, "tie": 1, "clipped": 1e-6, "worse": 2}
    tasks = {
        task: {"naive": [1], "seasonal-naive": [2], "a": [2 * ratio]}
        for task, ratio in error_ratios.items()
    }
    row = build_table(tasks, "mase").loc["overall", "a"]
    assert row["win_rate"] == 2.5 / 4
    assert row["skill"] == pytest.approx(1 - (0.5 * 1 * 0.01 * 2) ** 0.25)


def test_seed_averaged_score_is_reported_per_task_and_overall():
    seed_averaged = [
        {"task": "t", "model": "a", "rdr": 0.5},
        {"task": "u", "model": "a", "rdr": 0.7},
    ]
    table = build_table(
        {"t": {"a": [0.2, 0.4]}, "u": {"a": [0.2, 0.4]}}, seed_averaged=seed_averaged
    )
    assert table["seed_averaged"].dropna().to_dict() == pytest.approx(
        {("overall", "a"): 0.6, ("t", "a"): 0.5, ("u", "a"): 0.7}
    )


def test_non_ranking_metric_is_rejected():
    with pytest.raises(InputError, match="Unknown metric 'coverage_80'"):
        build_table({"t": {}}, "coverage_80")


def test_mean_win_rate_counts_every_other_ranked_model_in_every_task():
    references = {"naive": [4], "seasonal-naive": [3], "noisy-naive": [0]}
    tasks = {"t": references | {"a": [2], "b": [1]}, "u": references | {"a": [3], "b": ["failed"]}}
    overall = build_table(tasks, "mase").loc["overall"]
    assert overall.loc["a", "win_rate"] == 1.5 / 2
    assert overall.loc["a", "mean_win_rate"] == pytest.approx((2 + 2.5) / 6)
    assert overall.loc["b", "mean_win_rate"] == 3 / 6
