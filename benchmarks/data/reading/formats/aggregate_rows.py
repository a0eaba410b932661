"""Exclude the yearly or quarterly aggregates that are listed among the rows of a series."""

import re
from collections import defaultdict
from dataclasses import replace

import numpy as np
import pyarrow as pa

from benchmarks.data.reading.formats.base import FileOptions
from benchmarks.data.reading.parsing.cell_types import has_other_dates, is_time_column_name
from benchmarks.data.reading.parsing.dates import tokenize_date
from benchmarks.data.reading.parsing.numeric_times import YEAR_RANGE
from benchmarks.data.reading.parsing.periods import PERIOD_PATTERNS, PERIODS_PER_YEAR
from benchmarks.data.reading.table import (
    RawTable,
    factorize,
    find_first_index,
    match_regex,
    quote_cell,
    sample_cells,
)
from benchmarks.formatting import format_count, format_list

# The US Bureau of Labor Statistics lists annual averages as a 13th month or a 5th quarter.
ANNUAL_PATTERN = r"(\d{4}[- ]?)?(M13|Q0?5|annual.*|year(ly)?|total|average|avg)"
PERIOD_CODE_PATTERN = rf"(\d{{4}}[- ]?)?({'|'.join(PERIOD_PATTERNS.values())})|{ANNUAL_PATTERN}"
MAX_SNIFFED_ROWS = 1_000
SHAPES_BY_PERIOD = {  # finest first; see `parsing.dates`
    "month": ("YM", "MY", "Yn", "nY"),
    "quarter": ("YQ", "QY"),
    "year": ("Y",),
}
MIN_COARSE_LABEL_COUNT = 2  # a single one is more likely a typing error


def drop_annual_rows(table: RawTable, _options: FileOptions) -> RawTable:
    """Exclude the rows that a code such as M13 or `Annual` marks as annual aggregates."""
    for column in filter(is_time_column_name, table.columns):
        cells = table.columns[column]
        if not match_regex(cells[:MAX_SNIFFED_ROWS], PERIOD_CODE_PATTERN).all():
            continue
        is_annual = match_regex(cells, ANNUAL_PATTERN)
        if is_annual.any() and not is_annual.all():
            example = quote_cell(table.format_cell(column, find_first_index(is_annual)))
            note = (
                f"{example} in {column} marks an annual aggregate: "
                f"excluded {format_count(int(is_annual.sum()), 'row')}."
            )
            return replace(table.filter_rows(~is_annual), notes=(*table.notes, note))
    return table


def drop_coarser_rows(table: RawTable, options: FileOptions) -> RawTable:
    """Keep the finest frequency of a time column that mixes years, quarters and months."""
    named_columns = table.match_columns(options.expected_columns)
    id_columns = table.match_columns(options.id_columns)
    for index, (column, cells) in enumerate(table.columns.items()):
        may_be_time = index == 0 or is_time_column_name(column) or column in named_columns
        if column in id_columns or not may_be_time or not pa.types.is_string(cells.type):
            continue
        periods = list(map(_infer_period, sample_cells(cells)))
        has_periods = 2 * periods.count(None) < len(periods) and {"month", "quarter"} & {*periods}
        if has_periods and not has_other_dates(table, column):
            table = _keep_finest_period(table, column)
    return table


def _infer_period(label: str) -> str | None:
    if re.search(r"\d[.,]\d|^[-−]", label):  # a number such as 2020.5
        return None
    shape, numbers = tokenize_date(label)
    if not numbers or not YEAR_RANGE[0] <= max(numbers) <= YEAR_RANGE[1]:
        return None
    return next((period for period, shapes in SHAPES_BY_PERIOD.items() if shape in shapes), None)


def _keep_finest_period(table: RawTable, column: str) -> RawTable:
    codes, unique_cells = factorize(table.columns[column])
    labels = unique_cells.to_pylist()
    codes_by_period = defaultdict(list)
    for code, label in enumerate(labels):
        codes_by_period[_infer_period(label)].append(code)
    finest, *coarser = (period for period in SHAPES_BY_PERIOD if period in codes_by_period)
    coarse_codes = [code for period in coarser for code in codes_by_period[period]]
    # A stray label is left in place, so that the date parser reports its line.
    if len(coarse_codes) < MIN_COARSE_LABEL_COUNT or (
        len(codes_by_period[finest]) < min(PERIODS_PER_YEAR[finest], len(coarse_codes))
    ):
        return table

    def get_year(code: int) -> int:
        return max(tokenize_date(labels[code])[1])

    last_coarse_code = max(coarse_codes, key=get_year)
    if get_year(last_coarse_code) > max(map(get_year, codes_by_period[finest])):
        raise table.make_cell_error(
            column,
            find_first_index(codes == last_coarse_code),
            f"is later than all {finest}ly rows. Keep the rows of one frequency.",
        )
    exclusions = []
    for period in coarser:
        period_codes = codes_by_period[period]
        rows = format_count(int(np.isin(codes, period_codes).sum()), f"{period}ly row")
        first, last = (quote_cell(labels[period_codes[index]]) for index in (0, -1))
        exclusions.append(f"{rows} ({first} to {last})")
    note = (
        f"{column} has several frequencies. The {finest}ly rows are read; "
        f"excluded: {format_list(exclusions)}."
    )
    return replace(table.filter_rows(~np.isin(codes, coarse_codes)), notes=(*table.notes, note))
