"""Published scores and task groups under options that do or do not change the protocol."""

from pathlib import Path

import pytest

from benchmarks import InputError
from benchmarks.api.options import build_suite
from benchmarks.config.suite_file import find_built_in_suites, read_suite, write_suite

SUITE = """
data = "sales.csv"
[tasks.a]
horizon = [3, 6]
[task_groups.G]
tasks = "a"
aggregate = "mean"
[[published]]
source = "A paper"
metric = "mae"
scores.Rival = { a-3 = 1.0, G = 2.0 }
"""


def list_published_keys(suite):
    return {key for table in suite.published for row in table.scores.values() for key in row}


@pytest.mark.parametrize("name", find_built_in_suites())
def test_built_in_suite_keeps_all_its_published_scores(name):
    assert build_suite(None, name, {}).published == read_suite(name).published


@pytest.mark.parametrize(
    "options",
    [{"origins": 20}, {"seeds": 1, "metric": "mae"}, {"refit_every": 5}, {"lower_bound": "none"}],
)
def test_options_outside_protocol_keep_published_scores(options):
    suite = build_suite(None, "electricity-prices", options)
    assert list_published_keys(suite) == {*suite.tasks, "EPF"}
    assert "omitted" not in suite.tasks["epf_be"].note


@pytest.mark.parametrize(
    ("key", "value"),
    [
        *(("validation", True), ("origins", 19), ("horizon", 12), ("gap", 1), ("season", 168)),
        *(("end", "2016-01-01"), ("future", []), ("standardize", True), ("step", 1)),
    ],
)
def test_changed_protocol_replaces_published_scores_with_note(key, value):
    suite = build_suite(None, "electricity-prices", {key: value})
    assert suite.published == ()
    assert suite.tasks["epf_be"].note.endswith(f"the protocol differs in --{key}.")
    assert suite.task_groups["EPF"].aggregate == "geometric-mean"


def test_subset_of_tasks_keeps_their_scores_but_no_aggregate():
    suite = build_suite(None, "competitions", {"tasks": ["m3-yearly", "m3-other"]})
    assert list_published_keys(suite) == {"m3-yearly", "m3-other"}
    assert {name: group.aggregate for name, group in suite.task_groups.items()} == {"M3": "none"}


@pytest.mark.parametrize(
    ("horizon", "expected"), [(192, {"etth1": 0.404}), ([48, 192], {"etth1-192": 0.404})]
)
def test_published_scores_follow_their_horizon(horizon, expected):
    suite = build_suite(None, "long-horizon", {"tasks": ["etth1"], "horizon": horizon})
    assert suite.published[0].scores["FITS"] == expected
    noted_tasks = {name for name, task in suite.tasks.items() if "omitted" in task.note}
    assert noted_tasks == suite.tasks.keys() - expected.keys()


def test_validation_key_of_suite_file_drops_published_scores(working_directory):
    Path("s.toml").write_text("validation = true" + SUITE)
    assert build_suite(None, "s.toml", {}).published == ()


@pytest.mark.parametrize("options", [{}, {"tasks": ["a-3"]}, {"validation": True}])
def test_resolved_suite_has_same_scores_groups_and_notes(working_directory, options):
    Path("s.toml").write_text(SUITE)
    expected = build_suite(None, "s.toml", options)
    write_suite(expected, Path("resolved.toml"), Path())
    assert build_suite(None, "resolved.toml", {}) == expected


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("a-3 =", "a-4 =", "Unknown task 'a-4' in the published scores of suite s"),
        ('aggregate = "mean"', "", "Unknown task 'G'"),
        ('"mae"', '"mea"', "Unknown metric 'mea'"),
        ('aggregate = "mean"', 'aggregate = "mean"\nmetrics = "x"', "Unknown metric 'x'"),
        ('"mean"', '"sum"', "task_groups.G.aggregate is 'sum'"),
        ('tasks = "a"', 'tasks = "b"', "Unknown task 'b'"),
        ("groups.G", "groups.a-3", "both a task and a task group named a-3"),
        ('source = "A paper"', "", "published.source is missing"),
        ("source =", "sorce =", "Did you mean 'source'"),
        ("1.0", "nan", "should be a finite number"),
    ],
)
def test_invalid_published_scores_or_groups_are_rejected(working_directory, old, new, message):
    Path("s.toml").write_text(SUITE.replace(old, new))
    with pytest.raises(InputError, match=message):
        build_suite(None, "s.toml", {})
