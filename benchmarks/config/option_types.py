"""The metadata that makes a pydantic field an option, and the value types that options share."""

import csv
from collections.abc import Iterator
from dataclasses import dataclass
from enum import StrEnum
from numbers import Real
from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator
from pydantic.fields import FieldInfo


class FlagGroup(StrEnum):
    """A section of `--help`. The value is its title."""

    SUITE = "suite"
    MODELS = "models"
    WINDOWS = "test windows"
    READING = "reading the data (inferred if not given)"
    EXECUTION = "execution"


@dataclass(frozen=True)
class Option:
    """Marks a field as a Python keyword and, if it has a `group`, as a command-line flag."""

    help: str
    metavar: str | None = None
    group: FlagGroup | None = None
    is_list: bool = False  # the flag's value is comma-separated


def iter_options(*models: type[BaseModel]) -> Iterator[tuple[str, FieldInfo, Option]]:
    """Yield the name, field and metadata of each option of `models`, in declaration order."""
    for model in models:
        for name, field in model.model_fields.items():
            for metadata in field.metadata:
                if isinstance(metadata, Option):
                    yield name, field, metadata


def format_flag(option_name: str) -> str:
    return f"--{option_name.replace('_', '-')}"


def split_list(value: Any) -> Any:
    """Split a string at commas outside double quotes. Return any other `value` unchanged."""
    if not isinstance(value, str):
        return value
    return [item.strip() for item in next(csv.reader([value], skipinitialspace=True), [])]


def wrap_scalar(value: Any) -> Any:
    """Return a string or number as a one-item list, and the empty string as an empty list."""
    if not isinstance(value, str | Real):
        return value
    return [] if value == "" else [value]


Text = Annotated[str, BeforeValidator(str)]  # TOML parses an unquoted date as a date
Names = Annotated[tuple[str, ...], BeforeValidator(wrap_scalar)]
NameList = Annotated[Names, BeforeValidator(split_list)]  # also accepts "a,b"
