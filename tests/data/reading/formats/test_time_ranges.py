import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

HOURS = pd.date_range("2023-05-30", periods=72, freq="h")


def format_csv(header, row_format, starts, step):
    rows = [
        f"{row_format.format(start, start + step)},{index}" for index, start in enumerate(starts)
    ]
    return "\n".join([header, *rows])


@pytest.mark.parametrize(
    ("header", "row_format"),
    [
        ("MTU (CET),y", "{0:%d.%m.%Y %H:%M} - {1:%d.%m.%Y %H:%M}"),
        ("MTU,y", "{0:%d/%m/%Y %H:%M:%S} (CEST) - {1:%d/%m/%Y %H:%M:%S} (CEST)"),
        ("interval,y", "{0:%Y-%m-%dT%H:%MZ}/{1:%Y-%m-%dT%H:%MZ}"),
        ("time,y", "{0:%Y-%m-%d %H:%M} - {1:%H:%M}"),
        ("time,y", "{0:%Y-%m-%d %H:%M}-{1:%H:%M}"),
        ("date,slot,y", "{0:%Y-%m-%d,%H:%M} - {1:%H:%M}"),
        ("date,slot,y", "{0:%Y-%m-%d,%H:%M}-{1:%H:%M}"),
    ],
)
def test_hour_range_is_read_as_its_start(read, header, row_format):
    dataset = read(format_csv(header, row_format, HOURS, pd.Timedelta(hours=1)))
    assert_array_equal(dataset.times[0], HOURS)
    assert_array_equal(dataset.values.ravel(), np.arange(72))
    assert any("each is read as its start" in note for note in dataset.notes)


def test_date_range_is_the_time_unless_another_column_has_dates(read):
    weeks, step = pd.date_range("2023-01-01", periods=8, freq="7D"), pd.Timedelta(days=6)
    assert_array_equal(read(format_csv("Week,y", "{0:%F} - {1:%F}", weeks, step)).times[0], weeks)
    dataset = read(format_csv("span,date,y", "{0:%F} - {1:%F},{1:%F}", weeks, step))
    assert_array_equal(dataset.times[0], weeks + step)


def test_negative_utc_offset_is_not_a_range(read):
    dataset = read(format_csv("time,y", "{0:%Y-%m-%d %H:%M}-01:00", HOURS, pd.Timedelta(0)))
    assert_array_equal(dataset.times[0], HOURS + pd.Timedelta(hours=1))


@pytest.mark.parametrize(("hour_count", "options"), [(6, {}), (1, {"id": "slot"})])
def test_shifts_and_ranges_named_as_id_stay_series(read, hour_count, options):
    step = pd.Timedelta(hours=hour_count)
    text = format_csv("date,slot,y", "{0:%F,%H:%M} - {1:%H:%M}", HOURS[::hour_count], step)
    assert read(text, **options).ids[0] == f"00:00 - 0{hour_count}:00"


def test_decimal_comma_after_range_is_not_the_delimiter(read):
    row_format = "{0:%d.%m.%Y %H:%M} - {1:%d.%m.%Y %H:%M};2\u00a0681"
    dataset = read(format_csv("Time;Load", row_format, HOURS[:10], pd.Timedelta(hours=1)))
    assert dataset.targets == ("Load",)
    assert_allclose(dataset.values.ravel(), 2681 + np.arange(10) / 10)
