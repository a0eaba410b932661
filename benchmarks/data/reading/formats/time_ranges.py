"""Replace time ranges such as `08.01.2024 00:00 - 08.01.2024 01:00` by their starts."""

import re
from dataclasses import replace
from statistics import mode

import pyarrow as pa
import pyarrow.compute as pc

from benchmarks.data.calendars.units import DAY, HOUR
from benchmarks.data.reading.formats.base import FileOptions
from benchmarks.data.reading.parsing.cell_types import (
    MAX_SNIFFED_COLUMNS,
    has_other_dates,
    infer_majority_type,
)
from benchmarks.data.reading.parsing.time_of_day import parse_time_of_day
from benchmarks.data.reading.table import RawTable, TextColumn, quote_cell, sample_cells

# Valid for both `re` and Arrow's RE2. A zone such as "(CET)" may follow either time.
DATE_RANGE_PATTERNS = (
    r"^(?P<start>.+?)(?: \([A-Z]+\))? (?:-|–|to) (?P<end>[^;|\t]+?)(?: \([A-Z]+\))?$",
    r"^(?P<start>\d{4}-\d\d-\d\d[^/]*)/(?P<end>\d{4}-\d\d-\d\d[^/]*)$",  # an ISO 8601 interval
)
CLOCK_RANGE_PATTERN = (
    r"^(?P<start>(?:.*[T ])?(?P<start_time>\d\d?:\d\d(?::\d\d)?)) ?[-–] ?"
    r"(?P<end>\d\d?:\d\d(?::\d\d)?)$"
)
HAS_YEAR_PATTERN = r"\d{4}|\d[-/.]\w+[-/.]\d"
MIN_DISTINCT_END_COUNT = 4  # with fewer, the ends of `00:00-01:00` may be UTC offsets


def take_range_starts(table: RawTable, options: FileOptions) -> RawTable:
    """Replace the first column of time ranges, unless it is an id or another column has dates."""
    named_columns = table.match_columns(options.expected_columns)
    id_columns = table.match_columns(options.id_columns)
    for column, cells in list(table.columns.items())[:MAX_SNIFFED_COLUMNS]:
        if column in id_columns or not pa.types.is_string(cells.type):
            continue
        if not (pattern := _find_range_pattern(cells)):
            continue
        starts = pc.replace_substring_regex(cells, pattern, r"\1")
        has_dates = infer_majority_type(sample_cells(starts)) == "date"
        if has_dates and column not in named_columns and has_other_dates(table, column):
            continue
        example = quote_cell(sample_cells(cells)[0])
        note = f"{column} holds ranges such as {example}; each is read as its start."
        return replace(table, columns=table.columns | {column: starts}, notes=(*table.notes, note))
    return table


def _find_range_pattern(cells: TextColumn) -> str | None:
    examples = sample_cells(cells)
    for pattern in DATE_RANGE_PATTERNS:
        matches = _match_majority(pattern, examples)
        # The start of "1 Jan - 7 Jan 2020" has no year.
        starts = [
            match["start"] for match in matches if re.search(HAS_YEAR_PATTERN, match["start"])
        ]
        if infer_majority_type(starts) == "date":
            return pattern
    # A regular sample of hourly rows may hold a single time of day, so the first rows are added.
    examples += cells[: len(examples)].to_pylist()
    matches = _match_majority(CLOCK_RANGE_PATTERN, examples)
    if len({match["end"] for match in matches}) < MIN_DISTINCT_END_COUNT:
        return None
    durations = [
        (parse_time_of_day(match["end"])[0] - parse_time_of_day(match["start_time"])[0]) % DAY
        for match in matches
    ]
    # Longer ranges without a date, such as shifts, label separate series.
    has_date = matches[0]["start"] != matches[0]["start_time"]
    is_range = 0 < mode(durations) <= (DAY if has_date else HOUR)
    is_regular = 2 * durations.count(mode(durations)) > len(durations)
    return CLOCK_RANGE_PATTERN if is_range and is_regular else None


def _match_majority(pattern: str, examples: list[str]) -> list[re.Match[str]]:
    """Return the matches of `pattern`, or none unless most `examples` match."""
    matches = [match for example in examples if (match := re.match(pattern, example))]
    return matches if 2 * len(matches) > len(examples) else []
