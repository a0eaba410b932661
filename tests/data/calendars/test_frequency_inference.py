import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from benchmarks.data.time_index import format_iso_times
from benchmarks.errors import InputError

WEEKDAYS = pd.bdate_range("2021-06-07", "2021-07-02")


def make_frame(times):
    return pd.DataFrame({"time": times, "y": np.arange(len(times), dtype=float)})


@pytest.mark.parametrize(
    ("rule", "label", "seasons"),
    [
        ("10s", "every 10 seconds", (360, 8640, 60480)),
        ("15min", "every 15 minutes", (96, 672, 35064)),
        ("h", "hourly", (24, 168, 8766)),
        ("D", "daily", (7, 365.25)),
        ("W-WED", "weekly", (52.18,)),
        ("28D", "every 4 weeks", (13.04,)),
        ("MS", "monthly", (12,)),
        ("ME", "monthly", (12,)),
        (pd.DateOffset(months=1), "monthly", (12,)),
        ("QE", "quarterly", (4,)),
        ("QS-FEB", "quarterly", (4,)),
        ("YE", "yearly", ()),
    ],
)
def test_frequency_is_inferred_despite_gaps_and_extends_to_future_steps(read, rule, label, seasons):
    times = pd.date_range("2001-01-15", periods=35, freq=rule)
    dataset = read(make_frame(times[:30]).drop([3, 10, 11]), future_step_count=5)
    assert (dataset.frequency.label, dataset.seasons, dataset.length) == (label, seasons, 30)
    assert dataset.times.dtype == "datetime64[s]"
    assert_array_equal(dataset.times[0], times)
    assert list(np.flatnonzero(np.isnan(dataset.values))) == [3, 10, 11]


def test_last_business_days_are_monthly_and_keep_their_dates(read):
    times = pd.date_range("2020-01-01", periods=24, freq="BME")
    dataset = read(make_frame(times))
    assert dataset.frequency.label == "monthly"
    assert_array_equal(dataset.times[0], times)


def test_weekly_frequency_tolerates_date_shifted_by_holiday(read):
    times = pd.date_range("2021-03-05", periods=9, freq="W-FRI").to_numpy().copy()
    times[4] -= np.timedelta64(1, "D")
    dataset = read(make_frame(times))
    assert dataset.frequency.label == "weekly"
    assert_array_equal(dataset.values.ravel(), range(9))


def test_fixed_frequency_tolerates_jitter(read):
    delays = pd.to_timedelta(np.random.default_rng(0).integers(0, 9, 40), "s")
    dataset = read(make_frame(pd.date_range("2021-01-01", periods=40, freq="5min") + delays))
    assert (dataset.frequency.label, dataset.length) == ("every 5 minutes", 40)


def test_intermittent_dates_are_daily_with_gaps(read):
    days = pd.date_range("2021-01-01", periods=300)
    sale_days = days[np.random.default_rng(0).random(300) < 0.25]
    dataset = read(make_frame(sale_days))
    assert dataset.frequency.label == "daily"
    assert_array_equal(dataset.times[0][~np.isnan(dataset.values.ravel())], sale_days)


def test_holidays_are_not_gaps_in_trading_days(read):
    dataset = read(make_frame(WEEKDAYS.delete(9)), future_step_count=2)
    assert (dataset.frequency.label, dataset.seasons) == ("trading days", ())
    assert_array_equal(dataset.values.ravel(), range(19))
    assert list(format_iso_times(dataset.times[0, -2:])) == ["2021-07-05", "2021-07-06"]


def test_future_trading_days_skip_the_named_holidays(read):
    assert (
        format_iso_times(read(make_frame(WEEKDAYS), future_step_count=1, holidays="US").times[0])[
            -1
        ]
        == "2021-07-06"
    )


def test_season_option_makes_every_weekday_a_step(read):
    dataset = read(make_frame(WEEKDAYS.delete(9)), season=5)
    assert_array_equal(dataset.times[0], WEEKDAYS)
    assert list(np.flatnonzero(np.isnan(dataset.values))) == [9]


def test_one_saturday_does_not_make_trading_days_daily(read):
    times = pd.bdate_range("2021-01-04", "2021-07-02").append(pd.to_datetime(["2021-07-03"]))
    dataset = read(make_frame(times))
    assert (dataset.frequency.label, dataset.length) == ("trading days", len(times))


@pytest.mark.parametrize(("season", "expected"), [(1, ()), ([30, 7], (7, 30))])
def test_season_option_replaces_default_seasons(read, season, expected):
    assert read(make_frame(pd.date_range("2021", periods=9)), season=season).seasons == expected


def test_off_grid_time_is_rejected(read):
    times = pd.date_range("2021", periods=20, freq="h").insert(5, pd.Timestamp("2021-01-01 04:30"))
    with pytest.raises(
        InputError, match=r"row 6: 2021-01-01 04:30:00 does not match the frequency.*hourly"
    ):
        read(make_frame(times))


@pytest.mark.parametrize(("rule", "message"), [("s", "the limit is"), ("D", "only 21 have")])
def test_mistyped_year_is_rejected_with_its_gap(read, rule, message):
    times = pd.date_range("2021", periods=20, freq=rule).append(pd.to_datetime(["2201-01-01"]))
    with pytest.raises(InputError, match=f"{message}.*to 2201-01-01"):
        read(make_frame(times))


@pytest.mark.parametrize("rule", ["BME", "BMS", "BQE", "BYE", "WOM-3FRI", "WOM-1MON", "LWOM-THU"])
def test_future_months_follow_weekday_rule(read, rule):
    times = pd.date_range("2001-01-01", periods=60, freq=rule)
    assert_array_equal(read(make_frame(times[:24]), future_step_count=36).times[0], times)


@pytest.mark.parametrize(
    ("day", "offset"),
    [(15, pd.offsets.BDay(0)), (26, pd.offsets.BDay(-1)), (1, pd.offsets.BDay(0))],
)
def test_future_months_roll_off_weekends(read, day, offset):
    times = pd.DatetimeIndex(
        [month.replace(day=day) + offset for month in pd.date_range("2020", periods=60, freq="MS")]
    )
    assert_array_equal(read(make_frame(times[:30]), future_step_count=30).times[0], times)


def test_last_business_day_rule_tolerates_holidays(read):
    times = pd.date_range("2020-01-01", periods=54, freq="BME")
    observed = times[:48].where(times[:48] != "2021-05-31", pd.Timestamp("2021-05-28"))
    assert_array_equal(read(make_frame(observed), future_step_count=6).times[0, 48:], times[48:])
