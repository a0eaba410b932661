import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import benchmarks
from benchmarks.scoring.aggregation import aggregate_windows
from benchmarks.scoring.metrics import METRICS


@pytest.fixture(scope="module")
def run_path(tmp_path_factory):
    """A run on three series with two targets in different units."""
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"id": np.repeat(list("abc"), 60), "time": np.tile(np.arange(60), 3)})
    table["units"] = rng.poisson(np.repeat([0.5, 5, 50], 60))
    table["revenue"] = rng.gamma(5, 1000, 180)
    output_directory = tmp_path_factory.mktemp("aggregation")
    benchmarks.run(
        table, id="id", time="time", target=["units", "revenue"], horizon=3, origins=4,
        models=["noisy-naive"], seeds=2, jobs=1, name="run", out=output_directory,
    )  # fmt: skip
    return output_directory / "results" / "run"


@pytest.fixture
def windows(run_path):
    return pd.read_parquet(run_path / "windows.parquet")


@pytest.mark.parametrize(("by", "file_name"), [([], "scores.csv"), (["target"], "targets.csv")])
def test_aggregated_windows_equal_stored_scores(run_path, windows, by, file_name):
    keys = ["task", "model", *by]
    expected = pd.read_csv(run_path / file_name).groupby(keys)[list(METRICS)].mean()

    scores = aggregate_windows(windows, by).set_index(keys).sort_index()

    pd.testing.assert_frame_equal(scores, expected)


@pytest.mark.parametrize("by", [["id", "target"], ["origin", "target"]])
def test_grouped_wape_is_ratio_of_sums(run_path, windows, by):
    forecasts = pd.read_parquet(run_path / "forecasts.parquet")
    forecasts["error"] = (forecasts["actual"] - forecasts["forecast"]).abs()
    sums = forecasts.groupby(["model", *by])[["error", "actual"]].sum()

    scores = aggregate_windows(windows, by, ["wape"]).set_index(["model", *by]).sort_index()

    assert_allclose(scores["wape"], sums["error"] / sums["actual"])


def test_metric_without_its_columns_is_undefined(windows):
    rows = windows[windows["model"] != "naive"].drop(columns=["wape", "wape_weight"])

    scores = aggregate_windows(rows, ["id"])

    assert scores[["wape", "bias", "rdr"]].isna().all(axis=None)
    assert scores["mae"].notna().all()
