"""`forecast --no-backtest`."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import benchmarks
from benchmarks.model_loading import resolution
from forecasters.registry import MODELS
from tests.helpers.data import make_monthly_frame

COMMAND = "forecast --data sales.csv --horizon 6 --seeds 2 --jobs 1"


@pytest.fixture(autouse=True)
def sales_file(working_directory):
    make_monthly_frame().to_csv("sales.csv", index=False)


def test_writes_exactly_the_named_models_in_order(cli):
    status, output, _ = cli(f"{COMMAND} --no-backtest --models theta,drift,ets")
    future = pd.read_csv("results/sales/future.csv")

    assert status == 0
    assert "Forecast by theta, drift and ets" in output
    assert future["model"].unique().tolist() == ["theta", "drift", "ets"]
    assert (np.diff(future[["lo95", "lo80", "hi80", "hi95"]], axis=1) > 0).all()
    assert not Path("reports").exists()
    assert not Path("results/sales/run.json").exists()


def test_keeps_backtest_and_archives_previous_forecast(cli):
    cli(f"{COMMAND} --models theta")
    manifest, previous = (
        Path("results/sales", name).read_bytes() for name in ("run.json", "future.csv")
    )
    make_monthly_frame(61).to_csv("sales.csv", index=False)
    cli(f"{COMMAND} --no-backtest --models theta")

    (archived_file,) = Path("results/sales").glob("future-*.csv")
    assert archived_file.read_bytes() == previous
    assert Path("results/sales/run.json").read_bytes() == manifest
    assert set(pd.read_csv("results/sales/future.csv")["origin"]) == {"2020-01-01"}


def test_point_forecast_equals_that_after_backtest():
    options = {"horizon": 6, "models": ["theta"], "jobs": 1, "quiet": True}
    result = benchmarks.forecast("sales.csv", no_backtest=True, **options)
    expected = benchmarks.forecast("sales.csv", **options)
    assert result.backtest is None
    assert result.future["forecast"].tolist() == expected.future["forecast"].tolist()


def test_weighted_ensemble_is_weighted_by_calibration_windows():
    models = ["weighted-ensemble", "theta", "drift"]
    result = benchmarks.forecast("sales.csv", horizon=6, models=models, no_backtest=True, jobs=1)
    weights = result.weights["weighted-ensemble"]
    assert result.future["model"].unique().tolist() == models
    assert max(weights, key=weights.get) == "theta"


def test_failed_member_of_weighted_ensemble_is_reported(monkeypatch):
    Path("broken.py").write_text("def fail(values, horizon): raise RuntimeError('no licence')")
    models = {name: MODELS[name] for name in ("drift", "croston")}  # omits the slow members
    monkeypatch.setattr(resolution, "MODELS", models)
    frame = make_monthly_frame()
    result = benchmarks.forecast(
        frame.assign(sales=-frame["sales"]),
        horizon=6,
        models=["weighted-ensemble"],
        settings={"broken": {"model": "broken.py:fail"}},
        no_backtest=True,
        jobs=1,
    )
    assert result.future["model"].unique().tolist() == ["weighted-ensemble"]
    assert list(result.failures) == ["broken"]  # `croston` is skipped, which is not a failure


def test_standardized_weights_are_independent_of_series_scale():
    frame = make_monthly_frame()
    random_walk = 100 + np.random.default_rng(0).normal(0, 5, len(frame)).cumsum()
    options = {"id": "shop", "horizon": 6, "metric": "mae", "standardize": True, "jobs": 1}

    def compute_weights(factor):
        shops = [frame.assign(shop="a"), frame.assign(shop="b", sales=factor * random_walk)]
        models = ["weighted-ensemble", "drift", "moving-average"]
        result = benchmarks.forecast(pd.concat(shops), models=models, no_backtest=True, **options)
        return result.weights["weighted-ensemble"]

    assert compute_weights(1024) == pytest.approx(compute_weights(1 / 1024))


def test_series_too_short_for_backtest_is_forecast():
    result = benchmarks.forecast(
        make_monthly_frame(10), horizon=6, models=["naive"], no_backtest=True, jobs=1
    )
    assert (result.future["lo80"] < result.future["hi80"]).sum() == 6


def test_requires_models(cli):
    status, _, error = cli(f"{COMMAND} --no-backtest")
    assert status == 2
    assert "--models" in error
