"""The row of the control `oracle` on a leaderboard."""

from pathlib import Path

import pandas as pd
import pytest

import benchmarks
from tests.helpers.data import make_monthly_frame

OPTIONS = {"jobs": 1, "quiet": True}

pytestmark = pytest.mark.usefixtures("working_directory")


def oracle(history, horizon):
    return [100] * horizon


def get_oracle_scores(result):
    return result.scores.query("model == 'oracle'").set_index("task")


def test_oracle_is_an_unranked_row_that_the_saved_suite_reproduces():
    result = benchmarks.run(
        suite="synthetic", tasks=["recall", "ar1"], models=["drift"], origins=20, **OPTIONS
    )
    row = result.leaderboard.query("task == 'recall'").iloc[0]
    assert row["model"] == "oracle"
    assert pd.isna(row["rank"])
    report = Path("reports/synthetic/README.md").read_text()
    assert f"generate the data, has RMSE skill {row['rmse_skill']:.3f}." in report
    assert "The control oracle scores better" not in report

    rerun = benchmarks.run(suite="results/synthetic/suite.toml", name="rerun", **OPTIONS)
    pd.testing.assert_frame_equal(get_oracle_scores(rerun), get_oracle_scores(result))


def test_oracle_is_skipped_unless_the_task_matches_a_process():
    make_monthly_frame().to_csv("sales.csv", index=False)
    Path("mixed.toml").write_text(
        """
        horizon = 3
        tasks.sales = { data = "sales.csv" }
        tasks.ar1 = { data = "synthetic:ar1", time = "step" }
        tasks.no-covariate = { data = "synthetic:recall", time = "step", target = "y" }
        """
    )
    result = benchmarks.run(suite="mixed.toml", models=["naive"], **OPTIONS)
    expected = {"sales": "skipped", "ar1": "ok", "no-covariate": "skipped"}
    assert get_oracle_scores(result)["status"].to_dict() == expected


def test_plugin_may_be_named_oracle_on_other_data():
    result = benchmarks.run(make_monthly_frame(), horizon=3, models=[oracle], **OPTIONS)
    assert result.leaderboard["rank"].notna().all()
    assert "equations" not in Path("reports/data/README.md").read_text()
