import keras
import numpy as np
import pandas as pd
import pytest
from scipy.signal import lfilter
from tcn import TCN

from forecasters import QUANTILE_LEVELS, History
from forecasters.neural.forecaster import TRAINING_SEQUENCE_LENGTH
from forecasters.neural.layers import Time2Vec
from tests.forecasters.neural.factories import NETWORK_NAMES, make_model_factory, make_network
from tests.helpers.data import make_backtest_task, run_model_backtest


@pytest.mark.parametrize("name", NETWORK_NAMES)
@pytest.mark.parametrize(
    "options",
    [
        {"head": "dense", "horizon": 1, "targets": 1, "patch_count": 2},
        {"head": "per-step", "horizon": 25, "targets": 3, "layers": 2, "dropout": 0.1},
    ],
    ids=["single-step", "multi-step"],
)
def test_architecture_outputs_forecast_shape_with_either_head(name, options):
    factory = make_model_factory(name, **options)
    model, head = factory.build()

    outputs = model([np.ones((2, *tensor.shape[1:]), "float32") for tensor in model.inputs])[0]

    shape = (2, options["horizon"], options["targets"])
    assert head.mean(outputs.numpy()).shape == shape
    assert head.quantiles(outputs.numpy()).shape == (*shape, len(QUANTILE_LEVELS))
    # A compiled model is shared between dropout rates, which requires `VariableDropout`.
    assert not any(isinstance(layer, keras.layers.Dropout) for layer in model.layers)


@pytest.mark.parametrize(
    ("name", "is_independent"), [("patchtst", True), ("dlinear", True), ("linear", False)]
)
def test_channel_independent_forecast_ignores_other_targets(name, is_independent):
    model, _ = make_model_factory(name, horizon=5, targets=2).build()
    generator = np.random.default_rng(0)
    model.set_weights([generator.normal(0, 0.5, weight.shape) for weight in model.weights])
    inputs = [generator.normal(size=(3, *tensor.shape[1:])) for tensor in model.inputs]
    outputs = model(inputs)[0].numpy()

    def predict_with_shifted_feature(feature):
        return model([array + np.eye(3)[feature] for array in inputs])[0].numpy()

    swapped_outputs = model([array[..., [1, 0, 2]] for array in inputs])[0].numpy()
    assert np.allclose(predict_with_shifted_feature(1)[..., 0], outputs[..., 0]) == is_independent
    assert np.allclose(swapped_outputs[..., ::-1], outputs, atol=1e-4) == is_independent
    assert not np.allclose(predict_with_shifted_feature(2)[..., 0], outputs[..., 0])


@pytest.mark.parametrize(
    ("name", "layer_class"),
    [
        ("tcn-bilstm", TCN),
        ("time2vec-bilstm", Time2Vec),
        ("time2vec-transformer", Time2Vec),
        ("multihead-bilstm", keras.layers.MultiHeadAttention),
        ("attention-bilstm", keras.layers.Attention),
        ("seq2seq-attention", keras.layers.Attention),
        ("gru-seq2seq", keras.layers.GRU),
        ("conv-lstm", keras.layers.ConvLSTM1D),
    ],
)
def test_architecture_contains_layer_in_its_name(name, layer_class):
    model, _ = make_model_factory(name).build()
    assert any(isinstance(layer, layer_class) for layer in model.layers)


def test_stateful_lstm_carries_state_across_windows():
    """The target is a moving average of the covariate, with a memory far beyond the look-back."""
    shocks = np.random.default_rng(0).normal(size=3000)
    frame = pd.DataFrame({"shock": shocks, "y": lfilter([0, 1], [1, -0.9], shocks)})
    frame["y"] += np.random.default_rng(1).normal(0, 3, 3000)  # so its own lags reveal little
    task = make_backtest_task(frame, time=[], target="y", past="shock", horizon=1, origins=500)
    expected = lfilter([0, 1], [1, -0.9], shocks)[task.steps].ravel()

    def compute_rmse(name):
        model = make_network(name, look_back=2, pipeline={"scaling_only": True})
        return np.sqrt(np.mean((run_model_backtest(model, task).mean.ravel() - expected) ** 2))

    assert compute_rmse("stateful-lstm") < 0.7 * compute_rmse("lstm")


def test_stateful_lstm_forecasts_from_longer_sequence_than_it_trains_on():
    values = np.random.default_rng(0).normal(size=200)
    model = make_network("stateful-lstm", look_back=1, steps=0, pipeline={"scaling_only": True})
    forecaster = model.build(model.load_object())
    forecaster.fit(History.from_array(values, horizon=1), seed=0)
    earlier_index = -1 - TRAINING_SEQUENCE_LENGTH
    changed_values = values.copy()
    changed_values[earlier_index] += 10

    expected, actual = (
        forecaster.predict(History.from_array(array, horizon=1)).mean
        for array in (values, changed_values)
    )

    assert abs(actual - expected) > 1e-5
