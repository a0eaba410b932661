import numpy as np
from numpy.testing import assert_allclose

from forecasters.neural.preprocessing.array_ops import compute_rolling_slope


def test_rolling_slope_matches_polyfit_from_series_start():
    values = np.random.default_rng(0).normal(size=(1, 30, 1)).cumsum(axis=1)
    has_started = (np.arange(30) >= 5)[None, :, None]
    windows = [values[0, max(end - 8, 5) : end, 0] for end in range(7, 31)]
    expected = [0] * 6 + [np.polyfit(np.arange(len(window)), window, 1)[0] for window in windows]

    slopes = compute_rolling_slope(values, has_started, window_size=8)

    assert_allclose(slopes.ravel(), expected, atol=1e-9)
