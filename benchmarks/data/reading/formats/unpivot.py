"""Unpivot a table with time across its columns into one row per value."""

import re
from collections.abc import Collection, Sequence
from dataclasses import replace
from itertools import count

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from benchmarks.data.reading.formats.base import FileOptions
from benchmarks.data.reading.formats.period_header import (
    PART_BY_SHAPE,
    YEAR_PATTERN,
    PeriodHeader,
    find_period_header,
    infer_date_part,
)
from benchmarks.data.reading.formats.static_candidates import suggest_static_columns
from benchmarks.data.reading.limits import check_limit
from benchmarks.data.reading.parsing.cell_types import (
    ID_NAMES,
    TOTAL_PATTERN,
    get_date_part,
    infer_majority_type,
    is_id_column_name,
)
from benchmarks.data.reading.parsing.dates import tokenize_date
from benchmarks.data.reading.parsing.periods import PERIODS_PER_YEAR
from benchmarks.data.reading.table import (
    DefaultRoles,
    RawTable,
    combine_codes,
    concatenate_columns,
    find_key_columns,
    format_cells,
    is_nonempty,
    match_regex,
    sample_cells,
)
from benchmarks.errors import InputError
from benchmarks.formatting import format_list, normalize_name
from forecasters.interface import IntArray

VALUE_COLUMN = "value"


def unpivot_periods(table: RawTable, options: FileOptions) -> RawTable:
    """Return a row for each non-empty cell of the period columns, with its row's labels."""
    header = find_period_header(table.columns, options)
    if header is None:
        return table
    # (period, row)
    has_cell = np.array([is_nonempty(table.columns[name]) for name in header.label_by_column])
    if not has_cell.any():
        raise InputError(f"{table.name} has no values in the columns {_format_span(header)}.")
    is_empty_row = ~has_cell.any(axis=0)
    empty_rows = [table.format_location(row) for row in np.flatnonzero(is_empty_row).tolist()]
    table, has_cell = table.filter_rows(~is_empty_row), has_cell[:, ~is_empty_row]

    named_ids = table.match_columns(options.id_columns)
    named_static = table.match_columns(options.static_columns)
    attributes = _find_attributes(table, header, named_ids, named_static)
    part_columns = _find_part_columns(table, header, attributes)
    attributes = [column for column in attributes if column not in part_columns]
    id_columns = _find_id_columns(table, header, attributes, part_columns, options)
    # Each kept column is repeated for every period. After an unknown name, the error lists all.
    named_count = len(options.id_columns) + len(options.static_columns)
    has_all_names = len(named_ids) + len(named_static) == named_count
    used_columns = {*id_columns, *table.match_columns(options.expected_columns)}
    kept_columns = [column for column in attributes if column in used_columns or not has_all_names]

    # Chronological within each series, because the row order shows whether years are fiscal.
    if header.kind in PERIODS_PER_YEAR:
        rows, periods = np.nonzero(has_cell.T)
    else:
        periods, rows = np.nonzero(has_cell)
    long_table = _take_cells(table, header, [*kept_columns, *part_columns], rows, periods)
    *_, period_column, value_column = long_table.columns
    time_columns = (
        (*part_columns, period_column)
        if header.kind in PERIODS_PER_YEAR
        else (period_column, *part_columns)
    )
    notes = [
        f"Time runs across the columns {_format_span(header)}, which are read as "
        f"{period_column} and {value_column}."
    ]
    read_columns = {*header.label_by_column, *kept_columns, *part_columns}
    if ignored_columns := [column for column in table.columns if column not in read_columns]:
        notes.append(f"Ignored: {format_list(ignored_columns)}.")
    unused_columns = [column for column in attributes if column not in kept_columns]
    series = combine_codes(table, named_ids or id_columns)
    notes += suggest_static_columns(table, unused_columns, series, named_static)
    if empty_rows:
        notes.append(f"Excluded for having no values: {format_list(empty_rows)}.")
    return replace(
        long_table,
        notes=(*table.notes, *notes),
        default_roles=DefaultRoles(time_columns, id_columns, value_column),
    )


def _format_span(header: PeriodHeader) -> str:
    first, *_, last = header.label_by_column
    return f"{first} to {last}"


def _find_attributes(
    table: RawTable, header: PeriodHeader, named_ids: Collection[str], named_static: Collection[str]
) -> list[str]:
    """Return the columns that describe a row. Totals are omitted, as they would leak values."""
    names = list(table.columns)
    first_index, *_, last_index = (
        index for index, name in enumerate(names) if name in header.label_by_column
    )
    attributes = names[:first_index]
    for index, name in enumerate(names[first_index:], start=first_index):
        if name in header.label_by_column:
            continue
        is_number = _infer_type(table, name) == "number"
        is_aggregate = _is_aggregate_name(name, header)
        is_named = name in named_ids or (name in named_static and not is_aggregate)
        if not is_number or is_named or get_date_part(name) or is_id_column_name(name):
            attributes.append(name)
        elif index < last_index and not is_aggregate:
            raise InputError(
                f"{table.name} has time across the columns {_format_span(header)}, but {name} "
                "among them is neither a period nor a total. Rename or remove it."
            )
    return attributes


def _is_aggregate_name(name: str, header: PeriodHeader) -> bool:
    is_coarser = header.kind != "year" and YEAR_PATTERN.fullmatch(normalize_name(name))
    is_quarter = PART_BY_SHAPE.get(tokenize_date(name)[0]) == "quarter"
    return bool(is_coarser or is_quarter or re.fullmatch(TOTAL_PATTERN, name, re.IGNORECASE))


def _find_part_columns(
    table: RawTable, header: PeriodHeader, attributes: Sequence[str]
) -> tuple[str, ...]:
    """Return the column that completes the time: a year beside months, or the reverse."""
    parts = {column: infer_date_part(column, table.columns[column]) for column in attributes}
    if header.kind == "year":
        return tuple(column for column in attributes if parts[column] in PERIODS_PER_YEAR)[:1]
    if header.kind not in PERIODS_PER_YEAR:
        return ()
    year_columns = [column for column in attributes if parts[column] == "year"] or [
        column for column in attributes if match_regex(table.columns[column], r"[12]\d{3}").all()
    ]
    if len(year_columns) != 1:
        raise InputError(
            f"{table.name} has {header.kind}s across its columns, so it needs one column named "
            "year. Add it, or put the year in each column's name, as in 2024-01 or 2024-Q1."
        )
    return (year_columns[0],)


def _find_id_columns(
    table: RawTable,
    header: PeriodHeader,
    attributes: Sequence[str],
    part_columns: tuple[str, ...],
    options: FileOptions,
) -> tuple[str, ...]:
    """Return the fewest columns that tell the rows apart, preferring names such as `id`."""
    types = {column: _infer_type(table, column) for column in attributes}
    labels = [
        column
        for column in attributes
        if types[column] == "text" or is_id_column_name(column) or column in table.categorical
    ]
    labels.sort(key=lambda column: normalize_name(column) not in ID_NAMES)
    key = find_key_columns(table, labels, part_columns)
    if key == () and not part_columns:  # a single row
        return tuple(column for column in labels if is_nonempty(table.columns[column]).all())[:1]
    # Without a label for each row, the columns may be numbered series, and the rows steps.
    if key is None and not labels and not options.id_columns:
        raise InputError(
            f"{table.name} seems to have time across the columns {_format_span(header)}, but no "
            "column of text names its series. Name the id column with --id, or pass --target if "
            "each column is a series."
        )
    return tuple(labels) if key is None else key  # the gap or the duplicate is reported later


def _infer_type(table: RawTable, column: str) -> str:
    return infer_majority_type(sample_cells(table.columns[column]))


def _take_cells(
    table: RawTable,
    header: PeriodHeader,
    kept_columns: list[str],
    rows: IntArray,
    periods: IntArray,
) -> RawTable:
    """Return `kept_columns`, the period and the value of each cell at `rows` and `periods`."""
    cell_counts = np.bincount(rows, minlength=len(table))
    for column in kept_columns:
        size = int(np.asarray(pc.binary_length(format_cells(table.columns[column]))) @ cell_counts)
        check_limit("bytes", size, f"{column} of {table.name}, repeated for each period, has")
    columns = {column: table.columns[column].take(rows) for column in kept_columns}
    values = concatenate_columns([table.columns[column] for column in header.label_by_column])
    labels = pa.array(header.label_by_column.values())
    columns[_make_unique_name(header.kind, table)] = labels.take(periods)
    columns[_make_unique_name(VALUE_COLUMN, table)] = values.take(periods * len(table) + rows)
    return RawTable(
        table.name,
        columns,
        table.line_numbers[rows],
        table.delimiter,
        file_names=None if table.file_names is None else table.file_names.take(rows),
        categorical=table.categorical,
        source_columns=pa.DictionaryArray.from_arrays(periods, list(header.label_by_column)),
    )


def _make_unique_name(name: str, table: RawTable) -> str:
    candidates = (f"{name} {number}" if number > 1 else name for number in count(1))
    return next(candidate for candidate in candidates if not table.match_columns([candidate]))
