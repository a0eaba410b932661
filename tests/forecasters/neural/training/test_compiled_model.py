"""The compiled training loop supports Keras's optimizers, constraints and regularizers."""

import numpy as np
import pytest
from keras import constraints, layers, regularizers
from numpy.testing import assert_allclose, assert_array_equal

from forecasters.neural.forecaster import _get_compiled_model
from forecasters.registry import MODELS
from tests.forecasters.neural.factories import make_custom_network, make_monthly_task, make_network
from tests.helpers.data import compute_mae, run_model_backtest

TASK = make_monthly_task()


def fit_forecaster(model):
    forecaster = model.build(model.load_object())
    forecaster.fit(TASK.get_history(TASK.origins[0]), seed=0)
    return forecaster


@pytest.mark.parametrize("name", ["adamw", "nadam", "rmsprop", "sgd"])
def test_optimizer_reduces_loss_and_resets_between_seeds(name):
    model = make_network("linear", optimiser=name, learning_rate=0.01, early_stopping=False)
    forecaster = fit_forecaster(model)
    training_losses = [loss for _, loss, _ in forecaster.fit_summary.curve]
    expected_weights = forecaster.compiled_model.weights.numpy()

    forecaster.train(seed=1)
    forecaster.train(seed=0)

    assert type(forecaster.compiled_model.optimizer).__name__.lower() == name
    assert training_losses[-1] < 0.9 * training_losses[0]
    assert_array_equal(forecaster.compiled_model.weights.numpy(), expected_weights)


def test_dropout_state_resets_between_seeds():
    model = make_network("linear", dropout=0.3)
    first, _, repeated = (run_model_backtest(model, TASK, seed).mean for seed in (0, 1, 0))
    assert_array_equal(first, repeated)
    assert not np.array_equal(first, run_model_backtest(MODELS["linear"], TASK).mean)


def test_learning_rates_and_dropout_rates_share_one_compiled_model():
    _get_compiled_model.cache_clear()
    expected = fit_forecaster(make_network("linear", dropout=0.1, learning_rate=0.003))
    _get_compiled_model.cache_clear()
    other = fit_forecaster(make_network("linear", dropout=0.5, learning_rate=0.001))
    other_dropout = fit_forecaster(make_network("linear", dropout=0.5, learning_rate=0.003))

    reusing = fit_forecaster(make_network("linear", dropout=0.1, learning_rate=0.003))

    assert reusing.compiled_model is other.compiled_model
    assert_array_equal(reusing.trained_state[0], expected.trained_state[0])
    assert not np.array_equal(reusing.trained_state[0], other_dropout.trained_state[0])


@pytest.mark.parametrize("constraint_class", [constraints.NonNeg, constraints.UnitNorm])
def test_trained_kernel_satisfies_its_constraint(constraint_class):
    def build_constrained(past, future, spec):
        dense = layers.Dense(spec.horizon, kernel_constraint=constraint_class())
        return dense(layers.Flatten()(past))

    compiled_model = fit_forecaster(make_custom_network(build_constrained)).compiled_model
    for weights in (compiled_model.weights, compiled_model.average_weights):
        kernel = weights.numpy().reshape(-1, TASK.horizon)[:-1]  # the last row is the bias
        if constraint_class is constraints.NonNeg:
            assert 0 <= kernel.min() < kernel.max()
        else:
            assert_allclose(np.linalg.norm(kernel, axis=0), 1, atol=1e-5)


def test_training_loss_includes_regularization_penalty():
    def build_regularized(past, future, spec, penalty):
        dense = layers.Dense(spec.horizon, kernel_regularizer=regularizers.L2(penalty))
        return dense(layers.Flatten()(past))

    def compute_first_training_loss(penalty):
        model = make_custom_network(build_regularized, penalty=penalty)
        _, training_loss, _ = run_model_backtest(model, TASK).summary.curve[0]
        return training_loss

    assert compute_first_training_loss(100.0) > 10 * compute_first_training_loss(0.0)


def test_custom_layers_predict_in_inference_mode():
    class TrainingOffset(layers.Layer):
        def call(self, inputs, training=False):
            return inputs + (100.0 if training else 0.0)

    def build_with_offset(past, future, spec):
        dense = layers.Dense(spec.horizon, kernel_initializer="zeros")
        return TrainingOffset()(dense(layers.Flatten()(past)))

    result = run_model_backtest(make_custom_network(build_with_offset, steps=0), TASK)
    naive_result = run_model_backtest(MODELS["naive"], TASK)
    assert compute_mae(result, TASK) < 2 * compute_mae(naive_result, TASK)
