"""Seasonal ARMA models of a zero-mean stationary series, and stepwise selection of their orders."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import accumulate, pairwise
from typing import NamedTuple

import numpy as np

from forecasters.interface import FloatArray
from forecasters.statistical.arma_process import ArmaProcess
from forecasters.statistical.likelihood import (
    VARIANCE_EPSILON,
    LbfgsOptions,
    compute_aicc,
    compute_gaussian_log_likelihood,
    maximize_likelihood,
)

LBFGS_OPTIONS = LbfgsOptions(factr=1e11, gradient_step=1e-5, max_iteration_count=50)
MAX_FIT_COUNT = 10
MAX_INVERSE_AR_ROOT = 0.999  # in modulus; closer to a unit root, the likelihood is unreliable


class ArmaOrders(NamedTuple):
    ar: int = 0  # p
    ma: int = 0  # q
    seasonal_ar: int = 0  # P
    seasonal_ma: int = 0  # Q


AIRLINE_ORDERS = ArmaOrders(ma=1, seasonal_ma=1)
# The stepwise search tries these in turn.
ORDER_INCREMENTS = (
    ArmaOrders(ar=1),
    ArmaOrders(ma=1),
    ArmaOrders(seasonal_ar=1),
    ArmaOrders(seasonal_ma=1),
    ArmaOrders(seasonal_ma=-1),
    ArmaOrders(ma=-1),
    ArmaOrders(ar=-1),
    ArmaOrders(seasonal_ar=-1),
    ArmaOrders(ar=1, ma=-1),
)


@dataclass(frozen=True)
class Arma:
    orders: ArmaOrders
    period: int
    params: FloatArray  # unconstrained, see `build_process`: AR, MA, seasonal AR, seasonal MA
    process: ArmaProcess
    aicc: float


def fit_white_noise(values: FloatArray, period: int) -> Arma:
    log_likelihood = compute_gaussian_log_likelihood(float(np.mean(values**2)), len(values))
    aicc = compute_aicc(log_likelihood, 1, len(values))
    return Arma(ArmaOrders(), period, np.empty(0), ArmaProcess(np.ones(1), np.ones(1)), aicc)


def fit_arma(values: FloatArray, orders: ArmaOrders, warm_start: Arma) -> Arma | None:
    """Fit by maximum likelihood. Return None if it does not converge or is near a unit root."""
    period, mean_square = warm_start.period, np.mean(values**2)
    if not any(orders) or mean_square < VARIANCE_EPSILON:
        return fit_white_noise(values, period)
    scaled_values = values / np.sqrt(mean_square)
    params = maximize_likelihood(
        lambda batch: build_process(batch, orders, period).compute_log_likelihood(scaled_values),
        make_start_params(orders, warm_start),
        len(values),
        LBFGS_OPTIONS,
    )
    if params is None:
        return None
    process = build_process(params, orders, period)
    if np.abs(np.roots(process.ar_polynomial)).max(initial=0) > MAX_INVERSE_AR_ROOT:
        return None
    aicc = compute_aicc(float(process.compute_log_likelihood(values)), sum(orders) + 1, len(values))
    return Arma(orders, period, params, process, aicc)


def build_process(params: FloatArray, orders: ArmaOrders, period: int) -> ArmaProcess:
    """Map any real (…, parameter) `params` to a stationary and invertible process."""
    reflection_coefficients = params / np.hypot(1, params)
    ar, ma, seasonal_ar, seasonal_ma = map(
        compute_lag_polynomial, split_params(reflection_coefficients, orders)
    )
    degree = max(orders.ar + period * orders.seasonal_ar, orders.ma + period * orders.seasonal_ma)
    return ArmaProcess(
        multiply_polynomials(ar, seasonal_ar, period, degree),
        multiply_polynomials(ma, seasonal_ma, period, degree),
    )


def split_params(params: FloatArray, orders: ArmaOrders) -> list[FloatArray]:
    return [params[..., start:stop] for start, stop in pairwise(accumulate(orders, initial=0))]


def compute_lag_polynomial(reflection_coefficients: FloatArray) -> FloatArray:
    """Return the (…, order + 1) polynomial, lowest lag first, by the Levinson-Durbin recursion."""
    *batch_shape, order = reflection_coefficients.shape
    polynomial = np.zeros((*batch_shape, order + 1))
    polynomial[..., 0] = 1
    for lag in range(order):
        reversed_polynomial = polynomial[..., lag::-1]
        polynomial[..., 1 : lag + 2] += (
            reflection_coefficients[..., lag, None] * reversed_polynomial
        )
    return polynomial


def multiply_polynomials(
    ordinary: FloatArray, seasonal: FloatArray, period: int, degree: int
) -> FloatArray:
    """Return ordinary(B) seasonal(B^period), zero-padded to (…, degree + 1)."""
    product = np.zeros((*ordinary.shape[:-1], degree + 1))
    for cycle in range(seasonal.shape[-1]):
        lags = slice(cycle * period, cycle * period + ordinary.shape[-1])
        product[..., lags] += seasonal[..., cycle, None] * ordinary
    return product


def make_start_params(orders: ArmaOrders, warm_start: Arma) -> FloatArray:
    """Return the parameters of `warm_start`, zero-padded to `orders`.

    A polynomial whose order decreases starts from zeros.
    """
    blocks = split_params(warm_start.params, warm_start.orders)
    return np.concatenate(
        [
            np.pad(block, (0, order - len(block))) if len(block) <= order else np.zeros(order)
            for block, order in zip(blocks, orders, strict=True)
        ]
    )


def fit_initial_arma(values: FloatArray) -> Arma:
    """Return an ARMA(1,1) fit or white noise, whichever has the lower AICc."""
    white_noise = fit_white_noise(values, period=1)
    arma = fit_arma(values, ArmaOrders(ar=1, ma=1), white_noise)
    return arma if arma and arma.aicc < white_noise.aicc else white_noise


def iter_neighbors(
    orders: ArmaOrders, min_orders: ArmaOrders, max_orders: ArmaOrders
) -> Iterator[ArmaOrders]:
    for increment in ORDER_INCREMENTS:
        neighbor = np.add(orders, increment)
        if np.all(min_orders <= neighbor) and np.all(neighbor <= max_orders):
            yield ArmaOrders(*neighbor.tolist())


def search_arma_orders(
    values: FloatArray, period: int, min_orders: ArmaOrders, max_orders: ArmaOrders
) -> Arma | None:
    """Return the fit of lowest AICc in a stepwise search, or None if no fit converges.

    As in the Hyndman-Khandakar algorithm, each step fits a neighbor of the best orders so far.
    """
    white_noise = fit_white_noise(values, period)
    airline_orders = ArmaOrders(*np.clip(AIRLINE_ORDERS, min_orders, max_orders).tolist())
    fits = {
        orders: fit_arma(values, orders, white_noise) for orders in (min_orders, airline_orders)
    }
    while True:
        best_fit = min(filter(None, fits.values()), key=lambda fit: fit.aicc, default=None)
        if best_fit is None or len(fits) >= MAX_FIT_COUNT:
            return best_fit
        neighbors = iter_neighbors(best_fit.orders, min_orders, max_orders)
        next_orders = next((orders for orders in neighbors if orders not in fits), None)
        if next_orders is None:
            return best_fit
        fits[next_orders] = fit_arma(values, next_orders, best_fit)
