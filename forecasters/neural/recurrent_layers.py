"""Replacements for Keras's recurrent layers, which XLA compiles or runs faster on a CPU.

They have the same weights and outputs, with the default gates and without masks or dropout.
"""

from collections.abc import Callable
from typing import Any

import tensorflow as tf
from keras import layers, ops


class FastBidirectional(layers.Bidirectional):
    """`Bidirectional` around an `LSTM`, with both directions in one loop, which compiles once."""

    def call(self, sequences: Any, initial_state: None = None) -> Any:
        forward, backward = self.forward_layer.cell, self.backward_layer.cell
        kernel, recurrent_kernel, bias = (
            ops.stack([forward_weights.value, backward_weights.value])
            for forward_weights, backward_weights in zip(
                forward.weights, backward.weights, strict=True
            )
        )
        bias = bias[:, None]

        def run_step(inputs: Any, states: list[Any]) -> list[Any]:
            gates = tf.matmul(inputs, kernel) + tf.matmul(states[0], recurrent_kernel) + bias
            return update_lstm_states(gates, states[1], forward.activation)

        steps = ops.swapaxes(sequences, 0, 1)
        steps = ops.stack([steps, ops.flip(steps, axis=0)], axis=1)  # (time, direction, batch, …)
        zeros = ops.zeros((2, ops.shape(sequences)[0], forward.units))
        outputs, _ = _scan(run_step, steps, [zeros, zeros], self.return_sequences)
        forward_outputs, backward_outputs = ops.unstack(outputs, axis=1)
        outputs = ops.concatenate([forward_outputs, ops.flip(backward_outputs, axis=0)], axis=-1)
        return ops.swapaxes(outputs, 0, 1) if self.return_sequences else outputs[0]


class _FastRecurrence:
    """The loop of `FastLSTM` and `FastGRU`, whose steps both split one sum of matmuls four ways.

    In a decoder, the first `repeated_count` input features are the same at every step, so they are
    projected once. The others must then be data, since they get no gradient.
    """

    return_sequences: bool

    def __init__(self, units: int, repeated_count: int = 0, **kwargs: Any) -> None:
        super().__init__(units, **kwargs)  # type: ignore[call-arg]
        self.repeated_count = repeated_count

    def get_gate_weights(self) -> list[Any]:
        """Return the kernel, the recurrent kernel and the bias, each (…, 4 * units)."""
        raise NotImplementedError

    def update_states(self, gates: Any, states: list[Any]) -> list[Any]:
        raise NotImplementedError

    def inner_loop(self, sequences: Any, initial_state: Any, mask: Any, training: bool) -> Any:
        kernel, recurrent_kernel, bias = self.get_gate_weights()
        if count := self.repeated_count:
            repeated_kernel, kernel = ops.split(kernel, [count])
            bias = bias + tf.matmul(sequences[:, 0, :count], repeated_kernel)
            sequences = ops.stop_gradient(sequences[..., count:])

        def run_step(inputs: Any, states: list[Any]) -> list[Any]:
            gates = tf.matmul(inputs, kernel) + tf.matmul(states[0], recurrent_kernel) + bias
            return self.update_states(gates, states)

        steps = ops.swapaxes(sequences, 0, 1)
        outputs, states = _scan(run_step, steps, initial_state, self.return_sequences)
        return states[0], ops.swapaxes(outputs, 0, 1), states


class FastLSTM(_FastRecurrence, layers.LSTM):
    def get_gate_weights(self) -> list[Any]:
        return [weights.value for weights in self.cell.weights]

    def update_states(self, gates: Any, states: list[Any]) -> list[Any]:
        return update_lstm_states(gates, states[1], self.activation)


class FastGRU(_FastRecurrence, layers.GRU):
    """Keras slices three gates out of two products, and XLA does not vectorize that gradient."""

    def get_gate_weights(self) -> list[Any]:
        """Zeros keep the candidate's input term and recurrent term in separate columns."""
        cell, units = self.cell, self.units

        def insert_zeros(weights: Any, gate_index: int) -> Any:
            before, after = ops.split(weights, [gate_index * units], axis=-1)
            return ops.concatenate([before, ops.zeros_like(weights[..., :units]), after], axis=-1)

        return [
            insert_zeros(cell.kernel, gate_index=3),
            insert_zeros(cell.recurrent_kernel, gate_index=2),
            insert_zeros(cell.bias[0], gate_index=3) + insert_zeros(cell.bias[1], gate_index=2),
        ]

    def update_states(self, gates: Any, states: list[Any]) -> list[Any]:
        update_term, reset_term, input_term, recurrent_term = ops.split(gates, 4, axis=-1)
        candidate = self.activation(input_term + ops.sigmoid(reset_term) * recurrent_term)
        return [candidate + ops.sigmoid(update_term) * (states[0] - candidate)]


def update_lstm_states(gates: Any, cell_state: Any, activation: Callable[[Any], Any]) -> list[Any]:
    """Return the next `[hidden state, cell state]`, from the pre-activations of the four gates."""
    input_gate, forget_gate, candidate, output_gate = ops.split(gates, 4, axis=-1)
    retained_state = ops.sigmoid(forget_gate) * cell_state
    cell_state = retained_state + ops.sigmoid(input_gate) * activation(candidate)
    return [ops.sigmoid(output_gate) * activation(cell_state), cell_state]


def _scan(
    run_step: Callable[[Any, list[Any]], list[Any]],
    steps: Any,
    states: list[Any],
    return_sequences: bool,
) -> tuple[Any, list[Any]]:
    """Loop over the first axis of `steps`. Return the hidden states by step, and the last states.

    Unless `return_sequences`, the hidden states are only the last step's.
    `ops.scan` does not bound its loop, which XLA requires, and `tf.scan` stores every state.
    """
    length = steps.shape[0]
    inputs = tf.TensorArray(steps.dtype, length).unstack(steps)

    def run_iteration(index: Any, states: list[Any], outputs: Any) -> tuple[Any, ...]:
        states = run_step(inputs.read(index), states)
        return index + 1, states, outputs.write(index, states[0]) if return_sequences else ()

    _, states, outputs = tf.while_loop(
        lambda index, *_: index < length,
        run_iteration,
        (0, states, tf.TensorArray(steps.dtype, length) if return_sequences else ()),
        maximum_iterations=length,
    )
    return outputs.stack() if return_sequences else states[0][None], states
