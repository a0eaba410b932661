import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

import benchmarks
from benchmarks.errors import InputError

HOURS = pd.date_range("2021-03-20", "2021-04-05", freq="h")
DAYS = pd.date_range("2019-01-01", "2021-06-30")


def make_frame(times):
    rng = np.random.default_rng(0)
    return pd.DataFrame(
        {"date": times, "y": rng.normal(50, 5, len(times)), "price": rng.uniform(1, 2, len(times))}
    )


@pytest.mark.parametrize(
    ("times", "end", "expected"),
    [
        (HOURS, "2021-03-25", "2021-03-25T23"),
        (HOURS, "2021-03-25 00:00", "2021-03-25T00"),
        (HOURS, "2021-03-25T10:30", "2021-03-25T10"),
        (HOURS.tz_localize("UTC").tz_convert("Europe/Berlin"), "2021-03-28", "2021-03-28T23"),
        (DAYS, "2020-02-10", "2020-02-10"),
        (DAYS, "20200210", "2020-02-10"),
        (DAYS, "2020-W05", "2020-02-02"),
        (DAYS, "2020-02", "2020-02-29"),
        (DAYS, "2020Q2", "2020-06-30"),
        (DAYS, "2020", "2020-12-31"),
        (DAYS, "2030", "2021-06-30"),
        (DAYS[DAYS.is_month_end], "Mar 2020", "2020-03-31"),
    ],
)
def test_end_includes_its_whole_period(read, times, end, expected):
    dataset = read(make_frame(times), target="y", end=end)
    assert dataset.local_times[0, -1] == np.datetime64(expected)


def test_end_accepts_step_number_and_skips_later_cells(read):
    dataset = read("step,y\n1,5\n2,6\n3,7\n4,8\n5,pending\n", start="2", end="4")
    assert dataset.values.ravel().tolist() == [6, 7, 8]
    assert "--end excludes 1 row." in dataset.notes


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"end": "2018"}, "--end 2018 is before the start of the DataFrame"),
        ({"start": "2021", "end": "2020"}, "--end 2020 is before --start 2021"),
        ({"end": "soon"}, "--end 'soon' is not a time such as 2019-01-01"),
    ],
)
def test_invalid_end_is_rejected(read, options, message):
    with pytest.raises(InputError, match=message):
        read(make_frame(DAYS), target="y", **options)


def test_rows_after_end_supply_only_future_covariates(read):
    frame = make_frame(DAYS[:60]).assign(id="a", size="small", event=["x", "y"] * 20 + ["z"] * 20)
    frame = frame.astype({"price": object})
    frame.loc[40:, "size"], frame.loc[50, "price"] = "large", "pending"
    frame = pd.concat([frame, frame[45:].assign(id="new")])
    options = {"id": "id", "target": "y", "future": "price,event", "static": "size"}
    expected = read(frame[:40], **options)

    dataset = read(frame, end="2019-02-09", future_step_count=5, **options)

    assert (dataset.ids, dataset.known_labels) == (("a",), expected.known_labels)
    assert "Excluded for having no values: new." in dataset.notes
    assert dataset.static["size"].tolist() == ["small"]
    assert_array_equal(dataset.values, expected.values)
    assert dataset.known[0, :, 0].tolist() == frame["price"][:45].tolist()


def test_forecast_without_future_covariates_suggests_a_valid_end(working_directory):
    frame = make_frame(DAYS[:90])
    options = {"target": "y", "future": "price", "horizon": 7, "models": []}
    with pytest.raises(InputError, match=r"pass --end 2019-03-24\."):
        benchmarks.forecast(frame, **options)

    future = benchmarks.forecast(frame, end="2019-03-24", **options).future

    assert pd.to_datetime(future["time"].unique()).tolist() == DAYS[83:90].tolist()
