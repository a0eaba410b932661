"""The option fields, the flags and the keyword type hints describe the same options."""

import tomllib
from pathlib import Path

import pytest

import benchmarks
from benchmarks.api.options import ReadOptionsDict, RunOptions
from benchmarks.cli.main import build_parser
from benchmarks.config.option_types import FlagGroup, format_flag, iter_options
from benchmarks.config.run_options import TaskFilter
from benchmarks.config.suite import EXECUTION_ONLY_KEYS, Suite, TaskConfig
from tests.helpers.data import make_monthly_frame

OPTIONS = {name: option for name, _, option in iter_options(TaskFilter, Suite, TaskConfig)}
FLAG_OPTIONS = [name for name, option in OPTIONS.items() if option.group]


def test_keyword_hints_match_option_fields():
    read_options = {name for name, option in OPTIONS.items() if option.group is FlagGroup.READING}
    assert RunOptions.__optional_keys__ == OPTIONS.keys()
    assert ReadOptionsDict.__optional_keys__ == read_options


@pytest.mark.parametrize("name", FLAG_OPTIONS)
def test_run_flag_sets_keyword_of_same_name(name):
    option = OPTIONS[name]
    if option.metavar is None:
        values, expected = [], True
    else:
        values, expected = ["a,b"], ["a", "b"] if option.is_list else "a,b"
    parsed = build_parser().parse_args(["run", format_flag(name), *values])
    assert vars(parsed) == {"command": "run", name: expected}


def test_publish_writes_to_published_directories_but_not_to_suite_file(working_directory):
    options = {"horizon": 6, "models": [], "name": "sales", "jobs": 1, "quiet": True}
    result = benchmarks.run(make_monthly_frame(), publish=True, **options)
    assert result.run_directory.path == Path("results/published/sales")
    assert Path("reports/published/sales/index.html").is_file()
    suite_keys = tomllib.loads((result.run_directory.path / "suite.toml").read_text()).keys()
    assert not suite_keys & {"publish", "quiet", *EXECUTION_ONLY_KEYS}
