"""Recurrent architectures that forecast all horizon steps from one encoding."""

from dataclasses import replace

from keras import Input, KerasTensor

from forecasters.neural.blocks import apply_bilstm, apply_rnn
from forecasters.neural.heads import Head, mixture_head, point_head
from forecasters.neural.layers import Time2Vec
from forecasters.neural.recurrent_layers import FastLSTM
from forecasters.neural.spec import NetworkSpec, architecture


@architecture("lstm")
def build_lstm(past: KerasTensor, future: KerasTensor, spec: NetworkSpec) -> Head:
    """One LSTM layer."""
    encoding = apply_rnn(past, spec)  # (batch, units)
    return point_head(encoding, future, spec)


@architecture("stacked-lstm", layers=2)
def build_stacked_lstm(past: KerasTensor, future: KerasTensor, spec: NetworkSpec) -> Head:
    """Two stacked LSTM layers."""
    return build_lstm(past, future, spec)


@architecture("softsign-lstm", activation="softsign")
def build_softsign_lstm(past: KerasTensor, future: KerasTensor, spec: NetworkSpec) -> Head:
    """One LSTM layer with softsign activation."""
    return build_lstm(past, future, spec)


@architecture("stateful-lstm", is_stateful=True)
def build_stateful_lstm(past: KerasTensor, future: KerasTensor, spec: NetworkSpec) -> Head:
    """LSTM that carries its state from each window to the next."""
    sequence = past
    states: list[tuple[KerasTensor, KerasTensor]] = []
    for _ in range(spec.layers):
        lstm = FastLSTM(
            spec.units, activation=spec.activation, return_sequences=True, return_state=True
        )
        initial_state = [Input((spec.units,)), Input((spec.units,))]  # hidden state, cell state
        sequence, *final_state = lstm(sequence, initial_state=initial_state)
        states += zip(initial_state, final_state, strict=True)
    encoding = sequence[:, -1]  # (batch, units)
    return replace(point_head(encoding, future, spec), states=tuple(states))


@architecture("bilstm")
def build_bilstm(past: KerasTensor, future: KerasTensor, spec: NetworkSpec) -> Head:
    """Bidirectional LSTM (BiLSTM)."""
    encoding = apply_bilstm(past, spec)  # (batch, 2 * units)
    return point_head(encoding, future, spec)


@architecture("mdn-bilstm")
def build_mdn_bilstm(past: KerasTensor, future: KerasTensor, spec: NetworkSpec) -> Head:
    """BiLSTM with a mixture density head, trained by maximum likelihood."""
    encoding = apply_bilstm(past, spec)  # (batch, 2 * units)
    return mixture_head(encoding, future, spec)


@architecture("time2vec-bilstm")
def build_time2vec_bilstm(past: KerasTensor, future: KerasTensor, spec: NetworkSpec) -> Head:
    """Time2Vec embedding, followed by a BiLSTM."""
    features = Time2Vec()(past)  # (batch, time, channel + sine)
    encoding = apply_bilstm(features, spec)  # (batch, 2 * units)
    return point_head(encoding, future, spec)
