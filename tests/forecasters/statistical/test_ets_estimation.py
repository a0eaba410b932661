import numpy as np
import pytest
from numpy.testing import assert_allclose

from forecasters.interface import History
from forecasters.statistical import ets_estimation
from forecasters.statistical.base import UnivariateSeries
from forecasters.statistical.ets import Ets
from forecasters.statistical.ets_estimation import (
    compute_heuristic_state,
    estimate_parameters,
    fit_ets,
)
from forecasters.statistical.ets_state_space import EtsSpec
from forecasters.statistical.likelihood import NotConvergedError
from forecasters.statistical.seasonality import SeasonalIndices
from tests.forecasters.statistical.helpers import (
    build_statsmodels_ets,
    fit_and_predict,
    make_multiplicative_quarterly_series,
)


@pytest.mark.parametrize(
    "spec", [EtsSpec("A", "Ad", "A", 4), EtsSpec("M", "A", "M", 4), EtsSpec("M")], ids=str
)
def test_estimates_maximize_statsmodels_likelihood(spec):
    values = make_multiplicative_quarterly_series()
    seasonal = SeasonalIndices.fit(values, spec.period, spec.season == "M")
    heuristic_state = compute_heuristic_state(spec, values, seasonal)
    smoothing_params, state = estimate_parameters(spec, values, heuristic_state)
    model = build_statsmodels_ets(spec, state, values)
    params = smoothing_params[spec.smoothing_mask]
    assert model.loglike(params) == pytest.approx(model.fit(params, disp=False).llf, abs=0.05)


def test_ets_does_not_track_noise_between_frequent_gaps():
    rng = np.random.default_rng(0)
    values = rng.normal(100, 2, 300)
    values[1:-1][rng.random(298) < 0.65] = np.nan
    values[-1] = 105
    series = UnivariateSeries(values, np.empty((307, 0)), (), horizon=7)
    forecast = Ets(error="A", trend="N").fit_series(series).forecast(series)
    assert_allclose(forecast.mean, 100, atol=1)


def test_multiplicative_error_model_accepts_gap_that_additive_season_fills_below_zero():
    values = np.r_[np.tile([90.0, 10.0], 8), 2, np.nan, 2, 1]
    forecast = fit_and_predict(Ets(error="M", season="A"), History.from_array(values, 2, (2,)))
    assert np.isfinite(forecast.quantiles).all()


def test_fit_ets_bounds_beta_for_integrated_random_walk():
    values = np.random.default_rng(4).normal(size=60).cumsum().cumsum()
    alpha, beta, _, _ = fit_ets(EtsSpec(trend="A"), values).smoothing_params
    assert beta <= 0.1 <= alpha


def test_ets_raises_when_no_candidate_converges(monkeypatch):
    monkeypatch.setattr(ets_estimation, "maximize_likelihood", lambda *_, **__: None)
    with pytest.raises(NotConvergedError, match=r"ETS\(A,N,N\)"):
        Ets().fit(History.from_array([1, 3, 2, 5], 1), seed=0)
