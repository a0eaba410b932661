"""Parse numeric time columns: years, 20200131, Unix times, spreadsheet serial dates or steps."""

import re
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from benchmarks.data.calendars.units import DAY
from benchmarks.data.reading.parsing.cell_types import (
    STEP_NAMES,
    get_date_part,
    is_time_column_name,
)
from benchmarks.data.reading.parsing.numbers import read_numbers
from benchmarks.data.reading.parsing.timestamps import TIME_DTYPE, Timestamps, read_timestamps
from benchmarks.data.reading.table import RawTable, find_first_index, quote_cell
from benchmarks.errors import InputError
from benchmarks.formatting import normalize_name
from forecasters.interface import FloatArray, IntArray, TimeArray

YEAR_RANGE = (1500, 2200)
MAX_MONTH_ROUNDING_ERROR = 0.07  # in months, for fractional years
WEEK_COLUMN_PATTERN = re.compile(r"(year|iso|yyyy)[ _-]?(week|wk|ww)")
FORMAT_BY_DIGIT_COUNT = {
    6: "%Y%m",
    7: "%Y%j",
    8: "%Y%m%d",
    10: "%Y%m%d%H",
    12: "%Y%m%d%H%M",
    14: "%Y%m%d%H%M%S",
}
UNITS_PER_SECOND = {"seconds": 1, "milliseconds": 1e3, "microseconds": 1e6, "nanoseconds": 1e9}
UNIX_TIME_RANGE = (1e8, 5e9)  # 1973 to 2128
SERIAL_DATE_RANGE = (10_000, 80_000)  # 1927 to 2119
SERIAL_DATE_EPOCH = np.datetime64("1899-12-30", "s")


def read_integers(table: RawTable, column: str) -> IntArray:
    values = read_numbers(table, column, detect_sentinels=False).values
    is_invalid = ~(np.abs(values) < 2**53) | (values != np.round(values))
    if is_invalid.any():
        problem = "is neither a date nor an integer. Pass its --date-format, or --time ''."
        raise table.make_cell_error(column, find_first_index(is_invalid), problem)
    return values.astype(np.int64)


def read_numeric_times(table: RawTable, column: str) -> Timestamps:
    """Parse `column` in the first time encoding that fits its range, or else as step numbers."""
    values = read_numbers(table, column, detect_sentinels=False).values
    name = normalize_name(column)
    if name not in STEP_NAMES - {"ds"}:
        if timestamps := _parse_period_codes(table, column, values):
            return timestamps
        if _is_within(values, YEAR_RANGE):
            months = (values - 1970) * 12  # R writes February 1949 as 1949.083
            if np.abs(months - np.round(months)).max() < MAX_MONTH_ROUNDING_ERROR:
                times = np.round(months).astype("datetime64[M]").astype(TIME_DTYPE)
                return _make_timestamps(times, column, "years")
        if timestamps := _parse_compact_dates(table, column, values):
            return _make_timestamps(timestamps.local, column, "dates without separators")
    for unit, units_per_second in UNITS_PER_SECOND.items():
        if _is_within(seconds := values / units_per_second, UNIX_TIME_RANGE):
            times = np.round(seconds).astype(TIME_DTYPE)
            return _make_timestamps(times, column, f"{unit} since 1970, in UTC")
    _reject_mixed_unix_units(table, column, values)
    is_date_name = is_time_column_name(column) and name not in STEP_NAMES
    if is_date_name and _is_within(values, SERIAL_DATE_RANGE):
        times = SERIAL_DATE_EPOCH + np.round(values * DAY).astype(np.int64)
        return _make_timestamps(times, column, "spreadsheet serial dates (days since 1900)")
    return Timestamps(read_integers(table, column))


def _is_within(values: FloatArray, bounds: tuple[float, float]) -> bool:
    return bool(bounds[0] <= values.min() and values.max() <= bounds[1])


def _make_timestamps(times: TimeArray, column: str, interpretation: str) -> Timestamps:
    return Timestamps(times, notes=(f"The numbers in {column} are read as {interpretation}.",))


def _reject_mixed_unix_units(table: RawTable, column: str, values: FloatArray) -> None:
    """Raise if every value is a Unix time. The caller has found that no single unit fits all."""
    seconds = values / np.array(list(UNITS_PER_SECOND.values()))[:, None]  # (unit, row)
    has_unit = (seconds >= UNIX_TIME_RANGE[0]) & (seconds <= UNIX_TIME_RANGE[1])
    if has_unit.any(axis=0).all():
        units = np.array(list(UNITS_PER_SECOND))[has_unit.argmax(axis=0)]
        row = find_first_index(units != units[0])
        raise table.make_cell_error(
            column,
            row,
            f"is a Unix time in {units[row]}, but {quote_cell(table.format_cell(column, 0))} on "
            f"{table.format_location(0)} is in {units[0]}. Convert the column to one unit.",
        )


def _parse_period_codes(table: RawTable, column: str, values: FloatArray) -> Timestamps | None:
    """Parse a year followed by a period number: 20101, 201001 or 2010.1."""
    codes = np.round(values * 10, 6) if _is_within(values, YEAR_RANGE) else values
    if not _is_within(codes, (1e4, 1e6)) or (codes % 1).any():
        return None
    is_short = codes < 1e5  # the period has one digit
    years, periods = np.divmod(codes.astype(np.int64), np.where(is_short, 10, 100))
    if years.min() < 1800 or years.max() > 2100 or periods.min() < 1:
        return None
    part = get_date_part(column)
    is_week_name = part == "week" or WEEK_COLUMN_PATTERN.fullmatch(normalize_name(column))
    # Within one year, 20101 to 20104 are also consecutive spreadsheet serial dates.
    cycle = set(np.unique(periods).tolist()) if years.min() < years.max() else set()
    if is_week_name and (not is_short.all() or periods.max() == 9):
        unit, separator = "week", "-W"
    elif (part == "quarter" and periods.max() <= 4) or (is_short.all() and cycle == {1, 2, 3, 4}):
        unit, separator = "quarter", "-Q"
    elif is_short.all() and cycle == {1, 2}:
        unit, separator, periods = "half-year", "-M", 6 * periods - 5
    elif is_short.any() and not is_short.all():
        unit, separator = "month", "-M"
    else:
        return None
    year_texts, period_texts = (pa.array(numbers).cast(pa.string()) for numbers in (years, periods))
    texts = pc.binary_join_element_wise(year_texts, period_texts, separator)
    timestamps = read_timestamps(replace(table, columns={column: texts}), column)
    return _make_timestamps(timestamps.local, column, f"a year and a {unit}")


def _parse_compact_dates(table: RawTable, column: str, values: FloatArray) -> Timestamps | None:
    """Parse dates without separators, such as 20200131, by their number of digits."""
    for digit_count, date_format in FORMAT_BY_DIGIT_COUNT.items():
        if _is_within(values / 10 ** (digit_count - 4), (1800, 2100)):
            texts = pa.array(read_integers(table, column)).cast(pa.string())
            try:
                return read_timestamps(replace(table, columns={column: texts}), column, date_format)
            except InputError:
                # Other lengths may be Unix times or step numbers, and `ds` may hold any integers.
                if digit_count in (6, 8) and normalize_name(column) != "ds":
                    raise
    return None
