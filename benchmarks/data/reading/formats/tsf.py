"""Read the .tsf format of the Monash archive: one series per line, each with its own start."""

from datetime import datetime
from pathlib import Path

import numpy as np
import pyarrow as pa

from benchmarks.data.reading.formats.base import translate_read_errors
from benchmarks.data.reading.formats.competition import FREQUENCY_NAMES, CompetitionData, RawSeries
from benchmarks.data.reading.formats.compression import decompress_file
from benchmarks.data.reading.formats.decoding import read_text
from benchmarks.data.reading.parsing.numbers import read_numbers
from benchmarks.data.reading.table import RawTable, quote_cell, to_trimmed_text
from benchmarks.errors import InputError, make_unknown_name_error

TSF_SUFFIX = ".tsf"
START_FORMAT = "%Y-%m-%d %H-%M-%S"
VALUE_COLUMN = "the series"  # appears in messages: "'x' in the series is not a number"


def read_tsf(path: Path, encoding: str | None = None) -> CompetitionData:
    with translate_read_errors(path), decompress_file(path, [TSF_SUFFIX]) as content_path:
        text, notes = read_text(content_path, encoding)
    metadata, panel = _parse_lines(path.name, text)
    frequency, horizon = metadata.get("frequency"), metadata.get("horizon")
    if frequency is not None and frequency not in FREQUENCY_NAMES:
        raise make_unknown_name_error("@frequency", frequency, FREQUENCY_NAMES, path.name)
    if horizon is not None and not (horizon.isdecimal() and int(horizon)):
        raise InputError(
            f"{path.name} has @horizon {quote_cell(horizon)}; expected a positive integer."
        )
    return CompetitionData(path.name, panel, frequency, int(horizon) if horizon else None, notes)


def _parse_lines(file_name: str, text: str) -> tuple[dict[str, str], list[RawSeries]]:
    """Return the value of each `@keyword`, and the series."""
    metadata: dict[str, str] = {}
    attribute_types: list[str] = []  # of the fields that precede the values on each line
    series_by_id: dict[str, RawSeries] = {}
    for line_number, line in enumerate(map(str.strip, text.splitlines()), start=1):
        if line.startswith("@"):
            keyword, *words = line[1:].lower().split() or [""]
            metadata[keyword] = " ".join(words)
            if keyword == "attribute" and words:
                attribute_types.append(words[-1])
        elif line and not line.startswith("#"):
            location = f"{file_name}, line {line_number}"
            if "data" not in metadata:
                raise InputError(f"{location}: expected @data before the series.")
            default_id = f"T{len(series_by_id) + 1}"
            series = _parse_series(file_name, line_number, line, attribute_types, default_id)
            if series.id in series_by_id:
                raise InputError(f"{location}: duplicate series id {series.id}.")
            series_by_id[series.id] = series
    if not series_by_id:
        raise InputError(f"{file_name} has no series.")
    return metadata, list(series_by_id.values())


def _parse_series(
    file_name: str, line_number: int, line: str, attribute_types: list[str], default_id: str
) -> RawSeries:
    *fields, value_text = line.split(":")
    if len(fields) != len(attribute_types):
        raise InputError(
            f"{file_name}, line {line_number}: expected {len(attribute_types)} attributes and the "
            "values, separated by colons."
        )
    # Reversed, so that the first attribute of each type is kept.
    field_by_type = dict(zip(reversed(attribute_types), reversed(fields), strict=True))
    cells = to_trimmed_text(pa.array(value_text.split(",")))
    line_numbers = np.full(len(cells), line_number)
    table = RawTable(file_name, {VALUE_COLUMN: cells}, line_numbers, delimiter=",")
    start = None
    if (start_text := field_by_type.get("date")) is not None:
        try:
            start = np.array(datetime.strptime(start_text, START_FORMAT), "M8[s]")
        except ValueError as error:
            problem = f"{quote_cell(start_text)} is not a time such as 1990-01-31 00-00-00."
            raise table.make_row_error(0, problem) from error
    values = read_numbers(table, VALUE_COLUMN, decimal=".", detect_sentinels=False).values
    return RawSeries(field_by_type.get("string", default_id).strip(), values, start)
