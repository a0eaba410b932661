import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from benchmarks.errors import InputError

MONTHS = pd.date_range("2018-01-01", periods=36, freq="MS")
QUARTERS = MONTHS[::3]


def make_csv(**columns):
    frame = pd.DataFrame(columns)
    return frame.assign(y=np.arange(len(frame)) + 0.5).to_csv(index=False)


@pytest.mark.parametrize(
    ("column", "codes", "expected"),
    [
        ("quarter", QUARTERS.year * 10 + QUARTERS.quarter, QUARTERS),
        ("yq", QUARTERS.year * 10 + QUARTERS.quarter, QUARTERS),
        ("quarter", QUARTERS.year * 100 + QUARTERS.quarter, QUARTERS),
        ("date", QUARTERS.year + QUARTERS.quarter / 10, QUARTERS),
        ("period", [20181, 20182, 20191, 20192], MONTHS[:24:6]),
        ("month", [f"{time.year}{time.month}" for time in MONTHS], MONTHS),
        ("week", [202052, 202053, 202101], pd.date_range("2020-12-21", periods=3, freq="7D")),
        ("date", [2020365, 2020366, 2021001], pd.date_range("2020-12-30", periods=3)),
        ("date", range(20101, 20105), pd.date_range("1955-01-12", periods=4)),
        ("quarter", (QUARTERS - pd.Timestamp("1899-12-30")).days, QUARTERS),
        ("date", MONTHS.year[::12], MONTHS[::12]),
    ],
)
def test_numeric_period_codes_are_parsed(read, column, codes, expected):
    assert_array_equal(read(make_csv(**{column: codes})).times[0], expected)


def test_mixed_unix_time_units_are_rejected(read):
    message = "line 4: '1578009600000' .* milliseconds, but '1577836800' on line 2 is in seconds"
    with pytest.raises(InputError, match=message):
        read(make_csv(timestamp=[1577836800, 1577923200, 1578009600000]))
