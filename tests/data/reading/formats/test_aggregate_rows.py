import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from benchmarks.data.reading.formats.loader import load_table
from benchmarks.errors import InputError

MONTHS = pd.date_range("2021-01", periods=24, freq="MS")
YEAR_ROWS = ["2020,90", "2021,91", "2022,92"]
QUARTER_ROWS = [f"{2021 + index // 4} Q{index % 4 + 1},{50 + index}" for index in range(8)]
MONTH_ROWS = [f"{month:%Y %b},{index}".upper() for index, month in enumerate(MONTHS)]
METADATA_ROWS = ["Title,Output", "CDID,AB12", "Unit,%", "Release date,15-02-2023", "Notes,"]


@pytest.mark.parametrize("annual_code", ["M13", "Annual"])
def test_annual_rows_are_excluded_with_note(annual_code):
    table = load_table(pd.DataFrame({"period": ["M12", annual_code, "M01"], "y": [1, 2, 3]}))
    assert table.columns["y"].to_pylist() == [1, 3]
    assert table.notes == (f"'{annual_code}' in period marks an annual aggregate: excluded 1 row.",)


@pytest.mark.parametrize("header", [["period,Output"], METADATA_ROWS])
@pytest.mark.parametrize("order", [1, -1])
def test_finest_frequency_is_read_and_others_are_listed(read, header, order):
    dataset = read("\n".join(header + (YEAR_ROWS + QUARTER_ROWS + MONTH_ROWS)[::order]))
    assert dataset.targets == ("Output",)
    assert_array_equal(dataset.times[0], MONTHS)
    assert_array_equal(dataset.values.ravel(), range(24))
    (note,) = (note for note in dataset.notes if "several frequencies" in note)
    assert "8 quarterly rows" in note
    assert "3 yearly rows" in note


def test_quarters_are_read_if_there_are_no_months(read):
    dataset = read("\n".join(METADATA_ROWS + YEAR_ROWS + QUARTER_ROWS))
    assert_array_equal(dataset.values.ravel(), range(50, 58))


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ([*MONTH_ROWS[:5], "2021,5", *MONTH_ROWS[6:]], "line 7: '2021' in period is not a date"),
        ([*QUARTER_ROWS, "2022 DEC,1"], "line 10: '2022 DEC' in period is not a date"),
        (MONTH_ROWS[:12] + QUARTER_ROWS[4:], "line 14: '2022 Q1' .* later than all monthly rows"),
    ],
)
def test_stray_label_or_change_of_frequency_is_rejected(read, rows, message):
    with pytest.raises(InputError, match=message):
        read("\n".join(["period,y", *rows]))
