"""Validate options with a pydantic model, and report the first error in one line."""

import reprlib
from collections.abc import Mapping
from typing import Any, get_args

from pydantic import BaseModel, ValidationError

from benchmarks.config.option_types import format_flag
from benchmarks.errors import InputError, make_unknown_name_error


def validate_options[Model: BaseModel](
    model_class: type[Model], options: Mapping[str, Any], location: str = ""
) -> Model:
    """Return `options` as an instance of `model_class`, or raise InputError.

    The message names a key in `location`, which is a file or a table. If `location` is empty, it
    names a flag.
    """
    try:
        return model_class.model_validate(options)
    except ValidationError as error:
        raise _convert_error(error, model_class, location) from None


def _convert_error(
    error: ValidationError, model_class: type[BaseModel], location: str
) -> InputError:
    errors = error.errors()
    # A misspelled key also causes a missing one, so unknown keys are reported first.
    unknown_key_errors = [details for details in errors if details["type"] == "extra_forbidden"]
    details = (unknown_key_errors or errors)[0]
    # `loc` also contains list indices and union members, such as `literal['none']`.
    key_path = [part for part in details["loc"] if isinstance(part, str) and "[" not in part]
    if unknown_key_errors:
        *table_path, key = key_path
        table_location = ", ".join(filter(None, [location, ".".join(table_path)]))
        valid_keys = _get_table_keys(model_class, table_path)
        return make_unknown_name_error("key", key, valid_keys, table_location)
    subject = f"In {location}, {'.'.join(key_path)}" if location else format_flag(key_path[0])
    if details["type"] == "missing":
        return InputError(f"{subject} is missing.")
    requirement = details["msg"].removeprefix("Value error, ").removeprefix("Input ")
    return InputError(f"{subject} is {reprlib.repr(details['input'])}, but {requirement}.")


def _get_table_keys(model_class: type[BaseModel], table_path: list[str]) -> list[str]:
    """Return the field names of the model that is nested at `table_path` in `model_class`."""
    for key in table_path:
        if key not in model_class.model_fields:  # a user-defined name, such as a task's
            continue
        annotation = model_class.model_fields[key].annotation
        nested_classes = (
            candidate
            for candidate in (annotation, *get_args(annotation))
            if isinstance(candidate, type) and issubclass(candidate, BaseModel)
        )
        model_class = next(nested_classes, model_class)
    return list(model_class.model_fields)
