"""Layers that Keras lacks, and replacements for layers that are slow under XLA on a CPU."""

from typing import Any

import numpy as np
from keras import initializers, layers, ops, random
from tcn import TCN

from forecasters.neural.recurrent_layers import update_lstm_states


def convolve_by_matmul(inputs: Any, kernel: Any, dilation: int = 1, causal: bool = True) -> Any:
    """Convolve along the second-to-last axis, with causal or "same" padding.

    XLA runs this single matmul (im2col) about ten times faster than its convolution.
    """
    kernel_size, length = kernel.shape[0], inputs.shape[-2]
    padding = (kernel_size - 1) * dilation
    left_padding = padding if causal else padding // 2
    batch_axes = [(0, 0)] * (len(inputs.shape) - 2)
    padded = ops.pad(inputs, [*batch_axes, (left_padding, padding - left_padding), (0, 0)])
    taps = [padded[..., start : start + length, :] for start in range(0, padding + 1, dilation)]
    return ops.matmul(ops.concatenate(taps, axis=-1), ops.reshape(kernel, (-1, kernel.shape[-1])))


class CausalConv(layers.Conv1D):
    """`Conv1D` with `padding="causal"`, computed as one matmul."""

    def __init__(self, filters: int, kernel_size: int, **kwargs: Any) -> None:
        super().__init__(filters, kernel_size, **kwargs | {"padding": "causal"})

    def call(self, inputs: Any) -> Any:
        outputs = convolve_by_matmul(inputs, self.kernel, self.dilation_rate[0])
        return self.activation(outputs + self.bias)


class FastTCN(TCN):
    """keras-tcn's `TCN`, with every convolution computed as a `CausalConv`."""

    def build(self, input_shape: Any) -> None:
        super().build(input_shape)
        # keras-tcn has no parameter for the convolution class.
        for block in self.residual_blocks:
            for layer in (*block.layers, block.shape_match_conv):
                if isinstance(layer, layers.Conv1D):
                    layer.__class__ = CausalConv


class FastConvLSTM(layers.ConvLSTM1D):
    """`ConvLSTM1D` with `padding="same"`, with all four gates computed together by matmuls."""

    def __init__(self, filters: int, kernel_size: int, **kwargs: Any) -> None:
        super().__init__(filters, kernel_size, **kwargs | {"padding": "same"})

    def inner_loop(self, sequences: Any, initial_state: Any, mask: Any, training: bool) -> Any:
        cell = self.cell
        hidden_state, cell_state = initial_state
        input_terms = convolve_by_matmul(sequences, cell.kernel, causal=False)
        outputs = []
        for input_term in ops.unstack(input_terms, axis=1):
            recurrent_term = convolve_by_matmul(hidden_state, cell.recurrent_kernel, causal=False)
            gates = input_term + recurrent_term + cell.bias
            hidden_state, cell_state = update_lstm_states(gates, cell_state, cell.activation)
            outputs.append(hidden_state)
        return hidden_state, ops.stack(outputs, axis=1), [hidden_state, cell_state]


class FastSelfAttention(layers.MultiHeadAttention):
    """`MultiHeadAttention` of a sequence with itself, with one matmul per window for all heads.

    XLA's overhead per matmul exceeds the work of one head. So each head gets a copy of the queries
    in which the other heads' features are zero.
    """

    def build(self, input_shape: Any) -> None:
        super().build(input_shape, input_shape)

    def compute_output_spec(self, inputs: Any) -> Any:
        return super().compute_output_spec(inputs, inputs)

    def call(self, inputs: Any) -> Any:
        _, length, channel_count = inputs.shape
        head_count, width = self.num_heads, self.num_heads * self.key_dim
        head_masks = np.eye(head_count, dtype=np.float32).repeat(self.key_dim, axis=1)[:, None]

        def project(dense: Any, features: Any, input_size: int, output_size: int) -> Any:
            kernel = ops.reshape(dense.kernel, (input_size, output_size))
            outputs = ops.matmul(ops.reshape(features, (-1, input_size)), kernel)
            return ops.reshape(outputs + ops.ravel(dense.bias), (-1, length, output_size))

        queries, keys, values = (
            project(dense, inputs, channel_count, width)
            for dense in (self.query_dense, self.key_dense, self.value_dense)
        )
        queries = queries[:, None] * (head_masks / self.key_dim**0.5)
        queries = ops.reshape(queries, (-1, head_count * length, width))
        scores = ops.matmul(keys, ops.swapaxes(queries, 1, 2))  # (batch, key, head * query)
        weights = ops.exp(scores - ops.stop_gradient(ops.max(scores, axis=1, keepdims=True)))
        weights *= 1 / ops.sum(weights, axis=1, keepdims=True)
        contexts = ops.matmul(ops.swapaxes(weights, 1, 2), values)
        contexts = ops.reshape(contexts, (-1, head_count, length, width)) * head_masks
        return project(self.output_dense, sum(ops.unstack(contexts, axis=1)), width, channel_count)


class StepDense(layers.Dense):
    """`Dense` over the first axis of (feature, batch, horizon).

    With the few features of a horizon step as the last axis, XLA cannot fill its vector registers.
    """

    def build(self, input_shape: Any) -> None:
        super().build((None, input_shape[0]))
        self.input_spec = None

    def compute_output_shape(self, input_shape: Any) -> Any:
        return self.units, *input_shape[1:]

    def call(self, inputs: Any) -> Any:
        feature_count, _, horizon = inputs.shape
        outputs = ops.matmul(ops.transpose(self.kernel), ops.reshape(inputs, (feature_count, -1)))
        return ops.reshape(outputs + self.bias[:, None], (self.units, -1, horizon))


class PositionEmbedding(layers.Layer):
    """Adds a learned vector to each position of a sequence."""

    def build(self, input_shape: Any) -> None:
        self.embeddings = self.add_weight(shape=input_shape[1:], initializer="random_uniform")

    def compute_output_shape(self, input_shape: Any) -> Any:
        return input_shape

    def call(self, inputs: Any) -> Any:
        return inputs + self.embeddings


class Time2Vec(layers.Layer):
    """Time2Vec of the input values: a linear term, and `sine_count` learned sines of them.

    Each time step has its own slope, intercept and phases, which also encode its position.
    """

    def __init__(self, sine_count: int = 16, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.sine_count = sine_count

    def build(self, input_shape: Any) -> None:
        _, length, feature_count = input_shape
        self.slope = self.add_weight((length, 1), initializer="ones")
        self.intercept = self.add_weight((length, 1), initializer="zeros")
        self.frequency = self.add_weight((feature_count, self.sine_count), "glorot_uniform")
        self.phase = self.add_weight((length, self.sine_count), initializers.RandomUniform(-1, 1))

    def compute_output_shape(self, input_shape: Any) -> Any:
        return (*input_shape[:2], input_shape[2] + self.sine_count)

    def call(self, inputs: Any) -> Any:
        sines = ops.sin(ops.matmul(inputs, self.frequency) + self.phase)
        return ops.concatenate([self.slope * inputs + self.intercept, sines], axis=-1)


class VariableDropout(layers.Layer):
    """Dropout whose rate is a variable, so that changing it needs no new compilation."""

    def __init__(self, rate: float, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.rate = self.add_weight((), initializers.Constant(rate), trainable=False)
        self.seed_generator = random.SeedGenerator()

    def call(self, inputs: Any, training: bool = False) -> Any:
        if not training:
            return inputs
        is_kept = random.uniform(ops.shape(inputs), seed=self.seed_generator) >= self.rate
        return ops.where(is_kept, inputs / (1 - self.rate), 0.0)
