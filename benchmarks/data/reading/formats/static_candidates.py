"""Suggest --static for the unused columns that are constant in each series."""

from collections.abc import Iterable
from itertools import islice

import numpy as np

from benchmarks.data.reading.table import RawTable, compute_codes, format_column_option, is_nonempty
from forecasters.interface import IntArray

MAX_CANDIDATE_COUNT = 10


def suggest_static_columns(
    table: RawTable, columns: Iterable[str], series: IntArray, static_columns: Iterable[str]
) -> list[str]:
    """Return a note if any of `columns` could be static. `series` is each row's series index."""
    if not series.any():
        return []
    candidates = (column for column in columns if _is_static(table, column, series))
    names = list(islice(candidates, MAX_CANDIDATE_COUNT))
    if not names:
        return []
    option = format_column_option("--static", [*static_columns, *names])
    return [f"To give the models the columns that are constant in each series, pass {option}."]


def _is_static(table: RawTable, column: str, series: IntArray) -> bool:
    """Return whether `column` differs between series, but not within any."""
    has_value = is_nonempty(table.columns[column])
    if not has_value.any():
        return False
    codes, series = compute_codes(table.columns[column])[has_value], series[has_value]
    code_by_series = np.zeros(series.max() + 1, dtype=np.int64)
    code_by_series[series] = codes
    return bool(np.ptp(codes) and np.array_equal(code_by_series[series], codes))
