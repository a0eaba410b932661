"""Copy each model's rows from its run into the tables of the merged run."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from benchmarks.experiment.merging.inputs import InputRun
from benchmarks.experiment.merging.metrics import SKILL_SCORES, ExcludedMetrics
from benchmarks.experiment.merging.models import MergedModels
from benchmarks.store.parquet_writer import open_parquet_writer
from benchmarks.store.run_directory import to_time_numbers
from benchmarks.store.safe_csv import write_csv
from benchmarks.store.schema import (
    CURVES_FILE,
    FORECASTS_FILE,
    SCORES_FILE,
    SEED_AVERAGED_FILE,
    SERIES_FILE,
    STEP_ERRORS_FILE,
    TARGET_SCORES_FILE,
    TRIALS_FILE,
    WEIGHTS_FILE,
    WINDOWS_FILE,
)

# These hold rows of every model, so they are written only if every supplying run has them all.
DETAIL_FILES = (
    *(SEED_AVERAGED_FILE, STEP_ERRORS_FILE, TARGET_SCORES_FILE),
    *(CURVES_FILE, FORECASTS_FILE, SERIES_FILE, WINDOWS_FILE),
)
TIME_COLUMNS = ("origin", "time")


@dataclass(frozen=True)
class TableMerger:
    runs: Sequence[InputRun]  # those that supply a model
    models: MergedModels
    excluded_metrics: ExcludedMetrics

    @property
    def incomplete_runs(self) -> list[InputRun]:
        return [run for run in self.runs if not all(map(run.directory.has_file, DETAIL_FILES))]

    def write_tables(self, directory: Path) -> None:
        detail_files = () if self.incomplete_runs else DETAIL_FILES
        for name in (SCORES_FILE, TRIALS_FILE, WEIGHTS_FILE, *detail_files):
            if name.endswith(".parquet"):
                self._write_parquet(directory / name)
            elif runs := [run for run in self.runs if run.directory.has_file(name)]:
                self._write_csv(runs, directory / name)

    def _write_csv(self, runs: Sequence[InputRun], path: Path) -> None:
        table = pd.concat(
            [self._select_csv_rows(run, path.name) for run in runs], ignore_index=True
        )
        for task, metrics in self.excluded_metrics.items():
            columns = metrics | ({"scaled_mae"} if metrics & SKILL_SCORES else set())
            for column in columns & {*table}:
                table[column] = table[column].mask(table["task"] == task)
        task_indices = {task: index for index, task in enumerate(self.excluded_metrics)}
        row_order = np.argsort(table["task"].map(task_indices).to_numpy(), kind="stable")
        write_csv(table.iloc[row_order], path)

    def _select_csv_rows(self, run: InputRun, file_name: str) -> pd.DataFrame:
        table = run.directory.read_csv(file_name)
        table["task"] = table["task"].map(run.task_names)
        table["model"] = table["model"].map(self.models.get_supplied_names(run))
        if "member" in table:
            table["member"] = table["member"].map(self.models.get_names(run))
        if "seed" in table:
            table["seed"] = table["seed"].astype("Int64")  # an ensemble's final weights have none
        return table.dropna(subset=["task", "model"])

    def _write_parquet(self, path: Path) -> None:
        runs = self.runs[:1] if path.name == SERIES_FILE else self.runs
        schema = _unify_schemas(
            [run.directory.read_schema(path.name) for run in runs], self._get_time_type()
        )
        with open_parquet_writer(path, schema) as writer:
            for run in runs:
                for table in self._iter_parquet_rows(run, path.name):
                    writer.write_table(_convert_table(table, schema))

    def _get_time_type(self) -> Any:
        """Return text only if every run stores text, since a run with other tasks may need it."""
        schemas = (run.directory.read_schema(SERIES_FILE) for run in self.runs)
        types = (schema.field("time").type for schema in schemas)
        return next((time_type for time_type in types if time_type != pa.string()), pa.string())

    def _iter_parquet_rows(self, run: InputRun, file_name: str) -> Iterator[Any]:
        """Yield batches of the rows that `run` supplies, each of one task, with merged names."""
        model_names = self.models.get_supplied_names(run)
        ids_by_task = {task: self._map_series_ids(run, task) for task in run.tasks}
        for batch in run.directory.iter_batches(file_name):
            for own_name in pc.unique(batch["task"]).to_pylist():
                if (task := run.task_names.get(own_name)) is None:
                    continue
                table = _rename_values(batch, "task", {own_name: task})
                table = _rename_values(table, "model", model_names)
                if ids := ids_by_task[task]:
                    table = _rename_values(table, "id", ids)
                if len(table):
                    excluded_columns = self.excluded_metrics[task] & {*table.column_names}
                    yield table.drop_columns(list(excluded_columns))

    def _map_series_ids(self, run: InputRun, task: str) -> dict[str, str]:
        """Return the first run's id for each id of `run`, or nothing if all ids are equal.

        Equal data hashes imply the same series in the same order, but not the same ids.
        """
        own_ids, ids = run.series_ids[task], self.runs[0].series_ids[task]
        return {} if own_ids == ids else dict(zip(own_ids, ids, strict=True))


def _rename_values(table: Any, column: str, new_values: Mapping[str, str]) -> Any:
    """Replace the values of `column`, if `table` has it, and drop the rows that have no new one."""
    if column not in table.column_names:
        return table
    indices = pc.index_in(table[column], pa.array(list(new_values), pa.string()))
    values = pa.array(list(new_values.values()), pa.string()).take(indices)
    table = table.set_column(table.column_names.index(column), column, values)
    return table.filter(indices.is_valid()) if indices.null_count else table


def _unify_schemas(schemas: Sequence[Any], time_type: Any) -> Any:
    retyped_schemas = [
        pa.schema(
            field.with_type(time_type) if field.name in TIME_COLUMNS else field for field in schema
        )
        for schema in schemas
    ]
    return pa.unify_schemas(retyped_schemas, promote_options="permissive")


def _convert_table(table: Any, schema: Any) -> Any:
    """Return `table` with the columns and types of `schema`. A missing column is NaN."""
    columns = []
    for field in schema:
        if field.name not in table.column_names:
            columns.append(pa.array(np.full(len(table), np.nan), field.type))
        elif field.name in TIME_COLUMNS and table[field.name].type == pa.string() != field.type:
            numbers = to_time_numbers(table[field.name].to_pandas())
            is_timestamp = pa.types.is_timestamp(field.type)
            columns.append(pa.array(numbers.astype("datetime64[s]") if is_timestamp else numbers))
        else:
            columns.append(table[field.name])
    return pa.table(columns, names=schema.names).cast(schema)
