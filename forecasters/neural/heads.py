"""Output heads: a network's last layers, and the distribution that their outputs describe."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import keras
import numpy as np
from keras import KerasTensor, layers, ops

from forecasters.interface import FloatArray
from forecasters.neural import distributions
from forecasters.neural.layers import StepDense, VariableDropout
from forecasters.neural.spec import NetworkSpec

MAX_DECODER_STEPS = 12
CONTEXT_SIZE = 3  # features per horizon step that a body passes on, beside its forecast
STEP_HIDDEN_SIZE = 32
SCALE_GAIN = 1.5  # lets the scales adapt within the few steps of a short fit


@dataclass(frozen=True)
class Head:
    """The output tensor of a network, and the functions that interpret it.

    Attributes:
        outputs: The symbolic output, (batch, …).
        loss: Maps (target, outputs) to the elementwise loss, (batch, horizon, target).
        mean: Maps outputs to the point forecast, (batch, horizon, target).
        quantiles: Maps outputs to (batch, horizon, target, level); None for a point forecast.
        reported_loss: Replaces `loss` in learning curves and early stopping. It should be
            proportional to the error, since the plateau rule compares relative changes.
        states: For a stateful network, pairs of a state input and its value after the window.
        std: Maps outputs to the standard deviation, (batch, horizon, target), if there is one.
    """

    outputs: KerasTensor
    loss: Callable[[Any, Any], Any] = distributions.compute_squared_loss
    mean: Callable[[FloatArray], FloatArray] = np.asarray
    quantiles: Callable[[FloatArray], FloatArray] | None = None
    reported_loss: Callable[[Any, Any], Any] | None = None
    states: tuple[tuple[KerasTensor, KerasTensor], ...] = ()
    std: Callable[[FloatArray], FloatArray] | None = None

    def compute_mean_and_std(self, outputs: FloatArray) -> tuple[FloatArray, FloatArray | None]:
        """Return the mean, and the standard deviation if the head has one."""
        return self.mean(outputs), self.std(outputs) if self.std else None


def point_head(encoding: KerasTensor, future: KerasTensor, spec: NetworkSpec) -> Head:
    """Return the mean and quantiles for `encoding`: (batch, units) or (batch, step, units)."""
    context = project_to_horizon(encoding, future, spec, spec.targets + CONTEXT_SIZE)
    step_features = decode_steps(context, encoding, future, spec)
    return quantile_head(context[..., : spec.targets], step_features, spec)


def quantile_head(forecast: KerasTensor, step_features: KerasTensor, spec: NetworkSpec) -> Head:
    """Return a two-piece normal distribution about `forecast`, linear in `step_features`.

    Both are (batch, horizon, …). The initial distribution has a std of about 1.
    """
    parameter_count = distributions.TWO_PIECE_PARAMETER_COUNT
    dense = StepDense(parameter_count * spec.targets, kernel_initializer="zeros")
    parameters = dense(_move_features_first(step_features))
    mean_offset, raw_std, median_offset, *raw_scales = (
        _move_features_last(parameter) for parameter in ops.split(parameters, parameter_count)
    )
    std, lower_scale, upper_scale = map(_make_positive, (raw_std, *raw_scales))
    mean = forecast + mean_offset
    return Head(
        outputs=ops.stack([mean, std, mean + median_offset, lower_scale, upper_scale], axis=1),
        reported_loss=distributions.compute_pinball_loss,
        loss=distributions.compute_two_piece_loss,
        mean=distributions.get_two_piece_mean,
        std=distributions.get_two_piece_std,
        quantiles=distributions.compute_two_piece_quantiles,
    )


def mixture_head(encoding: KerasTensor, future: KerasTensor, spec: NetworkSpec) -> Head:
    """Return a mixture density head, with one Gaussian mixture per horizon step and target."""
    context = project_to_horizon(encoding, future, spec, spec.targets + CONTEXT_SIZE)
    step_features = _condition_features(decode_steps(context, encoding, future, spec), spec)
    component_count = distributions.MIXTURE_COMPONENT_COUNT
    dense = StepDense(3 * component_count * spec.targets, kernel_initializer=_make_initializer())
    parameters = ops.reshape(
        dense(_move_features_first(step_features)),
        (3, component_count, spec.targets, -1, spec.horizon),  # logit, mean, raw std
    )
    logits, mean_offsets, raw_stds = ops.unstack(ops.transpose(parameters, (0, 3, 1, 4, 2)))
    means = context[:, None, :, : spec.targets] + mean_offsets
    stds = _make_positive(raw_stds, distributions.MIN_COMPONENT_STD)
    return Head(
        outputs=ops.stack([logits, means, stds], axis=1),
        loss=distributions.compute_mixture_loss,
        mean=distributions.compute_mixture_mean,
        std=distributions.compute_mixture_std,
        quantiles=distributions.compute_mixture_quantiles,
        reported_loss=distributions.compute_mixture_pinball_loss,
    )


def decode_steps(
    context: KerasTensor, encoding: KerasTensor, future: KerasTensor, spec: NetworkSpec
) -> KerasTensor:
    """Combine each step's `context` and `future` with `encoding`, in a layer that all steps share.

    Return (batch, horizon, feature): the hidden layer, and `future` for a linear effect.
    """
    if len(encoding.shape) == 3:
        # A decoder's first step already sums up the window.
        encoding = encoding[:, 0] if spec.head == "per-step" else layers.Flatten()(encoding)
    future_features = _move_features_first(future)  # (feature, batch, horizon)
    step_terms = StepDense(STEP_HIDDEN_SIZE)(
        ops.concatenate([_move_features_first(context), future_features])
    )
    window_terms = layers.Dense(STEP_HIDDEN_SIZE, use_bias=False)(
        _condition_features(encoding, spec)
    )
    hidden = ops.relu(step_terms + ops.transpose(window_terms)[..., None])
    return _move_features_last(ops.concatenate([hidden, future_features]))


def build_decoder_inputs(encoding: KerasTensor, future: KerasTensor) -> KerasTensor:
    """Repeat `encoding` per decoder step, and concatenate that step's patch of `future`.

    Return (batch, step, feature), with at most `MAX_DECODER_STEPS` steps.
    """
    _, horizon, channel_count = future.shape
    patch_length = math.ceil(horizon / MAX_DECODER_STEPS)
    padded = ops.pad(future, [(0, 0), (0, -horizon % patch_length), (0, 0)])
    patches = layers.Reshape((-1, patch_length * channel_count))(padded) / math.sqrt(patch_length)
    return layers.Concatenate()([layers.RepeatVector(patches.shape[1])(encoding), patches])


def apply_output_layer(features: KerasTensor, output_size: int, spec: NetworkSpec) -> KerasTensor:
    """Apply dropout and a dense layer with small initial weights."""
    dense = layers.Dense(output_size, kernel_initializer=_make_initializer())
    return dense(_condition_features(features, spec))


def project_to_horizon(
    encoding: KerasTensor, future: KerasTensor, spec: NetworkSpec, output_size: int
) -> KerasTensor:
    """Return (batch, horizon, output_size), using the layers that `spec.head` selects."""
    is_sequence = len(encoding.shape) == 3
    if spec.head == "per-step":
        if not is_sequence:
            decoder_inputs = build_decoder_inputs(encoding, future)
            encoding = layers.Dense(spec.units, activation="tanh")(decoder_inputs)
        steps_per_vector = math.ceil(spec.horizon / encoding.shape[1])
    else:
        if is_sequence:
            encoding = layers.Flatten()(encoding)
        steps_per_vector = spec.horizon
    outputs = apply_output_layer(encoding, steps_per_vector * output_size, spec)
    outputs = layers.Reshape((-1, output_size))(outputs)
    return outputs[:, : spec.horizon]


def _make_initializer() -> keras.Initializer:
    """Return small weights, so that an untrained network returns the pipeline's own forecast."""
    return keras.initializers.VarianceScaling(0.01)


def _move_features_first(steps: KerasTensor) -> KerasTensor:
    """Return the layout of `StepDense`. XLA removes this transpose if it follows its inverse."""
    return ops.transpose(steps, (2, 0, 1))


def _move_features_last(steps: KerasTensor) -> KerasTensor:
    return ops.transpose(steps, (1, 2, 0))


def _make_positive(raw_scale: KerasTensor, min_scale: float = distributions.MIN_STD) -> KerasTensor:
    """Apply a squared squareplus, which is 1 at 0. XLA computes it much faster than softplus."""
    scaled = SCALE_GAIN * raw_scale
    return ops.square(scaled + ops.sqrt(ops.square(scaled) + 4)) / 4 + min_scale


def _condition_features(features: KerasTensor, spec: NetworkSpec) -> KerasTensor:
    """Apply dropout, and scale by the fan-in."""
    if spec.dropout:
        features = VariableDropout(spec.dropout)(features)
    # Adam's step size is similar for all weights, so the output's step grows with the fan-in.
    return features / math.sqrt(max(features.shape[-1] / (2 * spec.units), 1))
