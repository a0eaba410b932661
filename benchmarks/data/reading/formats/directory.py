"""Concatenate the tables of a directory's files into one table."""

from pathlib import Path

import numpy as np
import pyarrow as pa

from benchmarks.data.reading.formats.compression import get_data_stem
from benchmarks.data.reading.table import Column, RawTable, concatenate_columns
from benchmarks.errors import InputError
from benchmarks.formatting import format_list, normalize_name

MAX_NOTE_COUNT = 3


def concatenate_tables(
    name: str, table_by_path: dict[Path, RawTable], label_column: str
) -> RawTable:
    """Return the rows of all tables, with the stem of each row's file in `label_column`."""
    tables = list(table_by_path.values())
    reference = tables[0]
    aligned_tables = [_align_columns(table, reference) for table in tables]
    columns = {
        column: concatenate_columns([aligned[index] for aligned in aligned_tables])
        for index, column in enumerate(reference.columns)
    }
    file_indices = np.repeat(np.arange(len(tables)), [len(table) for table in tables])
    stems = [get_data_stem(path) for path in table_by_path]
    file_names = [path.name for path in table_by_path]
    labels = stems if len(set(stems)) == len(stems) else file_names
    columns[label_column] = pa.array(labels).take(file_indices)

    categorical = {normalize_name(column) for table in tables for column in table.categorical}
    notes = [f"{table.name}: {note}" for table in tables for note in table.notes]
    notes.sort(key=lambda note: "--encoding" not in note)  # so that these survive the truncation
    return RawTable(
        name,
        columns,
        line_numbers=np.concatenate([table.line_numbers for table in tables]),
        delimiter=reference.delimiter,
        file_names=pa.array(file_names).take(file_indices),
        notes=tuple(notes[:MAX_NOTE_COUNT]),
        categorical=frozenset(reference.find_columns(categorical)),
    )


def _align_columns(table: RawTable, reference: RawTable) -> list[Column]:
    """Return the columns of `table` in the order of `reference`.

    With up to two columns one name may differ, as files often name the value after the series.
    """
    cells_by_name = {normalize_name(name): cells for name, cells in table.columns.items()}
    expected_names = [normalize_name(name) for name in reference.columns]
    extra_columns = [cells for name, cells in cells_by_name.items() if name not in expected_names]
    missing_names = [name for name in expected_names if name not in cells_by_name]
    if len(missing_names) == len(extra_columns) == 1 and len(expected_names) <= 2:
        cells_by_name[missing_names[0]] = extra_columns[0]
    elif missing_names:
        raise InputError(
            f"{table.name} has the columns {format_list(table.columns)}, but {reference.name} has "
            f"{format_list(reference.columns)}. The files of a directory need the same columns."
        )
    return [cells_by_name[name] for name in expected_names]
