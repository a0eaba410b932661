"""Helpers for tests that call a forecaster directly, without the runner."""

import numpy as np
from statsmodels.tsa.exponential_smoothing.ets import ETSModel

from forecasters.interface import QUANTILE_LEVELS, History

STATSMODELS_COMPONENT_TYPES = {"N": None, "A": "add", "Ad": "add", "M": "mul"}


def fit_and_predict(model, history):
    model.fit(history, seed=0)
    return model.predict(history)


def make_multiplicative_quarterly_series():
    """Return 90 values of a random walk with drift, times seasonal indices and 1% noise."""
    rng = np.random.default_rng(0)
    level = 50 + np.cumsum(1 + rng.normal(size=90))
    return level * np.resize([1.3, 0.9, 0.7, 1.1], 90) * rng.normal(1, 0.01, 90)


def build_statsmodels_ets(spec, state, values):
    """Return the statsmodels model of `values`, with `state` as its initial state."""
    return ETSModel(
        values,
        error=STATSMODELS_COMPONENT_TYPES[spec.error],
        trend=STATSMODELS_COMPONENT_TYPES[spec.trend],
        damped_trend=spec.trend == "Ad",
        seasonal=STATSMODELS_COMPONENT_TYPES[spec.season],
        seasonal_periods=spec.period,
        initialization_method="known",
        initial_level=state.level,
        initial_trend=state.slope,
        initial_seasonal=state.seasonal.get_component(state.step_count, spec.period),
    )


def compute_random_walk_coverage(model, seed, offset=0):
    """Return the coverage of the 80% prediction intervals of `model` on 60 random walks."""
    walks = np.random.default_rng(seed).normal(size=(60, 46)).cumsum(axis=1) + offset
    quantiles = fit_and_predict(model, History.from_array(walks[:, :40], 6)).quantiles[:, :, 0]
    lower, upper = (quantiles[..., QUANTILE_LEVELS.index(level)] for level in (0.1, 0.9))
    return np.mean((lower < walks[:, 40:]) & (walks[:, 40:] < upper))
