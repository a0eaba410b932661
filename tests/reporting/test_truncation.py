import pytest

from benchmarks.reporting.truncation import abbreviate_name, truncate_middle


@pytest.mark.parametrize(
    "names",
    [
        [f"{'warehouse ' * 5}{number}{' aisle' * 9}" for number in (1, 2, 11, 12)],
        [f"{'a' * 30}{first}{'b' * 30}{second}{'c' * 30}" for first in "xy" for second in "xy"],
        ["a" * length for length in (24, 50, 51, 52)],
        [f"{'東' * 20}{city}{'京' * 20}" for city in "北南"],
    ],
)
def test_abbreviated_names_are_distinct_and_short(names):
    labels = {abbreviate_name(name, names, 24) for name in names}
    assert len(labels) == len(names)
    assert max(map(len, labels)) <= 24


def test_abbreviation_keeps_the_part_that_differs():
    names = [f"{'warehouse ' * 5}{city}{' aisle' * 9}" for city in ("Oslo", "Rome")]
    assert "Rome" in abbreviate_name(names[1], names, 24)


@pytest.mark.parametrize(
    ("text", "expected"), [("abcde", "abcde"), ("abcdefgh", "ab…gh"), ("a\nb", "a\\nb")]
)
def test_truncate_middle_keeps_both_ends_and_escapes_controls(text, expected):
    assert truncate_middle(text, max_length=5) == expected
