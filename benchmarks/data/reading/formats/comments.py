"""Distinguish comment lines from headers and data rows that start with a comment marker."""

import re
from collections.abc import Sequence

from benchmarks.data.reading.parsing.cell_types import infer_cell_type, is_time_column_name

SEMICOLON_MARKER = r";+(?= [^;]*$)"  # with further semicolons, the line may be a row of fields
MARKER_PATTERN = re.compile(rf"\s*(#+|%+(?=\s|$)|//|{SEMICOLON_MARKER})")
# "##", or a marker and then a space.
COMMENT_PATTERN = re.compile(rf"\s*(##|(#|%+|//|{SEMICOLON_MARKER})( |\s*$))")
MAX_WORDS_PER_NAME = 3


def normalize_comment(line: str, delimiter: str, field_count: int, may_be_header: bool) -> str:
    """Return "#" for a comment, and the line's fields for a header or a data row with a marker.

    `field_count` is the number of fields in a data row.
    """
    marker = MARKER_PATTERN.match(line)
    if marker is None or marker[1][0] == delimiter:
        return line
    content = line[marker.end() :].strip(" \n")
    if delimiter == " ":
        fields = content.split()
    else:
        fields = content.split(delimiter) if delimiter else [content]
    if not COMMENT_PATTERN.match(line):  # "#1" and "#N/A" are values, "#note" is a comment
        is_comment = may_be_header and len(fields) != field_count and '"' not in line
        return "#" if is_comment else line
    if len(fields) != field_count:
        return "#"
    # A metadata line above the header may clear `may_be_header`; a time column's name overrides it.
    is_time_header = is_time_column_name(fields[0]) and (may_be_header or delimiter != " ")
    if is_time_header or (may_be_header and _is_header(fields, delimiter)):
        return content if delimiter == " " else line
    is_numbered_id = delimiter != " " and field_count > 2 and re.fullmatch(r"\d{1,3}", fields[0])
    return line if is_numbered_id else "#"


def _is_header(fields: Sequence[str], delimiter: str) -> bool:
    """Return whether `fields` are column names, and not prose with as many fields."""
    if not fields[0] or infer_cell_type(fields[0]) in ("number", "date"):
        return False
    if delimiter == " ":
        return all(len(field) == 1 or "_" in field for field in fields)
    is_prose = any(
        len(field.split()) > MAX_WORDS_PER_NAME or re.search(r"^ |: |\.$", field)
        for field in fields
    )
    return not is_prose or any(map(is_time_column_name, fields))
