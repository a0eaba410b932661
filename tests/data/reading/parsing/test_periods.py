import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from benchmarks.errors import InputError

MONTHS = pd.date_range("2018-01-01", periods=36, freq="MS")
QUARTERS = MONTHS[::3]
FISCAL_MONTHS = pd.date_range("2017-07-01", periods=36, freq="MS")
VALUES = np.arange(36) + 10.5


def make_csv(**columns):
    frame = pd.DataFrame(columns)
    return frame.assign(y=np.arange(len(frame)) + 0.5).to_csv(index=False)


@pytest.mark.parametrize(
    ("codes", "expected"),
    [
        ([f"M{month:02}" for month in range(1, 14)], MONTHS),
        ([f"M{month:02}" for month in range(1, 13)], MONTHS),
        ([f"Q{quarter:02}" for quarter in range(1, 6)], QUARTERS),
        ([*MONTHS[:12].strftime("%b"), "Annual"], MONTHS),
        (list(range(1, 5)), QUARTERS),
    ],
)
@pytest.mark.parametrize("time", [None, ("year", "period")])
def test_period_column_is_part_of_time_without_annual_averages(read, codes, expected, time):
    years = np.repeat([2018, 2019, 2020], len(codes))
    dataset = read(make_csv(year=years, period=codes * 3), time=time)
    assert_array_equal(dataset.times[0], expected)
    assert dataset.values[0, len(expected) // 3, 0] == len(codes) + 0.5


def test_unrecognized_period_codes_are_not_series_ids(read):
    codes = [f"P{period:02}" for period in range(1, 14)]
    with pytest.raises(InputError, match=r"line 2.*P01"):
        read(make_csv(year=np.repeat([2018, 2019, 2020], 13), period=codes * 3))


def test_ids_that_resemble_period_codes_are_kept(read):
    years = np.repeat([2018, 2019, 2020], 3)
    assert read(make_csv(year=years, machine=["M1", "M2", "M13"] * 3)).ids == ("M1", "M2", "M13")


@pytest.mark.parametrize("start_month", [2, 4, 7, 10])
@pytest.mark.parametrize("month_count", [12, 36])
@pytest.mark.parametrize("order", [1, -1])
def test_fiscal_year_keeps_file_order(read, start_month, month_count, order):
    expected = MONTHS[:month_count] + pd.DateOffset(months=start_month - 1)
    years, months = MONTHS.year[:month_count], expected.strftime("%b")
    dataset = read(make_csv(year=years[::order], month=months[::order]))
    assert_array_equal(dataset.times[0], expected)
    assert_array_equal(dataset.values.ravel()[::order], np.arange(month_count) + 0.5)


def test_stacked_series_of_one_calendar_year_are_not_fiscal(read):
    months = [*range(4, 13), *range(1, 13), *range(1, 13)]
    text = make_csv(id=["a"] * 9 + ["b"] * 12 + ["c"] * 12, year=2018, month=months)
    assert_array_equal(read(text).times[0], MONTHS[:12])


def test_fiscal_year_with_days_is_rejected(read):
    days = pd.date_range("2021-04-01", "2023-03-31")
    with pytest.raises(InputError, match="line 277: '2021' in year is a fiscal year"):
        read(make_csv(year=days.year - (days.month < 4), month=days.month, day=days.day))


@pytest.mark.parametrize("year_column", ["year", "FY", "season"])
@pytest.mark.parametrize("label", ["{}-{}", "{}/20{}"])
def test_split_fiscal_years_combine_with_months(read, year_column, label):
    years = [label.format(year, year % 100 + 1) for year in np.repeat([2017, 2018, 2019], 12)]
    frame = pd.DataFrame({year_column: years, "month": FISCAL_MONTHS.strftime("%b"), "y": VALUES})
    dataset = read(frame.to_csv(index=False))
    assert_array_equal(dataset.times[0], FISCAL_MONTHS)
    assert_array_equal(dataset.values.ravel(), VALUES)


def test_fiscal_year_column_is_part_of_the_time(read):
    years = np.repeat([2017, 2018, 2019], 12)
    dataset = read(pd.DataFrame({"fiscal_year": years, "month": FISCAL_MONTHS.month, "y": VALUES}))
    assert_array_equal(dataset.times[0], FISCAL_MONTHS)
