import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from benchmarks.errors import InputError

MONTHS = pd.date_range("2020-01-01", periods=3, freq="MS")
SALES_FRAME = pd.DataFrame({"month": MONTHS, "sales": [1.234, 987, 0.1 + 0.2]})


def test_sheet_option_is_required_only_for_several_data_sheets(read, tmp_path):
    path = tmp_path / "sales.xlsx"
    with pd.ExcelWriter(path) as writer:
        pd.DataFrame({"About": ["Sales by month"]}).to_excel(
            writer, sheet_name="Cover", index=False
        )
        SALES_FRAME.to_excel(writer, sheet_name="North", index=False, startrow=2, startcol=1)
    assert_array_equal(read(path).values.ravel(), [1.234, 987, 0.3])
    with pd.ExcelWriter(path, mode="a") as writer:
        SALES_FRAME.assign(sales=[1, "x", 3]).to_excel(
            writer, sheet_name="South", startrow=2, index=False
        )
    with pytest.raises(InputError, match=r"North and South.*--sheet"):
        read(path)
    with pytest.raises(InputError, match="sheet South, row 5: 'x'"):
        read(path, sheet="south")


@pytest.mark.parametrize("state", ["hidden", "veryHidden"])
def test_hidden_sheet_is_read_only_when_named(read, tmp_path, state):
    path = tmp_path / "sales.xlsx"
    lookup = pd.DataFrame({"day": pd.date_range("2020-01-01", periods=50), "rate": 1.5})
    with pd.ExcelWriter(path) as writer:
        SALES_FRAME.to_excel(writer, sheet_name="Sales", index=False)
        lookup.to_excel(writer, sheet_name="Lookup", index=False)
        writer.sheets["Lookup"].sheet_state = state
    assert read(path).targets == ("sales",)
    assert read(path, sheet="Lookup").targets == ("rate",)
