"""Test the adapters against the real libraries. Run with `tox -e extras`."""

import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import benchmarks
from benchmarks.model_loading.plugins import load_plugin_spec
from forecasters import QUANTILE_LEVELS
from forecasters.adapters.checkpoints import resolve_checkpoint_directory
from forecasters.registry import OPTIONAL_MODELS
from tests.forecasters.panel import TASK, replace_future_values
from tests.helpers.data import (
    compute_mae,
    make_backtest_task,
    make_monthly_frame,
    run_model_backtest,
)

pytestmark = pytest.mark.extras

TINY_CHECKPOINT = "amazon/chronos-bolt-tiny"
BOLT = replace(OPTIONAL_MODELS["chronos"], settings={"checkpoint": TINY_CHECKPOINT})


@pytest.fixture(scope="module")
def random_chronos_2(tmp_path_factory):
    """A small, untrained Chronos-2 model."""
    from chronos.chronos2 import Chronos2CoreConfig, Chronos2Model

    patches = dict.fromkeys(["input_patch_size", "input_patch_stride", "output_patch_size"], 8)
    chronos_options = patches | {
        "context_length": 256,
        "use_reg_token": True,
        "quantiles": list(QUANTILE_LEVELS),
    }
    config = Chronos2CoreConfig(d_model=16, d_kv=4, d_ff=16, num_layers=1, num_heads=2)
    config.chronos_config, config.chronos_pipeline_class = chronos_options, "Chronos2Pipeline"
    directory = tmp_path_factory.mktemp("weights")
    Chronos2Model(config).save_pretrained(directory)
    return replace(OPTIONAL_MODELS["chronos"], settings={"checkpoint": str(directory)})


@pytest.fixture(scope="module")
def random_chronos_3(tmp_path_factory):
    """A small, untrained Chronos-3 model."""
    import torch
    from chronos.chronos3 import Chronos3Config, Chronos3Model

    patches = dict.fromkeys(["input_patch_size", "input_patch_stride", "output_patch_size"], 8)
    chronos_options = patches | {
        "context_length": 64,
        "max_output_patches": 4,
        "quantiles": list(QUANTILE_LEVELS),
    }
    sizes = {"d_model": 16, "d_kv": 4, "d_ff": 16, "num_layers": 1, "num_heads": 2}
    model = Chronos3Model(Chronos3Config(**sizes, chronos_config=chronos_options))
    torch.manual_seed(0)
    for parameter in model.parameters():
        torch.nn.init.normal_(parameter, std=0.3)
    directory = tmp_path_factory.mktemp("weights")
    model.save_pretrained(directory)
    return replace(OPTIONAL_MODELS["chronos"], settings={"checkpoint": str(directory)})


@pytest.fixture(params=["random_chronos_2", "random_chronos_3"])
def random_chronos(request):
    return request.getfixturevalue(request.param)


def test_chronos_forecasts_each_series_independently(random_chronos):
    panel_quantiles = run_model_backtest(random_chronos, TASK).quantiles
    for index in range(2):
        series_quantiles = run_model_backtest(
            random_chronos, TASK.select_series(slice(index, index + 1))
        ).quantiles
        assert_allclose(panel_quantiles[:, index], series_quantiles[:, 0], atol=1e-3)


def test_chronos_3_neither_clips_nor_rounds_centered_values(random_chronos_3):
    """The context is above the mean of the history, and both are integers."""
    values = np.r_[np.full(80, 90.0), np.resize([100.0, 120.0], 84)]
    task = make_backtest_task(pd.DataFrame({"y": values}), time=[], horizon=4, origins=1)
    quantiles = run_model_backtest(random_chronos_3, task).quantiles
    assert quantiles.min() < 100
    assert (quantiles != quantiles.round()).all()


def test_bolt_median_matches_library():
    import torch
    from chronos import BaseChronosPipeline

    task = make_backtest_task(make_monthly_frame(), horizon=6, origins=1)
    context = torch.tensor(task.get_history(task.origins[0]).values[..., 0])
    expected = BaseChronosPipeline.from_pretrained(TINY_CHECKPOINT).predict_quantiles(
        context, 6, [0.5]
    )[0]
    result = run_model_backtest(BOLT, task)
    assert_allclose(result.mean[0], expected, rtol=1e-4)
    assert (np.diff(result.quantiles) > 0).all()
    assert_array_equal(result.quantiles[..., QUANTILE_LEVELS.index(0.5)], result.mean)


@pytest.mark.parametrize("kind", ["past", "known"])
def test_chronos_receives_covariates(random_chronos, kind):
    dataset = replace(TASK.dataset, **{kind: getattr(TASK.dataset, kind)[:, ::-1]})
    original = run_model_backtest(random_chronos, TASK)
    modified = run_model_backtest(random_chronos, replace(TASK, dataset=dataset))
    assert not np.array_equal(original.mean, modified.mean)


@pytest.mark.parametrize("name", ["bolt", "chronos-2", "AutoETS", "ARIMA", "WindowAverage"])
def test_forecast_ignores_values_after_origin(random_chronos_2, name):
    model = {"bolt": BOLT, "chronos-2": random_chronos_2}.get(name)
    model = model or load_plugin_spec(f"statsforecast:{name}")
    if name == "WindowAverage":
        model = replace(model, settings={"window_size": 3})
    corrupted_task = replace_future_values(TASK, TASK.origins[1], value=1e3)
    assert_array_equal(
        run_model_backtest(model, corrupted_task).mean[:2], run_model_backtest(model, TASK).mean[:2]
    )


def test_statsforecast_model_receives_season_and_keeps_parameters():
    from statsforecast.models import AutoETS

    task = make_backtest_task(make_monthly_frame(), horizon=6, origins=2)
    first, later = (task.get_history(origin).values.ravel() for origin in task.origins)
    fitted = AutoETS(season_length=12).fit(first)
    expected = [fitted.predict(6)["mean"], fitted.forward(later, 6)["mean"]]
    assert_allclose(run_model_backtest(load_plugin_spec(AutoETS), task).mean[:, 0, :, 0], expected)


def test_statsforecast_model_receives_known_covariates():
    covariate = np.random.default_rng(0).normal(size=100)
    frame = pd.DataFrame({"y": 50 + 10 * covariate + np.sin(np.arange(100) ** 2), "x": covariate})
    model = load_plugin_spec("statsforecast:ARIMA")

    def compute_error(**options):
        task = make_backtest_task(frame, time=[], target="y", horizon=3, **options)
        return compute_mae(run_model_backtest(model, task), task)

    assert compute_error(future="x") < compute_error() / 2


@pytest.mark.parametrize("season", [1, 4])
def test_auto_arima_accepts_text_and_constant_covariates(season):
    generator = np.random.default_rng(0)
    weather = generator.choice(["sun", "rain", "snow"], 80)
    sales = 50 + 20 * (weather == "sun") + generator.normal(size=80)
    if season > 1:
        sales += np.resize([30, 0, -30, 0], 80)
    quarter = np.resize(["first", "second", "third", "fourth"], 80)
    frame = pd.DataFrame({"y": sales, "weather": weather, "quarter": quarter, "size": 1.0})
    options = {
        "time": [],
        "target": "y",
        "future": ["weather", "quarter", "size"],
        "season": season,
    }
    task = make_backtest_task(frame, horizon=4, origins=2, **options)
    result = run_model_backtest(load_plugin_spec("statsforecast:AutoARIMA"), task)
    assert compute_mae(result, task) < 2


def test_additive_auto_theta_stays_additive_at_later_origins():
    frame = make_monthly_frame(96)
    # The level grows, and the seasonal amplitude does not.
    frame["sales"] += 2 * np.arange(96) + 40 * np.sin(2 * np.pi * np.arange(96) / 12)
    model = load_plugin_spec("statsforecast:AutoTheta")
    model = replace(model, settings={"decomposition_type": "additive"})
    task = make_backtest_task(frame, horizon=12, origins=2)
    refitted = run_model_backtest(model, task, refit=True)
    assert_allclose(run_model_backtest(model, task).mean, refitted.mean, atol=5)


def test_adapters_run_with_network_and_report_marks_pretrained_model(cli):
    make_monthly_frame().to_csv("sales.csv", index=False)
    shutil.copytree(resolve_checkpoint_directory(TINY_CHECKPOINT), "weights")
    Path("own.toml").write_text(
        'data = "sales.csv"\nhorizon = 6\nseeds = 1\njobs = 1\n'
        'models = ["linear", "bolt", "statsforecast:AutoETS"]\n'
        '[settings.bolt]\nmodel = "chronos"\ncheckpoint = "./weights"'
    )
    status, output, _ = cli("run --suite own.toml")
    assert status == 0
    assert "bolt †" in output
    assert "may have seen public test data" in Path("reports/own/README.md").read_text()
    manifest = benchmarks.run(suite="results/own/suite.toml").run_directory.manifest
    assert (manifest.trained, manifest.reused) == (0, 6)

    with Path("weights/config.json").open("a") as config:
        config.write("\n")
    assert benchmarks.run(suite="own.toml").run_directory.manifest.trained == 1


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"models": "statsforecast:AutoEST"}, "Did you mean 'AutoETS'"),
        ({"settings": {"chronos": {"check_point": TINY_CHECKPOINT}}}, "Did you mean 'checkpoint'"),
        ({"settings": {"chronos": {"checkpoint": "./absent"}}}, "has no file config.json"),
    ],
)
def test_invalid_option_raises_input_error(working_directory, options, message):
    with pytest.raises(benchmarks.InputError, match=message):
        benchmarks.run(make_monthly_frame(), horizon=6, **options)
