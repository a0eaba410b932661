from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from pandas.testing import assert_frame_equal

import benchmarks
from benchmarks.model_loading.plugins import load_plugin_spec
from benchmarks.runner.planning import FitPlanner
from benchmarks.runner.resolution import compute_resolution
from benchmarks.scoring.aggregation import aggregate_windows
from benchmarks.scoring.metrics import METRICS
from forecasters import Forecast
from forecasters.interface import QUANTILE_LEVELS
from forecasters.registry import MODELS
from tests.helpers.data import make_backtest_task, run_model_backtest

WINDOWS = {"id": "site", "horizon": 100, "step": 1, "origins": 1250}  # 1,000,000 forecast values


def make_panel(length=1900, series_count=8):
    rng, steps = np.random.default_rng(0), np.arange(length)
    values = 50 + 9 * np.sin(2 * np.pi * steps / 24) + rng.normal(0, 3, (series_count, length))
    return pd.DataFrame(
        {
            "site": np.repeat([f"site{index}" for index in range(series_count)], length),
            "time": np.tile(pd.date_range("2020-01-01", periods=length, freq="h"), series_count),
            "load": values.ravel(),
        }
    )


class NoisyProfile:
    def fit(self, history, seed):
        self.offset = np.random.default_rng(seed).normal()

    def predict(self, history):
        profile = history.values[:, -240:].reshape(-1, 10, 24, 1).mean(axis=1)
        mean = profile[:, np.arange(history.horizon) % 24] + self.offset
        return Forecast(mean, mean[..., None] + 12 * (np.array(QUANTILE_LEVELS) - 0.5))


@pytest.fixture(scope="module")
def options(tmp_path_factory):
    models = [NoisyProfile, "weighted-ensemble"]
    out = tmp_path_factory.mktemp("dense")
    return WINDOWS | {"models": models, "seeds": 2, "jobs": 1, "quiet": True, "out": out}


@pytest.fixture(scope="module")
def result(options):
    return benchmarks.run(make_panel(), **options)


def compute_forecasts(task, seed):
    model = NoisyProfile()
    model.fit(None, seed)
    return np.array([model.predict(task.get_history(origin)).mean for origin in task.origins])


@pytest.mark.parametrize(
    ("overrides", "is_dense"),
    [({}, True), ({"origins": 1249}, False), ({"step": 12}, False), ({"step": 10}, True)],
)
def test_task_is_dense_by_size_and_overlap(overrides, is_dense):
    assert make_backtest_task(make_panel(16_000), **WINDOWS | overrides).is_dense == is_dense


def test_shards_sample_same_origins_as_their_task():
    task = make_backtest_task(make_panel(), **WINDOWS)
    (shard_fits,) = (
        FitPlanner(task, None, (0,)).plan_model(MODELS["theta"], None, False).fits.values()
    )
    assert len(shard_fits) == 8
    for fit in shard_fits:
        assert_array_equal(fit.task.sampled_indices, np.arange(49, 1250, 100))


def test_point_metrics_cover_every_origin(result):
    task = make_backtest_task(make_panel(), **WINDOWS)
    scores = result.scores.set_index(["model", "seed"])["mse"]
    last_values = task.dataset.values[:, list(task.origins), None].swapaxes(0, 1)
    assert_allclose(scores["naive", 0], np.mean((task.actuals - last_values) ** 2), rtol=1e-12)
    forecasts = [compute_forecasts(task, seed) for seed in (0, 1)]
    expected = np.mean((task.actuals - forecasts) ** 2, axis=(1, 2, 3, 4))
    assert_allclose(scores["NoisyProfile"], expected, rtol=3e-4)
    averaged = result.run_directory.seed_averaged.set_index("model")["mse"]
    expected = np.mean((task.actuals - np.mean(forecasts, axis=0)) ** 2)
    assert_allclose(averaged["NoisyProfile"], expected, rtol=3e-4)


def test_quantile_metrics_match_stored_forecasts(result):
    scores = result.scores.set_index(["model", "seed"])
    for key, rows in result.forecasts.groupby(["model", "seed"]):
        assert not rows.duplicated(["id", "time"]).any()
        assert rows["origin"].nunique() == 13
        is_covered = rows["actual"].between(rows["q0.1"], rows["q0.9"])
        assert_allclose(scores.loc[key, "coverage_80"], is_covered.mean())
        levels = np.array(QUANTILE_LEVELS[1:-1])
        errors = rows[["actual"]].to_numpy() - rows[[f"q{level}" for level in levels]].to_numpy()
        loss = 2 * np.maximum(levels * errors, (levels - 1) * errors).mean()
        assert_allclose(scores.loc[key, "wql"], loss / rows["actual"].abs().mean())


def test_windows_table_reproduces_scores(result):
    windows = result.run_directory.read_table("windows.parquet").to_pandas()
    assert windows["mse"].notna().all()
    assert windows.dropna(subset="dtw")["origin"].nunique() == 13
    expected = result.scores.groupby("model")[list(METRICS)].mean()
    actual = aggregate_windows(windows).set_index("model").loc[expected.index, list(METRICS)]
    assert_allclose(actual, expected, rtol=1e-5, atol=1e-6)


def test_resumed_run_has_equal_scores_and_small_cache(result, options):
    resumed = benchmarks.run(make_panel(), **options | {"name": "resumed"})
    assert resumed.run_directory.manifest.trained == 0
    assert_frame_equal(resumed.scores[list(METRICS)], result.scores[list(METRICS)])
    cache_files = (options["out"] / "results" / ".store").rglob("*.forecast")
    assert sum(file.stat().st_size for file in cache_files) < 4_000_000  # as float64: 34 MB


def test_report_states_sampled_metrics(result, options):
    report = next(options["out"].glob("reports/*/README.md")).read_text()
    assert "cover only 13 of the 1,250 origins" in report
    assert "The DTW half of RdR is computed on a sample" in report


@pytest.mark.parametrize("refit_every", [None, 500])
def test_staged_forecaster_computes_quantiles_only_at_sampled_origins(refit_every):
    quantile_counts = []

    class StagedProfile(NoisyProfile):
        def prepare(self, history):
            pass

        def train(self, seed):
            self.fit(None, seed)

        def make_input(self, history):
            return replace(history, values=history.values[:, -240:])

        def predict_batch(self, inputs):
            quantile_counts.append(len(inputs))
            return [*map(self.predict, inputs)]

        def predict_point_batch(self, inputs):
            return [Forecast(self.predict(history).mean) for history in inputs]

    task = replace(make_backtest_task(make_panel(), **WINDOWS), refit_every=refit_every)
    actual, expected = (
        run_model_backtest(load_plugin_spec(model), task) for model in (StagedProfile, NoisyProfile)
    )
    assert sum(quantile_counts) == 13
    assert_array_equal(actual.mean, expected.mean)
    assert_array_equal(actual.quantiles, expected.quantiles)


def test_resolution_ignores_outliers_and_later_values():
    task = make_backtest_task(make_panel(), **WINDOWS)
    values = task.dataset.values.copy()
    values[:, 100] = 1e9
    values[:, task.origins[0] + 1 :] *= 1000
    values[0] = 7
    corrupted_task = replace(task, dataset=replace(task.dataset, values=values))
    resolution = compute_resolution(corrupted_task, MODELS["theta"])
    assert_array_equal(resolution.ravel(), [0, *[1 / 16] * 7])


def test_forecast_has_intervals_after_dense_backtest(result, options):
    future = benchmarks.forecast(make_panel(), **options | {"name": "future"}).future
    assert ((future["lo80"] < future["forecast"]) & (future["forecast"] < future["hi80"])).all()


def test_error_over_time_uses_metric_that_every_origin_has(result, options):
    benchmarks.report(result.run_directory.path, metric="wql")
    figure = (
        options["out"] / "reports" / result.run_directory.path.name / "figures/task1-origins.svg"
    ).read_text()
    assert "MASE" in figure
    assert "WQL" not in figure
