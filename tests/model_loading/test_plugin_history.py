"""The ids, covariate names and static attributes that a plug-in gets in its `History`."""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import benchmarks
from benchmarks.model_loading.plugins import load_plugin_spec
from benchmarks.runner.fitting import Job, run_job
from benchmarks.runner.planning import FitPlanner
from forecasters import Forecast
from forecasters.model_spec import FULL_PREPROCESSING
from tests.helpers.data import make_backtest_task

HOURS = pd.date_range("2021-03-24", periods=120, freq="h", tz="Europe/Berlin")  # across DST
OPTIONS = {
    "id": "store,item",
    "target": "units",
    "past": "visits",
    "future": "weather",
    "static": "store,area",
    "horizon": 3,
    "origins": 2,
}
PLUGIN_CODE = """
import numpy as np
from forecasters import Forecast

class Area:
    stochastic = False

    def fit(self, history, seed):
        self.area_by_id = dict(zip(history.ids, history.static["area"]))

    def predict(self, history):
        areas = np.array([self.area_by_id[series_id] for series_id in history.ids])
        return Forecast(areas[:, None, None] + np.zeros(history.forecast_shape))
"""


def make_frame(stores=("007", "12")):
    rng = np.random.default_rng(0)
    return pd.concat(
        pd.DataFrame(
            {
                "time": HOURS,
                "store": store,
                "item": "tea",
                "area": area,
                "units": rng.normal(50, 5, len(HOURS)),
                "visits": rng.normal(size=len(HOURS)),
                "weather": rng.choice(["rain", "sun"], len(HOURS)),
            }
        )
        for store, area in zip(stores, [80, 250], strict=True)
    )


@pytest.mark.parametrize(
    "spec_changes", [{}, {"per_series": True}, {"preprocessing": FULL_PREPROCESSING}]
)
def test_history_has_ids_names_and_static_attributes(spec_changes):
    histories = []

    class Recorder:
        def fit(self, history, seed):
            histories.append(history)

        def predict(self, history):
            histories.append(history)
            return Forecast(np.zeros(history.forecast_shape))

    model = replace(load_plugin_spec(Recorder), **spec_changes)
    planner = FitPlanner(make_backtest_task(make_frame(), **OPTIONS), None, (0,))
    list(run_job(Job(model, planner.plan_model(model, None, calibrate=False).fits[0])))

    rows = [("007/tea", "007", 80), ("12/tea", "12", 250)]
    shards = [rows[:1], rows[1:]] if model.per_series else [rows]
    assert [
        list(zip(history.ids, history.static["store"], history.static["area"], strict=True))
        for history in histories
    ] == [shard for shard in shards for _ in range(3)]  # one fit and two origins
    assert {(history.past_names, history.known_names) for history in histories} == {
        (("visits",), ("weather 'rain'", "weather 'sun'"))
    }


def test_backtest_and_forecast_pass_static_attributes_to_workers(cli):
    Path("mine.py").write_text(PLUGIN_CODE)
    frame = make_frame().assign(units=lambda frame: frame["area"] + frame["visits"])
    frame.to_csv("sales.csv", index=False)

    status, _, errors = cli(
        "forecast --data sales.csv --id store,item --target units --static store,area "
        "--horizon 3 --models mine.py:Area --jobs 1"
    )

    assert status == 0, errors
    future = pd.read_csv("results/sales/future.csv").query("model == 'Area'")
    assert set(zip(future["id"], future["forecast"], strict=True)) == {
        ("007/tea", 80),
        ("12/tea", 250),
    }
    (task,) = json.loads(Path("results/sales/run.json").read_text())["tasks"]
    assert task["static"] == ["store", "area"]


def test_renamed_id_refits_plugin_but_not_built_in_model(working_directory):
    Path("mine.py").write_text(PLUGIN_CODE)

    def count_trained_fits(stores, models):
        options = OPTIONS | {"static": "area", "jobs": 1}
        result = benchmarks.run(make_frame(stores), models=models, **options)
        return result.run_directory.manifest.trained

    count_trained_fits("ab", ["drift", "mine.py:Area"])

    assert count_trained_fits("ab", ["drift", "mine.py:Area"]) == 0
    assert count_trained_fits("ac", ["drift"]) == 0
    assert count_trained_fits("ac", ["drift", "mine.py:Area"]) == 1
