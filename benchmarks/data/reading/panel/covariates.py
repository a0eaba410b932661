"""Encode covariate columns: numbers unchanged, and text as one-hot categories."""

from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from benchmarks.data.reading.limits import check_limit
from benchmarks.data.reading.parsing.cell_types import infer_majority_type
from benchmarks.data.reading.parsing.numbers import ParsedNumbers, is_missing, read_numbers
from benchmarks.data.reading.table import (
    Column,
    RawTable,
    factorize,
    find_first_index,
    is_nonempty,
    is_numeric,
    match_regex,
    quote_cell,
    sample_cells,
)
from benchmarks.errors import InputError
from benchmarks.formatting import format_list, normalize_name
from forecasters.interface import BoolArray, FloatArray

MAX_CATEGORY_COUNT = 20
MIN_CODE_CELL_COUNT = 3  # fewer text cells among several numbers are typos
INTEGER_PATTERN = r"[-+]?\d+(?:\.0+)?"
CODE_PATTERN = r".*\pL.*"
SCIENTIFIC_PATTERN = r"[-+]?[\d.,]+e[-+]?\d+|[-+]?inf(?:inity)?"


@dataclass(frozen=True)
class CovariateEncoding:
    """A column's encoding, which is fitted on the history and also applied to --future-data."""

    column: str
    categories: tuple[str, ...] = ()  # empty for numbers; includes "" if blank means "no event"
    is_truncated: bool = False  # whether rarer categories have no indicator column
    unseen: tuple[str, ...] = ()  # categories that first occur after the history

    @property
    def width(self) -> int:
        return len(self.categories) or 1

    @property
    def labels(self) -> tuple[str, ...]:
        """Return a name for each encoded column."""
        if not self.categories:
            return (self.column,)
        return tuple(f"{self.column} {quote_cell(name)}" for name in self.categories)

    @property
    def notes(self) -> tuple[str, ...]:
        notes = []
        if self.categories:
            noun = "its most frequent categories" if self.is_truncated else "categories"
            names = format_list(map(quote_cell, self.categories))
            notes.append(f"{self.column} is read as {noun}: {names}.")
        if self.unseen:
            notes.append(
                f"The backtest has no covariate for {format_list(map(quote_cell, self.unseen))} in "
                f"{self.column}, which first occur after the first origin."
            )
        return tuple(notes)


def fit_encoding(table: RawTable, column: str, is_history: BoolArray) -> CovariateEncoding:
    """Select the encoding of `column` from the rows where `is_history` is true."""
    cells = table.columns[column]
    cell_type = infer_majority_type(sample_cells(cells))
    if cell_type == "empty" and all(map(is_missing, _get_normalized_values(cells))):
        raise InputError(f"{table.name} has no values in the covariate {column}.")
    history = cells.filter(pa.array(is_history))
    history_type = infer_majority_type(sample_cells(history))
    has_numbers = (cell_type if history_type == "empty" else history_type) in ("number", "empty")
    if has_numbers and column not in table.categorical:
        codes = _find_text_codes(cells)
        if not codes or _get_normalized_values(history).isdisjoint(codes):
            return CovariateEncoding(column, unseen=codes)
    encoding = _fit_categories(history, column)
    unseen = _get_normalized_values(cells) - _get_normalized_values(history) - {""}
    return replace(encoding, unseen=tuple(sorted(unseen)))


def _get_normalized_values(cells: Column) -> set[str]:
    return set(map(normalize_name, factorize(cells)[1].to_pylist()))


def _find_text_codes(cells: Column) -> tuple[str, ...]:
    """Return the text values of a column of codes such as 0, a and b; none for a numeric column."""
    if is_numeric(cells) or len(set(sample_cells(cells))) > MAX_CATEGORY_COUNT:
        return ()
    value_counts = cells.value_counts()
    names, counts = value_counts.field("values"), np.asarray(value_counts.field("counts"))
    is_integer = match_regex(names, INTEGER_PATTERN)
    if not 0 < is_integer.sum() <= MAX_CATEGORY_COUNT:
        return ()
    is_code = ~is_integer & ~np.array([is_missing(name) for name in names.to_pylist()])
    codes = names.filter(pa.array(is_code))
    if not (match_regex(codes, CODE_PATTERN) & ~match_regex(codes, SCIENTIFIC_PATTERN)).all():
        return ()
    # A typo is rare and does not repeat. A single number is a code in any case.
    is_repeated = counts[is_code].sum() >= max(MIN_CODE_CELL_COUNT, len(codes) + 1)
    if not is_repeated and is_integer.sum() > 1:
        return ()
    return tuple(sorted(set(map(normalize_name, codes.to_pylist()))))


def _fit_categories(cells: Column, column: str) -> CovariateEncoding:
    codes, names = factorize(cells)
    # A column that marks a few special days is blank on the others, which are not gaps.
    marks_events = is_nonempty(cells).mean() < 0.5
    counts: dict[str, int] = {}
    for name, count in zip(map(normalize_name, names.to_pylist()), np.bincount(codes), strict=True):
        if name or marks_events:
            counts[name] = counts.get(name, 0) + int(count)
    top_categories = sorted(counts, key=lambda name: (-counts[name], name))[:MAX_CATEGORY_COUNT]
    return CovariateEncoding(
        column, tuple(sorted(top_categories)), is_truncated=len(counts) > len(top_categories)
    )


def encode_covariates(
    table: RawTable, encodings: list[CovariateEncoding], decimal: str | None
) -> ParsedNumbers:
    """Return the (row, covariate) values, and the notes on parsing them."""
    value_count = len(table) * sum(encoding.width for encoding in encodings)
    check_limit("values", value_count, f"The covariates of {table.name} make")
    blocks = [
        ParsedNumbers(_encode_one_hot(table, encoding))
        if encoding.categories
        else _read_numeric(table, encoding, decimal)
        for encoding in encodings
    ]
    values = np.column_stack([np.empty((len(table), 0)), *(block.values for block in blocks)])
    return ParsedNumbers(values, tuple(note for block in blocks for note in block.notes))


def _read_numeric(
    table: RawTable, encoding: CovariateEncoding, decimal: str | None
) -> ParsedNumbers:
    """Parse a column whose history has only numbers. Later text codes become NaN."""
    column = encoding.column
    if encoding.unseen:
        codes, names = factorize(table.columns[column])
        is_unseen = np.isin([normalize_name(name) for name in names.to_pylist()], encoding.unseen)
        table = replace(table, columns={column: pc.if_else(is_unseen, "", names).take(codes)})
    return read_numbers(table, column, decimal)


def _encode_one_hot(table: RawTable, encoding: CovariateEncoding) -> FloatArray:
    codes, cells = factorize(table.columns[encoding.column])
    names = np.array([normalize_name(name) for name in cells.to_pylist()], dtype=object)
    indicators = (names[:, None] == np.array(encoding.categories, dtype=object)).astype(np.float64)
    is_unknown = ~indicators.any(axis=1)
    indicators[is_unknown & (names == "")] = np.nan
    valid_names = {"", *encoding.unseen}
    is_unknown &= np.array([name not in valid_names for name in names], dtype=bool)
    if is_unknown.any() and not encoding.is_truncated:
        category_list = format_list(map(quote_cell, encoding.categories + encoding.unseen))
        problem = f"is not among the categories in the data: {category_list}."
        raise table.make_cell_error(encoding.column, find_first_index(is_unknown[codes]), problem)
    return np.asarray(indicators[codes])
