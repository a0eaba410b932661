import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

from benchmarks.config.read_options import ReadOptions
from benchmarks.data.reading import read_dataset
from benchmarks.errors import InputError


def make_csv(cells, delimiter=";"):
    rows = [f'2020-01-{day:02}{delimiter}"{cell}"' for day, cell in enumerate(cells, start=1)]
    return "\n".join([f"date{delimiter}y", *rows])


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["1,234.5", "12"], [1234.5, 12]),
        (["1.234,5", "12"], [1234.5, 12]),
        (["1.234.567", "1.234"], [1234567, 1234]),
        (["1\u202f234,5", "1\u00a0000"], [1234.5, 1000]),
        (["1’234.5", "2'000"], [1234.5, 2000]),
        (["12,34,567.5", "1"], [1234567.5, 1]),
        (["0,125", "1,250"], [0.125, 1.25]),
        (["$1,011.38 ", "-$5.00", "($7.50)", "0"], [1011.38, -5, -7.5, 0]),
        (["5,5 €", "(6,5 €)"], [5.5, -6.5]),
        (["−3", "4-", "+5"], [-3, -4, 5]),
        (["12.5%", "13 %"], [12.5, 13]),
        (["1e-9", "1.5E+12"], [1e-9, 1.5e12]),
        (["1", "NA", ".", "#N/A", "", "2"], [1, np.nan, np.nan, np.nan, np.nan, 2]),
    ],
)
def test_formatted_numbers_are_parsed(read, cells, expected):
    assert_array_equal(read(make_csv(cells)).values.ravel(), expected)


@pytest.mark.parametrize(
    "invalid_cell", ["5k", "inf", "1e999", "1,5", "<5", "1.2.3", "(5", "3-4", "€5"]
)
def test_invalid_number_error_names_line(read, invalid_cell):
    with pytest.raises(InputError, match="line 4"):
        read(make_csv(["$1.5", "$2.5", invalid_cell, "$3.5"]))


@pytest.mark.parametrize(("decimal", "expected"), [(".", [1.234, 987]), (",", [1234, 987])])
def test_ambiguous_decimal_mark_requires_option(read, decimal, expected):
    with pytest.raises(InputError, match=r"line 2: '1\.234'.*--decimal"):
        read(make_csv(["1.234", "987"]))
    assert_array_equal(read(make_csv(["1.234", "987"]), decimal=decimal).values.ravel(), expected)


def test_decimal_mark_is_inferred_from_other_column(read):
    text = "date;y;price\n2020-01-01;1.234;2,5\n2020-01-02;987;3,5\n"
    assert_array_equal(read(text, target="y").values.ravel(), [1234, 987])


def test_comma_delimiter_implies_decimal_point(read):
    assert_array_equal(read(make_csv(["1,234", "987"], ",")).values.ravel(), [1234, 987])
    assert_array_equal(read(make_csv(["1.234", "9.870"], ",")).values.ravel(), [1.234, 9.87])


@settings(derandomize=True, max_examples=25, deadline=None, database=None)
@given(st.lists(st.floats(allow_nan=False, allow_infinity=False), min_size=2, max_size=8))
def test_dataframe_floats_are_read_exactly(values):
    dataset = read_dataset(pd.DataFrame({"y": values}), ReadOptions())
    assert_array_equal(dataset.values.ravel(), values)


def test_value_below_limit_is_half_of_it_with_note(read):
    dataset = read("y\n<1\n<1\n3\n< 0.1\n<1\n")
    assert dataset.values.ravel().tolist() == [0.5, 0.5, 3, 0.05, 0.5]
    assert any("'<1' is 0.5 (4 rows)" in note for note in dataset.notes)
    with pytest.raises(InputError, match="line 3: '<18' in y is not a number"):
        read("y\n20\n<18\n30\n")
