"""Select the header among the preamble (the rows above the data), and merge multi-row headers."""

import re
from collections import Counter
from collections.abc import Collection, Iterable
from itertools import accumulate

from benchmarks.data.reading.parsing.cell_types import (
    DATE_NAMES,
    get_date_part,
    infer_cell_type,
    is_time_column_name,
)
from benchmarks.data.reading.parsing.dates import tokenize_date
from benchmarks.formatting import normalize_name

type Row = list[str]

# A cell that marks a row of units, tickers or date formats.
ANNOTATION_PATTERN = re.compile(
    r"units?:?|ticker|symbol|[(\[].*[)\]]|[-%$€£]|[ymd]{2,4}([-/.][ymd]{2,4})+"
)


def find_header_index(
    preamble: list[Row], expected_columns: Collection[str], date_index: int | None
) -> int | None:
    """Return the index of the header in `preamble`. `date_index` is that of the date column."""
    expected_names = set(map(normalize_name, expected_columns))
    has_only_metadata = _is_series_metadata(preamble)

    def score_row(row_index: int) -> tuple[int, ...]:
        """Return the criteria for a header in order of priority; higher is better."""
        cells = [normalize_name(cell) for cell in preamble[row_index]]
        return (
            sum(bool(cell) for index, cell in enumerate(cells) if index != date_index),
            len(expected_names.intersection(cells)),
            has_only_metadata and cells[0] == "title",
            is_time_column_name(cells[date_index or 0]),
            -sum(infer_cell_type(cell) in ("number", "date") for cell in cells),
            -sum(bool(ANNOTATION_PATTERN.fullmatch(cell)) for cell in cells),
            sum(map(bool, cells)),
            row_index,
        )

    if not preamble:
        return None
    name_count, *_, header_index = max(map(score_row, range(len(preamble))))
    return header_index if name_count else None


def merge_header_rows(preamble: list[Row], header_index: int) -> Row:
    """Return the column names, with blank or duplicate ones completed from the adjacent rows."""
    names = [re.sub(r"^#(?! of )", "", name).strip() or name for name in preamble[header_index]]
    if _is_series_metadata(preamble):
        return ["time", *names[1:]]
    extra_rows = preamble[header_index + 1 :]
    for row in extra_rows:
        if row[0] and not any(row[1:]):  # pandas writes the index name on a separate row
            names[0] = row[0]
    if header_index > 0 and any(preamble[header_index - 1][1:]):
        extra_rows.append(_forward_fill(preamble[header_index - 1]))
    for row in extra_rows:
        ambiguous_names = {name for name, count in Counter(names).items() if not name or count > 1}
        names = [
            f"{name} {cell}".strip() if name in ambiguous_names else name
            for name, cell in zip(names, row, strict=True)
        ]
    return names


def append_years(names: Row, row_above: Row, expected_columns: Collection[str]) -> Row:
    """Complete month and quarter `names` with the years above them, as in a pivot table."""
    expected_names = set(map(normalize_name, expected_columns))
    period_names = {normalize_name(name) for name in names if tokenize_date(name)[0] in ("M", "Q")}
    if period_names & expected_names or "year" in map(get_date_part, names):
        return names
    years = _forward_fill(["", *row_above[1:]])  # a year in the first cell is a title
    return [
        f"{name} {year}"
        if normalize_name(name) in period_names and tokenize_date(year)[0] == "Y"
        else name
        for name, year in zip(names, years, strict=True)
    ]


def _is_series_metadata(preamble: list[Row]) -> bool:
    """Return whether rows such as `Title` and `CDID` replace the header, as at the UK's ONS."""
    labels = [normalize_name(row[0]) for row in preamble]
    return {"title", "cdid"} <= set(labels) and not DATE_NAMES.intersection(labels)


def _forward_fill(row: Row) -> Row:
    """Fill blank cells from the left, since a merged cell has its text in its first column."""
    return list(accumulate(row, lambda previous, cell: cell or previous, initial=""))[1:]


def is_numeric_header(rows: Iterable[Row], expected_columns: Collection[str]) -> bool:
    """Return whether the first row is a header although it holds numbers, such as sensor ids."""
    first_row, *other_rows = rows
    column_count = len(first_row)
    labels = [cell for cell in first_row if cell]
    if expected_columns and set(expected_columns) <= set(labels):
        return True
    if column_count == 1 or not all(map(str.isdecimal, labels)) or len(set(labels)) < len(labels):
        return False
    if labels == [str(index) for index in range(len(labels))] and not first_row[0]:
        return True  # pandas' default column names
    # Many long integers above columns of decimal fractions are ids.
    fractional_count = sum(
        any("." in cell for cell in column) for column in zip(*other_rows, strict=True)
    )
    return column_count > 3 and fractional_count > 0.9 * column_count and min(map(len, labels)) > 3
