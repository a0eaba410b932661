import numpy as np
import pytest
from numpy.testing import assert_allclose

from forecasters.statistical.base import UnivariateSeries
from forecasters.statistical.ets_estimation import fit_ets
from forecasters.statistical.ets_state_space import EtsSpec, EtsState
from forecasters.statistical.seasonality import SeasonalIndices
from tests.forecasters.statistical.helpers import (
    build_statsmodels_ets,
    make_multiplicative_quarterly_series,
)


@pytest.mark.parametrize("season", ["A", "M"])
def test_filter_resumed_within_cycle_matches_statsmodels(season):
    values, smoothing_params = (
        make_multiplicative_quarterly_series(),
        np.array([0.4, 0.1, 0.3, 0.9]),
    )
    state = EtsState(0, 50.0, 1.0, SeasonalIndices.fit(values, 4, season == "M"))
    model = build_statsmodels_ets(EtsSpec("A", "Ad", season, 4), state, values)
    expected, _ = model.smooth(smoothing_params, return_raw=True)
    state, first_part = state.run_filter(smoothing_params, values[:33])
    _, second_part = state.run_filter(smoothing_params, values[33:])
    assert_allclose(np.r_[first_part, second_part], expected)


@pytest.mark.parametrize(
    "spec", [EtsSpec("A", "Ad", "A", 4), EtsSpec("M", "A", "M", 4), EtsSpec("M")], ids=str
)
def test_mean_and_variance_at_later_origin_match_statsmodels_simulation(spec):
    values = make_multiplicative_quarterly_series()
    fit = fit_ets(spec, values[:77])
    series = UnivariateSeries(values, np.empty((99, 0)), (4,), horizon=9)
    mean, variance = fit.forecast_mean_and_variance(series)
    model = build_statsmodels_ets(spec, fit.state, values[77:])
    results = model.smooth(fit.smoothing_params[spec.smoothing_mask])
    errors = np.random.default_rng(0).normal(0, np.sqrt(fit.error_variance), (9, 4000))
    paths = results.simulate(9, anchor="end", repetitions=4000, random_errors=errors)
    assert_allclose(mean, results.forecast(9))
    assert_allclose(np.sqrt(variance), paths.std(axis=1), rtol=0.06)
