"""Write `future.csv` and its plot, and archive the previous forecast."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.data.dataset import Dataset
from benchmarks.data.discontinued import find_discontinued
from benchmarks.data.local_times import has_utc_offsets, to_output_times
from benchmarks.data.task import Task
from benchmarks.data.time_index import format_iso_times
from benchmarks.reporting.figures.future import write_future_plot
from benchmarks.store.archive import archive_forecast, delete_duplicate_archive, find_latest_archive
from benchmarks.store.atomic_write import stage_directory
from benchmarks.store.fit_result import BacktestForecasts
from benchmarks.store.future_metadata import write_future_metadata
from benchmarks.store.parquet_writer import build_long_table, build_series_table
from benchmarks.store.safe_csv import write_csv
from benchmarks.store.schema import FUTURE_PLOT_FILE, FUTURE_TABLE_FILE
from forecasters.interface import QUANTILE_LEVELS
from forecasters.quantiles import PREDICTION_INTERVALS


@dataclass(frozen=True, eq=False)
class FutureOutput:
    table: pd.DataFrame
    file: Path
    archived_file: Path | None  # the previous forecast, if it differs


def write_future_forecast(
    task: Task, forecasts: Mapping[str, BacktestForecasts], directory: Path, metric: str
) -> FutureOutput:
    """Write `forecasts`, by model, and the `metric` to score them by. The caller holds the lock."""
    file = directory / FUTURE_TABLE_FILE
    if not forecasts:
        return FutureOutput(pd.DataFrame(), file, find_latest_archive(directory))
    model_tables = [_build_table(task, model, forecast) for model, forecast in forecasts.items()]
    table = pd.concat(model_tables, ignore_index=True)
    table.attrs["metric"] = metric
    dataset = task.dataset
    history = build_series_table(task, to_output_times(dataset, dataset.times)).to_pandas()
    with stage_directory(directory) as staging:
        write_csv(_format_time_columns(table, dataset), staging / FUTURE_TABLE_FILE)
        write_future_metadata(staging / FUTURE_TABLE_FILE, metric)
        write_future_plot(history, table, staging / FUTURE_PLOT_FILE)
        archive_forecast(directory)
    if archive := find_latest_archive(directory):
        delete_duplicate_archive(archive)
    return FutureOutput(table, file, archive if archive and archive.exists() else None)


def _build_table(task: Task, model: str, forecast: BacktestForecasts) -> pd.DataFrame:
    """Return one model's rows of `future.csv`, ordered by series, target and step."""
    dataset, origin = task.dataset, task.origins[0]
    assert forecast.quantiles is not None
    mean = forecast.mean[0].swapaxes(1, 2)  # (series, target, step)
    quantiles = forecast.quantiles[0].swapaxes(1, 2)  # (series, target, step, level)
    columns = {
        "id": np.array(dataset.ids, dtype=object)[:, None, None],
        "target": np.array(dataset.targets, dtype=object)[:, None],
        "origin": to_output_times(dataset, dataset.times[:, origin, None, None]),
        "time": to_output_times(dataset, dataset.times[:, None, task.steps[0]]),
        "model": model,
        "forecast": mean,
    }
    for coverage, (lower_level, upper_level) in PREDICTION_INTERVALS.items():
        columns[f"lo{coverage}"] = quantiles[..., QUANTILE_LEVELS.index(lower_level)]
        columns[f"hi{coverage}"] = quantiles[..., QUANTILE_LEVELS.index(upper_level)]
    # One target of a series may be discontinued while another continues.
    is_active = ~find_discontinued(dataset, origin, task.horizon)
    table = build_long_table(mean.shape, columns).filter(is_active.repeat(task.horizon))
    return pd.DataFrame(table.to_pandas())


def _format_time_columns(table: pd.DataFrame, dataset: Dataset) -> pd.DataFrame:
    """Return `table` with `origin` and `time` as ISO 8601 text."""
    if has_utc_offsets(dataset):  # `to_output_times` has already formatted them
        return table
    times = table[["origin", "time"]].to_numpy()
    labels = np.strings.add(format_iso_times(times), "Z" if dataset.is_utc else "")
    return table.assign(origin=labels[:, 0], time=labels[:, 1])
