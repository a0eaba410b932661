"""The table that every file reader returns, and vectorized operations on its Arrow columns."""

import shlex
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from benchmarks.errors import InputError, make_unknown_name_error
from benchmarks.formatting import escape_control_characters, format_list, normalize_name
from forecasters.interface import BoolArray, IntArray

type TextColumn = pa.Array  # trimmed strings, never null: an empty cell is ""
type Column = pa.Array  # a TextColumn, or nullable integers, floats, dates or timestamps

MAX_SAMPLE_SIZE = 60
MAX_QUOTED_LENGTH = 60


@dataclass(frozen=True)
class DefaultRoles:
    """The column roles that a table's layout implies. Options override them."""

    time: tuple[str, ...]
    id: tuple[str, ...]
    target: str


@dataclass(frozen=True)
class RawTable:
    """Named columns of unparsed cells, with the source location of each row for messages."""

    name: str
    columns: dict[str, Column]
    line_numbers: IntArray  # (row,): 1-based, in the row's source file
    delimiter: str | None = None  # None if the source has typed cells
    file_names: TextColumn | None = None  # (row,): only if the source is a directory
    notes: tuple[str, ...] = ()
    categorical: frozenset[str] = frozenset()  # the columns with a categorical dtype
    source_columns: pa.Array | None = None  # (row,): only if the table was unpivoted
    default_roles: DefaultRoles | None = None

    def __len__(self) -> int:
        return len(self.line_numbers)

    def format_location(self, row: int) -> str:
        """Return `line N` for a text file, and `row N` for any other source."""
        location = f"{'row' if self.delimiter is None else 'line'} {self.line_numbers[row]}"
        if self.source_columns is None:
            return location
        return f"{location}, column {self.source_columns[row].as_py()}"

    def format_cell(self, column: str, row: int) -> str:
        return str(to_trimmed_text(self.columns[column].slice(row, 1))[0].as_py())

    def make_row_error(self, row: int, problem: str) -> InputError:
        """Return an error of the form `FILE, line N: PROBLEM`."""
        source = self.name if self.file_names is None else f"{self.name}/{self.file_names[row]}"
        return InputError(f"{source}, {self.format_location(row)}: {problem}")

    def make_cell_error(self, column: str, row: int, problem: str) -> InputError:
        """Return an error of the form `FILE, line N: 'CELL' in COLUMN PROBLEM`."""
        cell = quote_cell(self.format_cell(column, row))
        return self.make_row_error(row, f"{cell} in {column} {problem}")

    def resolve_column(self, name: str, flag: str) -> str:
        """Return the column `name`, or else the only one that differs in case or whitespace."""
        if name in self.columns:
            return name
        matches = self.find_columns({normalize_name(name)})
        if len(matches) > 1:
            raise InputError(f"{flag} {name} could be {format_list(matches)} in {self.name}.")
        if not matches:
            raise make_unknown_name_error(f"{flag} column", name, self.columns, self.name)
        return matches[0]

    def find_columns(self, names: Iterable[str]) -> list[str]:
        """Return the columns whose normalized name is in `names`."""
        name_set = set(names)
        return [column for column in self.columns if normalize_name(column) in name_set]

    def match_columns(self, names: Iterable[str]) -> tuple[str, ...]:
        """Return the column for each of `names` that has one, ignoring case and whitespace."""
        return tuple(
            column
            for name in names
            for column in (
                [name] if name in self.columns else self.find_columns([normalize_name(name)])[:1]
            )
        )

    def filter_rows(self, mask: BoolArray) -> Self:
        if mask.all():
            return self
        arrow_mask = pa.array(mask)
        return replace(
            self,
            columns={name: cells.filter(arrow_mask) for name, cells in self.columns.items()},
            line_numbers=self.line_numbers[mask],
            file_names=None if self.file_names is None else self.file_names.filter(arrow_mask),
            source_columns=(
                None if self.source_columns is None else self.source_columns.filter(arrow_mask)
            ),
        )


def quote_cell(cell: str) -> str:
    """Return `cell` in quotes for a message: truncated, with control characters escaped."""
    text = escape_control_characters(cell[:MAX_QUOTED_LENGTH])
    ellipsis = "…" if len(cell) > MAX_QUOTED_LENGTH else ""
    quote = '"' if "'" in text else "'"
    return f"{quote}{text}{ellipsis}{quote}"


def format_column_option(flag: str, columns: Iterable[str]) -> str:
    """Return `flag` with `columns` as its value, quoted for a shell."""
    names = ",".join(f'"{name}"' if "," in name else name for name in columns)
    return f"{flag} {shlex.quote(names)}"


def get_default_column_name(index: int) -> str:
    return f"column {index + 1}"


def make_column_names(header: Sequence[str]) -> list[str]:
    """Return unique single-line names. Every duplicate gets a suffix, so none wins by position."""
    names = [
        " ".join(name.split()) or get_default_column_name(index)
        for index, name in enumerate(header)
    ]
    counts = Counter(names)
    return [
        name if counts[name] == 1 else f"{name} ({get_default_column_name(index)})"
        for index, name in enumerate(names)
    ]


def to_trimmed_text(cells: pa.Array) -> TextColumn:
    trimmed = pc.utf8_trim_whitespace(cells.cast(pa.string()))
    return trimmed.fill_null("") if trimmed.null_count else trimmed


def is_numeric(cells: Column) -> bool:
    return bool(pa.types.is_integer(cells.type) or pa.types.is_floating(cells.type))


def is_datetime(cells: Column) -> bool:
    return bool(pa.types.is_timestamp(cells.type) or pa.types.is_date(cells.type))


def format_cells(cells: Column) -> TextColumn:
    """Convert a typed column to text. Floats get the shortest representation that round-trips."""
    return cells if pa.types.is_string(cells.type) else to_trimmed_text(cells)


def concatenate_columns(columns: Sequence[Column]) -> Column:
    """Concatenate `columns`, as text if their dtypes differ."""
    has_one_dtype = len({cells.type for cells in columns}) == 1
    return pa.concat_arrays(columns if has_one_dtype else list(map(format_cells, columns)))


def is_nonempty(cells: Column) -> BoolArray:
    if pa.types.is_string(cells.type):
        return np.asarray(pc.binary_length(cells)) > 0
    return np.asarray(cells.is_valid(), dtype=bool)


def match_regex(cells: Column, pattern: str) -> BoolArray:
    """Return whether each whole cell matches `pattern` (RE2 syntax), ignoring case."""
    matches = pc.match_substring_regex(format_cells(cells), f"^(?:{pattern})$", ignore_case=True)
    return np.asarray(matches, dtype=bool)


def factorize(cells: Column) -> tuple[IntArray, TextColumn]:
    """Return each cell's index among the unique cells, and those in order of appearance."""
    encoded = cells.dictionary_encode(null_encoding="encode")
    return np.asarray(encoded.indices, dtype=np.int64), format_cells(encoded.dictionary)


def compute_codes(cells: Column) -> IntArray:
    """Return the codes of `factorize` without formatting the unique cells."""
    return np.asarray(cells.dictionary_encode(null_encoding="encode").indices, dtype=np.int64)


def combine_codes(table: RawTable, columns: Iterable[str]) -> IntArray:
    """Return a code for each row's combination of values, in order of first appearance."""
    codes = np.zeros(len(table), dtype=np.int64)
    for index, column in enumerate(columns):
        column_codes = compute_codes(table.columns[column])
        codes = pd.factorize(codes * len(table) + column_codes)[0] if index else column_codes
    return codes


def find_key_columns(
    table: RawTable, candidates: Sequence[str], fixed_columns: Sequence[str] = ()
) -> tuple[str, ...] | None:
    """Return a minimal subset of `candidates` that, with `fixed_columns`, is unique in each row.

    Earlier candidates are preferred, and those with empty cells are skipped. Return None if there
    is no such subset.
    """

    def is_key(columns: Iterable[str]) -> bool:
        return bool(combine_codes(table, [*fixed_columns, *columns]).max() + 1 == len(table))

    key = [column for column in candidates if is_nonempty(table.columns[column]).all()]
    if not is_key(key):
        return None
    for column in key[::-1]:
        if is_key(other for other in key if other != column):
            key.remove(column)
    return tuple(key)


def sample_cells(cells: Column) -> list[str]:
    """Return up to `MAX_SAMPLE_SIZE` evenly spaced non-empty cells, as text."""
    rows = np.flatnonzero(is_nonempty(cells))
    stride = len(rows) // MAX_SAMPLE_SIZE + 1
    return list(format_cells(cells.take(rows[::stride])).to_pylist())


def find_first_index(mask: BoolArray) -> int:
    """Return the index of the first true element, or 0 if there is none."""
    return int(np.argmax(mask))


def group_rows(codes: IntArray) -> list[IntArray]:
    """Return the ascending row indices of each unique code, in order of the codes."""
    order = np.argsort(codes, kind="stable")
    return np.split(order, np.flatnonzero(np.diff(codes[order])) + 1)
