import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from benchmarks.errors import InputError

NAN = np.nan
SALES_CSV = """date,y,price,sky
2020-01-01,5,1.5,Sun
2020-01-02,7,,rain
2020-01-03,6,2.5,
2020-01-04,,3.5,sun
"""


def test_covariates_keep_gaps_and_text_is_one_hot_encoded(read):
    dataset = read(SALES_CSV, past="price", future="sky", future_step_count=1)
    assert (dataset.targets, dataset.length) == (("y",), 3)
    assert_array_equal(dataset.past.ravel(), [1.5, NAN, 2.5])
    assert_array_equal(dataset.known[0], [[0, 1], [1, 0], [NAN, NAN], [0, 1]])


def test_blank_is_a_category_in_event_column(read):
    frame = pd.DataFrame({"y": range(5), "event": ["", "", "fair", "", ""]})
    assert_array_equal(read(frame, future="event").known[0, :, 1], [0, 0, 1, 0, 0])


def test_category_count_is_limited(read):
    frame = pd.DataFrame({"y": range(99), "word": ["a" * length for length in range(1, 100)]})
    assert read(frame, past="word").past.shape == (1, 99, 20)


def test_missing_future_value_is_rejected(read):
    with pytest.raises(InputError, match=r"no price for 2020-01-05.*--future-data"):
        read(SALES_CSV, future="price", future_step_count=2)


def test_future_data_is_matched_by_id_and_time_without_changing_history(read):
    frame = pd.DataFrame({"unique_id": list("aabb"), "ds": [1, 2] * 2, "y": range(4), "x": 0})
    future = pd.DataFrame({"unique_id": list("baac"), "ds": [3, 3, 2, 3], "x": [8, 9, 7, 6]})
    dataset = read(frame, future="x", future_step_count=1, future_data=future)
    assert_array_equal(dataset.known[..., 0], [[0, 0, 9], [0, 0, 8]])
    shared_dataset = read(
        frame, future="x", future_step_count=1, future_data=pd.DataFrame({"ds": [3], "x": [4]})
    )
    assert_array_equal(shared_dataset.known[:, -1, 0], [4, 4])


def test_ambiguous_future_dates_are_resolved_by_time_axis(read):
    future = pd.DataFrame({"day": ["05/01/2020", "06/01/2020"], "price": [4.5, 5.5]})
    dataset = read(SALES_CSV, future="price", future_step_count=3, future_data=future)
    assert_array_equal(dataset.known[0, 3:, 0], [3.5, 4.5, 5.5])


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ({"date": ["2020-01-05"], "sky": ["snow"]}, "row 1: 'snow'"),
        ({"date": ["2020-01-05"] * 2, "sky": ["sun", "rain"]}, "row 2: .* second time"),
    ],
)
def test_invalid_future_data_is_rejected(read, rows, message):
    with pytest.raises(InputError, match=message):
        read(
            SALES_CSV, target="y", future="sky", future_step_count=2, future_data=pd.DataFrame(rows)
        )


@pytest.mark.parametrize(
    ("values", "width"),
    [
        (["0"] * 95 + ["a", "a", "a", "b", "c"], 4),
        (["0"] * 99 + ["a"], 2),
        (["1", "2", "3", "X"] * 25, 4),
        (["1", "2", "2a", "2b"] * 25, 4),
        (["0", "1", "NA", "1e3"] * 25, 1),
    ],
)
def test_mixed_codes_are_categories(read, values, width):
    assert read(pd.DataFrame({"y": range(100), "x": values}), past="x").past.shape[2] == width


@pytest.mark.parametrize(
    "values",
    [
        ["0", "1"] * 49 + ["1", "l"],
        [*map(str, range(96)), *["tbd"] * 4],
        ["1.99", "2.49"] * 48 + ["tbd"] * 4,
    ],
)
def test_typo_in_numeric_covariate_is_rejected(read, values):
    with pytest.raises(InputError, match="in x is not a number"):
        read(pd.DataFrame({"y": range(100), "x": values}), past="x")


def test_categorical_dtype_of_digits_is_one_hot_encoded(read):
    frame = pd.DataFrame({"y": range(3), "x": pd.Categorical(["1", "2", "7"])})
    assert_array_equal(read(frame, past="x").past[0], np.eye(3))
