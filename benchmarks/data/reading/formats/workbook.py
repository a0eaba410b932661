"""Read Excel and OpenDocument workbooks, selecting the sheet that holds the data."""

import contextlib
import io
import warnings
from dataclasses import replace
from datetime import timedelta
from pathlib import Path
from typing import TYPE_CHECKING

from benchmarks.data.reading.formats.base import FileOptions
from benchmarks.data.reading.formats.cell_grid import CellGrid, build_cell_grid
from benchmarks.data.reading.formats.table_detection import find_table
from benchmarks.data.reading.limits import check_limit
from benchmarks.data.reading.table import RawTable
from benchmarks.errors import InputError, make_unknown_name_error
from benchmarks.formatting import format_list, normalize_name

if TYPE_CHECKING:
    from python_calamine import CalamineSheet

MIN_SHEET_ROW_FRACTION = 0.2  # of the longest sheet's rows; a shorter sheet is a cover page


def read_workbook_table(path: Path, options: FileOptions) -> RawTable:
    grid_by_sheet, hidden_names = _read_sheets(path, options.sheet)
    if not hidden_names:
        return _select_sheet(path, grid_by_sheet, options)
    note = f"Hidden sheets are read only with --sheet: {format_list(hidden_names)}."
    try:
        table = _select_sheet(path, grid_by_sheet, options)
    except InputError as error:
        raise InputError(f"{error} {note}") from error
    return replace(table, notes=(note, *table.notes))


def _read_sheets(path: Path, sheet_name: str | None) -> tuple[dict[str, CellGrid], list[str]]:
    """Return the cells of `sheet_name` or of every visible sheet, and the hidden sheets skipped."""
    from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

    try:
        # Newer releases warn about an argument that older ones do not have.
        with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
            workbook = CalamineWorkbook.from_filelike(io.BytesIO(path.read_bytes()))
            names = workbook.sheet_names
            if sheet_name is None:
                hidden_names = [
                    metadata.name
                    for metadata in workbook.sheets_metadata
                    if metadata.visible != SheetVisibleEnum.Visible
                ]
                selected_names = [name for name in names if name not in hidden_names]
            else:
                hidden_names = []
                selected_names = [
                    name for name in names if normalize_name(name) == normalize_name(sheet_name)
                ]
            sheets = {name: workbook.get_sheet_by_name(name) for name in selected_names}
    except CalamineError as error:
        raise InputError(
            f"{path.name} cannot be opened as a workbook ({error}). Save it as .xlsx or CSV."
        ) from error
    if sheet_name is not None and not sheets:
        raise make_unknown_name_error("--sheet", sheet_name, names, path.name)
    grid_by_sheet = {
        name: _convert_sheet(f"{path.name}, sheet {name}" if len(names) > 1 else path.name, sheet)
        for name, sheet in sheets.items()
    }
    return grid_by_sheet, hidden_names


def _convert_sheet(name: str, sheet: CalamineSheet) -> CellGrid:
    check_limit("cells", sheet.total_height * sheet.total_width, f"{name} has")
    rows = (list(map(_format_cell, row)) for row in sheet.to_python())
    first_row_index, _ = sheet.start or (0, 0)
    return build_cell_grid(name, enumerate(rows, start=first_row_index + 1), delimiter=None)


def _format_cell(cell: object) -> str:
    if isinstance(cell, timedelta):  # the time of day 24:00 is stored as a duration
        return f"{cell // timedelta(hours=1)}:{cell.seconds // 60 % 60:02}"
    return str(cell).removesuffix(".0") if isinstance(cell, float) else str(cell)


def _select_sheet(path: Path, grid_by_sheet: dict[str, CellGrid], options: FileOptions) -> RawTable:
    """Return the table of the only sheet with data, preferring those with the named columns."""
    if len(grid_by_sheet) == 1:
        return find_table(next(iter(grid_by_sheet.values())), options)
    tables = {}
    for name, grid in grid_by_sheet.items():
        with contextlib.suppress(InputError):  # a sheet with only text or charts
            tables[name] = find_table(grid, options)
    if not tables:
        raise InputError(f"{path.name} has no sheet with rows of numbers.")
    match_counts = {
        name: len(table.match_columns(options.expected_columns)) for name, table in tables.items()
    }
    max_match_count = max(match_counts.values())
    candidates = {name: tables[name] for name in tables if match_counts[name] == max_match_count}
    min_row_count = MIN_SHEET_ROW_FRACTION * max(map(len, candidates.values()))
    names = [name for name, table in candidates.items() if len(table) >= min_row_count]
    if len(names) > 1:
        raise InputError(
            f"{path.name} has data on several sheets: {format_list(names)}. "
            "Choose one with --sheet."
        )
    table = tables[names[0]]
    note = (
        f"Of the sheets {format_list(grid_by_sheet)}, {names[0]} is read; --sheet chooses another."
    )
    return replace(table, notes=(note, *table.notes))
