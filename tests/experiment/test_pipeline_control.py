"""The control `pipeline-only`."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import benchmarks
from benchmarks.api.options import build_suite
from benchmarks.model_loading.resolution import resolve_models

STEPS = np.arange(120)
NOISE = np.random.default_rng(0).normal(size=len(STEPS))
SALES = pd.DataFrame(
    {
        "month": pd.date_range("2010-01-01", periods=len(STEPS), freq="MS"),
        "sales": 50 + 10 * np.sin(2 * np.pi * STEPS / 12) + NOISE,
    }
)
OPTIONS = {"horizon": 6, "seeds": 2, "jobs": 1, "quiet": True}

pytestmark = pytest.mark.usefixtures("working_directory")


def build_network(past, future, spec):
    raise NotImplementedError


def resolve(models):
    return resolve_models(build_suite(SALES, None, {"models": models}))


@pytest.mark.parametrize(
    ("models", "expected"),
    [
        (["bilstm"], True),
        ([build_network], True),
        (["pipeline-only"], True),
        (["baselines", "statistical"], False),
    ],
)
def test_control_is_added_to_runs_with_a_network(models, expected):
    assert ("pipeline-only" in resolve(models).models) == expected


def test_control_is_not_a_member_of_the_default_ensemble():
    assert "pipeline-only" not in resolve(["neural"]).ensembles["average"].members


def test_control_uses_the_pipeline_settings_of_the_task(working_directory):
    SALES.to_csv("sales.csv", index=False)
    forecasts = []
    for pipeline in ("{}", "{ seasonal-adjustment = false, difference = 1 }"):
        (working_directory / "suite.toml").write_text(
            f'[tasks.sales]\ndata = "sales.csv"\nhorizon = 6\npipeline = {pipeline}\n'
        )
        result = benchmarks.run(suite="suite.toml", models=["pipeline-only"], jobs=1, quiet=True)
        forecasts.append(result.forecasts.query("model == 'pipeline-only'"))
    seasonal, differenced = forecasts
    assert (seasonal["forecast"] - seasonal["actual"]).abs().mean() < 2
    # A constant difference is a straight line.
    assert_allclose(np.diff(differenced["forecast"][:6], n=2), 0, atol=1e-2)


def test_control_has_no_rank_and_is_never_the_winner():
    result = benchmarks.forecast(SALES, models=["pipeline-only"], **OPTIONS)
    best_row = result.backtest.leaderboard.iloc[0]
    assert (best_row["model"], best_row["seeds"]) == ("pipeline-only", 1)
    assert pd.isna(best_row["rank"])
    assert set(result.future["model"]) == {result.winner} == {"seasonal-naive"}


def test_check_passes_against_a_reference_without_the_control():
    benchmarks.run(SALES, models=["drift"], name="old", **OPTIONS)
    benchmarks.run(SALES, models=["drift", "pipeline-only"], name="new", **OPTIONS)
    assert benchmarks.check("results/new", against="results/old")


def test_invalid_pipeline_setting_of_the_control_is_an_input_error():
    settings = {"pipeline-only": {"pipeline": {"logg": True}}}
    with pytest.raises(benchmarks.InputError, match="logg"):
        benchmarks.run(SALES, models=["pipeline-only"], settings=settings, **OPTIONS)
