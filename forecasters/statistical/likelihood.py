"""Maximum likelihood estimation with a convergence check, and AICc for model selection."""

import math
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass

import numpy as np
from scipy.optimize import fmin_l_bfgs_b

from forecasters.interface import FloatArray

VARIANCE_EPSILON = 1e-14  # rounding error, for a series whose mean absolute change is 1
MAX_ATTEMPTS = 3
MIN_LOG_LIKELIHOOD_GAIN = 0.01  # a smaller gain does not affect model selection


class NotConvergedError(RuntimeError):
    """Maximum likelihood estimation converged for none of the candidate models."""


@dataclass(frozen=True)
class LbfgsOptions:
    factr: float  # stop at a relative gain of this many machine epsilons
    gradient_step: float  # of the forward differences
    max_iteration_count: int


def compute_aicc(log_likelihood: float, parameter_count: int, observation_count: int) -> float:
    """Return the corrected Akaike information criterion, or infinity where it is undefined."""
    denominator = observation_count - parameter_count - 1
    if denominator <= 0:
        return math.inf
    return -2 * log_likelihood + 2 * parameter_count * observation_count / denominator


def compute_gaussian_log_likelihood[T: (float, FloatArray)](
    variance: T, observation_count: int
) -> T:
    """Return the concentrated log-likelihood of residuals whose mean square is `variance`.

    `variance` is raised to VARIANCE_EPSILON, so that exact fits tie and AICc selects the one with
    the fewest parameters.
    """
    log_variance: T = np.log(np.maximum(variance, VARIANCE_EPSILON))
    return -observation_count / 2 * (log_variance + math.log(2 * math.pi) + 1)


def maximize_likelihood(
    compute_log_likelihoods: Callable[[FloatArray], FloatArray],
    start_params: FloatArray,
    observation_count: int,
    options: LbfgsOptions,
    bounds: FloatArray | None = None,  # (parameter, 2)
) -> FloatArray | None:
    """Return the parameters at which L-BFGS-B converges, or None.

    `compute_log_likelihoods` maps (batch, parameter) to (batch,), so one call gives a gradient.
    """
    parameter_count = len(start_params)
    offsets = options.gradient_step * np.eye(parameter_count + 1, parameter_count, k=-1)

    def compute_loss_and_gradient(params: FloatArray) -> tuple[float, FloatArray]:
        losses = compute_log_likelihoods(params + offsets) / -observation_count
        return losses[0], (losses[1:] - losses[0]) / options.gradient_step

    # L-BFGS-B warns both when it fails and when its line search stops at the maximum. A restart
    # distinguishes the two, because at a maximum it gains no likelihood.
    with np.errstate(all="ignore"), suppress(np.linalg.LinAlgError):
        for _ in range(MAX_ATTEMPTS):
            params, _, status = fmin_l_bfgs_b(
                compute_loss_and_gradient,
                start_params,
                bounds=bounds,
                factr=options.factr,
                maxiter=options.max_iteration_count,
            )
            start_value, value = compute_log_likelihoods(np.array([start_params, params]))
            if not np.isfinite(value):
                break
            if not status["warnflag"] or abs(value - start_value) < MIN_LOG_LIKELIHOOD_GAIN:
                return np.asarray(params)
            start_params = params
    return None
