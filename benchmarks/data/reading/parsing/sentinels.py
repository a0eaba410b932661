"""Detect numeric missing-value codes, such as -9999 in a column of values near 15."""

import numpy as np

from benchmarks.data.reading.table import (
    RawTable,
    compute_codes,
    find_first_index,
    group_rows,
    quote_cell,
)
from benchmarks.formatting import format_count
from forecasters.interface import BoolArray, FloatArray, IntArray

_NINES = [99, 99.9, 99.99, 999, 999.9, 999.99, 9999, 9999.9, 9999.99]
_NINES += [10**digit_count - 1 for digit_count in range(5, 11)]
_CODES = np.array([*_NINES, *np.negative(_NINES), -8888, -7777, -32767, -32768, -(2**31)])
SENTINEL_CANDIDATES = np.union1d(_CODES, _CODES.astype(np.float32))
MIN_DISTINCT_VALUE_COUNT = 3  # fewer, as in an indicator times a price, give no range
MIN_SERIES_VALUE_COUNT = 10  # distinct values, for the range of one series in a panel
MIN_MAGNITUDE_RATIO = 3
MIN_REPEATED_RATIO = 2  # for a negative code that occurs more than once
MIN_ROWS_PER_LABEL = 8
MAX_LABEL_COLUMNS = 30


def mask_sentinels(
    values: FloatArray, table: RawTable, column: str, series: IntArray | None = None
) -> tuple[FloatArray, tuple[str, ...]]:
    """Return the `values` of `column` with NaN for its sentinels, and a note for each.

    With `series`, the index of each row's series, a value is also compared with its own series.
    """
    notes = []
    is_flagged = np.isin(values, _find_sentinels(values, MIN_DISTINCT_VALUE_COUNT))
    if series is not None:
        is_flagged |= _flag_series_sentinels(values, series)
    for sentinel in np.unique(values[is_flagged]):
        is_sentinel = is_flagged & (values == sentinel)
        if sentinel > 0 and _is_series_level(is_sentinel, table, column):
            continue
        row = find_first_index(is_sentinel)
        values = np.where(is_sentinel, np.nan, values)
        notes.append(
            f"{quote_cell(table.format_cell(column, row))} in {column} is far outside the range of "
            "the other values and is read as missing: "
            f"{format_count(int(is_sentinel.sum()), 'row')}, "
            f"the first on {table.format_location(row)}."
        )
    return values, tuple(notes)


def _flag_series_sentinels(values: FloatArray, series: IntArray) -> BoolArray:
    """Flag the codes that lie far outside their own series' range, though within the panel's."""
    is_flagged = np.zeros(len(values), dtype=bool)
    rows = np.flatnonzero(np.isin(series, series[np.isin(values, SENTINEL_CANDIDATES)]))
    for group in group_rows(series[rows]):
        series_values = values[rows[group]]
        sentinels = _find_sentinels(series_values, MIN_SERIES_VALUE_COUNT)
        is_flagged[rows[group]] = np.isin(series_values, sentinels)
    return is_flagged


def _is_series_level(has_value: BoolArray, table: RawTable, column: str) -> bool:
    """Return whether the value is usual for the labels it occurs with, like one product's price."""
    row = find_first_index(has_value)
    for label_column in list(table.columns)[:MAX_LABEL_COLUMNS]:
        if table.format_cell(label_column, row) == table.format_cell(column, row):
            continue
        codes = compute_codes(table.columns[label_column])
        labels, value_count = np.unique(codes[has_value]), has_value.sum()
        if (
            value_count >= MIN_ROWS_PER_LABEL * len(labels)
            and 2 * value_count > np.isin(codes, labels).sum()
        ):
            return True
    return False


def _find_sentinels(values: FloatArray, min_distinct_count: int) -> list[float]:
    """Return the conventional codes in `values` that lie far outside the range of the others."""
    is_candidate = np.isin(values, SENTINEL_CANDIDATES)
    if not is_candidate.any():
        return []
    other_values = np.unique(values[~is_candidate & np.isfinite(values)])
    if len(other_values) < min_distinct_count:
        return []
    candidates, counts = np.unique(values[is_candidate], return_counts=True)
    count_by_value = dict(zip(candidates.tolist(), counts.tolist(), strict=True))
    return [
        value
        for value, count in count_by_value.items()
        if _is_out_of_range(value, count, other_values[0], other_values[-1])
        # A negative value whose positive counterpart is more frequent is a refund.
        and not (value < 0 and count_by_value.get(-value, 0) > count)
    ]


def _is_out_of_range(value: float, count: int, minimum: float, maximum: float) -> bool:
    if value > 0:
        # 99 and a single 999 are plausible spikes.
        is_distinctive = value > 999 or (value == 999 and count > 1)
        return is_distinctive and value / MIN_MAGNITUDE_RATIO > max(maximum, -minimum)
    if minimum >= 0 and (count > 1 or value <= -999):
        return True
    if count > 1 and value < -MIN_REPEATED_RATIO * max(maximum, -minimum):
        return True
    return value < MIN_MAGNITUDE_RATIO * minimum and minimum - value > maximum - minimum
