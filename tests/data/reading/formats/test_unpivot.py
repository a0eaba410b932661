"""Tables with time across their columns."""

import calendar

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

import benchmarks
from benchmarks.errors import InputError

BODY = "north,1.5,2.5,3.5,4.5\nsouth,5,,7,8\n"
EXPECTED_VALUES = [[1.5, 2.5, 3.5, 4.5], [5, np.nan, 7, 8]]
YEARS_CSV = "region,2019,2020,2021,2022\n" + BODY
MONTH_NAMES = list(calendar.month_abbr)[1:]
MONTH_GRID = pd.DataFrame(
    np.arange(36).reshape(3, 12) + 0.5, pd.Index([2020, 2021, 2022], name="Year"), MONTH_NAMES
)


@pytest.mark.parametrize(
    ("header", "frequency", "first_time"),
    [
        ("region,2019,2020,2021,2022", "yearly", "2019-01-01"),
        (",X2019,X2020,X2021,X2022", "yearly", "2019-01-01"),
        ("region,2019 [YR2019],2020 [YR2020],2021 [YR2021],2022 [YR2022]", "yearly", "2019-01-01"),
        ("region,2019/20,2020/21,2021/22,2022/23", "yearly", "2019-01-01"),
        ("region,2020Q3,2020Q4,2021Q1,2021Q2", "quarterly", "2020-07-01"),
        (",2020,,2021,\nregion,Q3,Q4,Q1,Q2", "quarterly", "2020-07-01"),
        ("region,Nov-20,Dec-20,Jan-21,Feb-21", "monthly", "2020-11-01"),
        ("region,202011,202012,202101,202102", "monthly", "2020-11-01"),
        ("region,1/30/20,1/31/20,2/1/20,2/2/20", "daily", "2020-01-30"),
        ("region,d_8,d_9,d_10,d_11", None, "8"),
        ("region,Week 1,Week 2,Week 3,Week 4", None, "1"),
        ("id,1,2,3,4", None, "1"),
    ],
)
def test_each_row_is_a_series(read, header, frequency, first_time):
    dataset = read(f"{header}\n{BODY}")
    assert (dataset.ids, dataset.targets) == (("north", "south"), ("value",))
    assert_array_equal(dataset.values[..., 0], EXPECTED_VALUES)
    assert str(dataset.times[0, 0]).removesuffix("T00:00:00") == first_time
    assert frequency in (None, dataset.frequency.label)


VARIANTS = {
    "metadata": "Source,Survey,\n\nUpdated,2024-01-01,\n\n" + YEARS_CSV.replace("\n", ",\n"),
    "units and footer": YEARS_CSV.replace("north", ",t,t,t,t\nnorth") + "\nSource: us,2024\n",
    "total row": YEARS_CSV + "Total,6.5,2.5,10.5,12.5\n",
    "total column": "region,2019,2020,2021,2022,Sum\nnorth,1.5,2.5,3.5,4.5,12\nsouth,5,,7,8,20\n",
    "repeated header": YEARS_CSV.replace("south", "region,2019,2020,2021,2022\nsouth"),
    "row without values": YEARS_CSV.replace("south", "east,,,,\nsouth"),
    "newest first": "region,2022,2021,2020,2019\nnorth,4.5,3.5,2.5,1.5\nsouth,8,7,,5\n",
    "DataFrame": pd.DataFrame(EXPECTED_VALUES, ["north", "south"], range(2019, 2023)),
}


@pytest.mark.parametrize("source", VARIANTS.values(), ids=VARIANTS)
def test_export_variant_reads_like_clean_csv(read, source):
    dataset = read(source)
    assert dataset.ids == ("north", "south")
    assert_array_equal(dataset.values[..., 0], EXPECTED_VALUES)
    assert str(dataset.times[0, 0]).startswith("2019-01-01")


def test_series_may_start_after_many_empty_columns(read):
    frame = pd.DataFrame(np.nan, ["north", "south"], range(1960, 2023))
    frame.iloc[:, -4:] = EXPECTED_VALUES
    assert_array_equal(read(frame.to_csv()).values[..., 0], EXPECTED_VALUES)


def test_id_is_the_fewest_columns_that_distinguish_rows(read):
    text = "name,code,measure,2020,2021,2022\nAa,A,in,1,2,3\nAa,A,out,4,5,6\nBb,B,in,7,8,9\n"
    assert read(text).ids == ("Aa/in", "Aa/out", "Bb/in")
    assert read(text, id="code,measure").ids == ("A/in", "A/out", "B/in")
    assert_array_equal(read(text, id="code", duplicates="sum").values[0, :, 0], [5, 7, 9])
    with pytest.raises(InputError, match="code"):
        read(text, id="cod")


def test_numeric_ids_need_the_id_flag(read):
    text = YEARS_CSV.replace("north", "7").replace("south", "12")
    with pytest.raises(InputError, match=r"2019 to 2022, but no column of text.*--id.*--target"):
        read(text)
    assert read(text, id="region").ids == ("7", "12")


def test_empty_cells_are_absent_rows(read):
    assert_array_equal(read(YEARS_CSV, absent_rows="zero").values[1, :, 0], [5, 0, 7, 8])


@pytest.mark.parametrize(
    "frame",
    [
        MONTH_GRID.assign(**{"J-D": 1.25, "DJF": 2.25}),
        MONTH_GRID.rename_axis(None),
        MONTH_GRID[::-1],
        MONTH_GRID.T,
        MONTH_GRID.T.set_axis(pd.Index(range(1, 13), name="month")),
    ],
    ids=["aggregates", "unnamed year", "newest first", "months down", "month numbers down"],
)
def test_grid_of_years_and_months_is_one_series(read, frame):
    dataset = read(frame.to_csv())
    assert_array_equal(dataset.values.ravel(), np.arange(36) + 0.5)
    assert_array_equal(dataset.times[0], pd.date_range("2020-01", periods=36, freq="MS"))


def test_year_in_title_does_not_replace_year_column(read):
    dataset = read("Updated,2024\n" + MONTH_GRID.to_csv())
    assert_array_equal(dataset.times[0], pd.date_range("2020-01", periods=36, freq="MS"))


def test_months_across_from_july_are_fiscal_years(read):
    dataset = read(MONTH_GRID.set_axis(np.roll(MONTH_NAMES, 6), axis=1).to_csv())
    assert_array_equal(dataset.values.ravel(), np.arange(36) + 0.5)
    assert_array_equal(dataset.times[0], pd.date_range("2020-07", periods=36, freq="MS"))


def test_quarters_across_with_ids_and_asterisks(read):
    text = "site,Year,Q1,Q2,Q3,Q4\na,2020,1,2,3,4\nb,2020,6,7,8,9\na,2021,5,***,***,***\n"
    assert_array_equal(read(text).values[..., 0], [[1, 2, 3, 4, 5], [6, 7, 8, 9, np.nan]])


def test_yearly_totals_among_months_are_ignored(read):
    dataset = read("sku,2020-11,2020-12,2020,2021-01\na,1,2,3,4\n")
    assert_array_equal(dataset.values.ravel(), [1, 2, 4])
    assert "Ignored: 2020." in dataset.notes


@pytest.mark.parametrize(("target", "expected"), [("Feb", [1.5, 13.5, 25.5]), ("value", [7, 8, 9])])
def test_naming_a_column_as_target_keeps_the_rows(read, target, expected):
    text = MONTH_GRID.assign(value=[7, 8, 9]).to_csv()
    assert_array_equal(read(text, target=target).values.ravel(), expected)
    assert read(text).targets == ("value 2",)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (YEARS_CSV.replace("3.5", "soon"), "line 2, column 2021: 'soon' in value"),
        (YEARS_CSV.replace("2022", "2021"), "repeats the time of north"),
        (YEARS_CSV.replace("south", "north"), "line 3, column 2019: this repeats the time"),
        (YEARS_CSV.replace("south", ""), "line 3, column 2019: region is empty"),
        ("id,d_1,d_2,dd3,d_4\n" + BODY, "dd3 among them is neither a period nor a total"),
        ("region,Jan,Feb,Mar,Apr\n" + BODY, "months across.*one column named year"),
        ("site,sensor_1,sensor_2,sensor_3,sensor_4\n" + BODY, "four numeric columns"),
        ("date,t1,t2,t3\n2020-01-01,1,2,3\n2020-01-02,4,5,6\n", "three numeric columns"),
        ("year,M1,M2,M3\n2020,1,2,3\n2021,4,5,6\n", "three numeric columns"),
        ("east,1,2,3,4\n" + BODY, "four numeric columns"),
    ],
)
def test_ambiguous_or_invalid_table_error_names_cause(read, text, message):
    with pytest.raises(InputError, match=message):
        read(text)


def test_resolved_suite_reproduces_run(working_directory):
    MONTH_GRID.to_csv("grid.csv.gz")
    first = benchmarks.run(data="grid.csv.gz", horizon=2, models=["naive"], jobs=1, quiet=True)
    second = benchmarks.run(suite="results/grid/suite.toml", jobs=1, quiet=True, name="again")
    pd.testing.assert_frame_equal(second.forecasts, first.forecasts)
