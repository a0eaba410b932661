"""Error handling around the compile cache.

Each test uses a horizon of its own, so that it compiles a new model and writes a cache entry.
"""

import tensorflow as tf
from keras import layers
from numpy.testing import assert_array_equal

from benchmarks.runner.fitting import FitSpec, Job, run_job
from forecasters.neural.forecaster import _get_compiled_model
from forecasters.neural.training.runtime import COMPILE_CACHE_DIRECTORY
from forecasters.registry import MODELS
from tests.forecasters.neural.factories import make_custom_network, make_monthly_task
from tests.helpers.data import run_model_backtest


def get_cache_modification_times():
    return {entry: entry.stat().st_mtime_ns for entry in COMPILE_CACHE_DIRECTORY.glob("*.pb")}


def test_truncated_cache_entries_are_recompiled_once():
    model, task = MODELS["linear"], make_monthly_task(horizon=7)
    expected = run_model_backtest(model, task).mean
    entries = list(COMPILE_CACHE_DIRECTORY.glob("*.pb"))
    assert entries
    for entry in entries:
        entry.write_bytes(entry.read_bytes()[:100])
    _get_compiled_model.cache_clear()

    assert_array_equal(run_model_backtest(model, task).mean, expected)

    modification_times = get_cache_modification_times()
    run_model_backtest(model, task, seed=1)
    assert get_cache_modification_times() == modification_times


def test_unsupported_operation_leaves_cache_intact():
    def build_unsupported(past, future, spec):
        string_round_trip = layers.Lambda(
            lambda inputs: tf.strings.to_number(tf.as_string(inputs)),
            output_shape=lambda shape: shape,
        )
        return layers.Dense(spec.horizon)(string_round_trip(layers.Flatten()(past)))

    run_model_backtest(MODELS["linear"], make_monthly_task(horizon=11))
    entries = set(COMPILE_CACHE_DIRECTORY.glob("*.pb"))
    assert entries

    fits = (FitSpec("", make_monthly_task(), seed=0),)
    (failure,) = run_job(Job(make_custom_network(build_unsupported), fits=fits))

    assert "unsupported operations" in failure.reason
    assert set(COMPILE_CACHE_DIRECTORY.glob("*.pb")) == entries
