import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from benchmarks.data.summary import to_long_dataframe
from benchmarks.errors import InputError

PANEL_CSV = "store,month,units\n" + "".join(
    f"{store},2020-{month:02},{value}\n"
    for value, (store, month) in enumerate(
        [("NA", 3), ("NA", 1), ("7", 2), ("7", 3), ("007", 1), ("007", 2), ("007", 3)]
    )
)


@pytest.mark.parametrize("options", [{}, {"id": "store"}])
def test_long_panel_shares_time_axis_and_keeps_ids_as_text(read, options):
    dataset = read(PANEL_CSV, **options)
    assert dataset.ids == ("007", "7", "NA")
    assert_array_equal(dataset.values[..., 0], [[4, 5, 6], [np.nan, 2, 3], [1, np.nan, 0]])


def test_long_dataframe_has_gaps_but_no_leading_missing_values(read):
    table = to_long_dataframe(read(PANEL_CSV))
    assert list(table) == ["id", "time", "units"]
    assert_array_equal(table["units"], [4, 5, 6, 2, 3, 1, np.nan, 0])
    assert_array_equal(read(table).values, read(PANEL_CSV).values)


def test_id_with_two_spellings_is_rejected(read):
    with pytest.raises(InputError, match=r"line 3: the id 'na\.' looks like 'NA'"):
        read(PANEL_CSV.replace("NA,2020-01", "na.,2020-01") + "NA,2020-02,9\n")


def test_ids_are_unicode_normalized(read):
    assert read("id,t,y\ncaf\u00e9,1,5\ncafe\u0301,2,6\ncaf\u00e9,3,7\n").ids == ("café",)


def test_unique_id_ds_y_needs_no_flags(read):
    frame = pd.DataFrame({"unique_id": [10, 10, 2, 2], "ds": [1, 2] * 2, "y": range(4), "x": 0.5})
    dataset = read(frame)
    assert (dataset.ids, dataset.frequency.label) == (("2", "10"), "numbered steps")
    assert_array_equal(dataset.values[..., 0], [[2, 3], [0, 1]])


@pytest.mark.parametrize(
    ("method", "expected"), [("mean", 4), ("sum", 8), ("first", 2), ("last", 6)]
)
def test_duplicate_times_require_duplicates_option(read, method, expected):
    text = "date,y\n2020-01-01,1\n2020-01-02,2\n2020-01-03,3\n2020-01-02,6\n"
    with pytest.raises(InputError, match=r"line 5.*line 3.*2020-01-02.*--id.*--duplicates"):
        read(text)
    assert_array_equal(read(text, duplicates=method).values.ravel(), [1, expected, 3])
