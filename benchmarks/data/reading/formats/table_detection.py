"""Locate the table in a `CellGrid`: skip titles, find the header, and drop totals and footers."""

from collections.abc import Collection
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from benchmarks.data.reading.formats.base import FileOptions
from benchmarks.data.reading.formats.cell_grid import CellGrid
from benchmarks.data.reading.formats.header import (
    append_years,
    find_header_index,
    is_numeric_header,
    merge_header_rows,
)
from benchmarks.data.reading.formats.period_header import find_period_header
from benchmarks.data.reading.parsing.cell_types import (
    MAX_SNIFFED_COLUMNS,
    TOTAL_PATTERN,
    CellType,
    infer_cell_type,
    infer_majority_type,
    is_consecutive,
    is_id_column_name,
)
from benchmarks.data.reading.table import (
    RawTable,
    find_first_index,
    get_default_column_name,
    is_nonempty,
    make_column_names,
    match_regex,
    quote_cell,
    sample_cells,
)
from benchmarks.errors import InputError
from benchmarks.formatting import format_count, normalize_name
from forecasters.interface import BoolArray, IntArray

SEPARATOR_OR_COMMENT_PATTERN = r"[-=_*+: ]{3,}|#( .*|#.*)?|// .*"
MAX_PREAMBLE_ROWS = 500
NUMERIC_HEADER_SAMPLE_ROWS = 20
MAX_EXAMPLE_ROWS = 4
MAX_FOOTER_CELL_COUNT = 2
MIN_PERIOD_HEADER_FILL = 0.75  # of the fullest row's cells; titles and metadata have fewer

# The column names, the header's row if there is one, and the rows from the data on.
type _HeaderSplit = tuple[list[str], int | None, IntArray]


@dataclass(frozen=True)
class _RowClassifier:
    """Distinguishes data rows from other rows by the types of their cells."""

    grid: CellGrid
    column_types: list[CellType]  # of the leading columns
    key_index: int  # the first column of dates, or else the first numeric column

    @property
    def date_index(self) -> int | None:
        """The index of the date column, if there is one and it is not the only column."""
        has_dates = "date" in self.column_types and len(self.column_types) > 1
        return self.key_index if has_dates else None

    def has_numbers(self, row: int) -> bool:
        return any(
            self._infer_type(index, row) == "number"
            for index, column_type in enumerate(self.column_types)
            if column_type == "number"
        )

    def is_data_row(self, row: int) -> bool:
        cell_type = self._infer_type(self.key_index, row)
        key_type = self.column_types[self.key_index]
        if cell_type == "empty" and key_type == "number":
            return self.has_numbers(row) or len(self.column_types) == 1
        return cell_type == key_type

    def _infer_type(self, column_index: int, row: int) -> CellType:
        return infer_cell_type(self.grid.columns[column_index][row].as_py())


def find_table(grid: CellGrid, options: FileOptions) -> RawTable:
    """Return the data rows of `grid` under their header, which the named columns help to find."""
    grid = _rejoin_decimal_commas(grid)
    # (row,): the number of non-empty cells
    cell_counts = np.asarray(np.sum([is_nonempty(column) for column in grid.columns], axis=0))
    if not cell_counts.any():
        raise InputError(f"{grid.name} is empty.")
    rows = np.flatnonzero(cell_counts)
    rows = rows[~_is_separator_or_comment(grid, cell_counts)[rows]]
    if period_table := _find_period_table(grid, rows, cell_counts, options):
        classifier, split = period_table
    else:
        classifier = _build_classifier(grid)
        split = _split_header(classifier, rows, cell_counts, options.expected_columns)
    header, header_row, body_rows = split
    data_rows = _drop_non_data_rows(classifier, body_rows, header)
    if not data_rows.size:
        raise _make_no_data_error(grid)

    is_data = _build_data_mask(grid, data_rows, cell_counts)
    columns = dict(zip(make_column_names(header), grid.columns, strict=True))
    full_table = RawTable(grid.name, columns, grid.line_numbers, grid.delimiter)
    table = full_table.filter_rows(is_data)
    skipped_rows = rows[~is_data[rows]]
    if header_row is None:
        notes = (
            "There is no header: the first row is data.",
            *_describe_skipped_rows(full_table, grid, skipped_rows),
        )
    else:
        notes = (
            *_describe_skipped_rows(full_table, grid, skipped_rows[skipped_rows != header_row]),
            *_check_row_widths(table, grid.row_widths[is_data], int(grid.row_widths[header_row])),
        )
    return replace(_drop_blank_columns(table), notes=grid.notes + notes)


def _rejoin_decimal_commas(grid: CellGrid) -> CellGrid:
    """Merge two columns into one if a one-cell header is followed by rows such as `187,5`."""
    if grid.delimiter != "," or len(grid.columns) != 2 or grid.row_widths[0] != 1:
        return grid
    integer_parts, fractions = grid.columns
    is_number = match_regex(integer_parts, r"-?[\d.]+") & match_regex(fractions, r"\d+")
    if not is_number[grid.row_widths == 2].all() or is_consecutive(integer_parts[1:]):
        return grid
    numbers = pc.binary_join_element_wise(integer_parts, fractions, ",")
    column = pc.if_else(pa.array(is_number), numbers, integer_parts)
    return replace(grid, columns=[column], row_widths=grid.row_widths.clip(max=1), delimiter="")


def _make_no_data_error(grid: CellGrid) -> InputError:
    return InputError(f"{grid.name} has no rows of numbers.")


def _build_classifier(grid: CellGrid) -> _RowClassifier:
    # Sample the lower half, because titles and headers may outnumber the rows of a short table.
    row_count = len(grid.line_numbers)
    start = min(row_count // 2 - 1, MAX_PREAMBLE_ROWS) if row_count > 2 else 0
    columns = [column[start:] for column in grid.columns[:MAX_SNIFFED_COLUMNS]]
    is_not_comment = pc.not_equal(columns[0], "#")  # see `normalize_comment`
    types = [infer_majority_type(sample_cells(column.filter(is_not_comment))) for column in columns]
    if not {"date", "number"} & set(types):
        raise _make_no_data_error(grid)
    return _RowClassifier(grid, types, types.index("date" if "date" in types else "number"))


def _is_separator_or_comment(grid: CellGrid, cell_counts: IntArray) -> BoolArray:
    """Return whether each row is a comment, or a separator line such as `-----`."""
    is_candidate = match_regex(grid.columns[0], SEPARATOR_OR_COMMENT_PATTERN)
    if not is_candidate.any():
        return is_candidate
    is_separator = sum(match_regex(column, r"[-=_*+: ]+") for column in grid.columns) == cell_counts
    is_comment = cell_counts == 1
    if len(grid.columns) == 1:
        is_comment &= match_regex(grid.columns[0], "#")
    return np.asarray(is_candidate & (is_separator | is_comment))


def _find_period_table(
    grid: CellGrid, rows: IntArray, cell_counts: IntArray, options: FileOptions
) -> tuple[_RowClassifier, _HeaderSplit] | None:
    """Split a table with time across its columns, whose header may look like a row of data."""
    full_rows = rows[cell_counts[rows] >= MIN_PERIOD_HEADER_FILL * cell_counts.max()]
    if not full_rows.size:
        return None
    header_row = int(full_rows[0])
    header = grid.get_row(header_row)
    if header_row:
        header = append_years(header, grid.get_row(header_row - 1), options.expected_columns)
    names = make_column_names(header)
    body = [column[header_row + 1 :] for column in grid.columns]
    period_header = find_period_header(dict(zip(names, body, strict=True)), options)
    if period_header is None:
        return None
    types: list[CellType] = [
        "number" if name in period_header.label_by_column else "text" for name in names
    ]
    key_index = types.index("number")
    if period_header.kind == "step" and header[key_index].isdecimal():  # `a,1,2,3` may be data
        id_names = set(map(normalize_name, options.id_columns))
        labels = header[:key_index]
        if not any(is_id_column_name(name) or normalize_name(name) in id_names for name in labels):
            return None
    classifier = _RowClassifier(grid, types, key_index)
    body_rows = _select_series_rows(classifier, rows[rows > header_row], cell_counts, header)
    return classifier, (header, header_row, body_rows)


def _select_series_rows(
    classifier: _RowClassifier, rows: IntArray, cell_counts: IntArray, header: list[str]
) -> IntArray:
    """Return `rows` without units, repeated headers, and a footer such as `Updated,2024`."""
    columns = classifier.grid.columns[:MAX_SNIFFED_COLUMNS]
    matches = [pc.equal(cells, name) for cells, name in zip(columns, header, strict=False)]
    rows = rows[~np.all(matches, axis=0)[rows]]
    last_full_row = np.flatnonzero(cell_counts > MAX_FOOTER_CELL_COUNT)[-1]
    blank_rows = np.flatnonzero(cell_counts[last_full_row:] == 0)
    if blank_rows.size:
        rows = rows[rows < last_full_row + blank_rows[0]]
    start = next((index for index, row in enumerate(rows) if classifier.has_numbers(row)), None)
    return rows[:0] if start is None else rows[start:]


def _split_header(
    classifier: _RowClassifier,
    rows: IntArray,
    cell_counts: IntArray,
    expected_columns: Collection[str],
) -> _HeaderSplit:
    grid = classifier.grid
    start = _find_data_start(classifier, rows, cell_counts)
    first_rows = map(grid.get_row, rows[:NUMERIC_HEADER_SAMPLE_ROWS])
    if start == 0 and len(rows) > 1 and is_numeric_header(first_rows, expected_columns):
        start = 1
    preamble = [grid.get_row(row) for row in rows[:start]]
    header_index = find_header_index(preamble, expected_columns, classifier.date_index)
    if header_index is None:
        return [""] * len(grid.columns), None, rows[start:]
    # A row with numbers below the header is data, even if its key cell is invalid.
    below_header = range(header_index + 1, start)
    start = next((index for index in below_header if classifier.has_numbers(rows[index])), start)
    return merge_header_rows(preamble, header_index), int(rows[header_index]), rows[start:]


def _find_data_start(classifier: _RowClassifier, rows: IntArray, cell_counts: IntArray) -> int:
    """Return the index in `rows` of the first data row."""
    has_several_columns = len(classifier.column_types) > 1
    for index, row in enumerate(rows[:MAX_PREAMBLE_ROWS]):
        if not classifier.is_data_row(row):
            continue
        # A row with only a date or a number is a title, unless a data row follows it.
        may_be_title = cell_counts[row] == 1 and has_several_columns and index + 1 < len(rows)
        if not may_be_title or classifier.is_data_row(rows[index + 1]):
            return index
    raise _make_no_data_error(classifier.grid)


def _drop_non_data_rows(classifier: _RowClassifier, rows: IntArray, header: list[str]) -> IntArray:
    """Return `rows` without totals, repeated headers and the footer."""
    keys, labels = classifier.grid.columns[classifier.key_index], classifier.grid.columns[0]
    key_name = header[classifier.key_index]
    has_total_label = match_regex(labels, TOTAL_PATTERN)
    is_excluded = match_regex(keys, TOTAL_PATTERN) | (has_total_label & ~is_nonempty(keys))
    if infer_cell_type(key_name) == "text":
        is_excluded |= np.asarray(pc.equal(keys, pa.scalar(key_name)), dtype=bool)
    # Several rows with such a label are a series with that id.
    if "date" not in classifier.column_types and has_total_label.sum() == 1 < len(rows):
        is_excluded |= has_total_label
    rows = rows[~is_excluded[rows]]
    for end in range(len(rows), 0, -1):
        if classifier.is_data_row(rows[end - 1]) or classifier.has_numbers(rows[end - 1]):
            return rows[:end]
    return rows[:0]


def _build_data_mask(grid: CellGrid, data_rows: IntArray, cell_counts: IntArray) -> BoolArray:
    """Return the mask of `data_rows`. In a single column, blank lines are missing values."""
    is_data = np.zeros(len(cell_counts), dtype=np.bool_)
    is_data[data_rows] = True
    first_row, last_row = data_rows[0], data_rows[-1]
    # The median excludes a file with a blank line after every row.
    if len(grid.columns) == 1 and np.median(np.diff(data_rows, prepend=first_row - 1)) == 1:
        is_data[first_row:last_row] |= cell_counts[first_row:last_row] == 0
    return is_data


def _check_row_widths(table: RawTable, row_widths: IntArray, header_width: int) -> tuple[str, ...]:
    """Raise if a row has values beyond the header's columns, and return a note on short rows."""
    for cells in list(table.columns.values())[header_width:]:
        if (has_value := is_nonempty(cells)).any():
            row = find_first_index(has_value)
            raise table.make_row_error(
                row,
                f"there are {row_widths[row]} cells, but the header has {header_width}. "
                f"Put quotes around any cell that contains {table.delimiter!r}.",
            )
    is_short = (row_widths > 0) & (row_widths < min(header_width, int(row_widths.max())))
    if not is_short.any():
        return ()
    return (
        f"The last cells are read as empty in {format_count(int(is_short.sum()), 'short row')}, "
        f"the first on {table.format_location(find_first_index(is_short))}.",
    )


def _drop_blank_columns(table: RawTable) -> RawTable:
    columns = {
        name: cells
        for index, (name, cells) in enumerate(table.columns.items())
        if name != get_default_column_name(index) or is_nonempty(cells).any()
    }
    return replace(table, columns=columns)


def _describe_skipped_rows(table: RawTable, grid: CellGrid, rows: IntArray) -> tuple[str, ...]:
    if not rows.size:
        return ()
    examples = [
        f"{table.format_location(row)} ({quote_cell(next(filter(None, grid.get_row(row))))})"
        for row in rows[:MAX_EXAMPLE_ROWS]
    ]
    remainder = f" and {len(rows) - len(examples)} more" if len(rows) > len(examples) else ""
    return (f"Excluded as titles, totals or notes: {', '.join(examples)}{remainder}.",)
