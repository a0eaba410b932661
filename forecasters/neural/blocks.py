"""Building blocks that several architectures share."""

import math
from collections.abc import Callable
from typing import Any

from keras import KerasTensor, layers, ops

from forecasters.neural.layers import FastSelfAttention
from forecasters.neural.recurrent_layers import FastBidirectional, FastLSTM
from forecasters.neural.spec import NetworkSpec

ATTENTION_HEAD_COUNT = 4


def apply_rnn(
    sequence: KerasTensor,
    spec: NetworkSpec,
    make_layer: Callable[..., Any] = FastLSTM,
    return_sequences: bool = False,
) -> KerasTensor:
    """Apply `spec.layers` stacked recurrent layers.

    Return (batch, units), or (batch, time, units) if `return_sequences`.
    """
    for _ in range(spec.layers - 1):
        layer = make_layer(spec.units, activation=spec.activation, return_sequences=True)
        sequence = layer(sequence)
    layer = make_layer(spec.units, activation=spec.activation, return_sequences=return_sequences)
    return layer(sequence)


def apply_bilstm(
    sequence: KerasTensor, spec: NetworkSpec, return_sequences: bool = False
) -> KerasTensor:
    """Apply `spec.layers` stacked bidirectional LSTM layers.

    Return (batch, 2 * units), or (batch, time, 2 * units) if `return_sequences`.
    """

    def make_layer(units: int, **kwargs: Any) -> FastBidirectional:
        return FastBidirectional(layers.LSTM(units, **kwargs))

    return apply_rnn(sequence, spec, make_layer, return_sequences)


def apply_self_attention(sequence: KerasTensor, spec: NetworkSpec) -> KerasTensor:
    """Apply multi-head self-attention with a residual connection."""
    key_dim = math.ceil(spec.units / ATTENTION_HEAD_COUNT)
    return sequence + FastSelfAttention(ATTENTION_HEAD_COUNT, key_dim)(sequence)


def apply_transformer_encoder(tokens: KerasTensor, spec: NetworkSpec) -> KerasTensor:
    """Apply `spec.layers` post-norm encoder blocks to `tokens` (batch, token, units)."""
    for _ in range(spec.layers):
        tokens = layers.LayerNormalization()(apply_self_attention(tokens, spec))
        hidden = layers.Dense(2 * spec.units, activation=spec.activation)(tokens)
        tokens = layers.LayerNormalization()(tokens + layers.Dense(spec.units)(hidden))
    return tokens


def apply_max_pooling(sequence: KerasTensor, pool_size: int) -> KerasTensor:
    """Return the maximum of every `pool_size` time steps, zero-padding on the left.

    This replaces `MaxPooling1D`, whose gradient is slow under XLA.
    """
    if pool_size == 1:
        return sequence
    _, length, channel_count = sequence.shape
    padded = ops.pad(sequence, [(0, 0), (-length % pool_size, 0), (0, 0)])
    return ops.max(layers.Reshape((-1, pool_size, channel_count))(padded), axis=2)


def pool_last_and_mean(sequence: KerasTensor) -> KerasTensor:
    """Concatenate the last time step and the mean over time, giving (batch, 2 * channel)."""
    return layers.Concatenate()([sequence[:, -1], ops.mean(sequence, axis=1)])


def split_subsequences(sequence: KerasTensor, subsequence_count: int) -> KerasTensor:
    """Return `sequence` as (batch, subsequence, time, channel), zero-padding on the left."""
    _, length, channel_count = sequence.shape
    subsequence_length = max(math.ceil(length / subsequence_count), 2)
    padding = subsequence_count * subsequence_length - length
    padded = ops.pad(sequence, [(0, 0), (padding, 0), (0, 0)])
    return layers.Reshape((subsequence_count, subsequence_length, channel_count))(padded)
