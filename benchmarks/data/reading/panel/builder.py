"""Build a `Dataset` from a table: assign column roles, parse rows, and pivot onto a time axis."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache
from itertools import compress
from pathlib import Path
from typing import Self

import numpy as np

from benchmarks.config.read_options import ReadOptions
from benchmarks.data.dataset import Dataset
from benchmarks.data.reading.formats.competition import CompetitionData
from benchmarks.data.reading.formats.loader import FILE_NAME_COLUMN, TableSource, is_tsf_file
from benchmarks.data.reading.formats.static_candidates import suggest_static_columns
from benchmarks.data.reading.formats.tsf import read_tsf
from benchmarks.data.reading.limits import check_limit
from benchmarks.data.reading.panel.absent_rows import check_absent_rows, pivot_targets
from benchmarks.data.reading.panel.column_roles import ColumnRoles, assign_roles
from benchmarks.data.reading.panel.covariates import encode_covariates, fit_encoding
from benchmarks.data.reading.panel.cutoff import Cutoff, find_cutoff
from benchmarks.data.reading.panel.duplicates import check_duplicates
from benchmarks.data.reading.panel.frequency_selection import (
    check_frequency_change,
    select_axis_config,
)
from benchmarks.data.reading.panel.future_covariates import (
    add_future_covariates,
    check_future_covariates,
    read_future_covariates,
)
from benchmarks.data.reading.panel.holiday_covariate import add_holidays
from benchmarks.data.reading.panel.leakage import check_target_leakage
from benchmarks.data.reading.panel.named_table import load_named_table
from benchmarks.data.reading.panel.observations import Observations, read_observations
from benchmarks.data.reading.panel.static import (
    StaticColumn,
    encode_static_columns,
    read_static_column,
)
from benchmarks.data.reading.panel.time_axis import (
    NO_INDEX,
    AxisConfig,
    TimeAxis,
    build_axis,
    pivot_to_panel,
)
from benchmarks.errors import InputError
from benchmarks.formatting import format_count, format_list
from forecasters.interface import BoolArray, FloatArray

# Returns the index of the first origin on a dataset's time axis, or None if it has none.
type OriginFinder = Callable[[Dataset], int | None]


@dataclass(frozen=True)
class ParsedPanel:
    """A parsed table, from which datasets are built without reading the source again."""

    rows: Observations
    roles: ColumnRoles
    static_columns: tuple[StaticColumn, ...]
    notes: tuple[str, ...]
    covariate_rows: Observations | None = None  # `rows`, and those after --end, if --future is set
    ended_ids: tuple[str, ...] = ()  # as `Dataset.ended_ids`

    def drop_ended_series(self, has_ended: BoolArray) -> Self:
        return replace(
            self,
            rows=self.rows.filter_series(~has_ended),
            static_columns=tuple(
                column.filter_series(~has_ended) for column in self.static_columns
            ),
            covariate_rows=self.covariate_rows and self.covariate_rows.filter_series(~has_ended),
            ended_ids=tuple(compress(self.rows.ids, has_ended)),
        )


def read_dataset(
    source: TableSource,
    options: ReadOptions,
    *,
    future_step_count: int = 0,
    future_data: TableSource | None = None,
) -> Dataset:
    """Read a file, a directory or a DataFrame, with `future_step_count` steps beyond the data."""
    return build_dataset(parse_source(source, options), options, future_step_count, future_data)


def parse_source(source: TableSource, options: ReadOptions) -> ParsedPanel | CompetitionData:
    if isinstance(source, Path) and is_tsf_file(source):
        return read_tsf(source, options.encoding)
    table, options = load_named_table(source, options)
    roles = assign_roles(table, options)
    all_rows = read_observations(table, roles, options)
    rows = all_rows.filter_rows(~all_rows.is_after_end)
    static_columns = tuple(
        read_static_column(rows, name, roles, options.decimal) for name in roles.static
    )
    notes = (*_describe_roles(rows, roles, options), *table.notes, *rows.notes)
    covariate_rows = all_rows if roles.future and all_rows.is_after_end.any() else None
    return ParsedPanel(rows, roles, static_columns, notes, covariate_rows)


def build_dataset(
    panel: ParsedPanel | CompetitionData,
    options: ReadOptions,
    future_step_count: int = 0,
    future_data: TableSource | None = None,
    find_first_origin: OriginFinder | None = None,
) -> Dataset:
    """Select the frequency, seasons and encodings from the rows up to the first origin.

    Without `find_first_origin`, they are selected from all rows.
    """
    if isinstance(panel, CompetitionData):
        if future_data is not None:
            raise InputError(f"--future-data does not apply to {panel.name}.")
        return panel.to_dataset(options, future_step_count)
    axis_config, cutoff = _select_axis_config_and_cutoff(panel, options, find_first_origin)
    if future_step_count and panel.covariate_rows is not None:
        covariate_rows = _drop_rows_off_axis(
            panel.covariate_rows, axis_config, options, cutoff, future_step_count
        )
        panel = replace(panel, rows=covariate_rows)
    rows, roles = panel.rows, panel.roles
    is_history = rows.mask_history(cutoff) & ~rows.is_after_end
    past_encodings = [fit_encoding(rows.table, column, is_history) for column in roles.past]
    known_encodings = [fit_encoding(rows.table, column, is_history) for column in roles.future]
    encodings = past_encodings + known_encodings
    future = None
    covariate_times = rows.times if known_encodings else rows.times[:0]
    if future_data is not None:
        future = read_future_covariates(
            future_data, rows, roles, known_encodings, options, future_step_count
        )
        covariate_times = np.append(covariate_times, future.times)
    axis = build_axis(rows, axis_config, options, cutoff, future_step_count, covariate_times)

    column_count = len(roles.targets) + sum(encoding.width for encoding in encodings)
    check_limit(
        "values", len(rows.ids) * len(axis.times) * column_count, f"{rows.table.name} would span"
    )
    duplicate_notes = check_duplicates(rows, roles, axis, options.duplicates)
    check_absent_rows(rows, axis_config.frequency, options)
    aggregation = options.duplicates if duplicate_notes else None

    def pivot_covariates(values: FloatArray) -> FloatArray:
        # --duplicates sum applies to targets only: prices and categories are not additive.
        return pivot_to_panel(rows, axis, values, "mean" if aggregation == "sum" else aggregation)

    past_numbers = encode_covariates(rows.table, past_encodings, options.decimal)
    known_numbers = encode_covariates(rows.table, known_encodings, options.decimal)
    covariate_notes = [note for encoding in encodings for note in encoding.notes]
    covariate_notes += past_numbers.notes + known_numbers.notes
    axis_notes = (*axis_config.notes, *axis.notes, *_describe_trimmed_rows(rows), *duplicate_notes)
    dataset = replace(
        _build_target_dataset(panel, axis_config, axis, options, aggregation),
        past=pivot_covariates(past_numbers.values)[:, : axis.length],
        known=pivot_covariates(known_numbers.values),
        past_names=roles.past,
        known_names=roles.future,
        past_labels=tuple(label for encoding in past_encodings for label in encoding.labels),
        known_labels=tuple(label for encoding in known_encodings for label in encoding.labels),
        static=encode_static_columns(panel.static_columns, rows, is_history, options.decimal),
        notes=(*panel.notes, *axis_notes, *covariate_notes),
    )
    if known_encodings:
        columns = [encoding.column for encoding in known_encodings for _ in range(encoding.width)]
        check_target_leakage(dataset, columns)
        dataset = add_future_covariates(dataset, future) if future else dataset
        if future_step_count:
            check_future_covariates(
                dataset, columns, future.table.name if future else rows.table.name
            )
    if not options.holidays:
        return dataset
    return add_holidays(
        dataset,
        options.holidays,
        history_length=axis.count_history_steps(cutoff),
        time_columns=roles.time,
        time_zones=rows.time_zones,
        skips_closed_days=axis_config.skips_closed_days,
    )


def _drop_rows_off_axis(
    rows: Observations,
    axis_config: AxisConfig,
    options: ReadOptions,
    cutoff: Cutoff,
    future_step_count: int,
) -> Observations:
    """Drop the rows after --end that are not at one of the future steps."""
    axis = build_axis(rows, axis_config, options, cutoff, future_step_count, rows.times)
    return rows.filter_rows(~rows.is_after_end | (axis.steps != NO_INDEX))


def _select_axis_config_and_cutoff(
    panel: ParsedPanel, options: ReadOptions, find_first_origin: OriginFinder | None
) -> tuple[AxisConfig, Cutoff]:
    rows = panel.rows

    @cache
    def get_axis_config(cutoff: Cutoff) -> AxisConfig:
        return select_axis_config(rows, options, cutoff)

    if find_first_origin is None:
        return get_axis_config(None), None

    @cache
    def get_origin_time(axis_config: AxisConfig, cutoff: Cutoff) -> Cutoff:
        axis = build_axis(rows, axis_config, options, cutoff)
        dataset = _build_target_dataset(panel, axis_config, axis, options, options.duplicates)
        origin = find_first_origin(dataset)
        return None if origin is None else axis.times[origin]

    def get_first_origin(cutoff: Cutoff) -> Cutoff:
        axis_config = get_axis_config(cutoff)
        if cutoff is not None:
            check_frequency_change(rows, axis_config, get_axis_config(None), cutoff, options)
        # A regular axis does not depend on the cutoff, so it is cached by `axis_config` alone.
        return get_origin_time(axis_config, cutoff if axis_config.skips_closed_days else None)

    cutoff = find_cutoff(get_first_origin)
    return get_axis_config(cutoff), cutoff


def _build_target_dataset(
    panel: ParsedPanel,
    axis_config: AxisConfig,
    axis: TimeAxis,
    options: ReadOptions,
    aggregation: str | None,
) -> Dataset:
    """Build a dataset without covariates. `aggregation` merges the rows of one step."""
    rows = panel.rows
    return Dataset(
        name=rows.table.name,
        ids=rows.ids,
        ended_ids=panel.ended_ids,
        id_names=panel.roles.id,
        targets=panel.roles.targets,
        values=pivot_targets(rows, axis, aggregation, options),
        past=np.empty((len(rows.ids), axis.length, 0)),
        known=np.empty((len(rows.ids), len(axis.times), 0)),
        times=axis.times[None],
        frequency=axis_config.frequency,
        seasons=axis_config.seasons,
        is_utc=rows.time_zone is not None,
        utc_offsets=rows.time_zone.get_offsets(axis.times) if rows.time_zone else None,
    )


def _describe_roles(rows: Observations, roles: ColumnRoles, options: ReadOptions) -> list[str]:
    inferred_columns = {
        "time": () if options.time else roles.time,
        "series' id": () if options.id else roles.id,
        "target": () if options.target else roles.targets,
    }
    notes = [
        f"The {role} is taken from {format_list(names)}."
        for role, names in inferred_columns.items()
        if names
    ]
    used_columns = set(roles.columns)
    if ignored_columns := [column for column in rows.table.columns if column not in used_columns]:
        notes.append(
            "Ignored, unless named in --target, --past or --future: "
            f"{format_list(ignored_columns)}."
        )
    candidates = [column for column in ignored_columns if column != FILE_NAME_COLUMN]
    return notes + suggest_static_columns(rows.table, candidates, rows.series, roles.static)


def _describe_trimmed_rows(rows: Observations) -> list[str]:
    observed_times = rows.times[rows.is_observed]
    row_counts = {
        "before the first": int((rows.times < observed_times.min()).sum()),
        "after the last": int((rows.times > observed_times.max()).sum()),
    }
    return [
        f"The series does not include {format_count(row_count, 'row')} {position} value."
        for position, row_count in row_counts.items()
        if row_count
    ]
