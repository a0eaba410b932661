import subprocess
import sys
import threading
from pathlib import Path

import numpy as np
import pytest

import benchmarks
from forecasters import QUANTILE_LEVELS, Forecast
from tests.helpers.data import make_monthly_frame

PLUGIN_CODE = """
import numpy as np
from forecasters import Forecast, UnsuitableError

def last(history, horizon):
    from parts.bias import BIAS
    return np.full(horizon, history[-1] + BIAS)

def noisy_last(history, horizon, seed):
    return history[-1] + np.random.default_rng(seed).normal(size=horizon)

class FirstMean:
    stochastic = False

    def fit(self, history, seed):
        self.mean = np.nanmean(history.values)

    def predict(self, history):
        return Forecast(np.full(history.forecast_shape, self.mean))

class UnsuitableModel(FirstMean):
    def fit(self, history, seed):
        raise UnsuitableError("it needs covariates")

not_a_model = 3
"""
BUILDER_CODE = """
from keras import layers

def tiny(past, future, spec, width=4):
    hidden = layers.Dense(width, activation="relu")(layers.Flatten()(past))
    return layers.Dense(spec.horizon * spec.targets)(hidden)
"""


@pytest.fixture
def run_models(working_directory):
    Path("parts").mkdir()
    Path("parts/bias.py").write_text("BIAS = 1")
    Path("mine.py").write_text(PLUGIN_CODE)
    Path("other.py").write_text("def zero(history, horizon): return [0] * horizon")
    return lambda *models, **options: benchmarks.run(
        make_monthly_frame(), horizon=6, seeds=2, models=list(models), **options
    )


def get_forecasts(result, model):
    return result.forecasts.query("model == @model")["forecast"].to_numpy()


def test_function_runs_once_unless_it_takes_seed(run_models):
    result = run_models("mine.py:last", "mine.py:noisy_last")
    assert (get_forecasts(result, "last") == get_forecasts(result, "naive") + 1).all()
    assert result.scores.query("model == 'noisy_last'")["rmse"].nunique() == 2


def test_class_is_fitted_once_unless_refit(run_models):
    sales = make_monthly_frame()["sales"]
    fitted_once, refitted = (
        get_forecasts(run_models("mine.py:FirstMean", refit=refit), "FirstMean")
        for refit in (False, True)
    )
    assert fitted_once[::6] == pytest.approx([sales[:42].mean()] * 3)
    assert refitted[::6] == pytest.approx([sales[:end].mean() for end in (42, 48, 54)])


def test_keras_builder_uses_pipeline_and_trainer(run_models):
    Path("nets.py").write_text(BUILDER_CODE)
    result = run_models("wide", settings={"wide": {"model": "nets.py:tiny", "width": 16}})
    assert result.scores.query("model == 'wide'")["rdr"].min() > 0.3
    curves = result.run_directory.read_table("curves.parquet", model=["wide"])
    assert set(curves["seed"].to_pylist()) == {0, 1}


def test_module_is_found_on_import_path(run_models, monkeypatch, working_directory):
    monkeypatch.syspath_prepend(working_directory)
    assert not get_forecasts(run_models("other:zero"), "zero").any()
    Path("other.py").write_text("def zero(history, horizon): return [7.0] * horizon")
    assert (get_forecasts(run_models("other:zero"), "zero") == 7).all()


def test_editing_plugin_or_its_imports_retrains_only_that_plugin(run_models):
    models = ("mine.py:last", "other.py:zero")
    run_models(*models)
    assert run_models(*models).run_directory.manifest.trained == 0
    Path("parts/bias.py").write_text("BIAS = 2")  # same size and, to the second, same mtime
    result = run_models(*models)
    assert result.run_directory.manifest.trained == 1
    assert (get_forecasts(result, "last") == get_forecasts(result, "naive") + 2).all()
    Path("other.py").write_text("def zero(history, horizon): return [1] * horizon")
    assert run_models(*models).run_directory.manifest.trained == 1


def test_plugins_in_two_directories_import_their_own_modules(run_models):
    for directory, value in [("a", 1), ("b", 2)]:
        Path(directory).mkdir()
        Path(directory, "common.py").write_text(f"{directory.upper()} = {value}")
        Path(directory, "model.py").write_text(
            f"from common import {directory.upper()} as VALUE\n"
            f"def {directory}(history, horizon): return [VALUE] * horizon"
        )
    result = run_models("a/model.py:a", "b/model.py:b")
    assert [set(get_forecasts(result, name)) for name in "ab"] == [{1}, {2}]


def test_different_plugins_have_different_cache_keys(run_models, monkeypatch, working_directory):
    Path("pack").mkdir()
    Path("pack/__init__.py").write_text("from . import a, b")
    for module, value in [("a", 1), ("b", 2)]:
        Path(f"pack/{module}.py").write_text(
            f"def f(y, horizon, add=[0]): return [{value} + sum(add)] * horizon"
        )
    monkeypatch.syspath_prepend(working_directory)
    settings = {name: {"model": f"pack.{name}:f"} for name in "ab"}
    for name, value in [("c", 10), ("d", 20)]:
        settings[name] = {"model": "pack.a:f", "add": np.insert(np.zeros(2000), 1000, value)}
    result = run_models(*settings, settings=settings)
    assert [get_forecasts(result, name)[0] for name in settings] == [1, 2, 11, 21]


def test_module_on_path_added_by_plugin_is_tracked(run_models):
    Path("far.py").write_text(
        "import sys; sys.path.insert(0, 'parts')\n"
        "from bias import BIAS\n"
        "def flat(history, horizon): return [BIAS] * horizon"
    )
    run_models("far.py:flat")
    Path("parts/bias.py").write_text("BIAS = 2")
    assert set(get_forecasts(run_models("far.py:flat"), "flat")) == {2}


def test_function_receives_interpolated_history(working_directory):
    def check_history(history, horizon):
        assert history[9:12].tolist() == [9, 10, 11]
        return np.zeros(horizon)

    frame_with_gap = make_monthly_frame().assign(sales=np.arange(60.0)).drop(index=10)
    assert benchmarks.run(frame_with_gap, horizon=6, models=[check_history]).failures.empty


def test_model_defined_in_script_needs_no_main_guard(working_directory):
    make_monthly_frame().to_csv("sales.csv", index=False)
    Path("script.py").write_text(
        "import benchmarks\n"
        "LEVEL = 123.0\n"
        "def level(history, horizon): return [LEVEL] * horizon\n"
        "for LEVEL in (123.0, 123.0, 456.0):\n"
        "    result = benchmarks.run('sales.csv', horizon=6, models=[level])\n"
        "    print(result.forecasts['forecast'].iloc[-1], result.run_directory.manifest.trained)\n"
    )
    process = subprocess.run(
        [sys.executable, "script.py"], capture_output=True, text=True, check=True
    )
    assert process.stdout.split() == ["123.0", "3", "123.0", "0", "456.0", "1"]


def test_unsuitable_model_is_skipped(run_models):
    result = run_models("mine.py:UnsuitableModel")
    assert result.failures.empty
    assert result.scores.iloc[-1][["status", "reason"]].tolist() == [
        "skipped",
        "it needs covariates",
    ]


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("mine.py:lats", "Did you mean 'last'"),
        ("mine.py:not_a_model", "is not a model"),
        ("broken.py:model", r"ZeroDivisionError.*broken.py, line 1"),
        ("absent.py:model", r"no file .*absent\.py to load the model 'model'"),
        ("no_such_module:model", "No module named"),
        ("twin.py:naive", "Two models are called 'naive'"),
    ],
)
def test_invalid_plugin_raises_input_error(run_models, source, message):
    Path("broken.py").write_text("1 / 0")
    Path("twin.py").write_text("def naive(history, horizon): pass")
    with pytest.raises(benchmarks.InputError, match=message):
        run_models(source)


def test_annotations_may_name_undefined_types(run_models):
    Path("typed.py").write_text(
        "def level(history: Array, horizon: int, value: Level = 0) -> Array:\n"
        "    return [value] * horizon"
    )
    result = run_models("high", settings={"high": {"model": "typed.py:level", "value": 7}})
    assert set(get_forecasts(result, "high")) == {7}


def test_unpicklable_model_raises_error_with_its_name(run_models):
    lock = threading.Lock()

    def with_lock(history, horizon):
        with lock:
            return [7] * horizon

    def with_undefined_annotation(history: Array, horizon):  # noqa: F821
        return [7] * horizon

    for model, expected_cause in [(with_lock, "lock"), (with_undefined_annotation, "Array")]:
        with pytest.raises(
            benchmarks.InputError, match=f"{model.__name__} cannot be .*{expected_cause}"
        ):
            run_models(model)


def test_plugin_quantiles_are_sorted_and_not_calibrated(run_models):
    class QuantileModel:
        stochastic = False

        def fit(self, history, seed):
            pass

        def predict(self, history):
            mean = np.full(history.forecast_shape, 100.0)
            return Forecast(mean, mean[..., None] + np.flip(QUANTILE_LEVELS))

    forecasts = run_models(QuantileModel).forecasts.query("model == 'QuantileModel'")
    quantiles = forecasts.filter(regex=r"^q0").drop_duplicates().to_numpy()
    assert quantiles.ravel() == pytest.approx(100 + np.array(QUANTILE_LEVELS))
