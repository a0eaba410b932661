"""Format the command that reproduces a run. Reports show it, so it has no absolute paths."""

import csv
import io
import shlex
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from benchmarks.config.option_types import format_flag, iter_options
from benchmarks.config.suite import EXECUTION_ONLY_KEYS, Suite, TaskConfig
from benchmarks.config.suite_file import find_built_in_suites, read_suite
from benchmarks.store.schema import SUITE_FILE
from forecasters.model_source import ModelSource

OMITTED_OPTIONS = EXECUTION_ONLY_KEYS - {"publish"}
OPTIONS_WITHOUT_FLAG = {
    name for name, _, option in iter_options(Suite, TaskConfig) if option.group is None
}


def format_run_command(suite: Suite, source: str | Path | None, options: Mapping[str, Any]) -> str:
    """Return a command with flags if they can express the run, and else with its `suite.toml`.

    `source` and `options` are the suite name or file and the keywords that the caller passed.
    """
    model_names = [*(suite.models or ()), suite.reference or ""]
    has_plugin_file = any(ModelSource.parse(name).path for name in model_names)
    needs_suite_file = (
        str(source) not in find_built_in_suites()
        or has_plugin_file
        or suite.settings != read_suite(str(source)).settings  # a model passed as an object
        or (options.keys() - OMITTED_OPTIONS) & OPTIONS_WITHOUT_FLAG
    )
    if needs_suite_file:
        return _format_command({"suite": Path("results", suite.run_path, SUITE_FILE).as_posix()})
    return _format_command({"suite": source, "seeds": suite.seeds, **options})


def _format_command(options: Mapping[str, Any]) -> str:
    arguments = ["python", "-m", "benchmarks", "run"]
    for name, value in options.items():
        if name in OMITTED_OPTIONS or value is None or value is False:
            continue
        arguments.append(format_flag(name))
        if value is not True:
            arguments.append(_format_value(value))
    return shlex.join(arguments)


def _format_value(value: Any) -> str:
    """Join a list with commas, quoting an item that contains one."""
    if not isinstance(value, list | tuple):
        return str(value)
    text = io.StringIO()
    csv.writer(text, lineterminator="").writerow(value)
    return text.getvalue()
