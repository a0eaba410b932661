from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import benchmarks
from tests.helpers.data import make_monthly_frame

COLUMNS = ["lo95", "lo80", "forecast", "hi80", "hi95"]


def make_trend(start, stop):
    noise = np.random.default_rng(0).normal(0, 0.3, 60)
    return make_monthly_frame().assign(sales=np.linspace(start, stop, 60) + noise)


def test_default_lower_bound_is_reported_and_can_be_removed(cli):
    make_trend(300, 5).to_csv("balance.csv", index=False)
    command = "forecast --data balance.csv --horizon 10 --models drift"

    output = cli(command)[1]
    assert pd.read_csv("results/balance/future.csv")[COLUMNS].min(axis=None) == 0
    assert "clipped the point forecasts of drift" in output
    assert "--lower-bound none" in output

    output = cli(f"{command} --lower-bound none")[1]
    forecasts = pd.read_csv("results/balance/future.csv")["forecast"]
    assert forecasts.iloc[-1] == pytest.approx(-45, abs=1)
    assert "clipped" not in output


def test_upper_bound_is_reported_only_when_it_binds(working_directory):
    options = {"horizon": 10, "models": ["drift"]}

    bounded = benchmarks.forecast(make_trend(40, 98), upper_bound=100, **options)
    unaffected = benchmarks.forecast(make_trend(40, 98), upper_bound=200, **options)

    assert bounded.future[COLUMNS].max(axis=None) == bounded.future["forecast"].max() == 100
    assert bounded.clipping_notes[0].startswith("--upper-bound 100 clipped the point forecasts")
    assert unaffected.future["forecast"].max() == pytest.approx(108, abs=1)
    assert unaffected.clipping_notes == ()


def test_cached_forecasts_are_valid_under_other_bounds(working_directory):
    ensembles = {"blend": {"members": ["drift", "naive"]}}
    options = {"horizon": 6, "models": ["drift"], "ensembles": ensembles}
    bounded = benchmarks.run(make_monthly_frame(), lower_bound=140, upper_bound=150, **options)
    values = bounded.forecasts.filter(regex="^q|^forecast")
    assert (values.min(axis=None), values.max(axis=None)) == (140, 150)
    assert "lower_bound = 140" in Path("results/data/suite.toml").read_text()

    reused = benchmarks.run(make_monthly_frame(), **options)

    assert reused.run_directory.manifest.trained == 0
    expected = benchmarks.run(make_monthly_frame(), out="other", **options).forecasts
    pd.testing.assert_frame_equal(reused.forecasts, expected)


def test_score_clips_external_forecasts(working_directory):
    table = pd.DataFrame(
        {"ds": make_monthly_frame()["month"][-2:], "cutoff": make_monthly_frame()["month"][57]}
    )

    result = benchmarks.score(
        table.assign(Guess=[-30, 900]),
        make_monthly_frame(),
        lower_bound=-10,
        upper_bound=200,
        seeds=1,
    )

    assert result.forecasts.query("model == 'Guess'")["forecast"].tolist() == [-10, 200]


@pytest.mark.parametrize(
    ("bounds", "message"),
    [
        ({"lower_bound": 5, "upper_bound": 2}, "--lower-bound 5 must be below --upper-bound 2"),
        ({"upper_bound": -1}, "--upper-bound -1 must be above 0"),
    ],
)
def test_contradictory_bounds_are_rejected_before_training(working_directory, bounds, message):
    with pytest.raises(benchmarks.InputError, match=message):
        benchmarks.forecast(make_monthly_frame(), horizon=6, models=[], **bounds)
    assert not Path("results").exists()


def test_report_names_only_the_bounds_that_bind(working_directory):
    result = benchmarks.run(make_monthly_frame(), horizon=6, models=[], upper_bound=140)

    report = Path("reports/data/README.md").read_text()
    assert "upper-bound 140 clipped the point forecasts of naive" in report
    assert "lower bound" not in report
    assert result.scores.set_index("model").loc["naive", "rdr"] == 0
