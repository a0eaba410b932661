import subprocess
import sys

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from benchmarks.scoring.dtw import compute_dtw_distances


@pytest.mark.parametrize("horizon", [1, 2, 10, 50])
def test_dtw_equals_tslearn_on_steps_that_have_actuals(horizon):
    from tslearn.metrics import dtw  # slow to import

    rng = np.random.default_rng(1)
    actuals, forecasts = rng.normal(size=(2, 40, horizon))
    actuals[20:][rng.random((20, horizon)) < 0.3] = np.nan
    actuals[-1] = np.nan
    expected = [
        dtw(actual[is_observed], forecast[is_observed]) if is_observed.any() else np.nan
        for actual, forecast, is_observed in zip(
            actuals, forecasts, ~np.isnan(actuals), strict=True
        )
    ]
    assert_array_equal(compute_dtw_distances(actuals, forecasts), expected)


def test_dtw_does_not_import_tslearn():
    program = (
        "import sys, numpy as np; from benchmarks.scoring.dtw import compute_dtw_distances;"
        "print(compute_dtw_distances(np.ones((1, 4)), np.zeros((1, 4))), 'tslearn' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "[2.] False\n"
