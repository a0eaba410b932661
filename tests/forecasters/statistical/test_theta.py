import pandas as pd
from numpy.testing import assert_allclose
from statsmodels.tsa.forecasting.theta import ThetaModel

from forecasters.interface import History
from forecasters.statistical.theta import Theta
from tests.forecasters.statistical.helpers import (
    fit_and_predict,
    make_multiplicative_quarterly_series,
)


def test_theta_matches_statsmodels():
    values = make_multiplicative_quarterly_series()
    expected = ThetaModel(pd.Series(values), period=4).fit().forecast(8)
    forecast = fit_and_predict(Theta(), History.from_array(values, 8, (4,)))
    assert_allclose(forecast.mean.ravel(), expected, rtol=0.005)
