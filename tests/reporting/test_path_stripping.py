import pytest

from benchmarks.reporting.path_stripping import strip_directories


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("cannot open /home/me/data/a.csv today", "cannot open a.csv today"),
        (r"'C:\Users\Me Too\a.csv' is gone", "'a.csv' is gone"),
        (
            "%d/%m/%Y, km/h, 1 / 2 and https://a.org/b/c",
            "%d/%m/%Y, km/h, 1 / 2 and https://a.org/b/c",
        ),
    ],
)
def test_strip_directories_changes_only_absolute_paths(text, expected):
    assert strip_directories(text) == expected
