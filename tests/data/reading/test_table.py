import numpy as np
import pytest
from numpy.testing import assert_array_equal

from benchmarks.data.reading.table import group_rows, make_column_names, quote_cell
from benchmarks.errors import InputError


def test_resolve_column_prefers_exact_name(read):
    text = "day,Y,y\n1,1,5\n2,2,6\n"
    assert_array_equal(read(text, target="y", time=" DAY ").values.ravel(), [5, 6])


def test_resolve_column_suggests_closest_name(read):
    with pytest.raises(InputError, match=r"--target column 'sails'.*Did you mean 'sales'"):
        read("date,sales\n2020-01-01,1\n2020-01-02,2\n", target="sails")


def test_quote_cell_escapes_only_control_characters():
    assert quote_cell("a\u00a0b\x1b") == "'a\u00a0b\\x1b'"


def test_make_column_names_numbers_blank_and_duplicate_names():
    expected = ["y (column 1)", "column 2", "y (column 3)", "unit price"]
    assert make_column_names(["y", "", "y", "unit\n price"]) == expected


def test_group_rows_keeps_row_order_within_groups():
    assert [rows.tolist() for rows in group_rows(np.array([7, 2, 7, 2, 5]))] == [
        [1, 3],
        [4],
        [0, 2],
    ]
