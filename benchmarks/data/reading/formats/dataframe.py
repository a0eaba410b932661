"""Convert DataFrames and Parquet files to tables, keeping numeric and datetime dtypes."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from benchmarks.data.reading.formats.base import FileOptions
from benchmarks.data.reading.limits import check_limit
from benchmarks.data.reading.table import (
    Column,
    RawTable,
    is_datetime,
    is_numeric,
    make_column_names,
    to_trimmed_text,
)
from benchmarks.errors import InputError


def read_parquet_table(path: Path, _options: FileOptions) -> RawTable:
    """Read a Parquet file, or a directory with Hive-style `key=value` partitions."""
    import pyarrow.parquet as pq

    try:
        schema = pq.ParquetDataset(path).schema
        check_limit("cells", count_parquet_rows(path) * len(schema), f"{path.name} has")
        frame = pd.read_parquet(path)
    except pa.ArrowException as error:
        raise _make_parquet_error(path, error) from error
    # Arrow restores only categories of strings; the pandas metadata lists the others too.
    dtypes = {
        column["name"]: "category"
        for column in (schema.pandas_metadata or {}).get("columns", [])
        if column["pandas_type"] == "categorical" and column["name"] in frame.columns
    }
    return convert_dataframe(frame.astype(dtypes), path.name)


def count_parquet_rows(path: Path) -> int:
    import pyarrow.parquet as pq

    try:
        return sum(fragment.metadata.num_rows for fragment in pq.ParquetDataset(path).fragments)
    except pa.ArrowException as error:
        raise _make_parquet_error(path, error) from error


def _make_parquet_error(path: Path, error: Exception) -> InputError:
    return InputError(f"{path.name} cannot be opened as Parquet: {error}")


def write_parquet(table: RawTable, path: Path) -> None:
    """Write a file from which `read_parquet_table` restores the same values and categories."""
    import pyarrow.parquet as pq

    columns = {
        name: cells.dictionary_encode() if name in table.categorical else cells
        for name, cells in table.columns.items()
    }
    pq.write_table(pa.table(columns), path)


def convert_dataframe(source: pd.DataFrame | pd.Series[Any], name: str) -> RawTable:
    """Return `source` as a table, with its named or non-integer index levels as columns.

    `name` identifies the table in error messages.
    """
    frame = source if isinstance(source, pd.DataFrame) else source.to_frame(source.name or "y")
    check_limit("columns", frame.shape[1], f"{name} has")
    check_limit("cells", frame.size, f"{name} has")
    if frame.empty:
        raise InputError(f"{name} is empty.")
    data_columns = [(_format_label(label), series) for label, series in frame.items()]
    data_labels = {label for label, _ in data_columns}
    levels = [frame.index.get_level_values(level) for level in range(frame.index.nlevels)]
    index_columns = [
        (_get_level_label(level), level.to_series())
        for level in levels
        if _get_level_label(level) not in data_labels
        and (level.name is not None or not pd.api.types.is_integer_dtype(level))
    ]
    labels, columns = zip(*index_columns, *data_columns, strict=True)
    series_by_name = dict(zip(make_column_names(labels), columns, strict=True))
    return RawTable(
        name,
        {label: _convert_column(series) for label, series in series_by_name.items()},
        line_numbers=np.arange(1, len(frame) + 1),
        categorical=frozenset(
            label for label, series in series_by_name.items() if _is_categorical(series)
        ),
    )


def _format_label(label: object) -> str:
    return " ".join(map(str, label)) if isinstance(label, tuple) else str(label)


def _get_level_label(level: pd.Index[Any]) -> str:
    if level.name is not None:
        return _format_label(level.name)
    return "time" if isinstance(level, pd.DatetimeIndex | pd.PeriodIndex) else ""


def _is_categorical(column: pd.Series[Any]) -> bool:
    if isinstance(column.dtype, pd.ArrowDtype):
        return bool(pa.types.is_dictionary(column.dtype.pyarrow_dtype))
    return isinstance(column.dtype, pd.CategoricalDtype)


def _convert_column(column: pd.Series[Any]) -> Column:
    """Keep numeric and datetime dtypes. Any other column, or an all-null one, becomes text."""
    if isinstance(column.dtype, pd.PeriodDtype):
        column = column.dt.start_time
    try:
        cells = pa.array(column, from_pandas=True)
        cells = cells.combine_chunks() if isinstance(cells, pa.ChunkedArray) else cells
        if pa.types.is_float16(cells.type):  # few Arrow kernels support it
            cells = cells.cast(pa.float32())
        is_typed = (is_numeric(cells) or is_datetime(cells)) and cells.null_count < len(cells)
        return cells if is_typed else to_trimmed_text(cells)
    except pa.ArrowException, TypeError, OverflowError:  # Python objects of mixed types
        texts = np.where(column.isna(), "", [str(cell) for cell in column])
        return to_trimmed_text(pa.array(texts.tolist()))
