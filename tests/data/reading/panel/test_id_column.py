"""Inference of the id column, in a file and in a directory."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from benchmarks.errors import InputError

MONTHS = pd.date_range("2020-01-01", periods=24, freq="MS")
PANEL = pd.DataFrame(
    {"date": MONTHS.repeat(2), "region": ["north", "south"] * 24, "sales": np.arange(48.0)}
)
EXPECTED_VALUES = np.arange(48.0).reshape(24, 2).T


def add_duplicate(frame):
    return pd.concat([frame, frame[7:8]], ignore_index=True)


def test_duplicate_in_panel_is_reported_for_its_series(read):
    with pytest.raises(InputError, match=r"line 50.*of south on line 9.*2020-04-01"):
        read(add_duplicate(PANEL).to_csv(index=False))


@pytest.mark.parametrize("method", ["first", "last", "mean"])
@pytest.mark.parametrize("frame", [PANEL, add_duplicate(PANEL), pd.concat([PANEL, PANEL])])
def test_duplicates_option_keeps_every_series(read, frame, method):
    dataset = read(frame, duplicates=method)
    assert dataset.ids == ("north", "south")
    assert_array_equal(dataset.values[..., 0], EXPECTED_VALUES)


def test_sum_merges_within_series_unless_id_is_empty(read):
    assert read(add_duplicate(PANEL), duplicates="sum").values[1, 3, 0] == 14
    totals = read(PANEL, duplicates="sum", id="").values.ravel()
    assert_array_equal(totals, EXPECTED_VALUES.sum(axis=0))


def test_sum_of_transaction_log_does_not_split_by_customer(read):
    customers = [f"customer {index % 16}" for index in range(48)]
    dataset = read(PANEL.assign(region=customers), duplicates="sum")
    assert_array_equal(dataset.values.ravel(), EXPECTED_VALUES.sum(axis=0))


@pytest.mark.parametrize(
    ("frame", "column_names"),
    [
        (PANEL.assign(region=[1, 2] * 24), "region"),
        (pd.concat([PANEL.assign(item="a"), PANEL.assign(item="b")]), "region and item"),
    ],
)
def test_lossy_merge_of_possible_series_is_rejected(read, frame, column_names):
    with pytest.raises(InputError, match=f"{column_names} could identify several series.*--id"):
        read(frame, target="sales", duplicates="last")


@pytest.mark.parametrize(
    "name_format",
    ["part-{:05}-3f2a.snappy.parquet", "part.{}.parquet", "{:08}.parquet", "sales_202{}.parquet"],
)
def test_partition_files_are_one_table(read, tmp_path, name_format):
    north = PANEL[PANEL["region"] == "north"].drop(columns="region")
    for name, frame, expected in (
        ("panel", PANEL.sample(frac=1, random_state=0), EXPECTED_VALUES),
        ("single", north, EXPECTED_VALUES[:1]),
    ):
        (directory := tmp_path / name).mkdir()
        for index, partition in enumerate([frame[:7], frame[7:20], frame[20:], frame[:0]]):
            partition.to_parquet(directory / name_format.format(index), index=False)
        assert_array_equal(read(directory).values[..., 0], expected)


def test_partitions_without_time_column_are_in_numeric_order(read, tmp_path):
    for index in range(12):
        pd.DataFrame({"y": [index + 0.5]}).to_parquet(tmp_path / f"part.{index}.parquet")
    assert_array_equal(read(tmp_path).values.ravel(), np.arange(12) + 0.5)


def test_hive_partition_key_is_a_column(read, tmp_path):
    PANEL.to_parquet(tmp_path / "sales", partition_cols=["region"], index=False)
    dataset = read(tmp_path / "sales")
    assert dataset.ids == ("north", "south")
    assert_array_equal(dataset.values[..., 0], EXPECTED_VALUES)


@pytest.mark.parametrize(
    ("stems", "offset"), [(("part-1", "part-2"), 0), (("north_2020", "south_2021"), 12)]
)
def test_files_of_separate_series_keep_their_stems_as_ids(read, tmp_path, stems, offset):
    for stem, start in zip(stems, (0, offset), strict=True):
        frame = pd.DataFrame({"date": MONTHS[start : start + 12], "y": 1.5})
        frame.to_parquet(tmp_path / f"{stem}.parquet")
    assert read(tmp_path).ids == stems
