"""Sparse series, which are observed on a regular schedule."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from forecasters.interface import History
from forecasters.statistical.ets import Ets
from forecasters.statistical.mstl import Mstl
from forecasters.statistical.sampling import SamplingSchedule
from forecasters.statistical.sarima import Sarima
from forecasters.statistical.theta import Theta
from tests.forecasters.statistical.helpers import fit_and_predict

pytestmark = pytest.mark.filterwarnings("error")

STEPS = np.arange(1500)
DATES = np.datetime64("2020-01-01") + STEPS
SCHEDULES = {
    "two days a week": (np.isin(STEPS % 7, [0, 3]), 300, (7, 365.25)),
    "two days a week without a season": (np.isin(STEPS % 7, [0, 3]), 300, ()),
    "quarterly in a monthly panel": (STEPS % 3 == 2, 200, (12,)),
    "monthly in a daily panel": (DATES.astype("M8[M]") == DATES, 1400, (7, 365.25)),
}


@pytest.mark.parametrize("model_class", [Sarima, Ets])
@pytest.mark.parametrize("schedule", SCHEDULES)
def test_interval_width_matches_noise_of_sparse_series(model_class, schedule):
    is_observed, length, seasons = SCHEDULES[schedule]
    values = np.where(is_observed, np.random.default_rng(0).normal(100, 10, len(STEPS)), np.nan)
    forecast = fit_and_predict(model_class(), History.from_array(values[:length], 14, seasons))
    assert_allclose(np.ptp(forecast.quantiles, axis=-1), 2 * 1.96 * 10, rtol=0.35)


@pytest.mark.parametrize("model_class", [Sarima, Ets, Theta, Mstl])
@pytest.mark.parametrize("length", [140, 141, 144])
def test_sparse_series_keeps_its_phase_at_later_origins(model_class, length):
    expected = np.resize([100, np.nan, np.nan, 50, np.nan, np.nan, np.nan], 160)
    values = expected + np.random.default_rng(0).normal(size=160)
    model = model_class()
    model.fit(History.from_array(values[:120], 10, (7,)), seed=0)
    mean = model.predict(History.from_array(values[:length], 10, (7,))).mean.ravel()
    assert np.nanmax(np.abs(mean - expected[length : length + 10])) < 3


def test_scattered_gaps_are_not_inferred_as_sampling_schedule():
    steps = np.flatnonzero(np.r_[True, np.random.default_rng(0).random(200) < 0.7])
    assert SamplingSchedule.infer(steps, (12,)) == SamplingSchedule()
