import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.stats import norm

from forecasters import QUANTILE_LEVELS
from forecasters.neural.calibration import compute_width_factors


@pytest.mark.parametrize(
    ("std", "observation_count", "expected_factor"),
    [(2, 20_000, 2), (2, 5, 2**0.5), (0.5, 20_000, 1)],
)
def test_width_factors_only_widen_and_are_shrunk_on_few_observations(
    std, observation_count, expected_factor
):
    target = np.random.default_rng(0).normal(0, std, (20_000, 1, 1))
    target[::7] = np.nan
    quantiles = np.broadcast_to(norm.ppf(QUANTILE_LEVELS), (*target.shape, len(QUANTILE_LEVELS)))

    factors = compute_width_factors(quantiles, target, observation_count)

    assert_allclose(factors[[0, 1, 2, -3, -2, -1]], expected_factor, rtol=0.03)
