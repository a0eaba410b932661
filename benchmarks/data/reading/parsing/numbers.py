"""Parse formatted numbers (1,234.5 or 1.234,5, $12, (12), 12 %) and missing-value markers."""

import re
import unicodedata
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from benchmarks.data.reading.parsing.sentinels import mask_sentinels
from benchmarks.data.reading.table import (
    RawTable,
    TextColumn,
    factorize,
    find_first_index,
    is_datetime,
    is_numeric,
    match_regex,
    quote_cell,
    sample_cells,
)
from benchmarks.formatting import format_count, format_list
from forecasters.interface import BoolArray, FloatArray, IntArray

MISSING_MARKERS = frozenset(
    {"", ".", "..", "...", "…", "-", "--", "---", "–", "—", "?", ":", "\\n"}
    | {"***", "****", "*****"}
    | {"na", "n/a", "n.a.", "<na>", "nan", "nat", "null", "none", "missing"}
    | {"#n/a", "#nv", "#div/0!", "#value!", "#ref!", "#num!", "#name?", "#null!"}
)
MISSING_MARKER_ARRAY = pa.array(sorted(MISSING_MARKERS))
CURRENCY_PATTERN = r"(?:[A-Z]{0,2}[$€£¥₹₩₽₺]|USD|EUR|GBP|CHF|JPY|CAD|AUD|INR|SEK|NOK|DKK)"
# Must be valid for both `re` and Arrow's RE2.
NUMBER_PATTERN = (
    rf"^'?(?P<outer_prefix>[-+(]?) ?(?P<currency>{CURRENCY_PATTERN}?) ?(?P<inner_prefix>[-+(]?)"
    r"(?P<digits>[.,]?\d(?:[\d.,' ]*\d)?\.?(?:[eE][-+]?\d+)?)"
    r"(?P<inner_suffix>[-)]?) ?(?P<unit>(?:[^-+\d\s().,:/][^-+\d\s().,:]{0,7}[23]?)?)"
    r"(?P<outer_suffix>\)?)$"
)
SIGN_GROUPS = ("outer_prefix", "inner_prefix", "inner_suffix", "outer_suffix")
SIGNS = {"": 1.0, "+": 1.0, "-": -1.0, "()": -1.0}  # by the concatenated SIGN_GROUPS
THOUSANDS_SEPARATORS = {".": ",", ",": "."}  # by decimal mark
DIGIT_PATTERNS = {
    mark: (
        rf"(?:(?:\d+|[1-9]\d{{0,2}}(?:(?:[{separator}' ]\d{{2}})*[{separator}' ]\d{{3}})+)"
        rf"(?:[{mark}]\d*)?|[{mark}]\d+)(?:[eE][-+]?\d+)?"
    )
    for mark, separator in THOUSANDS_SEPARATORS.items()
}
AMBIGUOUS_NUMBER_PATTERN = r"[-+]?(?:[1-9]\d{0,2}[.,]\d{3}|\d{1,3})"  # valid with either mark
# Below a reporting limit. Higher limits, as in "<18", are usually the labels of categories.
CENSORED_PATTERN = r"< ?(?:1|0?[.,]\d+) ?%?"
ASCII_REPLACEMENTS = {"−": "-", "–": "-", "’": "'"}
MAX_SNIFFED_ROWS = 20
MAX_SNIFFED_COLUMNS = 30

# Raises a cell error with the given problem, if the mask over the unique cells has a true element.
type _CellRejector = Callable[[BoolArray, str], None]


@dataclass(frozen=True)
class ParsedNumbers:
    values: FloatArray  # (row,)
    notes: tuple[str, ...] = ()


def is_missing(cell: str) -> bool:
    return cell.lower() in MISSING_MARKERS


def looks_like_number(cell: str) -> bool:
    if re.fullmatch(CENSORED_PATTERN, cell):
        return True
    match = re.match(NUMBER_PATTERN, _normalize_characters(cell))
    return bool(match and _find_valid_decimal_marks(match["digits"]))


def read_numbers(
    table: RawTable,
    column: str,
    decimal: str | None = None,
    *,
    allow_infinite: bool = False,
    detect_sentinels: bool = True,
    series: IntArray | None = None,
) -> ParsedNumbers:
    """Parse `column`, with NaN for missing cells and sentinels. Raise for other non-numbers."""
    cells = table.columns[column]
    if is_datetime(cells):
        raise table.make_cell_error(column, 0, f"has dtype {cells.type}; expected a number.")
    if is_numeric(cells):
        numbers = ParsedNumbers(np.array(cells.cast(pa.float64(), safe=False)))
    else:
        numbers = _parse_text_column(table, column, decimal)
    if not allow_infinite and (is_infinite := np.isinf(numbers.values)).any():
        problem = "is not a finite number. Correct it, or leave the cell empty."
        raise table.make_cell_error(column, find_first_index(is_infinite), problem)
    if not detect_sentinels:
        return numbers
    values, notes = mask_sentinels(numbers.values, table, column, series)
    return ParsedNumbers(values, numbers.notes + notes)


def _parse_text_column(table: RawTable, column: str, decimal: str | None) -> ParsedNumbers:
    cells = table.columns[column]
    is_marker = np.asarray(pc.is_in(pc.ascii_lower(cells), MISSING_MARKER_ARRAY), dtype=bool)
    notes: tuple[str, ...] = ()
    if is_marker.any():
        markers = cells.filter(pa.array(is_marker)).unique().to_pylist()
        if quoted_markers := [quote_cell(marker) for marker in markers if marker]:
            notes = (f"{format_list(quoted_markers)} in {column} is read as missing.",)
        cells = cells.filter(pa.array(~is_marker))
    numbers = _cast_plain_numbers(cells, is_typed=table.delimiter is None, decimal=decimal)
    if numbers is None:
        numbers = _parse_formatted_numbers(table.filter_rows(~is_marker), column, decimal)
    values = np.full(len(is_marker), np.nan)
    values[~is_marker] = numbers.values
    return ParsedNumbers(values, notes + numbers.notes)


def _cast_plain_numbers(
    cells: TextColumn, is_typed: bool, decimal: str | None
) -> ParsedNumbers | None:
    """Cast float literals, the fast path. Return None if that fails or "." may mean thousands."""
    try:
        values = np.asarray(cells.cast(pa.float64()))
    except pa.ArrowInvalid:
        return None
    if is_typed or decimal == "." or not len(cells):
        return ParsedNumbers(values)
    is_ambiguous = np.abs(values).max() < 1000 and all(
        re.fullmatch(AMBIGUOUS_NUMBER_PATTERN, cell)
        for cell in cells[:MAX_SNIFFED_ROWS].to_pylist()
    )
    has_points = pc.any(pc.match_substring(cells, ".")).as_py()
    return None if has_points and (decimal == "," or is_ambiguous) else ParsedNumbers(values)


def _parse_formatted_numbers(table: RawTable, column: str, decimal: str | None) -> ParsedNumbers:
    """Parse numbers with signs, units and separators. Each unique cell is parsed once."""
    codes, cells = factorize(table.columns[column])

    def reject_cells(is_invalid: BoolArray, problem: str) -> None:
        if is_invalid.any():
            raise table.make_cell_error(column, find_first_index(is_invalid[codes]), problem)

    cells = pc.utf8_normalize(cells, "NFKC")
    for character, replacement in ASCII_REPLACEMENTS.items():
        cells = pc.replace_substring(cells, character, replacement)
    is_censored = match_regex(cells, CENSORED_PATTERN)
    if is_censored.any():
        cells = pc.if_else(pa.array(is_censored), pc.utf8_ltrim(cells, "< "), cells)
    matches = pc.extract_regex(cells, NUMBER_PATTERN)
    not_a_number = "is not a number. Correct it, or leave the cell empty."
    reject_cells(np.asarray(matches.is_null(), dtype=bool), not_a_number)
    signs = _parse_signs(matches)
    reject_cells(np.isnan(signs), not_a_number)

    # Dropping the unit would misread "5k" among plain numbers, or dollars among euros.
    mixed_units = "is not a number in the same unit as the rest. Correct it."
    reject_cells(_flag_minority_units(matches.field("currency"), codes, optional=True), mixed_units)
    reject_cells(_flag_minority_units(matches.field("unit"), codes, optional=False), mixed_units)

    digits = matches.field("digits")
    mark, is_assumed = _select_decimal_mark(table, digits, codes, decimal, reject_cells)
    notes: tuple[str, ...] = ()
    if is_assumed:
        notes = (f"The decimal mark in {column} is assumed to be '{mark}'; --decimal sets it.",)
    digits = pc.replace_substring_regex(digits, f"[{THOUSANDS_SEPARATORS[mark]}' ]", "")
    values = np.asarray(pc.replace_substring(digits, ",", ".").cast(pa.float64()))
    values = (signs * np.where(is_censored, values / 2, values))[codes]
    if is_censored.any():
        row = find_first_index(is_censored[codes])
        notes += (
            f"Values below a limit in {column} are read as half of it: "
            f"{quote_cell(table.format_cell(column, row))} is {values[row]:g} "
            f"({format_count(int(is_censored[codes].sum()), 'row')}).",
        )
    return ParsedNumbers(values, notes)


def _parse_signs(matches: pa.StructArray) -> FloatArray:
    """Return 1 or -1 for each match, or NaN for an invalid sign such as an open parenthesis."""
    codes, texts = factorize(pc.binary_join_element_wise(*map(matches.field, SIGN_GROUPS), ""))
    return np.array([SIGNS.get(text, np.nan) for text in texts.to_pylist()])[codes]


def _flag_minority_units(units: TextColumn, row_codes: IntArray, optional: bool) -> BoolArray:
    """Flag the `units` that differ from that of most rows. If `optional`, "" matches any unit."""
    unit_codes, unique_units = factorize(units)
    is_exempt = match_regex(unique_units, "") & optional
    row_counts = np.where(is_exempt, 0, np.bincount(unit_codes[row_codes]))
    return np.asarray((unit_codes != np.argmax(row_counts)) & ~is_exempt[unit_codes])


def _select_decimal_mark(
    table: RawTable,
    digits: TextColumn,
    row_codes: IntArray,
    decimal: str | None,
    reject_cells: _CellRejector,
) -> tuple[str, bool]:
    """Return the decimal mark of `digits`, and whether it is assumed because both are valid."""
    candidates = [decimal] if decimal else list(DIGIT_PATTERNS)
    is_valid = {mark: match_regex(digits, DIGIT_PATTERNS[mark]) for mark in candidates}
    mark = max(candidates, key=lambda candidate: is_valid[candidate][row_codes].sum())
    reject_cells(
        ~is_valid[mark], f"is not a number with the decimal mark '{mark}' (see --decimal)."
    )
    has_mark = match_regex(digits, r".*[.,].*")
    if decimal or not has_mark.any() or not all(mask.all() for mask in is_valid.values()):
        return mark, False
    inferred_mark = _infer_decimal_mark(table, digits)
    if inferred_mark is None:
        reject_cells(
            has_mark, "may have a thousands or a decimal mark. Add --decimal . or --decimal ,"
        )
    return inferred_mark or mark, True


def _infer_decimal_mark(table: RawTable, digits: TextColumn) -> str | None:
    """Infer the mark of ambiguous `digits` such as 1.234, from other columns and the delimiter."""
    columns = list(table.columns.values())[:MAX_SNIFFED_COLUMNS]
    examples = (cell for cells in columns for cell in sample_cells(cells))
    implied_marks = {
        marks[0] for marks in map(_find_valid_decimal_marks, examples) if len(marks) == 1
    }
    if len(implied_marks) == 1:
        return implied_marks.pop()
    if match_regex(digits, ".*,.*").any():
        return "." if table.delimiter == "," else None
    # 987 next to 1.234 suggests a thousands separator, and so does a semicolon delimiter.
    return None if table.delimiter == ";" or match_regex(digits, r"\d{3}").any() else "."


def _find_valid_decimal_marks(digits: str) -> list[str]:
    return [mark for mark, pattern in DIGIT_PATTERNS.items() if re.fullmatch(pattern, digits)]


def _normalize_characters(cell: str) -> str:
    if cell.isascii():
        return cell
    return unicodedata.normalize("NFKC", cell).translate(str.maketrans(ASCII_REPLACEMENTS))
