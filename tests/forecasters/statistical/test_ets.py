import pytest

from forecasters.interface import History
from forecasters.statistical.ets import Ets
from tests.forecasters.statistical.helpers import (
    compute_random_walk_coverage,
    make_multiplicative_quarterly_series,
)


def test_ets_selects_multiplicative_season_when_amplitude_grows_with_level():
    model = Ets(average=False)
    model.fit(History.from_array(make_multiplicative_quarterly_series(), 4, (4,)), seed=0)
    assert model.fit_summary.text == "ETS(M,A,M)[4]"


def test_ets_80_percent_interval_has_nominal_coverage():
    assert 0.7 < compute_random_walk_coverage(Ets(), seed=1, offset=-50) < 0.9


def test_ets_rejects_unknown_component_type():
    with pytest.raises(ValueError, match="trend must be one of N, A, Ad"):
        Ets(trend="damped")


def test_ets_rejects_multiplicative_error_for_nonpositive_series():
    with pytest.raises(ValueError, match="above zero"):
        Ets(error="M").fit(History.from_array([1, 0, 2], 1), seed=0)
