"""Parse each row of a table into a series index, a time and target values."""

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import compress
from typing import Self

import numpy as np

from benchmarks.config.read_options import ReadOptions
from benchmarks.data.calendars.frequency_inference import (
    has_irregular_time_of_day,
    truncate_to_dates,
)
from benchmarks.data.calendars.time_zones import PanelTimeZones, TimeZone, infer_time_zones
from benchmarks.data.reading.panel.column_roles import ColumnRoles
from benchmarks.data.reading.panel.cutoff import Cutoff
from benchmarks.data.reading.panel.series_ids import read_ids
from benchmarks.data.reading.panel.time_options import mask_after_end, parse_time_option
from benchmarks.data.reading.parsing.numbers import read_numbers
from benchmarks.data.reading.parsing.time_columns import read_times, should_use_utc
from benchmarks.data.reading.table import (
    RawTable,
    find_first_index,
    is_nonempty,
    quote_cell,
)
from benchmarks.errors import InputError
from benchmarks.formatting import format_count, format_list, normalize_name
from forecasters.interface import BoolArray, FloatArray, IntArray, TimeArray

MAX_PARSING_NOTE_COUNT = 4


@dataclass(frozen=True)
class Observations:
    table: RawTable
    ids: tuple[str, ...]
    series: IntArray  # (row,): indices into `ids`
    times: TimeArray  # (row,)
    values: FloatArray  # (row, target)
    is_after_end: BoolArray  # (row,): such a row has only covariates, and `values` of NaN
    time_zones: PanelTimeZones | None  # None unless `times` are in UTC
    notes: tuple[str, ...]

    @property
    def time_zone(self) -> TimeZone | None:
        return self.time_zones.zones[0] if self.time_zones else None

    def mask_history(self, cutoff: Cutoff) -> BoolArray:
        """Return whether each row is at or before `cutoff`. `None` selects all rows."""
        return np.ones(len(self.times), dtype=bool) if cutoff is None else self.times <= cutoff

    @cached_property
    def is_observed(self) -> BoolArray:
        return np.asarray(~np.isnan(self.values).all(axis=1))

    def mask_series(self, row_mask: BoolArray) -> BoolArray:
        """Return whether each series has a row in `row_mask`."""
        return np.bincount(self.series[row_mask], minlength=len(self.ids)) > 0

    def filter_rows(self, mask: BoolArray) -> Self:
        if mask.all():
            return self
        return replace(
            self,
            table=self.table.filter_rows(mask),
            series=self.series[mask],
            times=self.times[mask],
            values=self.values[mask],
            is_after_end=self.is_after_end[mask],
        )

    def filter_series(self, mask: BoolArray) -> Self:
        """Return the series in `mask`, renumbered."""
        rows, time_zones = self.filter_rows(mask[self.series]), self.time_zones
        if time_zones is not None:
            time_zones = replace(time_zones, zone_indices=time_zones.zone_indices[mask])
        return replace(
            rows,
            ids=tuple(compress(self.ids, mask)),
            series=(np.cumsum(mask) - 1)[rows.series],
            time_zones=time_zones,
        )


def read_observations(table: RawTable, roles: ColumnRoles, options: ReadOptions) -> Observations:
    if roles.time or roles.id:
        table = table.filter_rows(
            np.any([is_nonempty(table.columns[name]) for name in roles.columns], axis=0)
        )
    if not len(table):
        raise InputError(f"{table.name} has no values in {format_list(roles.targets)}.")
    ids, series = read_ids(table, roles.id)
    times, time_zones, notes = _read_row_times(table, roles, series, options.date_format)
    time_zone = time_zones.zones[0] if time_zones else None
    if options.start is not None:
        is_kept = times >= parse_time_option(options.start, times, "--start", time_zone)
        if not is_kept.any():
            raise InputError(f"--start {options.start} is after the end of {table.name}.")
        table, series, times = table.filter_rows(is_kept), series[is_kept], times[is_kept]
        notes += (f"--start excludes {format_count(int((~is_kept).sum()), 'row')}.",)
    is_after_end = np.zeros(len(table), dtype=bool)
    if options.end is not None:
        is_after_end = mask_after_end(options.end, times, time_zone)
        if is_after_end.all():
            start = f"--start {options.start}" if options.start else f"the start of {table.name}"
            raise InputError(f"--end {options.end} is before {start}.")
        notes += (f"--end excludes {format_count(int(is_after_end.sum()), 'row')}.",)
    kept_table = table.filter_rows(~is_after_end)
    targets = [
        read_numbers(kept_table, column, options.decimal, series=series[~is_after_end])
        for column in roles.targets
    ]
    for column, numbers in zip(roles.targets, targets, strict=True):
        if np.isnan(numbers.values).all():
            raise InputError(f"{table.name} has no values in {column}. Choose another --target.")
    values = np.full((len(table), len(targets)), np.nan)
    values[~is_after_end] = np.column_stack([numbers.values for numbers in targets])
    notes += tuple(note for numbers in targets for note in numbers.notes)[:MAX_PARSING_NOTE_COUNT]
    rows = _drop_empty_series(
        Observations(table, ids, series, times, values, is_after_end, time_zones, notes)
    )
    _check_id_spellings(rows)
    return rows


def _read_row_times(
    table: RawTable, roles: ColumnRoles, series: IntArray, date_format: str | None
) -> tuple[TimeArray, PanelTimeZones | None, tuple[str, ...]]:
    if not roles.time:
        counts = np.bincount(series)  # shorter series start later, so that all end together
        numbers = compute_row_numbers(series) + counts.max() - counts[series]
        return numbers, None, ("The rows are numbered steps, in the file's order.",)
    timestamps = read_times(table, roles.time, date_format)
    utc = should_use_utc(timestamps)
    times, notes = timestamps.get_times(utc), timestamps.notes
    if timestamps.offsets is not None:
        local_note = f"Times are local, {'with' if utc else 'without'} their UTC offsets."
        notes += ("Times are in UTC." if utc and not timestamps.offsets.any() else local_note,)
    if has_irregular_time_of_day(series, times):
        times = truncate_to_dates(times)
        notes += ("The time of day varies from date to date, and is ignored.",)
    elif utc and timestamps.offsets is not None:
        time_zones = infer_time_zones(series, times, timestamps.offsets, timestamps.time_zone)
        notes += time_zones.zones[0].notes
        if len(time_zones.zones) > 1:
            notes += ("The series' UTC offsets differ. Local time follows the majority of rows.",)
        return times, time_zones, notes
    return times, None, notes


def compute_row_numbers(series: IntArray) -> IntArray:
    """Number the rows of each series from 1."""
    order = np.argsort(series, kind="stable")
    ranks = np.arange(len(series)) - np.searchsorted(series[order], series[order])
    return np.asarray(ranks[np.argsort(order)] + 1)


def _drop_empty_series(rows: Observations) -> Observations:
    has_values = rows.mask_series(rows.is_observed)
    if has_values.all():
        return rows
    note = f"Excluded for having no values: {format_list(compress(rows.ids, ~has_values))}."
    return replace(rows.filter_series(has_values), notes=(*rows.notes, note))


def _check_id_spellings(rows: Observations) -> None:
    """Reject ids such as "north" and "North." with disjoint times: they are one series."""
    first_index_by_key: dict[str, int] = {}
    for index, name in enumerate(rows.ids):
        first_index = first_index_by_key.setdefault(normalize_name(name).rstrip(".,;"), index)
        if first_index == index:
            continue
        masks = {rows.ids[series]: rows.series == series for series in (index, first_index)}
        rare_id, common_id = sorted(masks, key=lambda name: np.count_nonzero(masks[name]))
        if not np.isin(rows.times[masks[rare_id]], rows.times[masks[common_id]]).any():
            raise rows.table.make_row_error(
                find_first_index(masks[rare_id]),
                f"the id {quote_cell(rare_id)} looks like {quote_cell(common_id)}. "
                "Use one spelling, or rename one series.",
            )
