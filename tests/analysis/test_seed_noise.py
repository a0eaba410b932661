import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.analysis.regression_check import REGRESSION_ALPHA
from benchmarks.analysis.seed_noise import compute_regression_p_values


@pytest.mark.parametrize("seed_count", [3, 12])
@pytest.mark.parametrize("std", [0.002, 0.05])
def test_false_positive_rate_is_at_most_alpha(seed_count, std):
    draws = np.random.default_rng(0).lognormal(0, std, size=(2000, 2, seed_count))
    p_values = np.array([2 * min(compute_regression_p_values(*pair)) for pair in draws])
    assert np.mean(p_values <= REGRESSION_ALPHA) <= REGRESSION_ALPHA


ERROR_ARRAYS = st.lists(st.floats(0.01, 100), min_size=1, max_size=12).map(np.array)


@given(before=ERROR_ARRAYS, after=ERROR_ARRAYS, index=st.integers(0, 11), factor=st.floats(1, 1e6))
def test_worse_seed_never_raises_p_values(before, after, index, factor):
    worse = after.copy()
    worse[index % len(after)] *= factor
    original, changed = (compute_regression_p_values(before, errors) for errors in (after, worse))
    assert np.less_equal(changed, np.add(original, 1e-12)).all()
