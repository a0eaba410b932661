"""Read the time of each row, from one column or from several such as year, month and day."""

from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from benchmarks.data.calendars.frequency import get_unique_times
from benchmarks.data.calendars.units import DAY, HOUR, MINUTE
from benchmarks.data.reading.parsing.cell_types import get_date_part, infer_majority_type
from benchmarks.data.reading.parsing.numeric_times import read_integers, read_numeric_times
from benchmarks.data.reading.parsing.periods import (
    are_split_years,
    find_date_parts,
    resolve_fiscal_years,
)
from benchmarks.data.reading.parsing.timestamps import Timestamps, read_timestamps
from benchmarks.data.reading.table import (
    Column,
    RawTable,
    TextColumn,
    find_first_index,
    format_cells,
    is_nonempty,
    match_regex,
    sample_cells,
)
from benchmarks.errors import InputError
from benchmarks.formatting import format_list
from forecasters.interface import IntArray, TimeArray

PREFIX_BY_DATE_PART = {"year": "", "quarter": "Q", "month": "", "week": "W", "day": ""}
TIME_OF_DAY_PARTS = ("hour", "minute")
DOTTED_MONTH_PATTERN = r"(0\d|1[012])\.\d{4}|\d{4}\.(0[1-9]|1[012])"  # 01.2020 or 2020.01


def read_times(
    table: RawTable,
    columns: tuple[str, ...],
    date_format: str | None,
    reference_times: TimeArray | None = None,
) -> Timestamps:
    """Parse `columns` as one time per row.

    `reference_times` is the time axis that the rows refer to, if it is already known. It resolves
    the order of day and month, the century, and whether numbers are dates or steps.
    """
    for column in columns:
        if (is_empty := ~is_nonempty(table.columns[column])).any():
            problem = f"{column} is empty. Every row needs a time."
            raise table.make_row_error(find_first_index(is_empty), problem)
    if len(columns) > 1:
        return _combine_time_columns(table, columns, date_format, reference_times)
    (column,) = columns
    if reference_times is not None and reference_times.dtype.kind != "M":
        return Timestamps(read_integers(table, column))
    examples = sample_cells(table.columns[column])
    if date_format is None and are_split_years(examples):
        years = _extract_start_years(table.columns[column])
        timestamps = read_numeric_times(replace(table, columns={column: years}), column)
        return replace(timestamps, notes=(f"{examples[0]} in {column} is read as its first year.",))
    is_dotted_month = match_regex(pa.array(examples), DOTTED_MONTH_PATTERN).all()
    if date_format is None and infer_majority_type(examples) == "number" and not is_dotted_month:
        return read_numeric_times(table, column)
    return read_timestamps(table, column, date_format, reference_times)


def should_use_utc(timestamps: Timestamps) -> bool:
    """Return whether to build the time axis in UTC.

    Local time is used only if it repeats no time and its time of day varies less, as in daily data.
    """
    if timestamps.offsets is None:
        return False
    local_times = get_unique_times(timestamps.local)
    utc_times = get_unique_times(timestamps.get_times(utc=True))
    local_count, utc_count = _count_times_of_day(local_times), _count_times_of_day(utc_times)
    return len(local_times) < len(utc_times) or local_count >= max(utc_count, 2)


def _count_times_of_day(times: TimeArray) -> int:
    return len(np.unique(times.astype(np.int64) % DAY))


def _extract_start_years(split_years: TextColumn) -> TextColumn:
    return pc.utf8_slice_codeunits(split_years, 0, 4)


def _combine_time_columns(
    table: RawTable,
    columns: tuple[str, ...],
    date_format: str | None,
    reference_times: TimeArray | None,
) -> Timestamps:
    """Combine a date or its parts with a time of day, or with an hour and a minute."""
    time_of_day_columns = [
        column
        for column in columns
        if infer_majority_type(sample_cells(table.columns[column])) == "time_of_day"
    ]
    other_columns = [column for column in columns if column not in time_of_day_columns]
    column_by_part = _assign_parts(table, other_columns)
    cells = _build_date_cells(table, column_by_part)
    if time_of_day_columns:
        dates = pc.replace_substring_regex(format_cells(cells), r"[T ]00:00(:00(\.0*)?)?$", "")
        times_of_day = [table.columns[column] for column in time_of_day_columns]
        cells = pc.binary_join_element_wise(dates, *times_of_day, " ")
    name = ", ".join(columns)
    combined_table = replace(table, columns={name: cells})
    timestamps = read_times(combined_table, (name,), date_format, reference_times)
    if timestamps.local.dtype.kind != "M":
        raise InputError(f"--time {','.join(columns)} does not form dates in {table.name}.")
    timestamps = resolve_fiscal_years(timestamps, table, column_by_part)
    if "hour" in column_by_part:
        timestamps = _add_hours(timestamps, table, column_by_part["hour"])
    if "minute" in column_by_part:
        timestamps = _add_minutes(timestamps, table, column_by_part["minute"])
    return timestamps


def _assign_parts(table: RawTable, columns: list[str]) -> dict[str, str]:
    """Map each part, or "date", to its column: by name if that is unambiguous, or by position."""
    part_by_column = {column: part for part, column in find_date_parts(table, columns).items()}
    column_by_part = {part_by_column.get(column, "date"): column for column in columns}
    if "date" in column_by_part:
        has_one_date = not column_by_part.keys() & PREFIX_BY_DATE_PART
    else:
        has_one_date = "year" in column_by_part
    if has_one_date and len(column_by_part) == len(columns):
        return column_by_part

    examples = sample_cells(table.columns[columns[0]]) if columns else []
    starts_with_year = all(len(cell.removesuffix(".0")) <= 4 for cell in examples)
    date_parts = ["year", "month", "day"] if starts_with_year else ["date"]
    parts = [*date_parts, *TIME_OF_DAY_PARTS]
    if not 0 < len(columns) <= len(parts):
        raise InputError(
            f"--time takes the columns of {table.name} in the order {format_list(parts)}."
        )
    second_part = get_date_part(columns[1]) if len(columns) > 1 else None
    if starts_with_year and second_part in ("quarter", "week"):
        parts[1] = second_part
    return dict(zip(parts, columns, strict=False))


def _build_date_cells(table: RawTable, column_by_part: dict[str, str]) -> Column:
    """Return the date column, or else the date parts joined as in `2020-1-31` or `2020-Q1`."""
    cells_by_part = {part: table.columns[column] for part, column in column_by_part.items()}
    if "date" in cells_by_part:
        return cells_by_part["date"]
    if are_split_years(sample_cells(cells_by_part["year"])):
        cells_by_part["year"] = _extract_start_years(cells_by_part["year"])
    texts = [
        pc.replace_substring_regex(
            format_cells(cells_by_part[part]), r"^(\d+)(\.0+)?$", prefix + r"\1"
        )
        for part, prefix in PREFIX_BY_DATE_PART.items()
        if part in cells_by_part
    ]
    return pc.binary_join_element_wise(*texts, "-")


def _add_hours(timestamps: Timestamps, table: RawTable, column: str) -> Timestamps:
    hours = read_integers(table, column)
    notes = timestamps.notes
    if hours.max() == 24 and hours.min() > 0:
        hours = hours - 1
        notes = (*notes, f"{column} runs from 1 to 24: hour 1 is read as 00:00.")
    _check_range(table, column, hours, 23, "an hour from 0 to 23, or from 1 to 24")
    return replace(timestamps, local=timestamps.local + hours * HOUR, notes=notes)


def _add_minutes(timestamps: Timestamps, table: RawTable, column: str) -> Timestamps:
    minutes = read_integers(table, column)
    _check_range(table, column, minutes, 59, "a minute from 0 to 59")
    return replace(timestamps, local=timestamps.local + minutes * MINUTE)


def _check_range(
    table: RawTable, column: str, values: IntArray, maximum: int, expected: str
) -> None:
    if (is_invalid := (values < 0) | (values > maximum)).any():
        raise table.make_cell_error(column, find_first_index(is_invalid), f"is not {expected}.")
