"""Normalize the layout of a table to one row per observation, whatever its file format.

To add a table layout, write a function that rewrites a `RawTable` of that layout and returns any
other table unchanged, and list it in `LAYOUT_TRANSFORMS`. It should append a note that says what
it assumed. The rows around a table (titles, header, footers) belong to `table_detection`.
"""

from collections.abc import Callable

from benchmarks.data.reading.formats.aggregate_rows import drop_annual_rows, drop_coarser_rows
from benchmarks.data.reading.formats.base import FileOptions
from benchmarks.data.reading.formats.time_ranges import take_range_starts
from benchmarks.data.reading.formats.unpivot import unpivot_periods
from benchmarks.data.reading.table import RawTable

LAYOUT_TRANSFORMS: tuple[Callable[[RawTable, FileOptions], RawTable], ...] = (
    unpivot_periods,
    take_range_starts,
    drop_annual_rows,
    drop_coarser_rows,
)


def normalize_layout(table: RawTable, options: FileOptions) -> RawTable:
    for transform in LAYOUT_TRANSFORMS:
        table = transform(table, options)
    return table
