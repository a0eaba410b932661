import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from benchmarks.errors import InputError

MONTHS = pd.date_range("2017-07-01", periods=36, freq="MS")
VALUES = np.arange(36) + 10.5


def test_directory_is_panel_with_file_stems_as_ids(read, tmp_path):
    (tmp_path / "north.csv").write_text("date,NORTH\n2020-01-01,1\n2020-01-02,2\n")
    (tmp_path / "south.tsv").write_text("DATE\tSOUTH\n2020-01-02\t3\n2020-01-03\t4\n")
    (tmp_path / "README.txt").write_text("Two shops.")
    dataset = read(tmp_path)
    assert dataset.ids == ("north", "south")
    assert_array_equal(dataset.values[..., 0], [[1, 2, np.nan], [np.nan, 3, 4]])
    (tmp_path / "west.csv").write_text("date,WEST\n2020-01-01,1\n2020-01-02,oops\n")
    with pytest.raises(InputError, match=r"west\.csv, line 3: 'oops'"):
        read(tmp_path)


@pytest.mark.parametrize("stem", ["000{}_part_00", "train-0000{}-of-00003", "sales_{}"])
def test_numbered_parquet_files_are_one_table(read, tmp_path, stem):
    frame = pd.DataFrame({"date": MONTHS, "y": VALUES})
    for index in range(3):
        frame[12 * index : 12 * index + 12].to_parquet(tmp_path / f"{stem.format(index)}.parquet")
    assert_array_equal(read(tmp_path).values.ravel(), VALUES)


def test_numbered_parquet_files_with_shared_times_are_series(read, tmp_path):
    for index in range(2):
        pd.DataFrame({"date": MONTHS, "y": VALUES}).to_parquet(tmp_path / f"store_{index}.parquet")
    assert read(tmp_path).ids == ("store_0", "store_1")


def test_files_with_different_columns_are_rejected(read, tmp_path):
    (tmp_path / "a.csv").write_text("date,y,price\n2020-01-01,1,5\n2020-01-02,2,6\n")
    (tmp_path / "b.csv").write_text("date,y,cost\n2020-01-01,1,5\n2020-01-02,2,6\n")
    with pytest.raises(InputError, match=r"b\.csv has the columns date, y and cost, but a\.csv"):
        read(tmp_path)
