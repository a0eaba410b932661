"""Recognize a header whose columns are periods: dates, years, numbered steps, months, quarters."""

import re
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

import numpy as np

from benchmarks.data.reading.formats.base import FileOptions
from benchmarks.data.reading.parsing.cell_types import (
    DATE_NAMES,
    MAX_SNIFFED_COLUMNS,
    get_date_part,
    infer_cell_type,
    infer_majority_type,
    is_time_column_name,
)
from benchmarks.data.reading.parsing.dates import tokenize_date
from benchmarks.data.reading.parsing.periods import PERIODS_PER_YEAR, are_split_years
from benchmarks.data.reading.table import Column, sample_cells
from benchmarks.formatting import normalize_name

type PeriodKind = Literal["date", "year", "step", "month", "quarter"]

# R prefixes X, the FAO prefixes Y, and the World Bank's DataBank appends [YR1990].
YEAR_PATTERN = re.compile(r"(?:x|y|yr|fy)?[ _]?((?:1[6-9]|20)\d\d|2100)(?: \[yr\d{4}\])?")
COMPACT_DATE_PATTERN = re.compile(r"(19|20)\d\d(0[1-9]|1[012])([0-3]\d)?")
# Any other prefix, as in sensor_1 or V1, suggests that each column is a series.
STEP_PATTERN = re.compile(r"(d|day|w|wk|week|m|month|p|period|t|step|year|)[ _.-]?(\d{1,5})")
DUPLICATE_SUFFIX_PATTERN = re.compile(r" \(column \d+\)$")  # see `make_column_names`
PART_BY_SHAPE: dict[str, PeriodKind] = {"M": "month", "Q": "quarter"}
YEAR_INTERVALS = (1, 2, 5, 10)
MIN_PERIOD_COUNT = 3


@dataclass(frozen=True)
class PeriodHeader:
    kind: PeriodKind
    label_by_column: dict[str, str]  # the time of each period column: "d_7" is "7"

    def __len__(self) -> int:
        return len(self.label_by_column)


def find_period_header(columns: Mapping[str, Column], options: FileOptions) -> PeriodHeader | None:
    """Return the period columns, unless the options or a time column make each row one step."""
    header = _parse_names(list(columns))
    if header is None:
        return None
    expected_names = set(map(normalize_name, options.expected_columns))
    target_names = set(map(normalize_name, options.target_columns))
    for column in columns:
        is_period = column in header.label_by_column
        if normalize_name(column) in (expected_names if is_period else target_names):
            return None
    period_columns = list(header.label_by_column)
    types = [
        infer_majority_type(sample_cells(columns[column]))
        for column in period_columns[:: len(period_columns) // MAX_SNIFFED_COLUMNS + 1]
    ]
    if "date" in types or types.count("number") < max(1, types.count("text")):
        return None
    other_columns = [column for column in columns if column not in header.label_by_column]
    has_row_times = any(
        _is_row_time(column, columns[column], header.kind) for column in other_columns
    )
    return None if has_row_times else header


def infer_date_part(column: str, cells: Column) -> str | None:
    """Return "year", "month" or the like if the column holds that part, by name or by value."""
    examples = sample_cells(cells)
    if (part := get_date_part(column)) or not examples:
        return part
    if are_split_years(examples):
        return "year"
    shapes = {tokenize_date(example)[0] for example in examples}
    # M1 and M2 may be series ids, so months and quarters must fill a year.
    part = PART_BY_SHAPE.get(shapes.pop()) if len(shapes) == 1 else None
    return part if part and len(cells.unique()) == PERIODS_PER_YEAR[part] else None


def _is_row_time(column: str, cells: Column, kind: PeriodKind) -> bool:
    """Return whether the column gives each row a time that the periods do not complete."""
    # Beside dates, a column such as `launch date` is an attribute of the series.
    if kind == "date" and normalize_name(column) not in DATE_NAMES | {"ds"}:
        return False
    part = infer_date_part(column, cells)
    if (kind in PERIODS_PER_YEAR and part == "year") or (
        kind == "year" and part in PERIODS_PER_YEAR
    ):
        return False
    cell_type = infer_majority_type(sample_cells(cells))
    is_numeric_time = cell_type == "number" and is_time_column_name(column)
    return is_numeric_time or cell_type in ("date", "time_of_day")


def _parse_names(names: list[str]) -> PeriodHeader | None:
    """Return the valid kind of period with the most columns. Steps must share one prefix."""
    groups: dict[tuple[PeriodKind, str], dict[str, str]] = defaultdict(dict)
    for column in names:
        name = DUPLICATE_SUFFIX_PATTERN.sub("", column)
        key = normalize_name(name)
        if match := YEAR_PATTERN.fullmatch(key):
            groups["year", ""][column] = match[1]
        elif COMPACT_DATE_PATTERN.fullmatch(key) or infer_cell_type(name) == "date":
            groups["date", ""][column] = name
        if part := PART_BY_SHAPE.get(tokenize_date(name)[0]):
            groups[part, ""][column] = name
        if match := STEP_PATTERN.fullmatch(key):
            groups["step", match[1]][column] = match[2]
    headers = [PeriodHeader(kind, labels) for (kind, _), labels in groups.items()]
    # On a tie, `max` returns the first: M1 to M12 are months, and 1990 to 2020 are years.
    header = max(filter(_is_valid, headers), key=len, default=None)
    if header and header.kind == "date" and are_split_years(list(header.label_by_column.values())):
        return PeriodHeader("year", header.label_by_column)
    return header


def _is_valid(header: PeriodHeader) -> bool:
    labels = list(header.label_by_column.values())
    if header.kind in PERIODS_PER_YEAR:
        numbers = sorted(tokenize_date(label)[1][0] for label in labels)
        if re.search(r"\d", labels[0]):  # M1, M2 and M3 may be series, so codes must fill a year
            return numbers == list(range(1, PERIODS_PER_YEAR[header.kind] + 1))
        return len(set(numbers)) == len(numbers) >= MIN_PERIOD_COUNT
    if len(labels) < MIN_PERIOD_COUNT:
        return False
    if not all(map(str.isdecimal, labels)):
        return True
    # Numbers may be a row of data or sensor ids, so they must be ordered like times.
    intervals = np.diff(np.array(labels, dtype=np.int64))
    if intervals.min() < 0 < intervals.max():
        return False
    if header.kind == "date":
        return True
    typical_interval = np.quantile(np.abs(intervals), 0.5, method="lower")
    return typical_interval in (YEAR_INTERVALS if header.kind == "year" else (1,))
