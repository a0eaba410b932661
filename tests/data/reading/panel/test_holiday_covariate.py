import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from benchmarks.config.suite import TaskConfig
from benchmarks.data.loading import load_dataset
from benchmarks.errors import InputError

THANKSGIVING = pd.Timestamp("2022-11-24")


def make_weekly_frame(weekday, column="date"):
    times = pd.date_range("2020-01-01", periods=160, freq=f"W-{weekday}")
    return pd.DataFrame({column: times, "y": np.random.default_rng(0).normal(100, 1, len(times))})


@pytest.mark.parametrize(
    ("column", "weekday", "expected"),
    [
        ("week_ending", "MON", "2022-11-28"),
        ("WeekEndDate", "TUE", "2022-11-29"),
        ("W/E", "WED", "2022-11-30"),
        ("week_start", "SUN", "2022-11-20"),
        ("Week commencing", "SAT", "2022-11-19"),
        ("date", "MON", "2022-11-21"),
        ("date", "SAT", "2022-11-26"),
        ("calendar_week", "MON", "2022-11-21"),
    ],
)
def test_week_convention_follows_column_name_then_weekday(read, column, weekday, expected):
    dataset = read(make_weekly_frame(weekday, column), holidays="US")
    is_nearby = abs(dataset.times[0] - THANKSGIVING.to_numpy()) < np.timedelta64(7, "D")
    holiday_weeks = dataset.times[0, is_nearby & (dataset.known[0, :, 0] > 0)]
    assert_array_equal(holiday_weeks, [np.datetime64(expected)])
    convention = "ends" if pd.Timestamp(expected) > THANKSGIVING else "starts"
    assert any(f"{convention} its week" in note for note in dataset.notes)


@pytest.mark.parametrize(("weekday", "column"), [("SUN", "week_start"), ("MON", "week_end")])
def test_holiday_effect_in_history_overrides_weekday(read, weekday, column):
    expected = read(make_weekly_frame(weekday, column), holidays="US").known
    frame = make_weekly_frame(weekday)
    frame["y"] -= 5 * expected.ravel()
    assert_array_equal(read(frame, holidays="US").known, expected)


def test_week_convention_ignores_values_after_first_origin(read):
    frame = make_weekly_frame("MON")
    options = {"holidays": "US", "horizon": 4, "first_origin": str(frame.date[59].date())}
    expected = load_dataset(TaskConfig(data=frame, **options)).known
    counts_if_end = read(make_weekly_frame("MON", "week_end"), holidays="US").known.ravel()
    frame.loc[60:, "y"] -= 50 * counts_if_end[60:]
    assert_array_equal(load_dataset(TaskConfig(data=frame, **options)).known, expected)


def test_holiday_and_substitute_day_count_once_in_a_week(read):
    dataset = read(make_weekly_frame("SAT"), holidays="US")
    assert dataset.known[0, dataset.times[0] == np.datetime64("2021-07-10"), 0] == [1]


def test_years_outside_holiday_calendar_are_rejected(read):
    series = pd.Series(range(900), index=pd.date_range("1989-01-01", periods=900))
    with pytest.raises(InputError, match=r"1991 to 2100.*1989 to 1991.*--start 1991-01-01"):
        read(series, holidays="DE")
    assert read(series, holidays="DE", start="1991-01-01").known[0, 0, 0] == 1


@pytest.mark.parametrize("code", ["AU-NSW Western", "au-nsw western", "DE-Bayern", "de-augsburg"])
def test_subdivision_names_are_case_insensitive(read, code):
    series = pd.Series(range(3), index=pd.date_range("2023-12-31", periods=3))
    assert_array_equal(read(series, holidays=code).known.ravel(), [0, 1, 0])


def test_exchange_calendar_determines_future_trading_days(read):
    series = pd.Series(range(60), index=pd.bdate_range(end="2024-03-28", periods=60))
    assert read(series, holidays="nyse", future_step_count=1).times[0, -1] == np.datetime64(
        "2024-04-01"
    )
    assert any("--holidays NYSE" in note for note in read(series, holidays="US").notes)


@pytest.mark.parametrize(
    ("rule", "start", "expected"),
    [("D", "2019-12-24", [0, 1, 0, 0]), ("MS", "2019-11-01", [2, 1, 2, 1])],
)
def test_holidays_are_counted_in_history_and_future_steps(read, rule, start, expected):
    frame = pd.Series([1, 2], index=pd.date_range(start, periods=2, freq=rule))
    assert_array_equal(read(frame, holidays="us", future_step_count=2).known.ravel(), expected)


def test_unknown_holiday_code_is_rejected(read):
    with pytest.raises(InputError, match="--holidays Atlantis"):
        read(make_weekly_frame("MON"), holidays="Atlantis")


def test_holiday_in_trading_days_is_counted_at_next_step(read):
    days = pd.bdate_range("2022-11-01", "2022-12-16").drop(THANKSGIVING)
    dataset = read(pd.Series(range(len(days)), index=days), holidays="NYSE")
    assert_array_equal(dataset.known.ravel(), days == "2022-11-25")
