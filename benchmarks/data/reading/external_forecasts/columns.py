"""Identify the columns of a forecast table, and read each model's forecasts from them.

A wide table has one column per model, as statsforecast writes it. A long table has the columns
`model` and `forecast`, as `future.csv` does.
"""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from benchmarks.data.reading.panel.column_roles import is_row_number
from benchmarks.data.reading.panel.series_ids import read_ids
from benchmarks.data.reading.parsing.cell_types import infer_majority_type
from benchmarks.data.reading.parsing.numbers import read_numbers
from benchmarks.data.reading.table import (
    Column,
    RawTable,
    find_first_index,
    group_rows,
    match_regex,
    sample_cells,
)
from benchmarks.errors import InputError
from benchmarks.formatting import format_list
from forecasters.interface import QUANTILE_LEVELS, FloatArray, IntArray

# The keys are the fields of `ForecastColumns`; the names are in order of preference.
COLUMN_NAMES_BY_ROLE = {
    "origin": ("cutoff", "origin"),
    "time": ("ds", "time"),
    "id": ("unique_id", "id"),
    "actual": ("y", "actual"),
    "target": ("target",),
    "model": ("model",),
    "seed": ("seed",),
}
INTERVAL_PATTERN = re.compile(r"(?:(?P<model>.+)-)?(?P<side>lo|hi)-?(?P<coverage>\d+(?:\.\d+)?)")
QUANTILE_PATTERN = re.compile(r"(?P<model>.+)[-_]ql(?P<level>[01](?:\.\d+)?)")
MEDIAN_SUFFIX = "-median"


@dataclass(frozen=True)
class ForecastColumns:
    """The names of the columns that do not hold forecasts."""

    origin: str
    time: str
    id: tuple[str, ...] = ()
    actual: str | None = None
    target: str | None = None
    model: str | None = None
    seed: str | None = None
    all_names: frozenset[str] = frozenset()  # also the data's id columns beside `unique_id`


@dataclass(frozen=True)
class ModelForecastRows:
    """The forecasts of one model with one seed."""

    model: str
    seed: int | None
    rows: IntArray  # indices into the table
    mean: FloatArray  # (row,)
    quantiles: dict[float, FloatArray]  # by level


def find_forecast_columns(table: RawTable, id_names: tuple[str, ...]) -> ForecastColumns:
    """Assign the roles. The data's id columns, `id_names`, may replace `unique_id`."""
    column_by_role = {}
    for role, names in COLUMN_NAMES_BY_ROLE.items():
        if matches := [column for name in names for column in table.find_columns([name])]:
            column_by_role[role] = matches[0]
        elif role in ("origin", "time"):
            raise InputError(
                f"{table.name} has no column {' or '.join(names)} among "
                f"{format_list(table.columns)}. A table of forecasts has unique_id, ds, cutoff "
                "and a column for each model."
            )
    whole_id_column = column_by_role.pop("id", None)
    id_columns = tuple(
        column for column in table.match_columns(id_names) if column not in column_by_role.values()
    )
    all_names = frozenset(filter(None, [whole_id_column, *id_columns, *column_by_role.values()]))
    # A column such as `id` may hold whole ids, or be one of the data's id columns.
    is_complete = len(id_columns) == len(id_names)
    if whole_id_column and not (is_complete and whole_id_column in id_columns):
        id_columns = (whole_id_column,)
    elif not is_complete:
        id_columns = ()
    return ForecastColumns(id=id_columns, all_names=all_names, **column_by_role)


def iter_model_forecasts(table: RawTable, columns: ForecastColumns) -> Iterator[ModelForecastRows]:
    model_names, model_codes = read_ids(table, [columns.model] if columns.model else [])
    row_seeds = _read_seeds(table, columns.seed)
    is_ambiguous_seed = np.isnan(row_seeds) & np.isin(model_codes, model_codes[row_seeds == 0])
    if is_ambiguous_seed.any():
        raise table.make_row_error(
            find_first_index(is_ambiguous_seed),
            f"{columns.seed} is empty, which means seed 0, but other rows of the same model have "
            "seed 0. Give these rows their own seed, or remove them.",
        )
    seeds, seed_codes = np.unique(row_seeds, return_inverse=True)
    row_groups = group_rows(model_codes * len(seeds) + seed_codes)
    for model, (point_column, column_by_level) in _find_value_columns(table, columns).items():
        mean, *quantiles = (
            read_numbers(table, column, allow_infinite=True, detect_sentinels=False).values
            for column in (point_column, *column_by_level.values())
        )
        for rows in row_groups:
            seed = row_seeds[rows[0]]
            yield ModelForecastRows(
                model=model_names[model_codes[rows[0]]] if columns.model else model,
                seed=None if np.isnan(seed) else int(seed),
                rows=rows,
                mean=mean[rows],
                quantiles={
                    level: values[rows]
                    for level, values in zip(column_by_level, quantiles, strict=True)
                    if not np.isnan(values[rows]).all()
                },
            )


def _read_seeds(table: RawTable, column: str | None) -> FloatArray:
    """Return the seed of each row, with NaN where there is none."""
    if column is None:
        return np.full(len(table), np.nan)
    seeds = read_numbers(table, column, detect_sentinels=False).values
    if (is_invalid := (seeds % 1 > 0) | (seeds < 0)).any():
        row = find_first_index(is_invalid)
        raise table.make_cell_error(column, row, "is not a non-negative integer.")
    return seeds


def _find_value_columns(
    table: RawTable, columns: ForecastColumns
) -> dict[str, tuple[str, dict[float, str]]]:
    """Map each model to its point forecast column and its quantile columns by level.

    A long table has the single key "".
    """
    candidates = [name for name in table.columns if name not in columns.all_names]
    model_and_level_by_column = {
        name: key for name in candidates if (key := _parse_quantile_column(name))
    }
    quantile_columns: dict[str | None, dict[float, str]] = defaultdict(dict)
    for name, (model, level) in model_and_level_by_column.items():
        if level in QUANTILE_LEVELS:
            quantile_columns[model][level] = name
    if columns.model:
        return {"": (table.resolve_column("forecast", "forecast"), quantile_columns[None])}
    point_columns = {
        name: name
        for name in candidates
        if name not in model_and_level_by_column
        and not is_row_number(table, name)
        and _is_forecast_candidate(table.columns[name])
    }
    for name, (model, _) in model_and_level_by_column.items():
        if model is None or model in point_columns:
            continue
        if median_column := quantile_columns[model].get(0.5):
            point_columns[model] = median_column
        elif QUANTILE_PATTERN.fullmatch(name):
            raise InputError(
                f"{table.name} has the quantile column {name}, but no point forecast of {model}. "
                f"Add a column {model} or {model}_ql0.5, or remove {name}."
            )
    if not point_columns:
        raise InputError(
            f"{table.name} has no column of forecasts among {format_list(table.columns)}."
        )
    return {model: (name, quantile_columns[model]) for model, name in point_columns.items()}


def _is_forecast_candidate(cells: Column) -> bool:
    """Return whether `cells` are numeric, or empty or infinite like those of a failed model."""
    if infer_majority_type(sample_cells(cells)) in ("number", "empty"):
        return True
    return bool(match_regex(cells, "[-+]?inf(inity)?").any())


def _parse_quantile_column(name: str) -> tuple[str | None, float] | None:
    """Return (model, level) for a name such as `lo80`, `A-hi-80`, `A-median` or `A_ql0.1`."""
    if match := INTERVAL_PATTERN.fullmatch(name):
        level = 0.5 + float(match["coverage"]) / (200 if match["side"] == "hi" else -200)
        return match["model"], round(level, 6)
    if match := QUANTILE_PATTERN.fullmatch(name):
        return match["model"], round(float(match["level"]), 6)
    return (name.removesuffix(MEDIAN_SUFFIX), 0.5) if name.endswith(MEDIAN_SUFFIX) else None
