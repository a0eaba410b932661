"""Maximum likelihood estimation of ETS models, on series that may have gaps."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy.signal import lfilter

from forecasters.interface import BoolArray, FloatArray
from forecasters.statistical.ets_filter import FIRST_SEASONAL_STATE, run_batch_filter
from forecasters.statistical.ets_state_space import EtsSpec, EtsState, FittedEts
from forecasters.statistical.likelihood import (
    VARIANCE_EPSILON,
    LbfgsOptions,
    NotConvergedError,
    compute_aicc,
    compute_gaussian_log_likelihood,
    maximize_likelihood,
)
from forecasters.statistical.log_transform import compute_positive_floor, replace_nonpositive
from forecasters.statistical.seasonality import SeasonalIndices

START_SMOOTHING_PARAMS = (0.3, 0.001, 0.05, 0.95)  # alpha, beta, gamma, phi
NEUTRAL_SMOOTHING_PARAMS = (0, 0, 0, 1)  # for the components that a model does not have
MIN_WEIGHT, MAX_WEIGHT = 1e-4, 1 - 1e-4
PHI_BOUNDS = (0.8, 0.98)
INITIAL_CYCLE_COUNT = 4
MAX_BETA = 0.1  # a slope that follows the last few errors makes long-horizon forecasts unstable
MAX_GAP_RATE = 0.25  # gaps per observation; up to it, the bias of interpolation is negligible
GAP_FILL_ALPHAS = np.linspace(0, 1, 21)
LBFGS_OPTIONS = LbfgsOptions(factr=1e10, gradient_step=1e-8, max_iteration_count=1000)


def fit_ets_candidates(specs: Sequence[EtsSpec], values: FloatArray) -> list[FittedEts]:
    """Return the fits that converge, in ascending order of AICc."""
    fits = [fit for spec in specs if (fit := fit_ets(spec, values))]
    if not fits:
        raise NotConvergedError(f"{', '.join(map(str, specs))} did not converge.")
    return sorted(fits, key=lambda fit: fit.aicc)


def fit_ets(spec: EtsSpec, values_with_gaps: FloatArray) -> FittedEts | None:
    """Fit `spec` by maximum likelihood. Return None if it does not converge."""
    seasonal = SeasonalIndices.fit(values_with_gaps, spec.period, spec.season == "M")
    floor = compute_positive_floor(values_with_gaps) if spec.is_multiplicative else None
    is_observed = ~np.isnan(values_with_gaps)
    if has_frequent_gaps(is_observed):
        values = fill_gaps_causally(values_with_gaps, seasonal)
    else:
        values = seasonal.fill_gaps(values_with_gaps)
    values = replace_nonpositive(values, floor)  # additive indices can fill a gap below zero

    # Indices from the whole series suit a stable season, and those from its start a changing one.
    candidates = [seasonal]
    if spec.has_season and len(values) > (INITIAL_CYCLE_COUNT + 1) * spec.period:
        first_cycles = values[: INITIAL_CYCLE_COUNT * spec.period]
        candidates.append(
            SeasonalIndices.fit(first_cycles, spec.period, seasonal.is_multiplicative)
        )
    fits = [
        fit_with_initial_seasonal(spec, values, initial_seasonal, is_observed, floor)
        for initial_seasonal in candidates
    ]
    return min(filter(None, fits), key=lambda fit: fit.aicc, default=None)


def fit_with_initial_seasonal(
    spec: EtsSpec,
    values: FloatArray,
    initial_seasonal: SeasonalIndices,
    is_observed: BoolArray,
    floor: float | None,
) -> FittedEts | None:
    """Fit `spec` to gap-filled `values`, with fixed initial seasonal states.

    The variance and AICc use observed values only, because filled values have too small errors.
    """
    heuristic_state = compute_heuristic_state(spec, values, initial_seasonal)
    estimates = estimate_parameters(spec, values, heuristic_state)
    if estimates is None:
        return None
    smoothing_params, initial_state = estimates
    final_state, fitted_values = initial_state.run_filter(smoothing_params, values)
    observation_count = int(is_observed.sum())
    log_likelihood, sum_of_squares = evaluate_errors(
        spec, values[is_observed], fitted_values[is_observed]
    )
    if has_frequent_gaps(is_observed):  # each missing step adds alpha² to the next error's variance
        alpha = smoothing_params[0]
        sum_of_squares /= 1 + alpha**2 * (len(values) / observation_count - 1)
    return FittedEts(
        spec=spec,
        smoothing_params=smoothing_params,
        state=final_state,
        error_variance=float(sum_of_squares) / max(observation_count - spec.parameter_count, 1),
        aicc=compute_aicc(float(log_likelihood), spec.parameter_count + 1, observation_count),
        floor=floor,
    )


def evaluate_errors(
    spec: EtsSpec, values: FloatArray, fitted_values: FloatArray
) -> tuple[FloatArray, FloatArray]:
    """Return the log-likelihood and the sum of squared errors of (…, time) `fitted_values`."""
    errors = values - fitted_values
    log_jacobian: FloatArray | float = 0.0
    if spec.error == "M":
        errors /= fitted_values
        log_jacobian = np.log(np.abs(fitted_values)).sum(axis=-1)
    sum_of_squares = np.vecdot(errors, errors)
    log_likelihood = compute_gaussian_log_likelihood(sum_of_squares / len(values), len(values))
    return log_likelihood - log_jacobian, sum_of_squares


def compute_heuristic_state(
    spec: EtsSpec, values: FloatArray, seasonal: SeasonalIndices
) -> EtsState:
    """Return an initial state with the level of the first values and the slope of all `values`."""
    first_adjusted = seasonal.deseasonalize(values[: max(10, spec.period)])
    if not spec.has_trend:
        return EtsState(0, first_adjusted.mean(), 0.0, seasonal)
    slope = np.polyfit(np.arange(len(values)), seasonal.deseasonalize(values), 1)[0]
    level = first_adjusted.mean() - slope * (len(first_adjusted) + 1) / 2
    return EtsState(0, level, slope, seasonal)


def estimate_parameters(
    spec: EtsSpec, values: FloatArray, state: EtsState
) -> tuple[FloatArray, EtsState] | None:
    """Return the maximum likelihood smoothing parameters and initial state, or None.

    The level and slope of `state` are starting values. Its seasonal states are held fixed.
    """
    start_params = np.where(spec.smoothing_mask, START_SMOOTHING_PARAMS, NEUTRAL_SMOOTHING_PARAMS)
    _, fitted_values = state.run_filter(start_params, values)
    if np.mean((values - fitted_values) ** 2) < VARIANCE_EPSILON:
        return start_params, state  # the likelihood of an exact fit is unbounded
    estimates = optimize_parameters(spec, values, start_params, state, limits_beta=False)
    if estimates is None:
        return None
    (_, beta, _, _), _ = estimates
    if beta <= MAX_BETA:
        return estimates
    return optimize_parameters(spec, values, start_params, state, limits_beta=True)


def optimize_parameters(
    spec: EtsSpec, values: FloatArray, start_params: FloatArray, state: EtsState, limits_beta: bool
) -> tuple[FloatArray, EtsState] | None:
    """Maximize the likelihood where beta < alpha, or beta ≤ MAX_BETA ≤ alpha if `limits_beta`.

    The optimizer takes only box constraints, so its variables are gamma / (1 − alpha) and, unless
    `limits_beta`, beta / alpha.
    """
    alpha, beta, gamma, phi = start_params
    weight_bounds, state_bounds = (MIN_WEIGHT, MAX_WEIGHT), (-np.inf, np.inf)
    alpha_bounds = (MAX_BETA, MAX_WEIGHT) if limits_beta else weight_bounds
    beta_bounds = (MIN_WEIGHT, MAX_BETA) if limits_beta else weight_bounds
    bounds = [alpha_bounds, beta_bounds, weight_bounds, PHI_BOUNDS, state_bounds, state_bounds]
    smoothing_variables = alpha, beta if limits_beta else beta / alpha, gamma / (1 - alpha), phi
    start_vector = np.concatenate([smoothing_variables, state.to_vector()])
    free_indices = np.flatnonzero([*spec.smoothing_mask, True, spec.has_trend])

    def decode_variables(variables: FloatArray) -> tuple[FloatArray, FloatArray]:
        """Return the smoothing parameters and the initial states of (batch, variable) rows."""
        vectors = start_vector[None].repeat(len(variables), axis=0)
        vectors[:, free_indices] = variables
        if not limits_beta:
            vectors[:, 1] *= vectors[:, 0]
        vectors[:, 2] *= 1 - vectors[:, 0]
        return vectors[:, : len(start_params)].copy(), vectors[:, len(start_params) :].copy()

    def compute_log_likelihoods(variables: FloatArray) -> FloatArray:
        smoothing_params, states = decode_variables(variables)
        fitted_values = np.empty((len(variables), len(values)))
        run_batch_filter(values, smoothing_params, states, spec.season == "M", fitted_values)
        log_likelihoods, _ = evaluate_errors(spec, values, fitted_values)
        return log_likelihoods

    solution = maximize_likelihood(
        compute_log_likelihoods,
        start_vector[free_indices],
        len(values),
        LBFGS_OPTIONS,
        np.array(bounds)[free_indices],
    )
    if solution is None:
        return None
    [smoothing_params], [initial_state] = decode_variables(solution[None])
    level, slope = initial_state[:FIRST_SEASONAL_STATE]
    return smoothing_params, replace(state, level=level, slope=slope)


def has_frequent_gaps(is_observed: BoolArray) -> bool:
    steps = np.flatnonzero(is_observed)
    return bool(np.count_nonzero(np.diff(steps) > 1) > MAX_GAP_RATE * len(steps))


def fill_gaps_causally(values: FloatArray, seasonal: SeasonalIndices) -> FloatArray:
    """Fill each gap with a simple exponential smoothing forecast, around a linear trend.

    Interpolation leaks the observation after a gap into it, which biases alpha towards 1.
    """
    steps = np.flatnonzero(~np.isnan(values))
    adjusted = seasonal.deseasonalize(values)[steps]
    trend = np.polyval(np.polyfit(steps, adjusted, 1), np.arange(len(values)))
    residuals = adjusted - trend[steps]
    candidates = [lfilter([alpha], [1, alpha - 1], residuals) for alpha in GAP_FILL_ALPHAS]
    levels = min(candidates, key=lambda levels: np.sum((residuals[1:] - levels[:-1]) ** 2))
    last_observations = np.searchsorted(steps, np.arange(len(values)), side="right") - 1
    forecasts = seasonal.reseasonalize(trend + levels[last_observations])
    return np.where(np.isnan(values), forecasts, values)
