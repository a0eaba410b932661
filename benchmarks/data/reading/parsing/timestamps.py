"""Parse a text or datetime column as timestamps. Each unique date and time is parsed once."""

import re
from collections import Counter
from dataclasses import dataclass
from zoneinfo import available_timezones

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from benchmarks.data.reading.parsing.dates import (
    FIELD_ORDERS,
    build_date_format,
    build_dates,
    compute_regularity,
    resolve_century,
    tokenize_date,
)
from benchmarks.data.reading.parsing.time_of_day import DATE_TIME_PATTERN, parse_time_of_day
from benchmarks.data.reading.table import (
    Column,
    RawTable,
    TextColumn,
    factorize,
    find_first_index,
    is_datetime,
    quote_cell,
)
from benchmarks.errors import InputError
from forecasters.interface import BoolArray, IntArray, TimeArray

TIME_DTYPE = "datetime64[s]"
ORDER_LABELS = {"dmy": "day first", "mdy": "month first", "ymd": "year first"}
AMBIGUOUS_REGULARITY_RATIO = 0.5  # of the best field order's regularity


@dataclass(frozen=True)
class Timestamps:
    local: TimeArray  # (row,): wall-clock times, or step numbers
    offsets: IntArray | None = None  # (row,): seconds ahead of UTC
    notes: tuple[str, ...] = ()
    time_zone: str | None = None  # the IANA name, if the source declares exactly one

    def get_times(self, utc: bool) -> TimeArray:
        """Return the times in UTC if `utc` is set and there are offsets, or else local times."""
        if self.offsets is None or not utc:
            return self.local
        return np.asarray(self.local - self.offsets.astype("timedelta64[s]"))


@dataclass(frozen=True)
class _FactorizedColumn:
    """The unique texts of a column, or of its date or time part, with their rows for errors."""

    table: RawTable
    name: str
    codes: IntArray  # (row,): indices into `texts`
    texts: list[str]

    def make_error(self, is_invalid: BoolArray, problem: str) -> InputError:
        """Return the error for the first row whose text is flagged in `is_invalid`."""
        row = find_first_index(is_invalid[self.codes])
        return self.table.make_cell_error(self.name, row, problem)


def read_timestamps(
    table: RawTable,
    column: str,
    date_format: str | None = None,
    reference_times: TimeArray | None = None,
) -> Timestamps:
    """Parse `column`. `reference_times` resolve the century and the order of day and month."""
    if is_datetime(table.columns[column]):
        return _convert_datetimes(table.columns[column])
    codes, cells = factorize(table.columns[column])
    if date_format is None and (iso_times := _cast_iso_times(cells)) is not None:
        return Timestamps(iso_times[codes])

    def factorize_part(part_cells: TextColumn) -> _FactorizedColumn:
        part_codes, texts = factorize(part_cells)
        return _FactorizedColumn(table, column, part_codes[codes], texts.to_pylist())

    # `parse_time_of_day` needs no format, so a trailing time of day is removed from `date_format`.
    date_format = date_format and re.sub(r"(T|[ ,_]+)%[HI]:%M[^Yymdb]*$", "", date_format)
    if date_format and re.search("%[HIMSXc]", date_format):
        whole_cells = factorize_part(cells)
        times = _parse_with_format(whole_cells, date_format, reference_times)
        return Timestamps(times[whole_cells.codes])
    matches = pc.extract_regex(cells, DATE_TIME_PATTERN)
    date_part = factorize_part(matches.field("date"))
    notes: tuple[str, ...] = ()
    if date_format:
        dates = _parse_with_format(date_part, date_format, reference_times)
    else:
        dates, notes = _infer_dates(date_part, reference_times)
    midnights = dates.astype(TIME_DTYPE)[date_part.codes]
    return _add_times_of_day(midnights, factorize_part(matches.field("time")), notes)


def _add_times_of_day(
    midnights: TimeArray, column: _FactorizedColumn, notes: tuple[str, ...]
) -> Timestamps:
    seconds, offsets = np.array([parse_time_of_day(text) for text in column.texts], dtype=float).T
    if (is_invalid := np.isnan(seconds)).any():
        raise column.make_error(is_invalid, "has an invalid time of day. Write it as 14:30:00.")
    local = midnights + seconds.astype(np.int64)[column.codes]
    is_naive = np.isnan(offsets)
    if is_naive.all():
        return Timestamps(local, notes=notes)
    if is_naive.any():
        raise column.make_error(is_naive, "has no UTC offset, though other times have one.")
    time_zone = _find_time_zone(column.texts)
    return Timestamps(local, offsets.astype(np.int64)[column.codes], notes, time_zone)


def _convert_datetimes(cells: Column) -> Timestamps:
    time_zone = getattr(cells.type, "tz", None)  # date types have no such attribute
    times = _round_to_seconds(np.asarray(cells))  # in UTC if there is a time zone
    if time_zone is None:
        return Timestamps(times)
    local = _round_to_seconds(cells.to_pandas().dt.tz_localize(None).to_numpy())
    return Timestamps(local, (local - times).astype(np.int64), time_zone=_get_iana_name(time_zone))


def _find_time_zone(times_of_day: list[str]) -> str | None:
    """Return the IANA name in the RFC 9557 suffix, as in `10:00+10:00[Australia/Brisbane]`."""
    names = {text.partition("[")[2].partition("]")[0] for text in times_of_day}
    return _get_iana_name(names.pop()) if len(names) == 1 else None


def _get_iana_name(time_zone: str) -> str | None:
    return time_zone if time_zone and time_zone in available_timezones() else None


def _round_to_seconds(times: TimeArray) -> TimeArray:
    return np.asarray(times + np.timedelta64(500, "ms")).astype(TIME_DTYPE)


def _cast_iso_times(cells: TextColumn) -> TimeArray | None:
    """Cast ISO 8601 times without an offset, the fast path. Return None for any other format."""
    try:
        times = np.asarray(cells.cast(pa.timestamp("us")))
    except pa.ArrowInvalid:
        return None
    return _round_to_seconds(times)


def _parse_with_format(
    column: _FactorizedColumn, date_format: str, reference_times: TimeArray | None
) -> TimeArray:
    try:
        if not re.search("%[YyGcx]", date_format):
            raise ValueError("it has no year")
        parsed = pd.to_datetime(column.texts, format=date_format, errors="coerce", utc=True)
    except (ValueError, re.error) as error:
        raise InputError(
            f"--date-format {date_format} is not a format such as %d/%m/%Y: {error}."
        ) from error
    if parsed.hasnans:
        problem = f"does not match --date-format {date_format}."
        raise column.make_error(np.asarray(parsed.isna()), problem)
    times = parsed.tz_localize(None).to_numpy().astype(TIME_DTYPE)
    return resolve_century(times, reference_times) if "%y" in date_format else times


def _infer_dates(
    column: _FactorizedColumn, reference_times: TimeArray | None
) -> tuple[TimeArray, tuple[str, ...]]:
    """Return the date of each unique text under one inferred format, and notes on that format."""
    shape, dates_by_order = _build_candidate_dates(column)
    has_short_years = "Y" not in shape
    if has_short_years:
        dates_by_order = {
            order: resolve_century(dates, reference_times)
            for order, dates in dates_by_order.items()
        }
    order = _select_field_order(column, dates_by_order, reference_times)
    dates = dates_by_order[order]
    # Jan-01, Jan-02, ... may be days without a year, which would be parsed as one date per year.
    interval_days = np.abs(np.diff(dates)).astype(np.int64)
    if shape in ("Mn", "nM") and interval_days.size and np.median(interval_days) > 360:
        problem = "may have no year. Pass its --date-format, or number the rows with --time ''."
        raise column.make_error(~np.isnat(dates), problem)
    example = f"{quote_cell(column.texts[-1])} is {dates[-1]}"
    if len(FIELD_ORDERS[shape]) > 1:
        return dates, (f"Dates are read {ORDER_LABELS[order]}: {example}.",)
    if has_short_years:
        return dates, (f"Years have two digits: {example}.",)
    return dates, ()


def _build_candidate_dates(column: _FactorizedColumn) -> tuple[str, dict[str, TimeArray]]:
    """Return the most frequent shape, and the dates under each field order that fits all texts."""
    tokens = [tokenize_date(text) for text in column.texts]
    shape_counts = Counter(shape for shape, _ in tokens if shape in FIELD_ORDERS)
    if not shape_counts:
        raise column.make_error(
            np.ones(len(tokens), dtype=bool),
            "is not a date. Pass its --date-format, name another column with --time, "
            "or number the rows with --time ''.",
        )
    shape = shape_counts.most_common(1)[0][0]
    candidates = {order: build_dates(tokens, shape, order) for order in FIELD_ORDERS[shape]}
    valid = {order: dates for order, dates in candidates.items() if not np.isnat(dates).any()}
    if valid:
        return shape, valid
    is_invalid = min(map(np.isnat, candidates.values()), key=np.count_nonzero)
    expected = "a date"
    if not is_invalid.all():
        expected += f" like {quote_cell(column.texts[find_first_index(~is_invalid)])}"
    problem = f"is not {expected}. Correct it, or pass its --date-format."
    raise column.make_error(is_invalid, problem)


def _select_field_order(
    column: _FactorizedColumn,
    dates_by_order: dict[str, TimeArray],
    reference_times: TimeArray | None,
) -> str:
    """Return the order that best matches `reference_times`, or else gives the most regular dates.

    Raise if another order gives different dates with a similar score.
    """
    if reference_times is None:
        scores = {order: compute_regularity(dates) for order, dates in dates_by_order.items()}
        min_score = max(scores.values()) * AMBIGUOUS_REGULARITY_RATIO
    else:
        reference_dates = reference_times.astype("datetime64[D]")
        scores = {
            order: float(np.isin(dates, reference_dates).mean())
            for order, dates in dates_by_order.items()
        }
        min_score = max(scores.values())
    best_order = max(scores, key=scores.__getitem__)
    alternatives = [
        order
        for order, dates in dates_by_order.items()
        if scores[order] >= min_score and (dates != dates_by_order[best_order]).any()
    ]
    if not alternatives:
        return best_order
    orders = [best_order, *alternatives]
    if "." in column.texts[0] and "dmy" in orders:  # dotted dates are day first by convention
        return "dmy"
    is_ambiguous = dates_by_order[best_order] != dates_by_order[alternatives[0]]
    example = column.texts[find_first_index(is_ambiguous)]
    choices = [f"{build_date_format(example, order)} ({ORDER_LABELS[order]})" for order in orders]
    raise column.make_error(
        is_ambiguous, f"is an ambiguous date. Add --date-format {' or '.join(choices)}."
    )
