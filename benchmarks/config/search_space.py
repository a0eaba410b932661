"""Hyperparameter search spaces, and the `choices` and `range` tables that declare them."""

import math
import reprlib
from collections.abc import Mapping
from dataclasses import dataclass, field
from numbers import Integral, Real
from typing import Any

import numpy as np

from benchmarks.errors import InputError, make_unknown_name_error

CHOICES_KEY, RANGE_KEY, LOG_KEY = "choices", "range", "log"
MAX_RANGE_MAGNITUDE = 1e15  # integers up to this are exact as floats

type SettingPath = tuple[str, ...]  # the keys that lead to a setting, as in ("pipeline", "log")


@dataclass(frozen=True)
class Choices:
    values: tuple[Any, ...]

    @property
    def size(self) -> float:
        return len(self.values)

    def to_table(self) -> dict[str, Any]:
        return {CHOICES_KEY: list(self.values)}


@dataclass(frozen=True)
class Range:
    """An interval that includes both limits. It holds only integers if `low` is an `int`."""

    low: float
    high: float
    log: bool = False

    @property
    def is_integer(self) -> bool:
        return isinstance(self.low, int)

    @property
    def size(self) -> float:
        return self.high - self.low + 1 if self.is_integer else math.inf

    def to_table(self) -> dict[str, Any]:
        return {RANGE_KEY: [self.low, self.high], LOG_KEY: self.log}


type Dimension = Choices | Range


@dataclass(frozen=True)
class SearchSpace:
    dimensions: Mapping[SettingPath, Dimension] = field(default_factory=dict)
    # The values that trial 0 is known to have, which no other trial needs to repeat.
    initial_values: Mapping[SettingPath, Any] = field(default_factory=dict)

    @property
    def size(self) -> float:
        return math.prod(dimension.size for dimension in self.dimensions.values())

    def to_tables(self) -> dict[SettingPath, dict[str, Any]]:
        return {path: dimension.to_table() for path, dimension in self.dimensions.items()}


def get_boundary_values(dimension: Dimension) -> tuple[Any, ...]:
    """Return the values to validate: every choice, or both limits of a range."""
    return dimension.values if isinstance(dimension, Choices) else (dimension.low, dimension.high)


def format_path(path: SettingPath) -> str:
    return ".".join(map(str, path))


def update_settings(
    settings: Mapping[str, Any], values: Mapping[SettingPath, Any]
) -> dict[str, Any]:
    """Return a copy of the nested `settings`, with each of `values` at its path."""
    updated = dict(settings)
    for (key, *subpath), value in values.items():
        if subpath:
            value = update_settings(updated.get(key, {}), {tuple(subpath): value})
        updated[key] = value
    return updated


def is_list(value: Any) -> bool:
    """Return whether `value` is an array in a run's `suite.toml`."""
    return isinstance(value, list | tuple | range) or (
        isinstance(value, np.ndarray) and value.ndim > 0
    )


def parse_choices(values: Any, subject: str) -> Choices:
    """Return the distinct `values`. `subject` names the setting in an error."""
    if not is_list(values) or len(values) == 0:
        raise InputError(f"{subject} needs a list of at least one choice, not {values!r}.")
    distinct_values = {}
    for value in values:
        if value is None:
            raise InputError(
                f"{subject} has the choice None, which suite.toml cannot record. Remove it: "
                "trial 0 uses the model's default."
            )
        value = value.tolist() if isinstance(value, np.generic | np.ndarray) else value
        distinct_values[repr(value)] = value
    return Choices(tuple(distinct_values.values()))


def parse_dimension(table: Mapping[str, Any], subject: str, is_float: bool) -> Dimension:
    """Parse a `choices` or `range` table. `is_float` makes integer limits a continuous range."""
    allowed_keys = [CHOICES_KEY] if CHOICES_KEY in table else [RANGE_KEY, LOG_KEY]
    for key in table:
        if key not in allowed_keys:
            raise make_unknown_name_error("key", key, allowed_keys, subject)
    if CHOICES_KEY in table:
        return parse_choices(table[CHOICES_KEY], subject)
    limits, log = table[RANGE_KEY], table.get(LOG_KEY, False)
    subject = f"{subject} has the range {reprlib.repr(limits)}"
    if not (is_list(limits) and len(limits) == 2 and all(map(_is_valid_limit, limits))):
        raise InputError(
            f"{subject}, but needs two numbers of magnitude at most {MAX_RANGE_MAGNITUDE:g}, "
            "such as [1, 10]."
        )
    is_integer = not is_float and all(isinstance(limit, Integral) for limit in limits)
    low, high = map(int if is_integer else float, limits)
    if low >= high:
        raise InputError(f"{subject}, but the first limit must be below the second.")
    if not isinstance(log, bool):
        raise InputError(f"{subject} with log = {log!r}, but `log` must be true or false.")
    if log and low <= 0:
        raise InputError(f"{subject}, but log = true requires limits above 0.")
    return Range(low, high, log)


def _is_valid_limit(value: Any) -> bool:
    is_number = isinstance(value, Real) and not isinstance(value, bool)
    return is_number and abs(value) <= MAX_RANGE_MAGNITUDE
