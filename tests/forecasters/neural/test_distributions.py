import numpy as np
from numpy.testing import assert_allclose
from scipy.optimize import minimize
from scipy.stats import norm

from forecasters import QUANTILE_LEVELS
from forecasters.neural import distributions


def test_mixture_matches_gaussian_mixture_likelihood_mean_and_quantiles():
    weights, means, stds = np.array([[0.5, 0.3, 0.2], [-1, 0, 4], [0.5, 1, 2]])
    outputs = np.array([np.log(weights), means, stds])[None, ..., None, None]
    target = np.full((1, 1, 1), 0.7, "float32")

    loss = distributions.compute_mixture_loss(target, outputs.astype("float32"))

    mean = weights @ means
    std = np.sqrt(weights @ (stds**2 + means**2) - mean**2)
    densities = np.array([weights @ norm.pdf(0.7, means, stds), norm.pdf(0.7, mean, std)])
    assert_allclose(loss, -np.log(densities * np.sqrt(2 * np.pi)).mean(), rtol=1e-5)
    assert_allclose(distributions.compute_mixture_mean(outputs), mean)
    quantiles = distributions.compute_mixture_quantiles(outputs).reshape(-1, 1)
    assert_allclose(norm.cdf(quantiles, means, stds) @ weights, QUANTILE_LEVELS, atol=1e-3)


def test_mixture_pinball_loss_is_that_of_normal_with_same_moments():
    weights, means, stds = np.array([[0.5, 0.3, 0.2], [-1, 0, 4], [0.5, 1, 2]])
    outputs = np.array([np.log(weights), means, stds], "float32")[None, ..., None, None]

    loss = distributions.compute_mixture_pinball_loss(np.full((1, 1, 1), 0.7, "float32"), outputs)

    mean, levels = weights @ means, np.array([0.1, 0.5, 0.9])
    errors = 0.7 - norm.ppf(levels, mean, np.sqrt(weights @ (stds**2 + means**2) - mean**2))
    assert_allclose(loss, 2 * np.maximum(levels * errors, (levels - 1) * errors).mean(), rtol=1e-5)


def test_two_piece_loss_is_minimal_at_mean_and_quantiles_of_skewed_sample():
    sample = np.random.default_rng(0).exponential(size=2000)

    def compute_loss(parameters):
        return np.mean(distributions.compute_two_piece_loss(sample, np.array([parameters])))

    parameters = minimize(
        compute_loss, [0.5, 1, 0.5, 1, 1], method="Powell", bounds=[(0.01, 3)] * 5
    ).x

    quantiles = distributions.compute_two_piece_quantiles(parameters[None])[0]
    assert_allclose(distributions.get_two_piece_mean(parameters[None]), sample.mean(), rtol=0.02)
    assert_allclose(quantiles[[1, 5, 9]], np.quantile(sample, [0.1, 0.5, 0.9]), atol=0.02)
