import pytest
from numpy.testing import assert_allclose
from statsmodels.tsa.seasonal import seasonal_decompose

from forecasters.statistical.seasonality import SeasonalIndices
from tests.forecasters.statistical.helpers import make_multiplicative_quarterly_series


@pytest.mark.parametrize("period", [4, 7])
@pytest.mark.parametrize("season_type", ["additive", "multiplicative"])
def test_seasonal_indices_match_statsmodels_classical_decomposition(period, season_type):
    values = make_multiplicative_quarterly_series()
    expected = seasonal_decompose(values, season_type, period=period).seasonal[:period]
    assert_allclose(SeasonalIndices.fit(values, period, season_type != "additive").values, expected)
