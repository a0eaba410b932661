"""Detect rows that have the same series and time step."""

import numpy as np
import pandas as pd

from benchmarks.data.reading.panel.column_roles import ColumnRoles
from benchmarks.data.reading.panel.id_column import suggest_id_columns
from benchmarks.data.reading.panel.observations import Observations
from benchmarks.data.reading.panel.time_axis import NO_INDEX, TimeAxis
from benchmarks.data.reading.table import format_column_option
from benchmarks.data.series_names import format_id_suffix
from benchmarks.data.time_index import format_time
from benchmarks.errors import InputError
from benchmarks.formatting import format_count, format_list
from forecasters.interface import IntArray

MAX_LISTED_TIME_COUNT = 12


def check_duplicates(
    rows: Observations, roles: ColumnRoles, axis: TimeAxis, aggregation: str | None
) -> tuple[str, ...]:
    """Return a note if there are duplicate rows. Without an `aggregation`, raise InputError."""
    row_indices = np.flatnonzero(axis.steps != NO_INDEX)
    keys = rows.series[row_indices] * len(axis.times) + axis.steps[row_indices]
    duplicate_rows = row_indices[pd.Index(keys).duplicated(keep=False)]
    if not duplicate_rows.size:
        return ()
    if aggregation is None:
        raise _make_duplicate_error(rows, roles, axis, duplicate_rows)
    time_count = format_count(len(np.unique(axis.steps[duplicate_rows])), "time")
    return (f"Rows of the same time are merged ({aggregation}) at {time_count}.",)


def _make_duplicate_error(
    rows: Observations, roles: ColumnRoles, axis: TimeAxis, duplicate_rows: IntArray
) -> InputError:
    series, steps = rows.series[duplicate_rows], axis.steps[duplicate_rows]
    first_row, second_row = duplicate_rows[(series == series[0]) & (steps == steps[0])][:2]
    times = axis.times[np.unique(steps)]
    # `format_list` only counts the remaining times, so they are not formatted.
    labels = [format_time(time, rows.time_zone) for time in times[: MAX_LISTED_TIME_COUNT + 1]]
    time_list = format_list([*labels, *times[len(labels) :]], MAX_LISTED_TIME_COUNT)
    id_advice = "name their column with --id"
    if extra_columns := suggest_id_columns(rows.table, (*roles.time, *roles.id), roles.columns):
        id_columns = [name for name in rows.table.columns if name in (*roles.id, *extra_columns)]
        id_advice = f"pass {format_column_option('--id', id_columns)}"
    return rows.table.make_row_error(
        second_row,
        f"this repeats the time{format_id_suffix(rows.ids, series[0])} on "
        f"{rows.table.format_location(first_row)}. Repeated: {time_list}. If the rows are "
        f"different series, {id_advice}; if a part of the time is in another "
        "column, use --time; or merge them with --duplicates mean, sum, first or last.",
    )
