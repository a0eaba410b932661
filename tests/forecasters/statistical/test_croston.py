import numpy as np
import pytest
from numpy.testing import assert_allclose

import benchmarks
from forecasters import History, UnsuitableError
from forecasters.statistical.croston import Croston
from tests.forecasters.statistical.helpers import fit_and_predict
from tests.helpers.data import make_monthly_frame

# Sizes 3, 5, 2 are smoothed to 3.2 and 3.08, and intervals 2, 3, 1 to 2.1 and 1.99.
CORRECTED_RATE = 0.95 * 3.08 / 1.99


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        ([0, 3, 0, 0, 5, 2, 0], CORRECTED_RATE),
        ([np.nan, 0, 3, 0, np.nan, 0, 5, 2, np.nan], CORRECTED_RATE),
        ([3, 5, 2], 3.08),
        ([0, 0, 0], 0),
    ],
    ids=["intermittent", "gaps", "no zeros", "only zeros"],
)
def test_forecast_matches_computed_example(values, expected):
    assert_allclose(fit_and_predict(Croston(), History.from_array(values, 2)).mean, expected)


def test_series_of_panel_are_forecast_independently():
    values = np.random.default_rng(0).poisson([[0.0], [0.2], [1.0], [20.0]], (4, 50))
    model = Croston(alpha=0.3)
    expected = [fit_and_predict(model, History.from_array(row, 2)).mean[0] for row in values]
    assert_allclose(fit_and_predict(model, History.from_array(values, 2)).mean, expected)


def test_correction_removes_bias_on_intermittent_demand():
    values = np.random.default_rng(0).poisson(0.2, (4000, 400))
    mean = fit_and_predict(Croston(alpha=0.2), History.from_array(values, 1)).mean
    assert mean.mean() == pytest.approx(0.2, rel=0.03)  # 9% higher without the correction


def test_occasional_returns_are_accepted_but_signed_data_is_not():
    Croston().fit(History.from_array([2, 0] * 20 + [-1], 1), seed=0)
    with pytest.raises(UnsuitableError, match="negative"):
        Croston().fit(History.from_array([2, -1] * 20, 1), seed=0)


def test_run_on_signed_data_skips_croston_without_failure(working_directory):
    frame = make_monthly_frame().eval("sales = sales - 130")
    result = benchmarks.run(frame, horizon=3, models=["croston"])
    assert result.scores.set_index("model").loc["croston", "status"] == "skipped"
    assert result.failures.empty
