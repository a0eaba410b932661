"""Infer the type of a cell from its text, and the meaning of a column from its name."""

import re
from collections import Counter
from collections.abc import Iterable
from typing import Literal

import numpy as np

from benchmarks.data.reading.parsing.dates import looks_like_date
from benchmarks.data.reading.parsing.numbers import is_missing, looks_like_number
from benchmarks.data.reading.parsing.time_of_day import DATE_TIME_PATTERN, TIME_OF_DAY_PATTERN
from benchmarks.data.reading.table import Column, RawTable, format_cells, match_regex, sample_cells
from benchmarks.formatting import normalize_name

CellType = Literal["empty", "number", "date", "time_of_day", "text"]

FISCAL_YEAR_NAMES = {"fy", "fiscal year", "fiscal_year", "financial year", "financial_year"}
NAMES_BY_DATE_PART = {
    "year": {"year", "yr", "yyyy", "jahr", "année", "año", "ano", "anno", *FISCAL_YEAR_NAMES},
    "quarter": {"quarter", "qtr", "quartal", "trimestre"},
    "month": {"month", "mon", "mo", "mnth", "monat", "mois", "mes", "mese"},
    "week": {"week", "wk", "woche", "kw", "semaine", "semana"},
    "day": {"day", "dom", "day_of_month", "date_of_month", "tag", "jour", "día", "dia"},
    "hour": {"hour", "hr", "hour ending", "stunde", "heure", "hora"},
    "minute": {"minute"},
}
STEP_NAMES = {"ds", "t", "step", "index", "time_idx", "timestep"}
DATE_NAMES = {"date", "datetime", "time", "timestamp", "epoch", "period", "datum", "fecha", "zeit"}
DATE_NAMES |= {"yearmonth", "year_month", "yyyymm", "yearweek", "year_week"}
ID_NAMES = ("unique_id", "id", "series_id", "item_id", "series")
TOTAL_PATTERN = r"(grand |sub-?)?(totals?|sum|summe|gesamt|average|mean)\b.*|.* total"
MAX_SNIFFED_ROWS = 1_000
MAX_SNIFFED_COLUMNS = 30


def infer_cell_type(cell: str) -> CellType:
    if is_missing(cell):
        return "empty"
    if re.fullmatch(r"[-+]?\d+([.,]\d+)?", cell):
        return "number"
    if TIME_OF_DAY_PATTERN.fullmatch(cell):
        return "time_of_day"
    # Dates come first, because "2020 Jan" is also a number with a unit.
    match = re.match(DATE_TIME_PATTERN, cell)
    if match and looks_like_date(match["date"]):
        return "date"
    return "number" if looks_like_number(cell) else "text"


def infer_majority_type(cells: Iterable[str]) -> CellType:
    """Return the most frequent type among the non-empty `cells`. Text loses a tie."""
    counts = Counter(cell_type for cell_type in map(infer_cell_type, cells) if cell_type != "empty")
    return max(
        counts, key=lambda cell_type: (counts[cell_type], cell_type != "text"), default="empty"
    )


def has_other_dates(table: RawTable, column: str) -> bool:
    return any(
        name != column and infer_majority_type(sample_cells(cells)) == "date"
        for name, cells in list(table.columns.items())[:MAX_SNIFFED_COLUMNS]
    )


def is_consecutive(cells: Column) -> bool:
    """Return whether the column starts with consecutive integers, like years or row numbers."""
    head = format_cells(cells[:MAX_SNIFFED_ROWS])
    if len(head) < 3 or not match_regex(head, r"\d{1,18}").all():
        return False
    return bool((np.diff(np.array(head.to_pylist(), dtype=np.int64)) == 1).all())


def get_date_part(column: str) -> str | None:
    """Return the date part that the name `column` denotes, such as "year" for "Jahr"."""
    name = normalize_name(column)
    return next((part for part, names in NAMES_BY_DATE_PART.items() if name in names), None)


def is_time_column_name(column: str) -> bool:
    name = normalize_name(column)
    has_date_word = "date" in re.split(r"[\W_]+", name)
    return has_date_word or name in DATE_NAMES | STEP_NAMES or get_date_part(column) is not None


def is_id_column_name(column: str) -> bool:
    name = normalize_name(column)
    return name in ID_NAMES or name.endswith(("_id", " id"))
