"""A Keras model and its optimizer, compiled once by XLA and reused for every seed."""

import math
from collections.abc import Callable
from functools import partial
from typing import Any

import keras
import numpy as np
import tensorflow as tf

from forecasters.interface import FloatArray
from forecasters.neural.layers import VariableDropout
from forecasters.neural.preprocessing.channels import Float32Array
from forecasters.neural.preprocessing.windows import Batch
from forecasters.neural.training.compilation import CompiledFunction
from forecasters.neural.training.initialization import RebuildInitializer, ReseedInitializer
from forecasters.neural.training.model_factory import ModelFactory

STEPS_PER_EXECUTION = 25
# Inference uses a polynomial-decay average of the weights, over about the last 1 / 9 of the steps.
AVERAGING_POWER = 8
GLOBAL_CLIPNORM = 1.0


def compute_masked_loss(
    loss: Callable[[Any, Any], Any], target: Any, outputs: Any
) -> tuple[Any, Any]:
    """Return the sum of the loss over the non-NaN values of `target`, and their count."""
    is_observed = ~tf.math.is_nan(target)
    # The inner `where` keeps NaN out of the gradient.
    losses = tf.where(is_observed, loss(tf.where(is_observed, target, 0.0), outputs), 0.0)
    return tf.reduce_sum(losses), tf.reduce_sum(tf.cast(is_observed, tf.float32))


class CompiledModel:
    """Runs training and inference in executions of up to `STEPS_PER_EXECUTION` batches.

    All trainable weights are one flat vector, which makes optimizer steps, checkpoints and
    reinitialization cheap. The windows of a stateful network come in sequences, whose length
    must divide `STEPS_PER_EXECUTION`.
    """

    def __init__(
        self, factory: ModelFactory, optimizer_name: str, weight_decay: float, batch_size: int
    ) -> None:
        initializer_class = ReseedInitializer if factory.is_deterministic else RebuildInitializer
        self._initializer = initializer_class(factory)
        self.model, self.head = self._initializer.model, self._initializer.head
        self.batch_size = batch_size
        self._dropout_rates = [
            layer.rate
            for layer in self.model.layers
            if factory.is_built_in and isinstance(layer, VariableDropout)
        ]

        trainable_variables = self.model.trainable_variables
        self._shapes = [tuple(variable.shape) for variable in trainable_variables]
        self._constraints = [variable.constraint for variable in trainable_variables]
        zeros = np.zeros(sum(map(math.prod, self._shapes)), np.float32)
        self.weights, self.average_weights = keras.Variable(zeros), keras.Variable(zeros)

        self.optimizer = keras.optimizers.get(optimizer_name)
        self.optimizer.weight_decay = weight_decay or None
        self.optimizer.build([self.weights])
        self._initial_optimizer_state = [variable.numpy() for variable in self.optimizer.variables]
        self._state_variables = [
            self.weights,
            self.average_weights,
            *self.model.non_trainable_variables,
            *self.optimizer.variables,
        ]

        self._train_function = CompiledFunction(partial(self._run_steps, training=True))
        if factory.is_deterministic:
            # A second compilation would take longer than all predictions together.
            self._predict_function = self._train_function
        else:
            self._predict_function = CompiledFunction(partial(self._run_steps, training=False))

    def reset_state(self, seed: int, learning_rate: float, dropout: float) -> None:
        """Reinitialize the weights from `seed`, and reset the optimizer."""
        weights, non_trainable = self._initializer.draw_initial_values(seed)
        self.set_state([weights, weights, *non_trainable, *self._initial_optimizer_state])
        self.optimizer.learning_rate = learning_rate
        for rate in self._dropout_rates:
            rate.assign(dropout)

    def get_state(self) -> list[Any]:
        """Return a copy of all weights, non-trainable variables and optimizer variables."""
        return [variable.value.numpy() for variable in self._state_variables]

    def set_state(self, state: list[Any]) -> None:
        for variable, value in zip(self._state_variables, state, strict=True):
            variable.value.assign(value)

    def train_on_batches(self, batches: Batch, step_count: int, sequence_length: int = 1) -> float:
        """Train on the first `step_count` batches, and return the mean loss.

        `batches` must have `STEPS_PER_EXECUTION * batch_size` windows.
        """
        _, totals = _execute_steps(
            self._train_function, batches, step_count, sequence_length, update_weights=True
        )
        return _compute_mean_loss(totals)

    def predict_with_loss(self, batch: Batch, sequence_length: int = 1) -> tuple[FloatArray, float]:
        """Return the outputs of the average weights for `batch`, of any size, and the mean loss."""
        chunk_size = STEPS_PER_EXECUTION * self.batch_size
        outputs, totals = [], np.zeros(2)
        for start in range(0, len(batch.past), chunk_size):
            chunk = Batch(*(array[start : start + chunk_size] for array in batch))
            window_count = len(chunk.past)
            round_count = math.ceil(window_count / (self.batch_size * sequence_length))
            chunk_outputs, chunk_totals = _execute_steps(
                self._predict_function,
                _pad_batch(chunk, chunk_size),
                step_count=round_count * sequence_length,
                sequence_length=sequence_length,
                update_weights=False,
            )
            window_shape = (STEPS_PER_EXECUTION // sequence_length, sequence_length, -1)
            step_outputs = np.asarray(chunk_outputs).reshape(-1, *chunk_outputs.shape[2:])
            outputs.append(_swap_window_axes(step_outputs, window_shape)[:window_count])
            totals += chunk_totals
        return np.concatenate(outputs, dtype=np.float64), _compute_mean_loss(totals)

    def _run_steps(
        self, past: Any, future: Any, target: Any, control_flags: Any, training: bool
    ) -> tuple[Any, Any]:
        """Return the outputs (step, batch, …) and the totals `[loss sum, target count]`.

        `future` is (step, batch, feature, horizon), which is its layout in `WindowDataset`.
        `training` is Keras's layer mode, fixed at trace time. `control_flags` is
        `[step_count, sequence_length, update_weights]`, read at run time.
        """
        step_count, sequence_length = control_flags[0], control_flags[1]
        update_weights = control_flags[2] > 0

        def has_next_step(index: Any, *_: Any) -> Any:
            return tf.cast(index, tf.float32) < step_count

        def run_step(
            index: Any, step_outputs: Any, totals: Any, states: list[Any]
        ) -> tuple[Any, ...]:
            is_first_window = tf.cast(index, tf.float32) % sequence_length == 0
            # `WindowDataset` fills the windows before the first time step with zeros.
            is_padding = tf.reduce_all(past[index] == 0, axis=[1, 2])[:, None]
            states = [tf.where(is_first_window | is_padding, 0.0, state) for state in states]
            inputs = [past[index], tf.transpose(future[index], (0, 2, 1)), *states]
            weights = tf.where(update_weights, self.weights.value, self.average_weights.value)
            with tf.GradientTape() as tape:
                tape.watch(weights)
                (outputs, *states), non_trainable, penalties = self._call_model(
                    weights, inputs, training
                )
                penalty = sum(penalties)
            step_target = target[index]

            def run_update() -> None:
                # Inside the branch, a prediction skips this, and XLA fuses the loss's gradient.
                with tape:
                    loss_sum, count = compute_masked_loss(self.head.loss, step_target, outputs)
                    loss = loss_sum / tf.maximum(count, 1.0) + penalty
                self._apply_gradient(tape.gradient(loss, weights), non_trainable)

            if training:
                tf.cond(update_weights, run_update, lambda: None)
            reported_loss = self.head.reported_loss or self.head.loss
            loss_sum, target_count = compute_masked_loss(reported_loss, step_target, outputs)
            # Only the training loss includes the regularization penalties.
            reported_sum = loss_sum + tf.where(update_weights, penalty * target_count, 0.0)
            step_outputs = _write_if(~update_weights, step_outputs, index, outputs)
            return index + 1, step_outputs, totals + tf.stack([reported_sum, target_count]), states

        states = [tf.zeros((self.batch_size, *state.shape[1:])) for state, _ in self.head.states]
        output_shape = (self.batch_size, *self.head.outputs.shape[1:])
        loop_variables = (0, tf.zeros((STEPS_PER_EXECUTION, *output_shape)), tf.zeros(2), states)
        _, step_outputs, totals, _ = tf.while_loop(has_next_step, run_step, loop_variables)
        return step_outputs, totals

    def _call_model(self, weights: Any, inputs: list[Any], training: bool) -> tuple[Any, Any, Any]:
        """Return `[outputs, *states]`, the new non-trainable values and the penalties."""
        trainable = self._split_weights(weights)
        non_trainable = [
            variable.value.read_value() for variable in self.model.non_trainable_variables
        ]
        outputs, non_trainable, penalties = self.model.stateless_call(
            trainable, non_trainable, inputs, training=training, return_losses=True
        )
        return outputs[: 1 + len(self.head.states)], non_trainable, penalties

    def _apply_gradient(self, gradient: Any, non_trainable: list[Any]) -> None:
        """Update the weights, their average and the non-trainable variables."""
        self.optimizer.apply([tf.clip_by_norm(gradient, GLOBAL_CLIPNORM)], [self.weights])
        self._apply_constraints(self.weights)
        iteration_count = tf.cast(self.optimizer.iterations, tf.float32)
        rate = (AVERAGING_POWER + 1) / (iteration_count + AVERAGING_POWER)  # 1 at the first step
        self.average_weights.assign_add(rate * (self.weights - self.average_weights))
        self._apply_constraints(self.average_weights)  # averaging violates non-convex constraints
        for variable, value in zip(self.model.non_trainable_variables, non_trainable, strict=True):
            variable.assign(value)

    def _apply_constraints(self, weights: Any) -> None:
        """Project each Keras variable in the flat `weights` onto its constraint."""
        if any(self._constraints):
            pairs = zip(self._constraints, self._split_weights(weights.value), strict=True)
            tensors = [constraint(tensor) if constraint else tensor for constraint, tensor in pairs]
            weights.assign(tf.concat([tf.reshape(tensor, [-1]) for tensor in tensors], axis=0))

    def _split_weights(self, weights: Any) -> list[Any]:
        """Split the flat `weights` into one tensor per trainable variable."""
        flat_tensors = tf.split(weights, list(map(math.prod, self._shapes)))
        return list(map(tf.reshape, flat_tensors, self._shapes, strict=True))


def _write_if(condition: Any, array: Any, index: Any, value: Any) -> Any:
    """Return `array`, with `value` at `index` if `condition`.

    XLA rewrites the whole array to update one row. A loop that runs zero times does not touch it.
    """

    def write_value(_: Any, array: Any) -> tuple[Any, Any]:
        return False, tf.tensor_scatter_nd_update(array, [[index]], value[None])

    return tf.while_loop(lambda is_pending, _: is_pending, write_value, (condition, array))[1]


def _execute_steps(
    function: CompiledFunction,
    batches: Batch,
    step_count: int,
    sequence_length: int,
    update_weights: bool,
) -> tuple[Any, Float32Array]:
    """Call a compiled `_run_steps`, with the windows of a sequence in consecutive steps.

    The outputs remain a tensor, since training does not read them and a copy is large.
    """
    round_count = STEPS_PER_EXECUTION // sequence_length
    arrays = [
        _swap_window_axes(array, (round_count, -1, sequence_length)).reshape(
            STEPS_PER_EXECUTION, -1, *array.shape[1:]
        )
        for array in (batches.past, batches.future.swapaxes(1, 2), batches.target)
    ]
    # The flags are floats, because XLA recompiles for each value of an integer argument.
    control_flags = np.array([step_count, sequence_length, update_weights], np.float32)
    step_outputs, totals = function(*arrays, control_flags)
    return step_outputs, totals.numpy()


def _swap_window_axes(array: Float32Array, window_shape: tuple[int, int, int]) -> Float32Array:
    """Reorder the first axis: view it as `window_shape`, and swap the last two of those axes."""
    return array.reshape(*window_shape, *array.shape[1:]).swapaxes(1, 2).reshape(array.shape)


def _compute_mean_loss(totals: Float32Array | FloatArray) -> float:
    loss_sum, target_count = totals
    return float(loss_sum / max(target_count, 1))


def _pad_batch(batch: Batch, window_count: int) -> Batch:
    """Pad `batch` to `window_count` windows, with zero inputs and NaN targets."""
    padded = Batch(
        *(np.zeros_like(array, shape=(window_count, *array.shape[1:])) for array in batch)
    )
    padded.target[:] = np.nan
    for padded_array, array in zip(padded, batch, strict=True):
        padded_array[: len(array)] = array
    return padded
