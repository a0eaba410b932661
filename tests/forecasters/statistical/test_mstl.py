import numpy as np
from numpy.testing import assert_allclose

from forecasters.interface import History
from forecasters.statistical.mstl import Mstl
from tests.forecasters.statistical.helpers import fit_and_predict


def test_mstl_continues_two_seasons_and_excludes_season_with_too_few_cycles():
    steps = np.arange(1000)
    signal = 10 * np.sin(2 * np.pi * steps / 24) + np.where(steps % 168 >= 120, 8, 0)
    values = signal[:900] + np.random.default_rng(2).normal(0, 0.3, 900)
    model = Mstl()
    forecast = fit_and_predict(model, History.from_array(values, 100, (24, 168, 8766)))
    assert model.fit_summary.text.startswith("MSTL[24, 168] ")
    assert_allclose(forecast.mean.ravel(), signal[900:], atol=1)


def test_mstl_smooths_noise_in_few_long_cycles():
    signal = np.sin(2 * np.pi * np.arange(1152) / 288)
    values = signal[:864] + np.random.default_rng(3).normal(size=864)
    forecast = fit_and_predict(Mstl(), History.from_array(values, 288, (288,)))
    # The unsmoothed mean of three cycles would have an error std of 0.58.
    assert np.std(forecast.mean.ravel() - signal[864:]) < 0.3
