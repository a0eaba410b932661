import numpy as np
import pytest
from numpy.testing import assert_array_equal

from benchmarks.data.time_index import format_iso_times
from benchmarks.errors import InputError

HEADER = "date,sales\n"
BODY = "2020-01-01,1.5\n2020-02-01,2.5\n2020-03-01,3.5\n2020-04-01,4.5\n"
CLEAN_CSV = HEADER + BODY
EXPORT_VARIANTS = {
    "semicolons and decimal commas": CLEAN_CSV.replace(",", ";").replace(".", ","),
    "tabs": CLEAN_CSV.replace(",", "\t"),
    "pipes": CLEAN_CSV.replace(",", "|"),
    "padding": CLEAN_CSV.replace(",", " ,  "),
    "Windows line endings": CLEAN_CSV.replace("\n", "\r\n"),
    "old Mac line endings": CLEAN_CSV.replace("\n", "\r"),
    "byte-order mark": CLEAN_CSV.encode("utf-8-sig"),
    "UTF-16": CLEAN_CSV.encode("utf-16"),
    "blank rows": CLEAN_CSV.replace("\n", "\n,\n\n"),
    "blank columns": "".join(f",{line},,\n" for line in CLEAN_CSV.splitlines()),
    "title": "Sales, all shops\n2020\n\n" + CLEAN_CSV,
    "metadata": "Exported,2024-05-06\nRows,4\n" + CLEAN_CSV,
    "separator line": "sep=;\n" + CLEAN_CSV.replace(",", ";"),
    "units row": HEADER + "yyyy-mm-dd,EUR\n" + BODY,
    "ticker rows": "Price,sales\nTicker,XYZ\nDate,\n" + BODY,
    "comments": "# by shop\n" + CLEAN_CSV.replace("2020-03", "# checked\n2020-03"),
    "commented header": "# " + CLEAN_CSV,
    "total and source": CLEAN_CSV + "Total,12\n\nSource: head office\n",
    "repeated header": CLEAN_CSV.replace("2020-03", HEADER + "2020-03"),
    "newest first": HEADER + "".join(reversed(BODY.splitlines(keepends=True))),
    "index column": ","
    + HEADER
    + "".join(f"{index},{row}\n" for index, row in enumerate(BODY.split())),
}


@pytest.mark.parametrize("content", EXPORT_VARIANTS.values(), ids=EXPORT_VARIANTS)
def test_export_variant_reads_like_clean_csv(read, content):
    dataset = read(content)
    assert dataset.targets == ("sales",)
    assert_array_equal(dataset.values.ravel(), [1.5, 2.5, 3.5, 4.5])
    assert list(format_iso_times(dataset.times[0])) == [
        f"2020-0{month}-01" for month in range(1, 5)
    ]


def test_spaces_are_delimiters_in_txt_file(read):
    dataset = read("  year   flow\n  1871   1120\n  1872    963\n  1873   1210\n", "nile.txt")
    assert dataset.frequency.label == "yearly"
    assert_array_equal(dataset.values.ravel(), [1120, 963, 1210])


@pytest.mark.parametrize("content", ["3.5\n4\n\n6\n7\n", "level\n3,5\n4\n\n6\n7\n"])
def test_single_column_has_numbered_steps_and_blank_lines_as_gaps(read, content):
    dataset = read(content)
    assert_array_equal(dataset.values.ravel(), [3.5, 4, np.nan, 6, 7])
    assert_array_equal(dataset.times[0], [1, 2, 3, 4, 5])


def test_numeric_first_row_is_header_if_it_matches_targets(read):
    dataset = read("701,702\n1,5\n2,6\n3,7\n", time=(), target=["702", "701"])
    assert_array_equal(dataset.values[0], [[5, 1], [6, 2], [7, 3]])


def test_second_header_row_disambiguates_duplicate_names(read):
    text = "Price,Close,Close\nTicker,A,B\nDate,,\n2020-01-01,1,5\n2020-01-02,2,6\n"
    assert_array_equal(read(text, target="Close B").values.ravel(), [5, 6])


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "data.csv is empty"),
        (HEADER, "no rows of numbers"),
        (CLEAN_CSV.replace("1.5", "see note"), "line 2: 'see note'"),
        (CLEAN_CSV.replace("4.5", "see note"), "line 5: 'see note'"),
        (CLEAN_CSV.replace("2020-01-01", "soon"), "line 2: 'soon'"),
        (CLEAN_CSV.replace("2020-04-01", "soon"), "line 5: 'soon'"),
        (CLEAN_CSV.replace("2020-02-01", ""), "line 3: date is empty"),
        (CLEAN_CSV.replace("2.5", "1,002.5"), "line 3: there are 3 cells"),
        (CLEAN_CSV.replace("2.5", '"2.5'), "line 3: a quote is opened"),
        ("date,a,b\n2020-01-01,1,2\n2020-01-02,3,4\n", "two numeric columns: a and b.*--target"),
        ("a,b,y\n2020-01-01,2020-01-02,1\n2020-01-02,2020-01-03,2\n", "dates: a and b.*--time"),
        ("shop,y\na,1\na,2\na,3\nb,4\nb,5\nb,6\n", "--id shop"),
    ],
)
def test_invalid_table_error_names_line_or_flag(read, content, message):
    with pytest.raises(InputError, match=message):
        read(content)
