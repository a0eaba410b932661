"""Load a file, a directory or a DataFrame as one `RawTable`.

To add a file format, write a `TableReader` in a module of its own and list its suffixes in
`READERS`; directories then include those files too. A format whose header position is unknown
builds a `CellGrid` and passes it to `find_table`, as `workbook` does. To add a table layout, see
`layouts`. A `.tsf` file is not a table, so `panel.builder` passes it to `tsf` instead.
"""

from dataclasses import replace
from itertools import accumulate
from pathlib import Path

import pandas as pd

from benchmarks.data.reading.formats.base import (
    FileOptions,
    TableReader,
    is_auxiliary_file,
    translate_read_errors,
)
from benchmarks.data.reading.formats.compression import (
    COMPRESSION_SUFFIXES,
    decompress_file,
    get_content_name,
    is_compressed,
    measure_content_size,
)
from benchmarks.data.reading.formats.dataframe import (
    convert_dataframe,
    count_parquet_rows,
    read_parquet_table,
)
from benchmarks.data.reading.formats.delimited_text import read_text_table
from benchmarks.data.reading.formats.directory import concatenate_tables
from benchmarks.data.reading.formats.layouts import normalize_layout
from benchmarks.data.reading.formats.tsf import TSF_SUFFIX
from benchmarks.data.reading.formats.workbook import read_workbook_table
from benchmarks.data.reading.limits import check_limit
from benchmarks.data.reading.table import RawTable
from benchmarks.errors import InputError
from benchmarks.formatting import get_natural_sort_key

TableSource = Path | pd.DataFrame

# By lowercase suffix. A file with an unlisted suffix is read as text, but skipped in a directory.
READERS: dict[str, TableReader] = {
    ".csv": read_text_table,
    ".tsv": read_text_table,
    ".txt": read_text_table,
    ".dat": read_text_table,
    ".prn": read_text_table,
    ".xlsx": read_workbook_table,
    ".xlsm": read_workbook_table,
    ".xlsb": read_workbook_table,
    ".xls": read_workbook_table,
    ".ods": read_workbook_table,
    ".parquet": read_parquet_table,
    ".pq": read_parquet_table,
}
ADVICE_BY_UNSUPPORTED_SUFFIX = {
    **dict.fromkeys([*COMPRESSION_SUFFIXES, ".tar", ".tgz", ".7z", ".rar"], "Extract it first."),
    **dict.fromkeys(
        [".json", ".jsonl", ".xml", ".html", ".pdf", ".pkl", ".npy", ".feather", ".h5"],
        "Save it as CSV, Excel or Parquet.",
    ),
}
FILE_NAME_COLUMN = "file name"
DEFAULT_OPTIONS = FileOptions()


def load_table(source: TableSource, options: FileOptions = DEFAULT_OPTIONS) -> RawTable:
    """Return the table in `source`, with one row per observation."""
    if not isinstance(source, Path):
        return normalize_layout(convert_dataframe(source, "the DataFrame"), options)
    with translate_read_errors(source):
        table = _read_directory(source, options) if source.is_dir() else _read_file(source, options)
    return normalize_layout(table, options)


def is_tsf_file(path: Path) -> bool:
    """Return whether `path` is a .tsf file, or a compressed file that contains one."""
    with translate_read_errors(path):
        name = path.name if path.is_dir() else get_content_name(path, {*READERS, TSF_SUFFIX})
    return name.lower().endswith(TSF_SUFFIX)


def _read_file(path: Path, options: FileOptions) -> RawTable:
    with decompress_file(path, READERS) as content_path:
        table = _read_uncompressed_file(content_path, options)
    return replace(table, name=table.name.replace(content_path.name, path.name, 1))


def _read_uncompressed_file(path: Path, options: FileOptions) -> RawTable:
    suffix = path.suffix.lower()
    if suffix not in READERS and (advice := ADVICE_BY_UNSUPPORTED_SUFFIX.get(suffix)):
        raise InputError(f"{path.name} is a {suffix} file. {advice}")
    read_table = READERS.get(suffix, read_text_table)
    if options.sheet is not None and read_table is not read_workbook_table:
        raise InputError(f"{path.name} is not a workbook. Omit --sheet.")
    return read_table(path, options)


def _read_directory(directory: Path, options: FileOptions) -> RawTable:
    paths = sorted(_list_data_files(directory), key=lambda path: get_natural_sort_key(path.name))
    name = directory.resolve().name
    if not paths:
        if any(map(_is_parquet, directory.glob("*=*/**/*"))):  # Hive-style partitions
            return read_parquet_table(directory.resolve(), options)
        raise InputError(f"The directory {name} has no CSV, text, Excel or Parquet files.")
    check_limit("files", len(paths), f"{name} has")
    for total_size in accumulate(measure_content_size(path, READERS) for path in paths):
        check_limit("bytes", total_size, f"{name} has at least")
    # Distributed writers emit a file for an empty partition too.
    paths = [path for path in paths if not _is_parquet(path) or count_parquet_rows(path)] or paths
    table_by_path = {path: _read_file(path, options) for path in paths}
    return concatenate_tables(name, table_by_path, FILE_NAME_COLUMN)


def _list_data_files(directory: Path) -> list[Path]:
    """Return the tables in `directory`. Beside uncompressed ones, compressed ones are backups."""
    paths = [
        path for path in directory.iterdir() if path.is_file() and not is_auxiliary_file(path.name)
    ]
    return [path for path in paths if path.suffix.lower() in READERS] or [
        path for path in paths if is_compressed(path) and Path(path.stem).suffix.lower() in READERS
    ]


def _is_parquet(path: Path) -> bool:
    return READERS.get(path.suffix.lower()) is read_parquet_table
