from pathlib import Path

import pytest

from benchmarks.config.suite_file import read_suite
from benchmarks.data.loading import load_dataset
from tests.helpers.data import make_monthly_frame


@pytest.mark.parametrize(
    ("target", "expected"),
    [("a,b", ("a", "b")), ("b, c", ("b, c",)), ('a, "b, c"', ("a", "b, c"))],
)
def test_string_of_columns_is_split_unless_it_names_one(working_directory, target, expected):
    frame = make_monthly_frame()
    frame.assign(**dict.fromkeys(["a", "b", "c", "b, c"], frame["sales"])).to_csv("x.csv")
    Path("x.toml").write_text(f"data = 'x.csv'\ntime = 'month'\ntarget = '{target}'")
    assert load_dataset(read_suite("x.toml").tasks["x"]).targets == expected
