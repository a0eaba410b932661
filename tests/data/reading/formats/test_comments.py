import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

MONTHS = pd.date_range("2015-01-01", periods=14, freq="MS")
VALUES = np.arange(14) + 0.5
COMMENTS = [
    '# Station record\n#\n# Means of a "hill top, free to use; or not\n#      monthly\n',
    "# three plain words\n",
    "# Source: a survey, revised, twice\n",
    "#Exported by the station logger\n",
    "% Means of a hill top, in ppm\n",
    "; Monthly station means\n",
    "# A long licence text, repeated\n" * 600,
]


def make_rows(delimiter):
    return "".join(
        delimiter.join(map(str, [time.year, time.month, value])) + "\n"
        for time, value in zip(MONTHS, VALUES, strict=True)
    )


@pytest.mark.parametrize("comment", COMMENTS, ids=range(len(COMMENTS)))
@pytest.mark.parametrize("delimiter", ["  ", ",", "\t"])
@pytest.mark.parametrize("header_prefix", [None, "", "# ", "#"])
def test_comment_is_not_read_as_header(read, comment, delimiter, header_prefix):
    header = delimiter.join(["year", "month", "ppm\n"])
    header = "" if header_prefix is None else header_prefix + header
    dataset = read(comment + header + make_rows(delimiter) + "# end of the record\n", "data.txt")
    assert dataset.targets == ("ppm" if header else "column 3",)
    assert_array_equal(dataset.times[0], MONTHS)
    assert_array_equal(dataset.values.ravel(), VALUES)


def test_comment_in_single_column_is_neither_header_nor_gap(read):
    dataset = read("# Readings of the north gauge\n1.5\n# recalibrated\n2.5\n3.5\n")
    assert dataset.targets == ("column 1",)
    assert_array_equal(dataset.values.ravel(), [1.5, 2.5, 3.5])


@pytest.mark.parametrize("ids", [("#1", "#2"), ("# 1", "# 2"), ("#go", "#rust")])
def test_id_that_starts_with_marker_is_data(read, ids):
    rows = [f"{name},2020-01-0{day},{day}\n" for name in ids for day in (1, 2, 3)]
    assert read("id,date,y\n" + "".join(rows)).ids == ids


def test_marker_inside_quoted_cell_is_data(read):
    text = 'date,remark,y\n2020-01-01,"one\n# two",1\n2020-01-02,,2\n2020-01-03,,3\n'
    assert_array_equal(read(text).values.ravel(), [1, 2, 3])


def test_commented_header_below_metadata_is_kept(read):
    text = "Exported,2024\n# date,sales\n2020-01-01,1\n2020-01-02,2\n2020-01-03,3\n"
    assert read(text).targets == ("sales",)


def test_number_sign_is_kept_in_count_column_name(read):
    frame = pd.DataFrame({"date": MONTHS, "# of orders": VALUES})
    assert read(frame.to_csv(index=False)).targets == ("# of orders",)


def test_leading_semicolon_delimiter_is_not_comment_marker(read):
    dataset = read("; ppm\n2020-01-01; 1\n2020-01-02; 2\n2020-01-03; 3\n")
    assert dataset.targets == ("ppm",)


def test_semicolon_comments_are_skipped_without_other_markers(read):
    dataset = read("; Monthly station means\n; year month ppm\n" + make_rows(" "), "data.txt")
    assert dataset.targets == ("ppm",)
    assert_array_equal(dataset.times[0], MONTHS)
