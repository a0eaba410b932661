import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from benchmarks.data.reading.formats.dataframe import convert_dataframe
from benchmarks.data.reading.parsing.time_columns import read_times
from benchmarks.data.time_index import format_iso_times
from benchmarks.errors import InputError

MONTHS = pd.date_range("2015-01-01", periods=26, freq="MS")
DAYS = pd.date_range("2021-02-20", periods=26)
HOURS = pd.date_range("2021-02-27", periods=50, freq="h")
MONTHLY_FORMATS = ["%d/%m/%Y", "%m/%d/%Y", "%d.%m.%y", "%Y-%m", "%m/%Y", "%m.%Y"]
MONTHLY_FORMATS += ["%b %Y", "%b-%y", "%Y %B", "%YM%m", "%Y%m"]
DAILY_FORMATS = ["%Y/%m/%d", "%Y%m%d", "%d-%b-%y", "%A, %B %d, %Y", "%Y年%m月%d日"]
HOURLY_FORMATS = ["%m/%d/%Y %I:%M %p", "%d.%m.%Y %H:%M", "%Y%m%d%H", "%FT%T.000Z"]


def make_csv(times):
    return "date;y\n" + "".join(f"{time};{index}\n" for index, time in enumerate(times))


@pytest.mark.parametrize(
    ("times", "date_format"),
    [
        *((MONTHS, date_format) for date_format in MONTHLY_FORMATS),
        *((DAYS, date_format) for date_format in DAILY_FORMATS),
        *((HOURS, date_format) for date_format in HOURLY_FORMATS),
    ],
)
def test_date_format_is_inferred(read, times, date_format):
    assert_array_equal(read(make_csv(times.strftime(date_format))).times[0], times)


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["2005Q4", "2006Q1"], ["2005-10-01", "2006-01-01"]),
        (["Q4 2005", "Q1 2006"], ["2005-10-01", "2006-01-01"]),
        (["2020-W53", "2021-W01"], ["2020-12-28", "2021-01-04"]),
        (["März 2020", "April 2020"], ["2020-03-01", "2020-04-01"]),
        (["2008-09", "2009-10"], ["2008-01-01", "2009-01-01"]),
        (
            ["2021-03-27 23:00Z", "2021-03-28 22:00Z", "2021-03-29 22:00Z"],
            ["2021-03-28", "2021-03-29", "2021-03-30"],
        ),
        (["1659", "1660"], ["1659-01-01", "1660-01-01"]),
        (["1949.917", "1950"], ["1949-12-01", "1950-01-01"]),
        (["12/31/59", "1/1/60"], ["1959-12-31", "1960-01-01"]),
        (["43831", "43832"], ["2020-01-01", "2020-01-02"]),
        (["1577836800", "1577923200"], ["2020-01-01", "2020-01-02"]),
        (["1577836800000", "1577923200000"], ["2020-01-01", "2020-01-02"]),
        (["2020-01-01 23:00", "2020-01-01 24:00"], ["2020-01-01T23:00:00", "2020-01-02T00:00:00"]),
        (["10", "20", "40"], ["10", "20", "30", "40"]),
    ],
)
def test_time_notation_is_parsed(read, cells, expected):
    assert list(format_iso_times(read(make_csv(cells)).times[0])) == expected


def test_ambiguous_day_and_month_require_date_format(read):
    text = make_csv(["01/01/2020", "01/02/2020", "01/03/2020"])
    with pytest.raises(InputError, match=r"line 3.*--date-format %d/%m/%Y .* or %m/%d/%Y"):
        read(text)
    assert read(text, date_format="%d/%m/%Y").frequency.label == "monthly"
    assert read(text, date_format="%m/%d/%Y").frequency.label == "daily"


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        (["2020-02-28", "2020-02-29", "2020-02-30"], "line 4: '2020-02-30'"),
        (["13/01/2020", "14/01/2020", "01/15/2020"], "line 4: '01/15/2020'"),
        (["2020-12-01", "13/01/2020", "14/01/2020"], "line 2: '2020-12-01'"),
        (["Jan-01", "Jan-02", "Jan-03"], "may have no year"),
        (["1-01", "1-02", "1-03"], "--time ''"),
        (["2020-01-01 00:00Z", "2020-01-01 01:00"], "line 3.*no UTC offset"),
        (["2020-01-01 00:00", "2020-01-01 25:00"], "line 3.*time of day"),
    ],
)
def test_invalid_time_is_rejected(read, cells, message):
    with pytest.raises(InputError, match=message):
        read(make_csv(cells))


@pytest.mark.parametrize(("start", "end"), [(1930, 1960), (1935, 2020), (1955, 1975), (1990, 2020)])
@pytest.mark.parametrize("date_format", [None, "%b-%y"])
def test_two_digit_years_form_one_span(read, start, end, date_format):
    expected = pd.date_range(f"{start}-01", f"{end}-12", freq="MS")
    dataset = read(make_csv(expected.strftime("%b-%y")), date_format=date_format)
    assert_array_equal(dataset.times[0], expected)


@pytest.mark.parametrize("dates", [DAYS, DAYS.date, DAYS.as_unit("ns") - pd.Timedelta("1ms")])
def test_datetime_column_ignores_date_format_and_rounds_to_seconds(read, dates):
    dataset = read(pd.DataFrame({"date": dates, "y": range(len(DAYS))}), date_format="%d/%m/%Y")
    assert_array_equal(dataset.times[0], DAYS)


def test_time_zone_aware_column_gives_offsets_and_zone_name():
    times = pd.date_range("2024-03-31", periods=4, freq="h", tz="Europe/Berlin")
    timestamps = read_times(
        convert_dataframe(pd.DataFrame({"time": times}), "frame"), ("time",), None
    )
    assert timestamps.time_zone == "Europe/Berlin"
    assert timestamps.offsets.tolist() == [3600, 3600, 7200, 7200]
    assert [time.hour for time in timestamps.local.tolist()] == [0, 1, 3, 4]


@pytest.mark.parametrize(
    ("suffix", "expected"),
    [("[Australia/Brisbane]", "Australia/Brisbane"), ("", None), ("[Not/A_Zone]", None)],
)
def test_zone_name_is_parsed_from_text(suffix, expected):
    frame = pd.DataFrame({"time": [f"2024-01-01T0{hour}:00+10:00{suffix}" for hour in range(3)]})
    assert read_times(convert_dataframe(frame, "frame"), ("time",), None).time_zone == expected


def test_fixed_utc_offset_names_no_arbitrary_zone(read):
    times = pd.date_range("2023-12-01", periods=72, freq="h", tz="+10:00")
    dataset = read(pd.DataFrame({"time": times, "y": range(72)}).to_csv(index=False))
    assert any("keep the same UTC offset" in note for note in dataset.notes)
