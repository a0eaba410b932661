"""Read and write CSV with protection against formula injection in spreadsheets."""

import re
from pathlib import Path
from typing import BinaryIO

import pandas as pd
import pyarrow as pa
import pyarrow.csv

from benchmarks.formatting import FORMULA_START


def _replace_in_text(table: pd.DataFrame, pattern: str, replacement: str) -> pd.DataFrame:
    result = table.copy()
    for name, column in table.select_dtypes(include=["object", "string", "category"]).items():
        replacements = {
            value: re.sub(pattern, replacement, value)
            for value in column.unique()
            if isinstance(value, str) and re.match(pattern, value)
        }
        if replacements:
            # `Series.replace` would scan the column once per replacement.
            cells = column.astype(object)
            result[name] = cells.mask(cells.isin(replacements), cells.map(replacements))
    result.columns = table.columns.astype(object).str.replace(pattern, replacement, regex=True)
    return result


def escape_formulas(table: pd.DataFrame) -> pd.DataFrame:
    """Prefix an apostrophe to each column name or text cell that starts like a formula."""
    return _replace_in_text(table, f"^{FORMULA_START}", "'")


def unescape_formulas(table: pd.DataFrame) -> pd.DataFrame:
    return _replace_in_text(table, f"^'{FORMULA_START}", "")


def write_csv(table: pd.DataFrame, path: Path) -> None:
    escape_formulas(table).to_csv(path, index=False, lineterminator="\n")


def write_large_csv(table: pd.DataFrame, path: Path) -> None:
    """Write with Arrow, which formats floats nine times faster, and quotes every text cell."""
    arrow_table = pa.Table.from_pandas(escape_formulas(table), preserve_index=False)
    pyarrow.csv.write_csv(arrow_table, path, pyarrow.csv.WriteOptions(quoting_header="none"))


def read_csv(source: Path | BinaryIO, text_columns: tuple[str, ...]) -> pd.DataFrame:
    """Read a table that `write_csv` wrote. `text_columns` keep values such as `007` and `NA`."""
    table = pd.read_csv(
        source,
        dtype=dict.fromkeys(text_columns, str),
        keep_default_na=False,
        na_values=[""],
    )
    return unescape_formulas(table.fillna(dict.fromkeys(text_columns, "")))
