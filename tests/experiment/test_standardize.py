"""`--standardize`: scores on the scale of each target's training mean and std."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import benchmarks
from benchmarks.scoring.scale import compute_training_std
from tests.helpers.data import make_backtest_task, make_monthly_frame

FRAME = make_monthly_frame().assign(visits=make_monthly_frame(seed=1)["sales"] ** 2)
PANEL = pd.concat([FRAME.assign(shop="a"), FRAME.assign(shop="b", sales=FRAME["sales"] * 7)])
TARGETS = ["sales", "visits"]
OPTIONS = {"target": TARGETS, "horizon": 6, "models": ["drift"], "jobs": 1, "quiet": True}


@pytest.mark.parametrize(("train_end", "training_length"), [(None, 42), ("2017-06-01", 30)])
def test_scores_equal_those_of_z_scores(working_directory, train_end, training_length):
    def standardize(column):
        training = column.iloc[:training_length]
        return (column - training.mean()) / training.std(ddof=0)

    z_scores = PANEL.reset_index(drop=True)
    z_scores[TARGETS] = z_scores.groupby("shop")[TARGETS].transform(standardize)
    options = OPTIONS | {"origins": 3, "train_end": train_end}

    expected = benchmarks.run(z_scores, lower_bound="none", **options).scores
    actual = benchmarks.run(PANEL, standardize=True, **options).scores

    metrics = ["mse", "mae", "me", "dtw", "mase", "rmsse", "rdr", "quantile_loss"]
    pd.testing.assert_frame_equal(actual[metrics], expected[metrics])


def test_forecasts_and_percentage_errors_keep_data_units(cli):
    raw = benchmarks.forecast(FRAME, name="raw", **OPTIONS)
    standardized = benchmarks.forecast(FRAME, standardize=True, **OPTIONS)

    pd.testing.assert_frame_equal(standardized.future, raw.future)
    pd.testing.assert_frame_equal(standardized.backtest.forecasts, raw.backtest.forecasts)
    np.testing.assert_allclose(standardized.backtest.scores["mape"], raw.backtest.scores["mape"])
    assert standardized.backtest.run_directory.manifest.trained == 0
    assert "Errors are standardized" in Path("reports/data/README.md").read_text()
    assert "standardize = true" in Path("results/data/suite.toml").read_text()
    assert "differ in --standardize" in cli("check results/data --against results/raw")[2]


def test_constant_training_data_has_divisor_1():
    frame = make_monthly_frame().assign(sales=[0.1] * 54 + [5.0] * 6)
    assert compute_training_std(make_backtest_task(frame, horizon=6, origins=1)).item() == 1
