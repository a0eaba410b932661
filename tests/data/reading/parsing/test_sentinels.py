import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal


@pytest.mark.parametrize("sentinel", [-9999, -999, -999.9, -99.99, -99, 9999, 999.9, -32768])
@pytest.mark.parametrize("minimum", [-8, 11])
def test_sentinel_is_read_as_missing(read, sentinel, minimum):
    expected = minimum + np.array([0, 7, np.nan, 3, 12, 5])
    frame = pd.DataFrame({"y": np.nan_to_num(expected, nan=sentinel)})
    for source in frame, frame.astype("float32"), frame.to_csv(index=False):
        dataset = read(source)
        assert_array_equal(dataset.values.ravel(), expected)
        assert any("read as missing: 1 row" in note for note in dataset.notes)


def test_several_sentinels_are_masked_in_a_covariate(read):
    frame = pd.DataFrame({"y": range(6), "x": [4, -9999, 6, -999, 5, 7]})
    dataset = read(frame, target="y", past="x")
    assert_array_equal(dataset.past.ravel(), [4, np.nan, 6, np.nan, 5, 7])
    assert sum("in x is far outside" in note for note in dataset.notes) == 2


@pytest.mark.parametrize(
    "values",
    [
        [9500, 9999, 10200, 9800],
        [-1200, -999, 300, -40],
        [-950, -999, -940, -945],
        [3, 99, 5, 4, 99],
        [3, 999, 5, 4],
        [0, 9999, 0, 9999],
        [99, 198, -99, 0, 99, 297, -99, 99],
        [15, -5000, 14, 16],
    ],
)
def test_plausible_value_is_kept(read, values):
    assert_array_equal(read(pd.DataFrame({"y": values})).values.ravel(), values)


def test_price_level_of_one_series_is_kept(read):
    prices = [*[999.99] * 10, *range(20, 30)]
    frame = pd.DataFrame({"id": np.repeat(["a", "b"], 10), "t": [*range(10)] * 2, "y": prices})
    assert_array_equal(read(frame).values.ravel(), prices)


def test_sentinel_is_compared_with_its_own_series(read):
    months = pd.date_range("2017-07-01", periods=36, freq="MS")
    values = np.outer([1, 300], np.arange(36) + 10.5)
    values[:, 4] = 9999
    frame = pd.DataFrame({"id": np.repeat(["a", "b"], 36), "date": [*months] * 2})
    dataset = read(frame.assign(y=values.ravel()))
    assert_array_equal(dataset.values[:, 4, 0], [np.nan, 9999])


def test_repeated_sentinel_is_masked_among_negative_values(read):
    dataset = read(pd.DataFrame({"y": [-35, -99.9, 4, 28, -99.9, -12]}))
    assert_array_equal(dataset.values.ravel(), [-35, np.nan, 4, 28, np.nan, -12])
