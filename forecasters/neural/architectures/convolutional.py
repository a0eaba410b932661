"""Architectures that combine convolutions with recurrent layers."""

from typing import Any

from keras import KerasTensor, layers, ops

from forecasters.neural.blocks import apply_bilstm, apply_max_pooling, apply_rnn, split_subsequences
from forecasters.neural.heads import Head, point_head
from forecasters.neural.layers import CausalConv, FastConvLSTM, FastTCN
from forecasters.neural.spec import NetworkSpec, architecture

KERNEL_SIZE = 3
SUBSEQUENCE_COUNT = 3


@architecture("cnn-bilstm")
def build_cnn_bilstm(past: KerasTensor, future: KerasTensor, spec: NetworkSpec) -> Head:
    """Causal convolution and max pooling, followed by a BiLSTM."""
    features = CausalConv(spec.units, KERNEL_SIZE, activation="relu")(past)  # (batch, time, units)
    encoding = apply_bilstm(apply_max_pooling(features, pool_size=2), spec)  # (batch, 2 * units)
    return point_head(encoding, future, spec)


@architecture("tcn-bilstm")
def build_tcn_bilstm(past: KerasTensor, future: KerasTensor, spec: NetworkSpec) -> Head:
    """Temporal convolutional network (TCN) from keras-tcn, followed by a BiLSTM."""
    tcn = FastTCN(
        nb_filters=max(spec.units // 2, 1),
        kernel_size=KERNEL_SIZE,
        dilations=_compute_dilations(min_receptive_field=past.shape[1]),
        kernel_initializer="glorot_uniform",
        return_sequences=True,
    )
    features = tcn(past)  # (batch, time, units / 2)
    encoding = apply_bilstm(features, spec)  # (batch, 2 * units)
    return point_head(encoding, future, spec)


@architecture("cnn-lstm")
def build_cnn_lstm(past: KerasTensor, future: KerasTensor, spec: NetworkSpec) -> Head:
    """Convolution and max pooling within each subsequence, followed by an LSTM across them."""
    subsequences = split_subsequences(past, SUBSEQUENCE_COUNT)
    # Merging the subsequences into the batch axis makes them share the convolution.
    merged = ops.reshape(subsequences, (-1, *subsequences.shape[2:]))
    features = CausalConv(spec.units, KERNEL_SIZE, activation="relu")(merged)
    pooled = apply_max_pooling(features, pool_size=2)  # (batch * subsequence, time / 2, units)
    sequence = ops.reshape(pooled, (-1, SUBSEQUENCE_COUNT, pooled.shape[1] * spec.units))
    encoding = apply_rnn(sequence, spec)  # (batch, units)
    return point_head(encoding, future, spec)


@architecture("conv-lstm")
def build_conv_lstm(past: KerasTensor, future: KerasTensor, spec: NetworkSpec) -> Head:
    """ConvLSTM: an LSTM across subsequences, with convolutional gates."""
    subsequences = split_subsequences(past, SUBSEQUENCE_COUNT)  # (batch, 3, time, channel)
    state = apply_rnn(subsequences, spec, _make_conv_lstm)  # (batch, time, units / 2)
    return point_head(layers.Flatten()(state), future, spec)


def _compute_dilations(min_receptive_field: int) -> list[int]:
    """Return the shortest list 1, 2, 4, … that gives a TCN `min_receptive_field` steps."""
    dilations = [1]
    # Each residual block has two convolutions.
    while 1 + 2 * (KERNEL_SIZE - 1) * sum(dilations) < min_receptive_field:
        dilations.append(2 * dilations[-1])
    return dilations


def _make_conv_lstm(units: int, **kwargs: Any) -> FastConvLSTM:
    return FastConvLSTM(max(units // 2, 1), KERNEL_SIZE, **kwargs)
