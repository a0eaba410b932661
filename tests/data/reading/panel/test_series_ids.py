"""Ids that are made of several columns."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

import benchmarks
from benchmarks.cli.main import main
from benchmarks.data.reading import read_external_forecasts
from benchmarks.errors import InputError

MONTHS = pd.date_range("2020-01-01", periods=12, freq="MS")
KEYS = pd.MultiIndex.from_product([[1, 2], ["jam", "tea"], MONTHS], names=["store", "item", "date"])
SALES = pd.DataFrame({"units": np.arange(48.0)}, KEYS).reset_index()
EXPECTED_IDS = ("1/jam", "1/tea", "2/jam", "2/tea")


@pytest.mark.parametrize("id_option", ["store,item", "Store, ITEM", ["store", "item"]])
def test_id_is_the_values_joined_by_slashes(read, id_option):
    dataset = read(SALES.sample(frac=1, random_state=0).to_csv(index=False), id=id_option)
    assert dataset.ids == EXPECTED_IDS
    assert_array_equal(dataset.values.ravel(), np.arange(48))


def test_slashes_and_backslashes_in_values_do_not_merge_series(read):
    pairs = [("a/b", "c"), ("a", "b/c"), ("a\\", "b/c"), ("a/b\\", "c")]
    frame = SALES.assign(**dict(zip(["store", "item"], np.repeat(pairs, 12, 0).T, strict=True)))
    dataset = read(frame, id="store,item")
    assert dict(zip(dataset.ids, dataset.values[:, 0, 0], strict=True)) == {
        r"a\/b/c": 0,
        r"a/b\/c": 12,
        r"a\\/b\/c": 24,
        r"a\/b\\/c": 36,
    }


def test_slash_in_single_id_column_is_not_escaped(read):
    assert read(SALES[:12].assign(item="EUR/USD"), id="item", target="units").ids == ("EUR/USD",)


def test_gap_in_id_column_exits_with_one_line(working_directory, capsys):
    SALES.assign(item=SALES["item"].mask(SALES.index == 5)).to_csv("sales.csv", index=False)
    assert main(["inspect", "sales.csv", "--id", "store,item"]) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert "line 7: item is empty" in line


@pytest.mark.parametrize(
    ("flag", "expected_id"), [("store, item", "x1jam"), ('"store, item",item', "x1jam/jam")]
)
def test_id_flag_accepts_column_name_with_comma(working_directory, capsys, flag, expected_id):
    labels = "x" + SALES["store"].astype(str) + SALES["item"]
    SALES.assign(**{"store, item": labels}).to_csv("sales.csv", index=False)
    assert main(["inspect", "sales.csv", "--id", flag, "--target", "units", "--csv"]) == 0
    assert capsys.readouterr().out.splitlines()[1].startswith(f"{expected_id},2020-01-01,")


def test_repeated_times_error_suggests_minimal_id_columns(read):
    frame = SALES.assign(store="s" + SALES["store"].astype(str), kind=SALES["item"] + " products")
    with pytest.raises(InputError, match="pass --id store,item;"):
        read(frame)


@pytest.mark.parametrize("value", ["'store,item'", "['store', 'item']"])
def test_suite_key_takes_several_id_columns(working_directory, value):
    SALES.to_csv("sales.csv", index=False)
    Path("sales.toml").write_text(f"data = 'sales.csv'\nhorizon = 2\nid = {value}")
    result = benchmarks.run(suite="sales.toml", models=["naive"], jobs=1, quiet=True)
    assert tuple(result.forecasts["id"].unique()) == EXPECTED_IDS


@pytest.mark.parametrize("id_columns", [["item", "store"], ["id"], ["id", "store"]])
def test_future_data_is_matched_by_id_columns_or_whole_id(read, id_columns):
    frame = SALES.assign(price=np.arange(48) % 5, id=np.repeat(EXPECTED_IDS, 12))
    future = frame[frame["date"] == MONTHS[-1]][::-1][[*id_columns, "date", "price"]]
    dataset = read(
        frame[frame["date"] < MONTHS[-1]],
        id="store,item",
        future="price",
        future_step_count=1,
        future_data=future,
    )
    assert_array_equal(dataset.known[:, -1, 0], [1, 3, 0, 2])


def test_future_data_with_some_id_columns_is_rejected(read):
    frame = SALES.assign(price=np.arange(48) % 5)
    with pytest.raises(InputError, match="has only store of the id columns store and item"):
        read(frame, id="store,item", future="price", future_data=frame.drop(columns="item"))


@pytest.mark.parametrize("id_columns", [["item", "store"], ["unique_id"], ["unique_id", "store"]])
def test_external_forecasts_are_matched_by_id_columns_or_whole_id(read, id_columns):
    frame = SALES.assign(unique_id=np.repeat(EXPECTED_IDS, 12), ds=SALES["date"], cutoff=MONTHS[-2])
    table = frame[frame["date"] == MONTHS[-1]][::-1][[*id_columns, "ds", "cutoff", "units"]]
    external = read_external_forecasts(table, read(SALES, id="store,item"))
    assert list(external.forecasts) == [("units", None)]
    assert_array_equal(external.forecasts["units", None][0].ravel(), [11, 23, 35, 47])
