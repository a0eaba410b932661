"""The predictive distributions that heads output: their losses, means and quantiles.

Outputs are (batch, parameter, horizon, target), and (batch, parameter, component, horizon, target)
for a mixture. XLA is slow on a short last axis of parameters.
"""

from functools import reduce
from typing import Any

import numpy as np
from keras import ops
from scipy.special import ndtr, ndtri, softmax

from forecasters.interface import QUANTILE_LEVELS, FloatArray

TWO_PIECE_PARAMETER_COUNT = 5  # mean, std, median, and the scales below and above the median
TRAINED_LEVELS = (0.1, 0.5, 0.9)  # these determine a two-piece normal distribution
MEAN_LOSS_WEIGHT = 0.5
MIXTURE_COMPONENT_COUNT = 3
MIN_STD = 0.01  # in units of the scaled target
MIN_COMPONENT_STD = 0.02
BISECTION_ITERATIONS = 12


def compute_squared_loss(target: Any, outputs: Any) -> Any:
    return (target - outputs) ** 2


def compute_pinball_loss(target: Any, outputs: Any) -> Any:
    """Return twice the mean pinball loss of a two-piece normal's `TRAINED_LEVELS`."""
    _, _, median, lower_scale, upper_scale = ops.unstack(outputs, axis=1)
    return _compute_mean_pinball_loss(target - median, lower_scale, upper_scale)


def _compute_mean_pinball_loss(median_error: Any, lower_scale: Any, upper_scale: Any) -> Any:
    losses = []
    for level in TRAINED_LEVELS:
        scale = lower_scale if level < 0.5 else upper_scale
        error = median_error - float(ndtri(level)) * scale
        losses.append(ops.maximum(level * error, (level - 1) * error))
    return sum(losses) * (2 / len(losses))


def compute_two_piece_loss(target: Any, outputs: Any) -> Any:
    """Return the pinball loss, plus a squared loss that keeps the mean unbiased."""
    mean, std, *_ = ops.unstack(outputs, axis=1)
    # In the units of the error, and minimal where `std` is the RMSE.
    mean_loss = ((target - mean) ** 2 / std + std) / 2
    return compute_pinball_loss(target, outputs) + MEAN_LOSS_WEIGHT * mean_loss


def get_two_piece_mean(outputs: FloatArray) -> FloatArray:
    return outputs[:, 0]


def get_two_piece_std(outputs: FloatArray) -> FloatArray:
    return outputs[:, 1]


def compute_two_piece_quantiles(outputs: FloatArray) -> FloatArray:
    """Return the quantiles. Beyond `TRAINED_LEVELS`, a larger `std` makes the tails heavier."""
    _, std, median, lower_scale, upper_scale = outputs.swapaxes(0, 1)[..., None]
    deviates = ndtri(QUANTILE_LEVELS)
    central_deviates = deviates.clip(*ndtri([min(TRAINED_LEVELS), max(TRAINED_LEVELS)]))
    scale = np.where(deviates < 0, lower_scale, upper_scale)
    tails = (deviates - central_deviates) * np.maximum(scale, std)
    return np.asarray(median + central_deviates * scale + tails)


def compute_mixture_loss(target: Any, outputs: Any) -> Any:
    """Return the mean negative log-likelihood of the mixture and of a normal with its moments.

    The latter keeps the mean unbiased on skewed data. Both omit the constant `log(2π) / 2`.
    """
    components = _split_mixture(target, outputs)
    log_densities = [
        log_weight - (error / std) ** 2 / 2 - ops.log(std) for log_weight, error, std in components
    ]
    error, std = _compute_mixture_error_and_std(components)
    return ((error / std) ** 2 / 2 + ops.log(std) - _compute_logsumexp(log_densities)) / 2


def compute_mixture_pinball_loss(target: Any, outputs: Any) -> Any:
    """Return `compute_pinball_loss` of the normal distribution with the mixture's moments."""
    error, std = _compute_mixture_error_and_std(_split_mixture(target, outputs))
    return _compute_mean_pinball_loss(error, std, std)


def _split_mixture(target: Any, outputs: Any) -> list[tuple[Any, Any, Any]]:
    """Return the log weight, the error and the std of each component.

    XLA fuses a sum of separate tensors, but not a reduction over a component axis.
    """
    logits, means, stds = (ops.unstack(group, axis=1) for group in ops.unstack(outputs, axis=1))
    log_total = _compute_logsumexp(logits)
    return [
        (logit - log_total, target - mean, std)
        for logit, mean, std in zip(logits, means, stds, strict=True)
    ]


def _compute_logsumexp(terms: list[Any]) -> Any:
    maximum = ops.stop_gradient(reduce(ops.maximum, terms))
    return maximum + ops.log(sum(ops.exp(term - maximum) for term in terms))


def _compute_mixture_error_and_std(components: list[tuple[Any, Any, Any]]) -> tuple[Any, Any]:
    """Return the error of the mixture's mean, and the mixture's std."""
    weighted = [(ops.exp(log_weight), error, std) for log_weight, error, std in components]
    mean_error = sum(weight * error for weight, error, _ in weighted)
    variance = sum(weight * (std**2 + (error - mean_error) ** 2) for weight, error, std in weighted)
    return mean_error, ops.sqrt(variance)


def _decode_mixture(outputs: FloatArray) -> tuple[FloatArray, FloatArray, FloatArray]:
    """Return the weights, means and standard deviations, each (…, component)."""
    logits, means, stds = np.moveaxis(outputs, (1, 2), (0, -1))
    return softmax(logits, axis=-1), means, stds


def compute_mixture_mean(outputs: FloatArray) -> FloatArray:
    weights, means, _ = _decode_mixture(outputs)
    return np.asarray((weights * means).sum(axis=-1))


def compute_mixture_std(outputs: FloatArray) -> FloatArray:
    weights, means, stds = _decode_mixture(outputs)
    deviations = means - (weights * means).sum(axis=-1, keepdims=True)
    return np.asarray(np.sqrt((weights * (stds**2 + deviations**2)).sum(axis=-1)))


def compute_mixture_quantiles(outputs: FloatArray) -> FloatArray:
    """Invert the mixture's CDF at `QUANTILE_LEVELS` by bisection."""
    weights, means, stds = (parameter[..., None] for parameter in _decode_mixture(outputs))
    lower, upper = (means - 3 * stds).min(axis=-2), (means + 3 * stds).max(axis=-2)
    for _ in range(BISECTION_ITERATIONS):
        midpoint = (lower + upper) / 2
        cdf = (weights * ndtr((midpoint[..., None, :] - means) / stds)).sum(axis=-2)
        is_below = cdf < QUANTILE_LEVELS
        lower, upper = np.where(is_below, midpoint, lower), np.where(is_below, upper, midpoint)
    return np.asarray((lower + upper) / 2)
