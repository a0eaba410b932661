"""Read CSV and other delimited text files, detecting the delimiter."""

import csv
import io
import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain, product, takewhile
from pathlib import Path
from statistics import mode

import numpy as np

from benchmarks.data.reading.formats.base import FileOptions
from benchmarks.data.reading.formats.cell_grid import CellGrid, build_cell_grid
from benchmarks.data.reading.formats.comments import (
    COMMENT_PATTERN,
    MARKER_PATTERN,
    normalize_comment,
)
from benchmarks.data.reading.formats.decoding import read_text
from benchmarks.data.reading.formats.table_detection import find_table
from benchmarks.data.reading.table import RawTable
from benchmarks.errors import InputError

DELIMITERS = [",", ";", "\t", "|"]
SPACE_DELIMITED_SUFFIXES = {".txt", ".dat", ".prn"}  # where a space may be the delimiter too
SNIFFED_CHARACTER_COUNT = 3_000
MIN_SNIFFED_LINE_COUNT = 3


def read_text_table(path: Path, options: FileOptions) -> RawTable:
    return find_table(read_text_cells(path, options.encoding), options)


def read_text_cells(path: Path, encoding: str | None = None) -> CellGrid:
    import clevercsv

    text, notes = read_text(path, encoding)
    allows_spaces = path.suffix.lower() in SPACE_DELIMITED_SUFFIXES
    candidates = [*DELIMITERS, " "] if allows_spaces else DELIMITERS
    sample = _sample_last_lines(text)
    dialect = clevercsv.Detector().detect(sample, candidates, method="consistency")
    if dialect is None:
        raise InputError(f"The delimiter of {path.name} cannot be detected. Save it as CSV.")
    delimiter = dialect.delimiter  # "" for a single column
    if delimiter == ",":
        delimiter = _find_delimiter_beside_decimal_commas(text, sample) or delimiter
    rows = _iter_rows(path.name, text, delimiter, _count_fields(sample, delimiter))
    return replace(build_cell_grid(path.name, rows, delimiter), notes=notes)


def _sample_last_lines(text: str) -> str:
    """Return whole lines for dialect detection, from the end because titles are at the start."""
    lines = [line for line in text[-100 * SNIFFED_CHARACTER_COUNT :].splitlines() if line.strip()]
    lines = [line for line in lines if not COMMENT_PATTERN.match(line)] or lines
    cumulative_lengths = np.cumsum([len(line) for line in reversed(lines)])
    line_count = int(np.searchsorted(cumulative_lengths, SNIFFED_CHARACTER_COUNT))
    return "\n".join(line.strip(" ") for line in lines[-max(MIN_SNIFFED_LINE_COUNT, line_count) :])


def _find_delimiter_beside_decimal_commas(text: str, sample: str) -> str | None:
    """Return the delimiter of rows such as `a;1,5`, which both it and a comma split evenly.

    The header decides: it has that delimiter, and precedes all rows with the data's comma count.
    """
    comma_field_count = _count_fields(sample, ",")
    leading_lines = takewhile(
        lambda line: _count_fields(line, ",") != comma_field_count,
        text[:SNIFFED_CHARACTER_COUNT].splitlines(),
    )
    for line, delimiter in product(leading_lines, DELIMITERS[1:]):
        if _count_fields(line, delimiter) == _count_fields(sample, delimiter) > 1:
            return delimiter
    return None


def _count_fields(text: str, delimiter: str) -> int:
    """Return the most frequent number of fields in a line, ignoring delimiters inside quotes."""
    lines = re.sub(r'"[^"\n]*"', "_", text).split("\n")
    if delimiter == " ":
        return mode(len(line.split()) for line in lines)
    return mode(line.count(delimiter or "\0") + 1 for line in lines)


def _iter_rows(
    name: str, text: str, delimiter: str, field_count: int
) -> Iterator[tuple[int, list[str]]]:
    """Yield the first line number and the cells of each row; a quoted cell may span lines."""
    row_line_number = next_row_line_number = 1

    def normalize_comments(lines: Iterable[str]) -> Iterator[str]:
        has_data = False
        for line_number, line in enumerate(lines, start=1):
            # A line that does not start a row is inside a quoted cell.
            if line_number == next_row_line_number and MARKER_PATTERN.match(line):
                yield normalize_comment(line, delimiter, field_count, may_be_header=not has_data)
            else:
                has_data = has_data or _is_data_line(line, delimiter, field_count)
                yield line

    lines: Iterable[str] = io.StringIO(text, newline=None)
    if delimiter == " ":
        lines = map(str.strip, lines)
    if any(marker in text for marker in ("#", "%", "//", "; ")):
        lines = normalize_comments(lines)
    # The two extra newlines make the last row empty, unless they are inside an unclosed quote.
    reader = csv.reader(chain(lines, "\n\n"), delimiter=delimiter or "\0", skipinitialspace=True)
    row: list[str] = []
    try:
        for row in reader:
            row_line_number, next_row_line_number = next_row_line_number, reader.line_num + 1
            yield row_line_number, row
    except csv.Error as error:
        raise InputError(
            f"{name}, line {next_row_line_number}: {error}. Check for an unclosed quote."
        ) from error
    if row:
        raise InputError(f"{name}, line {row_line_number}: a quote is opened and never closed.")


def _is_data_line(line: str, delimiter: str, field_count: int) -> bool:
    has_digit = bool(re.search(r"\d", line))
    return has_digit and _count_fields(line.rstrip("\n"), delimiter) == field_count
