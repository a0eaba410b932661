"""`weighted-ensemble`: its weights, its backtest, and its place in `forecast`."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

import benchmarks
from forecasters.interface import QUANTILE_LEVELS, Forecast
from tests.helpers.data import make_monthly_frame

ENSEMBLE = "weighted-ensemble"
MODELS = ["drift", "theta", ENSEMBLE]
OPTIONS = {"horizon": 6, "origins": 5, "seeds": 1, "jobs": 1, "quiet": True}


class NoisyTrend:
    def fit(self, history, seed):
        self.seed = seed

    def predict(self, history):
        steps = history.length + np.arange(history.horizon)
        noise = np.random.default_rng([self.seed, history.length]).normal(0, 3, len(steps))
        return (100 + steps + 20 * np.sin(2 * np.pi * steps / 12) + noise)[None, :, None]


def fail_always(values, horizon):
    raise RuntimeError("no licence")


def read_weights(result):
    return result.run_directory.ensemble_weights


def test_forecast_and_quantiles_are_weighted_means_of_members(working_directory):
    result = benchmarks.run(make_monthly_frame(96), models=MODELS, **OPTIONS)
    weights = read_weights(result).dropna(subset="seed")
    weights = weights.assign(origin=pd.to_datetime(weights["origin"]), model=weights["member"])
    columns = ["forecast", "q0.1", "q0.9"]
    members = result.forecasts.merge(weights[["model", "origin", "weight"]])
    members[columns] = members[columns].mul(members["weight"], axis=0)
    expected = members.groupby(["origin", "step"])[columns].sum()

    ensemble = result.forecasts.query("model == @ENSEMBLE")
    assert ensemble[columns].to_numpy() == pytest.approx(expected.to_numpy(), rel=1e-6)
    assert weights.groupby("origin")["weight"].sum().tolist() == pytest.approx([1] * 5)
    assert f"Weights of {ENSEMBLE}" in Path("reports/data/README.md").read_text()


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"metric": "total_wape", "step": 2},
        {"origins": 2},
        {"gap": 3, "metric": "mase"},
        {
            "models": ["lightgbm", "croston", "moving-average", ENSEMBLE],
            "origins": 3,
            "refit_every": 2,
            "standardize": True,
            "trials": 2,
        },
    ],
)
def test_weights_and_forecasts_ignore_values_after_origin(working_directory, options):
    frame, options = make_monthly_frame(96), OPTIONS | {"models": MODELS} | options
    result = benchmarks.run(frame, name="original", **options)
    origins = result.run_directory.manifest.tasks[0].origins
    origin = origins[(len(origins) - 1) // 2]
    corrupted_frame = frame.assign(sales=frame["sales"].where(frame.index <= origin, 400.0))
    corrupted = benchmarks.run(corrupted_frame, name="corrupted", **options)

    def select_early_rows(table):
        is_early = pd.to_datetime(table["origin"]) <= frame["month"][origin]
        return table[is_early].drop(columns="actual", errors="ignore").reset_index(drop=True)

    assert_frame_equal(*(select_early_rows(read_weights(run)) for run in (result, corrupted)))
    assert_frame_equal(*(select_early_rows(run.forecasts) for run in (result, corrupted)))
    assert not read_weights(result).equals(read_weights(corrupted))


def test_weights_do_not_depend_on_model_order_other_seeds_or_cache(working_directory):
    frame, models = make_monthly_frame(96), [NoisyTrend, *MODELS]
    partial = benchmarks.run(frame, models=models, **OPTIONS | {"first_seed": 1})
    resumed = benchmarks.run(frame, models=models, **OPTIONS | {"seeds": 2})
    fresh = benchmarks.run(frame, models=models[::-1], fresh=True, **OPTIONS | {"seeds": 2})

    assert resumed.run_directory.manifest.trained == 1
    assert_frame_equal(read_weights(resumed), read_weights(fresh))
    first_seed, second_seed, alone = (
        read_weights(run).query("seed == @seed")[["origin", "member", "weight"]].to_numpy().tolist()
        for run, seed in ((resumed, 0), (resumed, 1), (partial, 1))
    )
    assert second_seed == alone
    assert second_seed != first_seed


def test_single_origin_is_weighted_by_calibration_windows(working_directory):
    result = benchmarks.run(make_monthly_frame(96), models=MODELS, **OPTIONS | {"origins": 1})
    weights = read_weights(result).dropna(subset="seed").set_index("member")["weight"]
    assert weights.idxmax() == "theta"
    assert len(weights) > 1  # equal weights would leave out every baseline


def test_failed_member_gets_no_weight(working_directory):
    result = benchmarks.run(make_monthly_frame(96), models=[fail_always, *MODELS], **OPTIONS)
    assert result.failures["model"].tolist() == ["fail_always"]
    assert "fail_always" not in set(read_weights(result)["member"])


def test_stored_suite_reproduces_weights(working_directory):
    result = benchmarks.run(make_monthly_frame(96), models=MODELS, **OPTIONS)
    repeated = benchmarks.run(suite="results/data/suite.toml", name="repeated", quiet=True)
    assert_frame_equal(read_weights(result), read_weights(repeated))


def test_check_compares_ensemble_after_model_is_added(working_directory):
    frame = make_monthly_frame(96)
    benchmarks.run(frame, models=MODELS, name="before", **OPTIONS)
    benchmarks.run(frame, models=["moving-average", *MODELS], name="after", **OPTIONS)
    check = benchmarks.check("results/after", against="results/before")
    assert ENSEMBLE in set(check.comparisons["model"])


def test_forecast_writes_ensemble_first_with_final_weights(working_directory):
    frame = make_monthly_frame(96)
    result = benchmarks.forecast(frame, models=MODELS, **OPTIONS)
    weights = result.weights[ENSEMBLE]
    members = benchmarks.forecast(frame, models=list(weights), no_backtest=True, **OPTIONS).future
    expected = (members["forecast"] * members["model"].map(weights)).groupby(members["time"]).sum()

    assert result.winner == result.future["model"][0] == ENSEMBLE
    assert len(weights) > 1
    assert result.future["forecast"][:6].tolist() == pytest.approx(expected.tolist())


def test_member_without_final_forecast_gets_no_weight(working_directory):
    # Negative only after the first origin, so `croston` is skipped only in the final fit.
    sales = np.where(np.arange(96) < 70, 5, 0) + np.random.default_rng(0).normal(0, 2, 96)
    frame = make_monthly_frame(96).assign(sales=sales)
    result = benchmarks.forecast(frame, models=["croston", ENSEMBLE], **OPTIONS)
    weights = result.weights[ENSEMBLE]
    members = benchmarks.forecast(frame, models=list(weights), no_backtest=True, **OPTIONS).future
    expected = (members["forecast"] * members["model"].map(weights)).groupby(members["time"]).sum()

    assert list(result.failures) == ["croston"]
    assert sum(weights.values()) == pytest.approx(1)
    ensemble = result.future.query("model == @ENSEMBLE")
    assert ensemble["forecast"].tolist() == pytest.approx(expected.tolist())


def test_forecast_prefers_significantly_better_model(working_directory):
    rng = np.random.default_rng(0)
    values = 100 + 10 * np.arange(60)[:, None] + rng.normal(0, 0.01, (60, 40))
    frame = pd.DataFrame(values, index=pd.date_range("2015", periods=60, freq="MS"))
    frame = frame.rename_axis("month").reset_index().melt("month", var_name="shop")

    # All models forecast too little, so any mix is worse than the first model.
    def add_small_bias(values, horizon):
        return values[-1] + 10 * np.arange(1, horizon + 1) - 1.0

    def add_large_bias(values, horizon):
        return add_small_bias(values, horizon) - 0.5

    models = [add_small_bias, add_large_bias, ENSEMBLE]
    result = benchmarks.forecast(frame, id="shop", models=models, **OPTIONS | {"origins": 3})
    assert result.future["model"].unique().tolist() == ["add_small_bias", ENSEMBLE]
    assert result.winner == "add_small_bias"


def test_interval_of_intermittent_series_includes_zero(working_directory):
    class PositiveLowerLimit:
        def fit(self, history, seed):
            pass

        def predict(self, history):
            mean = np.full(history.forecast_shape, 0.7)
            return Forecast(mean, mean[..., None] * np.linspace(0.05, 3, len(QUANTILE_LEVELS)))

    frame = make_monthly_frame(96).assign(sales=np.random.default_rng(0).poisson(0.7, 96))
    result = benchmarks.forecast(frame, models=[PositiveLowerLimit, ENSEMBLE], **OPTIONS)
    assert result.weights[ENSEMBLE]["PositiveLowerLimit"] > 0
    assert (result.future.query("model == @ENSEMBLE")["lo80"] == 0).all()
    assert (result.backtest.forecasts.query("model == @ENSEMBLE")["q0.1"] == 0).mean() > 0.8
