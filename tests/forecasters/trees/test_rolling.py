import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from forecasters.trees.rolling import RollingArray


@pytest.mark.parametrize("index_count", [60, 600], ids=["below array size", "above array size"])
def test_rolling_means_match_pandas(index_count):
    rng = np.random.default_rng(0)
    values = np.where(rng.random((2, 20, 2)) < 0.4, np.nan, rng.normal(size=(2, 20, 2)))
    series, time, channel = rng.integers([0, -3, 0], values.shape, (index_count, 3)).T
    means = np.array([pd.DataFrame(block).rolling(3, min_periods=1).mean() for block in values])
    expected = np.where(time < 0, np.nan, means[series, time, channel])
    assert_allclose(RollingArray(values).compute_means(series, time, channel, 3), expected)
