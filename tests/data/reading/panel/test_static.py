import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from benchmarks.data.summary import format_dataset_summary
from benchmarks.errors import InputError
from tests.helpers.data import make_backtest_task

MONTHS = pd.date_range("2020-01-01", periods=24, freq="MS")


def make_frame(**cells_by_column):
    """Return stores b, a and c. A cell is a store's value, or a list with one for each month."""
    return pd.concat(
        pd.DataFrame(
            {"month": MONTHS, "store": store, "units": np.arange(24.0) + index}
            | {name: cells[index] for name, cells in cells_by_column.items()}
        )
        for index, store in enumerate("bac")
    ).reset_index(drop=True)


def get_static_lists(dataset):
    return {name: values.tolist() for name, values in dataset.static.items()}


@pytest.mark.parametrize("is_csv", [True, False])
def test_static_values_follow_the_order_of_ids(read, is_csv):
    frame = make_frame(region=["NA", "EU", ""], area=[1.5, 20, None], code=["007", "7", "12"])
    source = frame.to_csv(index=False) if is_csv else frame
    dataset = read(source, id="store", static="region,area,code,store")
    assert dataset.ids == ("a", "b", "c")
    assert_array_equal(dataset.static["area"], [20, 1.5, np.nan])
    assert dataset.static["region"].tolist() == ["EU", "NA", ""]
    assert dataset.static["code"].tolist() == ["7", "007", "12"]
    assert dataset.static["store"].tolist() == ["a", "b", "c"]


@pytest.mark.parametrize("static", ["store", "name"])
def test_id_is_inferred_as_static_column_only_if_no_other_qualifies(read, static):
    frame = make_frame(name="xyz") if static == "name" else make_frame()
    assert read(frame, static=static).ids == ("a", "b", "c")


def test_numeric_ids_and_categoricals_are_text(read):
    frame = make_frame(dept_id=[1, 2, 2], tier=[3, 4, 3], floor=[5, 6, 7])
    frame = frame.astype({"tier": "category"})
    dataset = read(frame, id="store,floor", static="dept_id,tier,floor")
    expected = {"dept_id": ["2", "1", "2"], "tier": ["4", "3", "3"], "floor": ["6", "5", "7"]}
    assert get_static_lists(dataset) == expected


def test_empty_cells_take_the_value_of_their_series(read):
    frame = make_frame(
        region=[["", "north"] * 12, "south", "east"], area=[["n/a", "5", "5.0", ""] * 6, "6", "7"]
    )
    dataset = read(frame.to_csv(index=False), id="store", static="region,area")
    assert get_static_lists(dataset) == {"region": ["south", "north", "east"], "area": [6, 5, 7]}


@pytest.mark.parametrize(("first", "second"), [("north", "south"), ("5", "6"), ("007", "7")])
def test_varying_column_is_rejected(read, first, second):
    frame = make_frame(region=[first, [first] * 20 + [second] * 4, first])
    message = f"line 46: .*region varies in series 'a'.*'{second}' here and '{first}' on line 26"
    with pytest.raises(InputError, match=message):
        read(frame.to_csv(index=False), id="store", static="region")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"static": "regoin"}, "--static column.*region"),
        ({"static": "blank"}, "no values in the --static column blank"),
        ({"static": "region", "past": "region"}, "named twice, in --static and --past"),
        ({"static": "units"}, "named twice, in --static and --target"),
    ],
)
def test_invalid_static_option_is_rejected(read, options, message):
    frame = make_frame(region="xyz", blank=[""] * 3)
    with pytest.raises(InputError, match=message):
        read(frame, id="store", target="units", **options)


def test_static_columns_of_time_across_columns(read):
    text = "id,dept,2020-01,2020-02,2020-03,area\nb,food,1,2,3,50\na,toys,4,5,6,70\nc,toys,,8,9,\n"
    dataset = read(text, static="dept,area")
    assert dataset.static["dept"].tolist() == ["toys", "food", "toys"]
    assert_array_equal(dataset.static["area"], [70, 50, np.nan])
    assert any(note.endswith("pass --static dept.") for note in read(text).notes)


def test_static_columns_of_directory(read, tmp_path):
    for store, rows in make_frame(area=[1, 2, 3]).groupby("store"):
        rows.drop(columns="store").to_csv(tmp_path / f"{store}.csv", index=False)
    assert get_static_lists(read(tmp_path, static="area")) == {"area": [2, 1, 3]}


def test_series_that_starts_after_first_origin_does_not_change_dtype():
    frame = make_frame(area=["10", "20", "unknown"])
    frame = frame[(frame["store"] != "c") | (frame["month"] >= MONTHS[-2])]
    task = make_backtest_task(frame, id="store", static="area", horizon=3, origins=1)
    assert task.excluded_ids == ("c",)
    assert get_static_lists(task.get_history(task.origins[0])) == {"area": [20, 10]}


def test_summary_lists_static_columns_and_suggests_unused_ones(read):
    frame = make_frame(region="xyx", area=[1, 2, 3], dept="ppq", unit="uuu", week=[range(24)] * 3)
    summary = format_dataset_summary(read(frame, id="store", target="units", static="region,area"))
    assert "Static     region (text, 2 values) and area (numeric)\n" in summary
    assert "pass --static region,area,dept.\n" in summary
