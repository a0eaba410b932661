"""Recognize columns of periods within a year (M01, Q1, Apr), and resolve fiscal years."""

import re
from collections.abc import Iterable
from dataclasses import replace

import numpy as np
import pandas as pd

from benchmarks.data.reading.parsing.cell_types import get_date_part, is_time_column_name
from benchmarks.data.reading.parsing.dates import MONTH_BY_NAME
from benchmarks.data.reading.parsing.timestamps import Timestamps
from benchmarks.data.reading.table import (
    RawTable,
    find_first_index,
    format_cells,
    get_default_column_name,
    match_regex,
    sample_cells,
)
from benchmarks.formatting import normalize_name
from forecasters.interface import IntArray

PERIODS_PER_YEAR = {"quarter": 4, "month": 12, "week": 52}
PERIOD_PATTERNS = {
    "quarter": r"Q0?[1-5]",
    "month": "|".join([r"M(0?[1-9]|1[0-3])", *MONTH_BY_NAME]),
    "week": r"W[0-5]?\d",
}
MIN_CONSECUTIVE_FRACTION = 0.7  # below it, the row order does not indicate a fiscal year


def find_date_parts(table: RawTable, columns: Iterable[str]) -> dict[str, str]:
    """Map each date part to its column: by name, or by values if a related part is named."""
    columns = list(columns)
    parts = {part: column for column in columns if (part := get_date_part(column))}
    if not parts:
        return _find_headerless_parts(table, columns)
    if "year" not in parts and parts.keys() & PERIODS_PER_YEAR:
        for column in columns:
            if are_split_years(sample_cells(table.columns[column])):
                return parts | {"year": column}
    if "year" in parts and not parts.keys() & PERIODS_PER_YEAR:
        for column in columns:
            if column not in parts.values() and (part := _infer_period_type(table, column)):
                return parts | {part: column}
    return parts


def are_split_years(examples: list[str]) -> bool:
    """Return whether `examples` are fiscal years such as 2008-09, which resemble months."""
    return len(set(examples)) > 1 and all(
        re.fullmatch(r"\d{4}[-/–](\d\d){1,2}", cell) and (int(cell[:4]) + 1) % 100 == int(cell[-2:])
        for cell in examples
    )


def _infer_period_type(table: RawTable, column: str) -> str | None:
    values = table.columns[column].unique()
    if len(values) > PERIODS_PER_YEAR["week"] + 1:
        return None
    has_time_name = is_time_column_name(column)
    for part, period_count in PERIODS_PER_YEAR.items():
        # M1 and M2 may be series ids, so an arbitrary column name requires a complete year.
        is_plausible = has_time_name or len(values) >= period_count
        if is_plausible and match_regex(values, PERIOD_PATTERNS[part]).all():
            return part
        if has_time_name and _has_range(table, column, period_count):
            return part
    return None


def _find_headerless_parts(table: RawTable, columns: list[str]) -> dict[str, str]:
    year_column, period_column, day_column = map(get_default_column_name, range(3))
    if not {year_column, period_column} <= set(columns):
        return {}
    if not match_regex(table.columns[year_column].unique(), r"(1[6-9]|20)\d\d").all():
        return {}
    if _has_range(table, period_column, 12):
        parts = {"year": year_column, "month": period_column}
        if day_column in columns and _has_range(table, day_column, 31):
            parts["day"] = day_column
        return parts
    if _has_range(table, period_column, 4):
        return {"year": year_column, "quarter": period_column}
    return {}


def _has_range(table: RawTable, column: str, maximum: int) -> bool:
    """Return whether the column's distinct values are exactly the integers 1 to `maximum`."""
    values = format_cells(table.columns[column].unique()[: 2 * maximum + 1]).to_pylist()
    return {value.lstrip("0") for value in values} == set(map(str, range(1, maximum + 1)))


def has_period_codes(table: RawTable, column: str) -> bool:
    """Return whether a column named like a time holds codes such as P01 or H1."""
    has_time_name = is_time_column_name(column) or "period" in normalize_name(column)
    return has_time_name and bool(match_regex(table.columns[column].unique(), r"[A-Z]\d\d?").all())


def resolve_fiscal_years(
    timestamps: Timestamps, table: RawTable, column_by_part: dict[str, str]
) -> Timestamps:
    """Move periods to the next calendar year where the row order shows that years are fiscal."""
    part = next((part for part in ("month", "quarter", "week") if part in column_by_part), None)
    if part is None or "year" not in column_by_part:
        return timestamps
    dates = pd.DatetimeIndex(timestamps.local)
    if part == "week":
        years, periods = dates.isocalendar()[["year", "week"]].to_numpy(np.int64).T
    else:
        years, periods = np.array([dates.year, getattr(dates, part)], dtype=np.int64)
    is_next_year = periods < _find_first_period(years, periods, PERIODS_PER_YEAR[part])
    if not is_next_year.any():
        return timestamps
    row, year_column = find_first_index(is_next_year), column_by_part["year"]
    if part == "week" or "day" in column_by_part:  # the weekday depends on the calendar year
        problem = (
            f"is a fiscal year: it does not change with the first {part} in "
            f"{column_by_part[part]}. Use calendar years, or number the rows with --time ''."
        )
        raise table.make_cell_error(year_column, row, problem)
    months = timestamps.local.astype("datetime64[M]")
    local = (months + np.where(is_next_year, 12, 0)) + (timestamps.local - months)
    note = (
        f"{year_column} holds fiscal years, read as the calendar year in which each starts: "
        f"{table.format_location(row)} is {local[row].astype('datetime64[M]')}."
    )
    return replace(timestamps, local=local, notes=(*timestamps.notes, note))


def _find_first_period(years: IntArray, periods: IntArray, period_count: int) -> int:
    """Return the first period of the year that makes most adjacent rows consecutive; 1 on ties."""
    indices = years * period_count + periods
    is_new = np.diff(indices, prepend=-1) != 0
    indices, periods = indices[is_new], periods[is_new]
    consecutive_counts = [
        np.count_nonzero(np.abs(np.diff(indices + np.where(periods < start, period_count, 0))) == 1)
        for start in range(1, period_count + 1)
    ]
    is_ordered = max(consecutive_counts) >= MIN_CONSECUTIVE_FRACTION * len(indices)
    return int(np.argmax(consecutive_counts)) + 1 if is_ordered else 1
