import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from benchmarks.data.reading.formats.dataframe import convert_dataframe
from benchmarks.data.reading.formats.loader import READERS
from benchmarks.errors import InputError


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.xlsx", "not a workbook", "a.xlsx cannot be opened"),
        ("a.parquet", "not Parquet", "a.parquet cannot be opened"),
        ("a.7z", "compressed", "a.7z is a .7z file. Extract it"),
        ("a.csv", bytes(range(256)), "a.csv is neither Unicode nor Windows-1252 text"),
        ("a.csv", "y\n1\n2\0\n", "line 3 has a NUL byte"),
    ],
)
def test_unreadable_file_is_rejected(read, name, content, message):
    with pytest.raises(InputError, match=message):
        read(content, name)


def test_missing_file_error_names_path(read, tmp_path):
    with pytest.raises(InputError, match=r"no file or directory .*absent\.csv"):
        read(tmp_path / "absent.csv")


def test_sheet_option_is_rejected_for_text_file(read):
    with pytest.raises(InputError, match=r"data\.csv is not a workbook.*--sheet"):
        read("y\n1\n2\n", sheet="Sales")


def test_unlisted_suffix_is_read_as_text_but_skipped_in_directory(read, tmp_path):
    assert_array_equal(read("y\n5\n7\n", "data.log").values.ravel(), [5, 7])
    with pytest.raises(InputError, match="has no CSV, text, Excel or Parquet files"):
        read(tmp_path)


def test_entry_in_readers_adds_format_for_files_and_directories(read, tmp_path, monkeypatch):
    def read_jsonl_table(path, options):
        return convert_dataframe(pd.read_json(path, lines=True), path.name)

    monkeypatch.setitem(READERS, ".jsonl", read_jsonl_table)
    assert_array_equal(read('{"y": 5}\n{"y": 7}\n', "data.jsonl").values.ravel(), [5, 7])
    assert_array_equal(read(tmp_path).values.ravel(), [5, 7])
