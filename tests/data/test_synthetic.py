"""The generated data of suite `synthetic`."""

import numpy as np
import pytest

import benchmarks
from benchmarks.config.suite_file import read_suite
from benchmarks.data.loading import build_backtest_task, load_dataset
from benchmarks.data.splitting import build_validation_task
from benchmarks.data.synthetic import generate_table

# A last-bit difference at any step of a chaotic map would change its last value.
FIRST_AND_LAST_VALUES = {
    "mackey-glass": [0.93537, 1.02634],
    "henon": [1.128, 0.34734],
    "threshold-ar": [7.50536, -3.35166],
    "covariate-product": [0.03682, 2.38841],
    "recall": [0.54168, 0.75563],
    "ar1": [0.84742, 0.68531],
    "random-walk": [16.32458, -19.63734],
}


@pytest.mark.parametrize(("name", "expected"), FIRST_AND_LAST_VALUES.items())
def test_generated_values_are_reproducible(name, expected):
    assert generate_table(name)["y"].iloc[[0, -1]].tolist() == expected


@pytest.mark.parametrize("name", FIRST_AND_LAST_VALUES)
def test_task_leaves_3000_training_steps_before_its_validation_windows(name):
    config = read_suite("synthetic").tasks[name]
    task = build_backtest_task(name, config, load_dataset(config))
    assert (task.forecast_shape, task.dataset.seasons) == ((300, 1, 6, 1), ())
    assert task.dataset.name == f"synthetic:{name}"
    assert build_validation_task(task).origins[0] + 1 == 3000


def test_target_defaults_to_y():
    assert list(benchmarks.inspect("synthetic:recall")) == ["id", "time", "y"]


def test_covariate_product_is_uncorrelated_with_each_covariate():
    correlations = generate_table("covariate-product").corr()["y"]
    assert np.abs(correlations[["a", "b"]]).max() < 0.05


@pytest.mark.parametrize(
    ("data", "options", "message"),
    [
        ("synthetic:hennon", {}, "Did you mean 'synthetic:henon'"),
        ("synthetic:", {}, "Unknown dataset"),
        ("synthetic:ar1", {"test_data": "test.csv"}, "requires --data to be a file"),
    ],
)
def test_invalid_source_is_an_input_error(data, options, message):
    with pytest.raises(benchmarks.InputError, match=message):
        benchmarks.inspect(data, **options)
