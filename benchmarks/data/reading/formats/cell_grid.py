"""The cells of a text file or a worksheet as a rectangular grid, before the header is known."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from benchmarks.data.reading.limits import check_limit
from benchmarks.data.reading.table import TextColumn, to_trimmed_text
from forecasters.interface import IntArray

CELLS_PER_BATCH = 500_000


@dataclass(frozen=True)
class CellGrid:
    name: str
    columns: list[TextColumn]  # short rows are padded with empty cells
    line_numbers: IntArray  # (row,)
    row_widths: IntArray  # (row,): the number of cells before padding
    delimiter: str | None  # None for a worksheet
    notes: tuple[str, ...] = ()

    def get_row(self, row: int) -> list[str]:
        return [column[row].as_py() for column in self.columns]


def build_cell_grid(
    name: str, rows: Iterable[tuple[int, Sequence[str]]], delimiter: str | None
) -> CellGrid:
    """Return the grid of `rows`, which are pairs of a line number and that line's cells."""
    batches: list[TextColumn] = []
    batch: list[str] = []
    line_numbers, cell_counts = [], []
    for line_number, row in rows:
        line_numbers.append(line_number)
        cell_counts.append(len(row))
        batch += row
        if len(batch) >= CELLS_PER_BATCH:  # Python strings take ten times the memory of Arrow's
            batches.append(pa.array(batch, pa.string()))
            batch = []
            check_limit("cells", sum(map(len, batches)), f"{name} has at least")
    # Row-major, and followed by one empty cell that pads every short row.
    cells = to_trimmed_text(pa.concat_arrays([*batches, pa.array([*batch, ""], pa.string())]))
    padding_index = len(cells) - 1
    row_widths = np.array(cell_counts, dtype=np.int64)
    row_starts = np.cumsum(row_widths) - row_widths
    column_count = max(cell_counts, default=0)
    check_limit("columns", column_count, f"{name} has")
    check_limit("cells", column_count * int(np.count_nonzero(row_widths)), f"{name} has")
    columns = [
        cells.take(np.where(index < row_widths, row_starts + index, padding_index))
        for index in range(column_count)
    ]
    return CellGrid(name, columns, np.array(line_numbers, dtype=np.int64), row_widths, delimiter)
