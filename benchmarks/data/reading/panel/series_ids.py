"""Read the series id of each row, from one column or from several."""

import unicodedata
from collections.abc import Sequence

import numpy as np

from benchmarks.data.reading.table import (
    RawTable,
    combine_codes,
    find_first_index,
    format_cells,
    is_nonempty,
)
from benchmarks.formatting import get_natural_sort_key
from forecasters.interface import IntArray

DEFAULT_SERIES_ID = "series"


def read_ids(table: RawTable, columns: Sequence[str]) -> tuple[tuple[str, ...], IntArray]:
    """Return the ids and each row's index into them. Sorting makes the row order irrelevant."""
    if not columns:
        return (DEFAULT_SERIES_ID,), np.zeros(len(table), dtype=np.int64)
    for column in columns:
        if not (has_id := is_nonempty(table.columns[column])).all():
            raise table.make_row_error(
                find_first_index(~has_id), f"{column} is empty. Every row needs its series' id."
            )
    codes = combine_codes(table, columns)
    # Codes are in order of first appearance, so the running maximum rises at each new one.
    first_rows = np.flatnonzero(np.diff(np.maximum.accumulate(codes), prepend=-1))
    parts = [format_cells(table.columns[column].take(first_rows)).to_pylist() for column in columns]
    # NFC, because é has two forms.
    ids = [unicodedata.normalize("NFC", _join_id(values)) for values in zip(*parts, strict=True)]
    sorted_ids = tuple(sorted(set(ids), key=get_natural_sort_key))
    index_by_id = {series_id: index for index, series_id in enumerate(sorted_ids)}
    return sorted_ids, np.array([index_by_id[series_id] for series_id in ids], np.int64)[codes]


def _join_id(values: Sequence[str]) -> str:
    """Join `values` with slashes. Escaping keeps ("a/b", "c") and ("a", "b/c") distinct."""
    if len(values) == 1:
        return values[0]
    return "/".join(value.replace("\\", "\\\\").replace("/", "\\/") for value in values)
