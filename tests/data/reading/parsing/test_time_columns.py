import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from benchmarks.data.reading.panel.time_options import resolve_time_index
from benchmarks.errors import InputError


def make_csv(times):
    return "date;y\n" + "".join(f"{time};{index}\n" for index, time in enumerate(times))


@pytest.mark.parametrize(
    ("text", "time", "expected"),
    [
        ("a,b,c,y\n1999,12,31,5\n2000,1,1,6", "a,b,c", ["1999-12-31", "2000-01-01"]),
        ("month,year,y\nDec,1999,5\nJan,2000,6", None, ["1999-12-01", "2000-01-01"]),
        ("year,quarter,y\n1999,4,5\n2000,1,6", None, ["1999-10-01", "2000-01-01"]),
        ("d,h,y\n2020-01-01,24,5\n2020-01-02,1,6", "d,h", ["2020-01-01T23", "2020-01-02T00"]),
        ("d,h,y\n2020-01-01,23,5\n2020-01-02,0,6", "d,h", ["2020-01-01T23", "2020-01-02T00"]),
        ("d,t,y\n2020-01-01,09:00,5\n2020-01-01,10:00,6", None, ["2020-01-01T09", "2020-01-01T10"]),
    ],
)
def test_time_is_combined_from_several_columns(read, text, time, expected):
    dataset = read(text, time=time and time.split(","))
    assert_array_equal(dataset.times[0], np.array(expected, "datetime64[s]"))


def test_typed_date_parts_are_combined(read):
    expected = pd.date_range("2020-01-31", periods=48, freq="h")
    parts = {"year": expected.year, "month": expected.month, "day": expected.day.astype(float)}
    for columns in parts, {"date": expected.normalize()}:
        frame = pd.DataFrame(columns | {"hour": expected.hour, "y": np.arange(48.0)})
        assert_array_equal(read(frame).times[0], expected)


@pytest.mark.parametrize(
    ("hour", "minute", "message"),
    [(24, 0, "line 3: '24' in hour is not an hour"), (1, 60, "line 3: '60' in minute is not a")],
)
def test_hour_or_minute_out_of_range_is_rejected(read, hour, minute, message):
    text = f"date,hour,minute,y\n2020-01-01,0,0,5\n2020-01-01,{hour},{minute},6\n"
    with pytest.raises(InputError, match=message):
        read(text, time=["date", "hour", "minute"])


def test_hourly_times_across_dst_transition_use_utc(read):
    times = pd.date_range("2021-10-30", periods=72, freq="h", tz="Europe/Berlin")
    for dataset in read(make_csv(map(str, times))), read(pd.Series(range(72), index=times)):
        assert_array_equal(dataset.times[0], times.tz_convert(None))
        assert_array_equal(dataset.values.ravel(), range(72))
        assert "Times are local, with their UTC offsets." in dataset.notes
        assert resolve_time_index("2021-10-30 03:00+02:00", dataset, "--first-origin") == 3


def test_daily_times_across_dst_transition_stay_local(read):
    times = pd.date_range("2021-10-28", periods=7, tz="Europe/Berlin")
    assert_array_equal(read(make_csv(map(str, times))).times[0], times.tz_localize(None))
