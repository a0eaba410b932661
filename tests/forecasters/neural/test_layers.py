from functools import partial

import keras
import numpy as np
import pytest
import tensorflow as tf
from numpy.testing import assert_allclose
from tcn import TCN

from forecasters.neural.layers import (
    CausalConv,
    FastConvLSTM,
    FastSelfAttention,
    FastTCN,
    StepDense,
)
from forecasters.neural.recurrent_layers import FastBidirectional, FastGRU, FastLSTM

CONV_OPTIONS = {"filters": 5, "kernel_size": 3, "dilation_rate": 2, "activation": "relu"}
TCN_OPTIONS = {"nb_filters": 5, "kernel_size": 3, "dilations": (1, 2, 4), "return_sequences": True}
CONV_LSTM_OPTIONS = {"filters": 5, "kernel_size": 3, "return_sequences": True}

parametrize_layer_pairs = pytest.mark.parametrize(
    ("make_fast_layer", "make_reference_layer", "input_shape"),
    [
        (
            partial(CausalConv, **CONV_OPTIONS),
            partial(keras.layers.Conv1D, padding="causal", **CONV_OPTIONS),
            (4, 10, 3),
        ),
        (partial(FastTCN, **TCN_OPTIONS), partial(TCN, **TCN_OPTIONS), (4, 10, 3)),
        (
            partial(FastConvLSTM, **CONV_LSTM_OPTIONS),
            partial(keras.layers.ConvLSTM1D, padding="same", **CONV_LSTM_OPTIONS),
            (4, 3, 6, 2),
        ),
    ],
    ids=["convolution", "tcn", "conv-lstm"],
)


@parametrize_layer_pairs
def test_fast_layer_matches_reference_layer(make_fast_layer, make_reference_layer, input_shape):
    generator = np.random.default_rng(0)
    inputs = generator.normal(size=input_shape).astype("float32")
    fast_layer, reference_layer = make_fast_layer(), make_reference_layer()
    fast_layer.build(input_shape)
    reference_layer.build(input_shape)
    weights = [generator.normal(0, 0.3, weight.shape) for weight in reference_layer.weights]
    fast_layer.set_weights(weights)
    reference_layer.set_weights(weights)

    assert_allclose(fast_layer(inputs), reference_layer(inputs), atol=1e-4)


@parametrize_layer_pairs
def test_fast_layer_graph_has_no_convolution(make_fast_layer, make_reference_layer, input_shape):
    """The overrides rely on internals of Keras and keras-tcn, and an upgrade could bypass them."""

    def has_convolution(layer):
        layer.build(input_shape)
        function = tf.function(layer, autograph=False)
        graph = function.get_concrete_function(tf.TensorSpec(input_shape)).graph
        return 'op: "Conv2D"' in str(graph.as_graph_def())

    assert has_convolution(make_reference_layer())
    assert not has_convolution(make_fast_layer())


def assert_equal_outputs_and_gradients(apply_fast_layer, apply_reference_layer):
    inputs = keras.Input((6, 3))
    fast_model, reference_model = (
        keras.Model(inputs, apply_layer(inputs))
        for apply_layer in (apply_fast_layer, apply_reference_layer)
    )
    generator = np.random.default_rng(0)
    values = tf.constant(generator.normal(size=(4, 6, 3)), "float32")
    weights = [generator.normal(0, 0.5, weight.shape) for weight in reference_model.get_weights()]

    def compute_outputs_and_gradients(model):
        model.set_weights(weights)
        with tf.GradientTape() as tape:
            tape.watch(values)
            outputs = model(values)
            loss = tf.reduce_sum(tf.sin(outputs))
        return [outputs, *tape.gradient(loss, [values, *model.trainable_variables])]

    actual, expected = map(compute_outputs_and_gradients, (fast_model, reference_model))
    for actual_array, expected_array in zip(actual, expected, strict=True):
        assert_allclose(actual_array, expected_array, atol=1e-4, strict=True)


@pytest.mark.parametrize("return_sequences", [False, True])
@pytest.mark.parametrize("activation", ["tanh", "softsign"])
def test_fast_recurrent_layers_match_keras_layers(activation, return_sequences):
    options = {"units": 5, "activation": activation, "return_sequences": return_sequences}
    assert_equal_outputs_and_gradients(FastLSTM(**options), keras.layers.LSTM(**options))
    assert_equal_outputs_and_gradients(FastGRU(**options), keras.layers.GRU(**options))
    assert_equal_outputs_and_gradients(
        FastBidirectional(keras.layers.LSTM(**options)),
        keras.layers.Bidirectional(keras.layers.LSTM(**options)),
    )


@pytest.mark.parametrize(
    ("fast_class", "reference_class"), [(FastLSTM, keras.layers.LSTM), (FastGRU, keras.layers.GRU)]
)
def test_decoder_with_repeated_features_matches_keras_layer(fast_class, reference_class):
    def decode_with(layer):
        def apply_layer(inputs):
            repeated = keras.layers.RepeatVector(6)(keras.layers.Dense(2)(inputs[:, -1]))
            return layer(keras.ops.concatenate([repeated, keras.ops.stop_gradient(inputs)], -1))

        return apply_layer

    assert_equal_outputs_and_gradients(
        decode_with(fast_class(5, repeated_count=2, return_sequences=True)),
        decode_with(reference_class(5, return_sequences=True)),
    )


def test_fast_self_attention_matches_multi_head_attention():
    attention = keras.layers.MultiHeadAttention(4, 2)
    assert_equal_outputs_and_gradients(
        FastSelfAttention(4, 2), lambda inputs: attention(inputs, inputs)
    )


def test_step_dense_matches_dense_on_transposed_inputs():
    generator = np.random.default_rng(0)
    inputs = generator.normal(size=(4, 6, 3)).astype("float32")  # (batch, horizon, feature)
    weights = [generator.normal(size=(3, 5)), generator.normal(size=5)]
    step_dense, dense = StepDense(5), keras.layers.Dense(5)
    step_dense.build((3, None, 6))
    dense.build(inputs.shape)
    step_dense.set_weights(weights)
    dense.set_weights(weights)

    outputs = step_dense(inputs.transpose(2, 0, 1))
    assert_allclose(np.transpose(outputs, (1, 2, 0)), dense(inputs), atol=1e-5)
