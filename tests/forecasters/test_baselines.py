import numpy as np
import pytest

from forecasters import History
from forecasters.baselines import MovingAverage
from forecasters.registry import MODELS


@pytest.mark.parametrize(
    ("name", "values", "expected"),
    [
        ("naive", [1, 2, 3, np.nan], [3, 3, 3]),
        ("drift", [np.nan, 2, 9, 6, np.nan], [10, 12, 14]),
        ("seasonal-naive", [1, 2, 3, 4, 5], [4, 5, 4]),
        ("seasonal-naive", [1, 2, 3, np.nan, 5], [2, 5, 2]),
        ("seasonal-naive", [1, np.nan, 3, np.nan, 5], [5, 5, 5]),
    ],
)
def test_baselines_match_computed_examples(name, values, expected):
    forecaster = MODELS[name].load_object()()
    forecast = forecaster.predict(History.from_array(values, horizon=3, seasons=(2,)))
    assert forecast.mean.ravel().tolist() == expected


@pytest.mark.parametrize(
    ("horizon", "seasons", "expected_window"),
    [(1, (), 8), (20, (), 20), (3, (12,), 12), (7, (7, 365.25), 14), (28, (7,), 28), (90, (), 60)],
)
def test_moving_average_default_window_has_whole_cycles(horizon, seasons, expected_window):
    values = np.arange(60)
    forecast = MovingAverage().predict(History.from_array(values, horizon, seasons))
    assert forecast.mean.ravel().tolist() == [values[-expected_window:].mean()] * horizon


def test_moving_average_window_counts_observations():
    history = History.from_array([[9, 1, np.nan, 3, np.nan], [np.nan] * 4 + [7]], horizon=1)
    assert MovingAverage(window=2).predict(history).mean.ravel().tolist() == [2, 7]
