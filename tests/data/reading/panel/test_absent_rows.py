import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from benchmarks.errors import InputError

DAYS = pd.date_range("2023-01-02", periods=200)


def make_counts(times):
    return pd.DataFrame({"date": times, "y": np.random.default_rng(0).integers(1, 9, len(times))})


def sample_times(times, fraction=0.5):
    return times[np.random.default_rng(1).random(len(times)) < fraction]


@pytest.mark.parametrize("frequency", ["h", "D", "B", "W", "MS"])
def test_sparse_positive_counts_require_absent_rows(read, frequency):
    times = pd.date_range("2001-01-01", periods=200, freq=frequency)
    frame = make_counts(sample_times(times))
    with pytest.raises(InputError, match=r"--absent-rows zero\|missing"):
        read(frame)
    expected = frame.set_index("date").y.asfreq(frequency, fill_value=0)
    assert_array_equal(read(frame, absent_rows="zero").values.ravel(), expected)
    values = read(frame, absent_rows="missing").values
    assert_array_equal(values[~np.isnan(values)], frame.y)


@pytest.mark.parametrize(
    "frame",
    [
        make_counts(sample_times(DAYS, 0.95)),
        make_counts(DAYS[DAYS.day_of_week.isin([0, 3])]),
        make_counts(DAYS[DAYS.day_of_week < 6]),
        make_counts(DAYS.delete(slice(60, 110))),
        make_counts(sample_times(DAYS)).eval("y = y + 0.5"),
        make_counts(sample_times(DAYS)).eval("y = y - 1"),
    ],
    ids=["few gaps", "two days a week", "six days a week", "outage", "measurements", "has zeros"],
)
def test_unambiguous_gaps_need_no_option(read, frame):
    values = read(frame).values
    assert_array_equal(values[~np.isnan(values)], frame.y)


def test_zeros_start_at_first_row_and_empty_cells_stay_missing(read):
    text = "id,t,y\na,1,5\na,2,\na,3,1\na,5,2\nb,2,7\nb,3,4\n"
    values = read(text, absent_rows="zero").values[..., 0]
    assert_array_equal(values, [[5, np.nan, 1, 0, 2], [np.nan, 7, 4, 0, 0]])
