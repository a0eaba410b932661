"""Read and write suites as TOML files, including the built-in suites."""

import os
import tomllib
from collections.abc import Callable
from pathlib import Path
from typing import Any

import tomli_w

from benchmarks.config.locations import BUNDLED_DIRECTORY, is_local_path
from benchmarks.config.suite import EXECUTION_ONLY_KEYS, Suite, TaskConfig
from benchmarks.config.validation import validate_options
from benchmarks.errors import InputError, make_unknown_name_error
from forecasters.adapters.checkpoints import is_local_checkpoint
from forecasters.model_source import ModelSource

USER_KEYED_SECTIONS = ("tasks", "settings", "ensembles")
TASK_PATH_FIELDS = ("data", "test_data", "forecasts")


def find_built_in_suites() -> dict[str, Path]:
    return {path.stem: path for path in sorted(BUNDLED_DIRECTORY.glob("*.toml"))}


def read_suite(name_or_file: str | Path) -> Suite:
    """Return the validated suite, with relative paths resolved against its file's directory."""
    built_in_files = find_built_in_suites()
    file = built_in_files.get(str(name_or_file), Path(name_or_file))
    if not file.is_file() and file.suffix.lower() != ".toml":
        raise make_unknown_name_error("suite", str(name_or_file), built_in_files)
    try:
        content = tomllib.loads(file.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise InputError(f"Cannot read {file}: {error.strerror}.") from error
    except ValueError as error:
        raise InputError(f"{file} is not valid TOML: {error}.") from error
    fields = {"name": file.stem} | _normalize_keys(content)
    suite = validate_options(Suite, fields, location=file.name)
    if "out" in content:
        suite = suite.model_copy(update={"out": str(file.parent / suite.out)})
    return map_paths(suite, lambda path: str((file.parent / Path(path).expanduser()).resolve()))


def write_suite(suite: Suite, file: Path, base_directory: Path) -> None:
    """Write the keys that affect the results, with paths relative to `base_directory`."""
    base_path = base_directory.resolve()
    suite = map_paths(suite, lambda path: Path(os.path.relpath(path, base_path)).as_posix())
    content = suite.model_dump(exclude={*EXECUTION_ONLY_KEYS, "tasks"})
    content = {
        key: value for key, value in content.items() if value is not None
    }  # TOML has no null
    content["tasks"] = {name: _dump_task(task) for name, task in suite.tasks.items()}
    file.write_text(tomli_w.dumps(content), encoding="utf-8")


def map_paths(suite: Suite, convert_path: Callable[[str], str]) -> Suite:
    """Return `suite` with `convert_path` applied to each data file, plug-in file and checkpoint."""

    def convert_model(model: Any) -> Any:
        source = ModelSource.parse(str(model))
        return str(source.with_location(convert_path(source.location))) if source.path else model

    def convert_setting(key: str, value: Any) -> Any:
        if key == "checkpoint" and is_local_checkpoint(value):
            # The leading "./", which pathlib drops, distinguishes a path from a repository id.
            return os.path.join(os.curdir, convert_path(str(value)))  # noqa: PTH118
        return convert_model(value) if key == "model" else value

    def convert_task(task: TaskConfig) -> TaskConfig:
        paths = {
            field: convert_path(str(source))
            for field in TASK_PATH_FIELDS
            if is_local_path(source := getattr(task, field))
        }
        return task.model_copy(update=paths)

    tasks = {name: convert_task(task) for name, task in suite.tasks.items()}
    settings = {
        name: {key: convert_setting(key, value) for key, value in model_settings.items()}
        for name, model_settings in suite.settings.items()
    }
    models = None if suite.models is None else tuple(map(convert_model, suite.models))
    model_fields = {"models": models, "reference": convert_model(suite.reference)}
    return suite.model_copy(update=model_fields | {"tasks": tasks, "settings": settings})


def _dump_task(task: TaskConfig) -> dict[str, Any]:
    table = {"data": task.data} | task.model_dump(exclude_defaults=True)  # `data` is listed first
    if task.pipeline:  # a target's override may equal the default, and must still be written
        table["pipeline"] = task.pipeline.model_dump(exclude_unset=True, exclude_none=True)
    return table


def _normalize_keys(content: dict[str, Any]) -> dict[str, Any]:
    """Convert `first-origin` to `first_origin`, but not names of tasks, models or ensembles."""

    def replace_dashes(table: Any) -> Any:
        if not isinstance(table, dict):
            return table
        return {key.replace("-", "_"): value for key, value in table.items()}

    sections = {
        section: {name: replace_dashes(table) for name, table in content[section].items()}
        for section in USER_KEYED_SECTIONS
        if isinstance(content.get(section), dict)
    }
    return dict(replace_dashes(content) | sections)
