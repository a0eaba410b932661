import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from numpy.testing import assert_array_equal

from benchmarks.data.reading.formats.dataframe import write_parquet
from benchmarks.data.reading.formats.loader import load_table
from benchmarks.errors import InputError

DAYS = pd.date_range("2020-01-01", periods=6)
MONTHS = pd.date_range("2020-01-01", periods=3, freq="MS")
SALES_FRAME = pd.DataFrame({"month": MONTHS, "sales": [1.234, 987, 0.1 + 0.2]})


def make_categorical_frame(categories):
    return pd.DataFrame({"date": DAYS, "y": np.arange(6.0), "code": pd.Categorical(categories * 2)})


@pytest.mark.parametrize(
    "source",
    [
        SALES_FRAME,
        SALES_FRAME.set_index("month"),
        SALES_FRAME.set_index("month").to_period("M").rename_axis(None),
        SALES_FRAME.set_index("month")["sales"],
        SALES_FRAME.astype(str),
        SALES_FRAME.convert_dtypes(),
        SALES_FRAME.assign(unique_id="a").set_index(["unique_id", "month"]),
        SALES_FRAME.assign(month=MONTHS.date, remark=[1, "two", None]).iloc[::-1],
    ],
)
def test_dataframe_variants_give_same_dataset(read, source):
    dataset = read(source, target="sales")
    assert_array_equal(dataset.values.ravel(), SALES_FRAME["sales"])
    assert_array_equal(dataset.times[0], MONTHS)


def test_parquet_keeps_index_and_full_precision(read, tmp_path):
    SALES_FRAME.set_index("month").to_parquet(tmp_path / "sales.parquet")
    dataset = read(tmp_path / "sales.parquet")
    assert_array_equal(dataset.values.ravel(), SALES_FRAME["sales"])
    assert_array_equal(dataset.times[0], MONTHS)


def test_numeric_and_datetime_columns_keep_their_dtypes():
    frame = pd.DataFrame({"time": DAYS.as_unit("ms"), "count": range(6), "y": np.float32(0.1)})
    types = [column.type for column in load_table(frame).columns.values()]
    assert types == [pa.timestamp("ms"), pa.int64(), pa.float32()]


@pytest.mark.parametrize("categories", [["1", "2", "7"], [1, 2, 7]])
def test_categorical_dtype_survives_parquet_directories_and_filtering(tmp_path, categories):
    frame = make_categorical_frame(categories)
    frame[:3].to_parquet(tmp_path / "part-0.parquet")
    frame[3:].to_parquet(tmp_path / "part-1.parquet")
    for source in frame, tmp_path / "part-0.parquet", tmp_path:
        table = load_table(source)
        assert table.filter_rows(np.arange(len(table)) > 0).categorical == {"code"}


def test_categorical_column_is_not_a_target_candidate(read):
    assert read(make_categorical_frame([1, 2, 7])).targets == ("y",)


def test_write_parquet_round_trips_values_and_categories(tmp_path):
    frame = make_categorical_frame([1, None, 7]).assign(date=DAYS.tz_localize("Asia/Tokyo"))
    expected = load_table(frame.assign(count=pd.array([1, None] * 3), x=np.float32(0.1)))
    write_parquet(expected, tmp_path / "data.parquet")
    table = load_table(tmp_path / "data.parquet")
    assert pa.table(table.columns).to_pydict() == pa.table(expected.columns).to_pydict()
    assert table.categorical == {"code"}


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ({"date": DAYS.where(DAYS.day != 3)}, "row 3: date is empty"),
        ({"y": [1, np.inf, 3, 4, 5, 6]}, "row 2: 'inf' in y is not a finite number"),
        ({"y": DAYS}, "row 1: .* in y has dtype timestamp"),
        ({"store": [1, 1, 1, None, 1, 1]}, "row 4: store is empty"),
    ],
)
def test_invalid_typed_cell_is_reported_with_its_row(read, columns, message):
    frame = pd.DataFrame({"date": DAYS, "store": 1, "y": range(6)} | columns)
    with pytest.raises(InputError, match=message):
        read(frame, time="date", id="store", target="y")
