"""Infer the column that identifies the series when --id is not given."""

import re

import numpy as np
import pandas as pd

from benchmarks.config.read_options import ReadOptions
from benchmarks.data.reading.formats.loader import FILE_NAME_COLUMN
from benchmarks.data.reading.parsing.cell_types import (
    ID_NAMES,
    CellType,
    infer_majority_type,
    is_id_column_name,
)
from benchmarks.data.reading.table import (
    RawTable,
    combine_codes,
    compute_codes,
    find_key_columns,
    match_regex,
    sample_cells,
)
from benchmarks.errors import InputError
from benchmarks.formatting import format_list, normalize_name
from forecasters.interface import IntArray

# File stems of Spark, Dask, DuckDB, Polars, Arrow, Redshift and Hugging Face.
PARTITION_STEM = re.compile(
    r"(part|chunk|shard|batch|data)[-_.]?\d+.*|0000[\d_]*|[\da-f-]{32}.*"
    r"|.*[-_.](part|chunk|shard)[-_.]?\d+|.*\d+-of-\d+"
)
DATE_IN_STEM = re.compile(r"(?<!\d)(19|20)\d\d([-_]?(\d\d|q\d)){0,2}(?!\d)")
NUMBER_IN_STEM = re.compile(rf"{DATE_IN_STEM.pattern}|\d+")
MIN_UNIQUE_FRACTION = 0.9  # with fewer repeated keys, they are duplicates, not further series
MAX_UNEXPLAINED_FRACTION = 0.25  # of the rows with a repeated time, for a column to be the id
MIN_PANEL_DENSITY = 0.5


def find_id_column(
    table: RawTable,
    column_types: dict[str, CellType],
    time_columns: tuple[str, ...],
    options: ReadOptions,
) -> str | None:
    if named_columns := [
        column for column in table.find_columns(["unique_id"]) if column in column_types
    ]:
        return named_columns[0]
    if table.file_names is None:
        return _infer_id_column(table, column_types, time_columns, options)
    is_parquet = bool(match_regex(table.file_names.unique(), r".*\.(parquet|pq)").all())
    if not _has_partition_names(
        table, NUMBER_IN_STEM if is_parquet and time_columns else DATE_IN_STEM
    ):
        return FILE_NAME_COLUMN
    if not time_columns:
        return (
            _infer_id_column(table, column_types, time_columns, options)
            if is_parquet
            else FILE_NAME_COLUMN
        )
    column = _infer_id_column(table, column_types, time_columns, options)
    keys = combine_codes(table, time_columns if column is None else (*time_columns, column))
    # Partitions of one table do not share keys; files that do are separate series.
    key_count_by_file = _count_pairs(keys, compute_codes(table.file_names))
    return FILE_NAME_COLUMN if keys.max() + 1 < MIN_UNIQUE_FRACTION * key_count_by_file else column


def suggest_id_columns(
    table: RawTable, key_columns: tuple[str, ...], used_columns: tuple[str, ...]
) -> tuple[str, ...]:
    """Return further id columns that would make `key_columns` unique, if there are any."""
    labels = [
        column
        for column, cells in table.columns.items()
        if column not in used_columns
        and _may_be_id(table, column, infer_majority_type(sample_cells(cells)))
    ]
    return find_key_columns(table, list(_encode_labels(table, labels)), key_columns) or ()


def _has_partition_names(table: RawTable, counter: re.Pattern[str]) -> bool:
    """Return whether the file stems are a partitioned export's, or differ only in `counter`."""
    stems = [stem.lower() for stem in table.columns[FILE_NAME_COLUMN].unique().to_pylist()]
    is_sequence = len(stems) > 1 and len({counter.sub("", stem) for stem in stems}) == 1
    return is_sequence or all(map(PARTITION_STEM.fullmatch, stems))


def _infer_id_column(
    table: RawTable,
    column_types: dict[str, CellType],
    time_columns: tuple[str, ...],
    options: ReadOptions,
) -> str | None:
    codes_by_column = _encode_labels(
        table, [name for name in column_types if _may_be_id(table, name, column_types[name])]
    )
    if named_columns := [
        column for column in codes_by_column if normalize_name(column) in ID_NAMES
    ]:
        return named_columns[0]
    if time_columns:
        return _find_panel_key(table, column_types, codes_by_column, time_columns, options)
    sorted_columns = [
        column
        for column, codes in codes_by_column.items()
        if codes.max() and (np.diff(codes) >= 0).all()
    ]
    if sorted_columns and options.time is None:
        raise InputError(
            f"{table.name} has no time column, and {sorted_columns[0]} may name several series. "
            f"Add --id {sorted_columns[0]}, or --time '' to read the rows as one series."
        )
    return None


def _find_panel_key(
    table: RawTable,
    column_types: dict[str, CellType],
    codes_by_column: dict[str, IntArray],
    time_columns: tuple[str, ...],
    options: ReadOptions,
) -> str | None:
    """Return the candidate column that explains the repeated times, apart from duplicate rows."""
    # A sum keeps every row's contribution. The other methods would discard or blend whole series.
    is_lossy = options.duplicates in ("first", "last", "mean")
    if not codes_by_column and not is_lossy:
        return None
    time_codes = combine_codes(table, time_columns)
    time_count = time_codes.max() + 1
    if time_count > MIN_UNIQUE_FRACTION * len(table):
        return None
    pair_counts = {
        column: _count_pairs(time_codes, codes) for column, codes in codes_by_column.items()
    }
    candidates = [
        name for name in codes_by_column if time_count < MIN_UNIQUE_FRACTION * pair_counts[name]
    ]
    max_duplicate_count = MAX_UNEXPLAINED_FRACTION * (len(table) - time_count)
    keys = [name for name in candidates if len(table) - pair_counts[name] <= max_duplicate_count]
    if options.duplicates == "sum":  # a transaction log is sparse in its customers
        keys = [name for name in keys if _is_dense(time_codes, codes_by_column[name])]
    elif len(candidates) == 1 and _is_dense(time_codes, codes_by_column[candidates[0]]):
        keys = candidates
    keys = [name for name in keys if pair_counts[name] == max(map(pair_counts.__getitem__, keys))]
    if len(keys) == 1:
        return keys[0]
    if not keys and is_lossy:
        numeric_columns = [
            name for name in column_types if column_types[name] == "number" and options.target
        ]
        keys = candidates + [
            name
            for name, codes in _encode_labels(table, numeric_columns).items()
            if name not in codes_by_column
            and _count_pairs(time_codes, codes) >= len(table) - max_duplicate_count
            and _is_dense(time_codes, codes)
        ]
    if keys:
        raise InputError(
            f"{table.name} repeats its times, and {format_list(keys)} could identify several "
            "series. Choose the column with --id, or pass --id '' and --duplicates for one merged "
            "series."
        )
    return None


def _may_be_id(table: RawTable, column: str, cell_type: CellType) -> bool:
    if cell_type == "text" or is_id_column_name(column):
        return True
    return any(re.fullmatch(r"0\d\d+", cell) for cell in sample_cells(table.columns[column]))


def _encode_labels(table: RawTable, columns: list[str]) -> dict[str, IntArray]:
    """Return the codes of each column whose values occur at least twice on average."""
    return {
        column: codes
        for column in columns
        if (codes := compute_codes(table.columns[column])).max() < len(table) / 2
    }


def _count_pairs(first_codes: IntArray, second_codes: IntArray) -> int:
    return len(pd.unique(first_codes * len(first_codes) + second_codes))


def _is_dense(time_codes: IntArray, id_codes: IntArray) -> bool:
    """Return whether the series have rows at most times between their own first and last."""
    groups = pd.Series(time_codes).groupby(id_codes)
    cell_count = int((groups.max() - groups.min() + 1).sum())
    return _count_pairs(time_codes, id_codes) >= MIN_PANEL_DENSITY * cell_count
