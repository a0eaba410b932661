"""A list or range under `[settings]` declares a search space, unless it is the setting's value."""

import re
from collections.abc import Sequence

import numpy as np
import pytest

from benchmarks.api.options import build_suite
from benchmarks.config.search_space import Choices, Range
from benchmarks.errors import InputError
from benchmarks.model_loading.resolution import resolve_models


def plugin(
    y,
    horizon,
    size=None,
    window=3,
    alpha=0.5,
    lags=(1,),
    weights: Sequence[float] | None = None,
    matrix: list[list[int]] | None = None,
    options: dict | None = None,
    extra=None,
):
    return np.zeros(horizon)


def resolve_table(model, table, trials):
    """Return the fixed settings and the dimensions, by dotted path, of one `[settings]` table."""
    options = {"models": ["m"], "settings": {"m": {"model": model, **table}}, "trials": trials}
    model_set = resolve_models(build_suite("sales.csv", None, options))
    dimensions = model_set.search_spaces["m"].dimensions
    return model_set.models["m"].settings, {".".join(path): dimensions[path] for path in dimensions}


@pytest.mark.parametrize(
    ("model", "table", "expected"),
    [
        (plugin, {"window": [1, 2, 2]}, {"window": Choices((1, 2))}),
        (plugin, {"size": np.array([1, 2])}, {"size": Choices((1, 2))}),
        (plugin, {"window": {"range": [1, 9]}}, {"window": Range(1, 9)}),
        (plugin, {"lags": [[1], [1, 12]]}, {"lags": Choices(([1], [1, 12]))}),
        (plugin, {"matrix": {"choices": [[[1]], [[2]]]}}, {"matrix": Choices(([[1]], [[2]]))}),
        (plugin, {"options": {"depth": {"choices": [3, 5]}}}, {"options.depth": Choices((3, 5))}),
        ("sarima", {"order": [[0, 1, 1], [1, 1, 0]]}, {"order": Choices(([0, 1, 1], [1, 1, 0]))}),
        ("lightgbm", {"lags": [3, 12]}, {"lags": Choices((3, 12))}),
        ("lstm", {"units": [8, 16]}, {"units": Choices((8, 16))}),
        (
            "lstm",
            {"pipeline": {"seasonal-means": [True, False], "range": {"lags": [[1], [2]]}}},
            {
                "pipeline.seasonal_means": Choices((True, False)),
                "pipeline.range.lags": Choices(([1], [2])),
            },
        ),
    ],
)
def test_table_declares_dimensions(model, table, expected):
    assert resolve_table(model, table, trials=4)[1] == expected


def test_integer_limits_of_float_parameter_give_continuous_range():
    _, dimensions = resolve_table(plugin, {"alpha": {"range": [0, 1]}}, trials=4)
    assert not dimensions["alpha"].is_integer


@pytest.mark.parametrize("trials", [0, 4])
@pytest.mark.parametrize(
    ("model", "table"),
    [
        ("sarima", {"order": [0, 1, 1], "seasonal_order": [0, 1, 1]}),
        ("lstm", {"pipeline": {"lags": [1, 12]}}),
        (plugin, {"lags": [1, 12], "weights": [0.5, 0.5], "matrix": [[1], [2]], "size": []}),
        (plugin, {"options": {"sizes": [8, 8]}, "extra": {"low": 0, "high": 1}}),
    ],
)
def test_list_is_value_of_parameter_that_takes_one(model, table, trials):
    assert resolve_table(model, table, trials) == (table, {})


def test_plugin_gets_lists_and_tables_unchanged_without_trials():
    table = {"size": [1, 2], "options": {"range": [0, 1]}, "extra": {"range": [0, 1], "bins": 3}}
    assert resolve_table(plugin, table, trials=0) == (table, {})


def test_single_choice_fixes_list_of_untyped_parameter():
    assert resolve_table(plugin, {"size": {"choices": [[8, 8]]}}, 4) == ({"size": [8, 8]}, {})


@pytest.mark.parametrize(
    ("model", "table", "trials", "expected"),
    [
        (plugin, {"window": {"range": [1, 9]}}, 0, "window declares a search space. Pass --trials"),
        ("lstm", {"units": [8, 16]}, 0, "[settings.m] units declares a search space"),
        (plugin, {"window": {"range": [9, 1]}}, 4, "the first limit must be below the second"),
        (plugin, {"window": {"range": [1]}}, 4, "has the range [1], but needs two numbers"),
        (plugin, {"window": {"range": [1, np.inf]}}, 4, "needs two numbers"),
        (plugin, {"window": {"range": ["a", "b"]}}, 4, "needs two numbers"),
        (plugin, {"alpha": {"range": [0, 1], "log": True}}, 4, "requires limits above 0"),
        (plugin, {"alpha": {"range": [1, 2], "log": "yes"}}, 4, "must be true or false"),
        (plugin, {"alpha": {"range": [1, 2], "logs": True}}, 4, "Did you mean 'log'?"),
        (plugin, {"window": {"choices": []}}, 4, "at least one choice"),
        (plugin, {"window": [None, 1]}, 4, "has the choice None"),
        (plugin, {"windw": [1, 2]}, 4, "Did you mean 'window'?"),
        ("lstm", {"dropout": {"range": [0, 1]}}, 4, "dropout is 1.0, but should be less than 1"),
        ("theta", {"theta": [0.5, 2]}, 4, "theta includes 0.5, which the model rejects"),
        ("croston", {"alpha": {"range": [0, 1]}}, 4, "includes 0.0, which the model rejects"),
    ],
)
def test_invalid_space_is_input_error(model, table, trials, expected):
    with pytest.raises(InputError, match=re.escape(expected)):
        resolve_table(model, table, trials)
