"""Recurrent encoder-decoder (sequence-to-sequence) architectures."""

from keras import KerasTensor, layers

from forecasters.neural.blocks import apply_rnn
from forecasters.neural.heads import Head, build_decoder_inputs, point_head
from forecasters.neural.recurrent_layers import FastGRU, FastLSTM
from forecasters.neural.spec import NetworkSpec, architecture


@architecture("seq2seq", head="per-step")
def build_seq2seq(past: KerasTensor, future: KerasTensor, spec: NetworkSpec) -> Head:
    """LSTM encoder-decoder that repeats the encoding at every decoder step."""
    encoding = apply_rnn(past, spec)  # (batch, units)
    decoded = _apply_decoder(encoding, future, spec, FastLSTM)  # (batch, step, units)
    return point_head(decoded, future, spec)


@architecture("gru-seq2seq", head="per-step")
def build_gru_seq2seq(past: KerasTensor, future: KerasTensor, spec: NetworkSpec) -> Head:
    """GRU encoder-decoder that repeats the encoding at every decoder step."""
    encoding = apply_rnn(past, spec, FastGRU)  # (batch, units)
    decoded = _apply_decoder(encoding, future, spec, FastGRU)  # (batch, step, units)
    return point_head(decoded, future, spec)


@architecture("seq2seq-attention", head="per-step")
def build_seq2seq_attention(past: KerasTensor, future: KerasTensor, spec: NetworkSpec) -> Head:
    """LSTM encoder-decoder with Luong attention over the encoder states."""
    encoded = apply_rnn(past, spec, return_sequences=True)  # (batch, time, units)
    decoded = _apply_decoder(encoded[:, -1], future, spec, FastLSTM)  # (batch, step, units)
    context = layers.Attention()([decoded, encoded])  # (batch, step, units)
    combined = layers.Concatenate()([context, decoded])  # (batch, step, 2 * units)
    states = layers.Dense(spec.units, activation="tanh")(combined)  # (batch, step, units)
    return point_head(states, future, spec)


def _apply_decoder(
    encoding: KerasTensor,
    future: KerasTensor,
    spec: NetworkSpec,
    layer_class: type[FastLSTM | FastGRU],
) -> KerasTensor:
    """Apply `spec.layers` recurrent layers to the repeated `encoding` and patches of `future`."""
    sequence = build_decoder_inputs(encoding, future)  # (batch, step, feature)
    for index in range(spec.layers):
        repeated_count = encoding.shape[1] if index == 0 else 0
        layer = layer_class(
            spec.units, repeated_count, activation=spec.activation, return_sequences=True
        )
        sequence = layer(sequence)
    return sequence
