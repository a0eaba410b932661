from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.optimize import rosen

from forecasters.statistical.likelihood import LbfgsOptions, compute_aicc, maximize_likelihood

OPTIONS = LbfgsOptions(factr=1e7, gradient_step=1e-8, max_iteration_count=100)


def compute_negative_rosenbrock(params):
    return -rosen(params.T)


def test_aicc_adds_small_sample_penalty_and_is_infinite_for_saturated_model():
    assert compute_aicc(-10, parameter_count=2, observation_count=9) == 20 + 4 + 12 / 6
    assert compute_aicc(-10, parameter_count=2, observation_count=3) == np.inf


@pytest.mark.parametrize(("upper_bound", "expected"), [(np.inf, [1, 1]), (0.5, [0.5, 0.25])])
def test_maximize_likelihood_finds_maximum_within_bounds(upper_bound, expected):
    bounds = np.array([[-np.inf, upper_bound]] * 2)
    params = maximize_likelihood(compute_negative_rosenbrock, np.zeros(2), 1, OPTIONS, bounds)
    assert_allclose(params, expected, atol=1e-3)


def test_maximize_likelihood_rejects_iteration_limit_while_likelihood_increases():
    options = replace(OPTIONS, max_iteration_count=1)
    start_params = np.array([-3.0, -3.0])
    assert maximize_likelihood(compute_negative_rosenbrock, start_params, 1, options) is None


def test_maximize_likelihood_accepts_failed_line_search_at_maximum():
    params = maximize_likelihood(lambda batch: -np.abs(batch[:, 0]), np.zeros(1), 1, OPTIONS)
    assert_allclose(params, 0, atol=1e-6)


@pytest.mark.parametrize(
    "compute_log_likelihoods",
    [lambda batch: np.log(batch[:, 0]), lambda batch: np.linalg.cholesky(batch[..., None]).ravel()],
    ids=["NaN", "LinAlgError"],
)
def test_maximize_likelihood_rejects_undefined_likelihood(compute_log_likelihoods):
    assert maximize_likelihood(compute_log_likelihoods, -np.ones(1), 1, OPTIONS) is None
