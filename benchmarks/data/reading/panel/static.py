"""Read the --static columns, which have one value in each series."""

import unicodedata
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from benchmarks.data.reading.panel.column_roles import ColumnRoles
from benchmarks.data.reading.panel.observations import Observations
from benchmarks.data.reading.parsing.cell_types import is_id_column_name
from benchmarks.data.reading.parsing.numbers import read_numbers
from benchmarks.data.reading.table import (
    RawTable,
    compute_codes,
    find_first_index,
    format_cells,
    is_nonempty,
    match_regex,
    quote_cell,
)
from benchmarks.errors import InputError
from forecasters.interface import BoolArray, FloatArray, IntArray

ZERO_PADDED_PATTERN = r"0\d+"


@dataclass(frozen=True)
class StaticColumn:
    name: str
    table: RawTable  # one row for each series that has a value
    series: IntArray  # (row,)
    is_label: bool  # whether the column is text even if all its cells are numbers

    def encode_values(self, has_history: BoolArray, decimal: str | None) -> NDArray[Any]:
        """Return the (series,) floats or strings. Only the series with history select the dtype."""
        is_history = has_history[self.series]
        numbers = self.parse_numbers(is_history, decimal)
        if numbers is not None:
            values = np.full(len(has_history), np.nan)
            values[self.series[is_history]] = numbers
            return values
        texts = np.full(len(has_history), "", dtype=object)
        texts[self.series] = self.get_texts()
        return texts.astype(str)

    def parse_numbers(self, mask: BoolArray, decimal: str | None) -> FloatArray | None:
        """Return the numbers of the rows in `mask`, or None if they are text or codes."""
        table = self.table.filter_rows(mask)
        if self.is_label or match_regex(table.columns[self.name], ZERO_PADDED_PATTERN).any():
            return None
        try:
            numbers = read_numbers(table, self.name, decimal, detect_sentinels=False).values
        except InputError:
            return None
        return None if np.isnan(numbers).all() else numbers

    def get_texts(self) -> NDArray[np.object_]:
        texts = format_cells(self.table.columns[self.name])
        # NFC, because é has two forms.
        return np.array([unicodedata.normalize("NFC", text) for text in texts.to_pylist()], object)

    def filter_rows(self, mask: BoolArray) -> Self:
        return replace(self, table=self.table.filter_rows(mask), series=self.series[mask])

    def filter_series(self, mask: BoolArray) -> Self:
        """Return the series in `mask`, renumbered."""
        column = self.filter_rows(mask[self.series])
        return replace(column, series=(np.cumsum(mask) - 1)[column.series])


def read_static_column(
    rows: Observations, name: str, roles: ColumnRoles, decimal: str | None
) -> StaticColumn:
    """Return each series' cell. Raise InputError if a series has two values."""
    cells = rows.table.columns[name]
    is_label = name in roles.id or name in rows.table.categorical or is_id_column_name(name)
    is_repeat = pd.Index(rows.series * len(cells) + compute_codes(cells)).duplicated()
    column = StaticColumn(name, rows.table, rows.series, is_label)
    column = column.filter_rows(is_nonempty(cells) & ~is_repeat)
    if not len(column.table):
        raise InputError(f"{rows.table.name} has no values in the --static column {name}.")
    # Numbers are compared by value, so that 5 equals 5.0 and a missing-value marker is skipped.
    numbers = column.parse_numbers(np.ones(len(column.table), dtype=bool), decimal)
    values = pd.DataFrame(
        {"series": column.series, "value": column.get_texts() if numbers is None else numbers}
    )
    column = column.filter_rows((values["value"].notna() & ~values.duplicated()).to_numpy())
    if (is_second_value := pd.Index(column.series).duplicated()).any():
        raise _make_variation_error(column, rows.ids, find_first_index(is_second_value))
    return column


def encode_static_columns(
    columns: tuple[StaticColumn, ...],
    rows: Observations,
    is_history: BoolArray,
    decimal: str | None,
) -> dict[str, NDArray[Any]]:
    """Return `Dataset.static`. `is_history` masks the rows up to the first origin."""
    has_history = rows.mask_series(is_history)
    return {column.name: column.encode_values(has_history, decimal) for column in columns}


def _make_variation_error(column: StaticColumn, ids: tuple[str, ...], row: int) -> InputError:
    table, series = column.table, column.series[row]
    first_row = find_first_index(column.series == series)
    value, first_value = (
        quote_cell(table.format_cell(column.name, index)) for index in (row, first_row)
    )
    return table.make_row_error(
        row,
        f"the --static column {column.name} varies in series {quote_cell(ids[series])}: it is "
        f"{value} here and {first_value} on {table.format_location(first_row)}. "
        "Pass a column that varies over time with --past or --future.",
    )
