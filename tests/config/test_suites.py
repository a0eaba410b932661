"""Suite files: their keys, their error messages and the models that they select."""

from pathlib import Path

import pandas as pd
import pytest

import benchmarks
from benchmarks.api.options import build_suite
from benchmarks.config.suite_file import read_suite
from benchmarks.model_loading.resolution import resolve_models
from forecasters.registry import DEFAULT_ENSEMBLE_MEMBERS, MODELS
from tests.helpers.data import make_monthly_frame

SUITE = """
seeds = 2
first-seed = 5
horizon = 6
models = ["drift", "noisy-naive", "high", "mine.py:flat"]

[tasks.sales]
data = "../data/sales.csv"
first-origin = 2018-06-01

[settings.high]
model = "mine.py:flat"
value = 500

[ensembles.blend]
members = ["drift", "high", "noisy-naive"]
combine = "median"
"""


@pytest.fixture
def suite(working_directory):
    for directory in ("data", "plans"):
        Path(directory).mkdir()
    make_monthly_frame().to_csv("data/sales.csv", index=False)
    Path("plans/mine.py").write_text("def flat(y, horizon, value=1): return [value] * horizon")
    Path("plans/shop.toml").write_text(SUITE)
    return Path("plans/shop.toml")


def test_resolved_suite_reproduces_forecasts_of_suite_file(suite):
    first = benchmarks.run(suite=suite)
    forecasts = first.forecasts.pivot(index="time", columns=["model", "seed"], values="forecast")
    assert (forecasts["flat"] == 1).all(axis=None)
    assert (forecasts["high"] == 500).all(axis=None)
    members = forecasts[[("drift", 5), ("high", 5), ("noisy-naive", 6)]]
    assert forecasts["blend", 6].tolist() == members.median(axis=1).tolist()

    second = benchmarks.run(suite="results/shop/suite.toml", out="second")
    pd.testing.assert_frame_equal(second.forecasts, first.forecasts)


@pytest.mark.parametrize(
    ("addition", "message"),
    [
        ("[settings.w]\nmodel='bilstm'\nunit=3", r"'unit' in \[settings.w\]. Did you mean 'units'"),
        ("[settings.bilstm]\nunits=0", r"\[settings.bilstm\], units is 0"),
        ("[settings.bilstm]\noptimiser='adom'", "optimiser is 'adom'"),
        ("[settings.bilstm]\npipeline.lgo=true", "'lgo'.* Did you mean 'log'"),
        ("[settings.bilstm]\npipeline.sale.log=true", "'sale'.* Did you mean 'sales'"),
        ("[settings.sarima]\nordr=[1,1,1]", "Did you mean 'order'"),
        ("[settings.w]\nmodel='mine.py:flat'\nvalu=3", "Did you mean 'value'"),
        ("[settings.w]\nmodel='bilstn'", "Did you mean 'bilstm'"),
        ("[settings.naive]\nmodel='drift'", "built-in model"),
        ("[ensembles.e]\nmembers=['drfit']", "Did you mean 'drift'"),
        ("[ensembles.drift]\nmembers=['naive']", "'drift' is taken"),
        (
            "[tasks.b]\ndata='x.csv'\nhorizn=3",
            "'horizn' in shop.toml, tasks.b. Did you mean 'horizon'",
        ),
        ("[tasks.b]\nhorizon=3", "tasks.b.data is missing"),
        ("[tasks.b]\ndata=3", "tasks.b.data is 3"),
        ("[tasks.sales.pipeline.sale]\nlog=true", "'sale'.* Did you mean 'sales'"),
        ("[tasks.sales.pipeline.sales]\ndiference=1", "Did you mean 'difference'"),
        ("[tasks", "not valid TOML"),
    ],
)
def test_invalid_suite_error_names_key(suite, addition, message):
    suite.write_text(f"{SUITE}\n{addition}".replace('"drift", "noisy', '"bilstm", "drift", "noisy'))
    with pytest.raises(benchmarks.InputError, match=message):
        benchmarks.run(suite=suite)


@pytest.mark.parametrize(
    ("models", "expected_models", "expected_members"),
    [
        (None, set(MODELS), DEFAULT_ENSEMBLE_MEMBERS),
        (["statistical"], {"sarima", "ets", "theta", "mstl", "croston"}, None),
        (["bilstm", "lstm"], {"bilstm", "lstm"}, None),
        (["seq2seq", "bilstm", "lstm"], {"seq2seq", "bilstm", "lstm"}, ("bilstm", "seq2seq")),
        (["average", "bilstm"], set(DEFAULT_ENSEMBLE_MEMBERS), DEFAULT_ENSEMBLE_MEMBERS),
        (["average", "bilstm", "seq2seq"], {"bilstm", "seq2seq"}, ("bilstm", "seq2seq")),
        (["average"], set(DEFAULT_ENSEMBLE_MEMBERS), DEFAULT_ENSEMBLE_MEMBERS),
    ],
)
def test_resolve_models_expands_groups_and_ensembles(models, expected_models, expected_members):
    model_set = resolve_models(read_suite("core").model_copy(update={"models": models}))
    controls = set() if models == ["statistical"] else {"pipeline-only"}
    assert set(model_set.models) == expected_models | controls | {"naive", "seasonal-naive"}
    assert getattr(model_set.ensembles.get("average"), "members", None) == expected_members


def test_user_ensemble_replaces_default_average():
    options = {"models": "average", "ensembles": {"average": {"members": "drift, theta"}}}
    model_set = resolve_models(build_suite(None, "core", options))
    assert model_set.ensembles["average"].members == ("drift", "theta")
    assert not set(DEFAULT_ENSEMBLE_MEMBERS) & set(model_set.models)


@pytest.mark.parametrize("models", [None, ["plans/mine.py:flat"], ["flat"]])
def test_settings_table_configures_plug_in_of_its_name(suite, models):
    suite.write_text(f"{SUITE}\n[settings.flat]\nvalue = 7")
    model = resolve_models(build_suite(None, suite, {"models": models})).models["flat"]
    assert (model.group, model.settings) == ("plug-in", {"value": 7})


def test_pipeline_keys_accept_dashes_and_target_names_keep_them(suite):
    pipeline = "seasonal-means = false\nnet-sales.past-covariates = false"
    suite.write_text(f"season = '3, 12'\n{SUITE}\n[tasks.sales.pipeline]\n{pipeline}")
    task = read_suite(suite).tasks["sales"]
    target_settings = task.pipeline.get_target_settings("net-sales")
    assert (target_settings.seasonal_means, target_settings.past_covariates, task.season) == (
        False,
        False,
        (3, 12),
    )
