"""Load a table with the column names in the options, where `a,b` may be one name or two."""

from contextlib import suppress

from benchmarks.config.read_options import ReadOptions
from benchmarks.data.reading.formats.base import FileOptions
from benchmarks.data.reading.formats.loader import TableSource, load_table
from benchmarks.data.reading.panel.column_roles import get_named_columns
from benchmarks.data.reading.table import RawTable
from benchmarks.errors import InputError


def load_named_table(source: TableSource, options: ReadOptions) -> tuple[RawTable, ReadOptions]:
    """Return the table, and `options` with each `a,b` split unless it is the name of a column.

    The names also select the header and the sheet, so the table is loaded again if they change.
    """
    all_split = options.split_column_lists(is_column=lambda _: False)
    if all_split != options:
        with suppress(InputError):  # the usual case first, so that a large file is loaded once
            table = _load_table(source, all_split)
            names = _list_names(all_split)
            has_all_names = len(table.match_columns(names)) == len(names)
            if has_all_names and _split_names(options, table) == all_split:
                return table, all_split
    table = _load_table(source, options)
    split_options = _split_names(options, table)
    return table if split_options == options else _load_table(source, split_options), split_options


def _load_table(source: TableSource, options: ReadOptions) -> RawTable:
    file_options = FileOptions(
        expected_columns=_list_names(options),
        sheet=options.sheet,
        encoding=options.encoding,
        id_columns=options.id or (),
        target_columns=options.target or (),
        static_columns=options.static,
    )
    return load_table(source, file_options)


def _list_names(options: ReadOptions) -> list[str]:
    return [name for names in get_named_columns(options).values() for name in names]


def _split_names(options: ReadOptions, table: RawTable) -> ReadOptions:
    return options.split_column_lists(is_column=lambda name: bool(table.match_columns([name])))
