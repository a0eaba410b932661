import pandas as pd
import pytest

from benchmarks.data.reading.panel.time_options import resolve_time_index
from benchmarks.errors import InputError

MONTHS = pd.date_range("2015-01-01", periods=26, freq="MS")


def make_csv(times):
    return "date;y\n" + "".join(f"{time};{index}\n" for index, time in enumerate(times))


def test_start_option_excludes_earlier_rows(read):
    assert read(make_csv(MONTHS), start="2016").values[0, 0, 0] == 12


def test_resolve_time_index_accepts_month_or_step_number(read):
    month_ends = read(make_csv(MONTHS + pd.offsets.MonthEnd()))
    assert resolve_time_index("2015-03", month_ends, "--first-origin") == 2
    assert resolve_time_index("3", read("y\n5\n6\n7\n8\n"), "--first-origin") == 2


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("2021-01-09", "nearest are 2021-01-08 and 2021-01-11"),
        ("2030-01-01", "runs from 2021-01-04"),
        ("soon", "not a time such as 2021-01-04"),
        ("01/02/2021", "not a time such as"),
    ],
)
def test_resolve_time_index_rejects_time_off_axis(read, text, message):
    dataset = read(make_csv(pd.bdate_range("2021-01-04", periods=30)))
    with pytest.raises(InputError, match=f"--first-origin.*{message}"):
        resolve_time_index(text, dataset, "--first-origin")
