"""Load a dataset for `inspect`, and convert it to a long table."""

import os
from collections.abc import Callable, Mapping
from typing import Any

import pandas as pd

from benchmarks.config.locations import is_local_path
from benchmarks.config.suite import TaskConfig
from benchmarks.config.validation import validate_options
from benchmarks.data.dataset import Dataset
from benchmarks.data.loading import load_dataset
from benchmarks.data.summary import to_long_dataframe

TIME_COLUMN_INDEX = 1  # a target may also be named "time"


def load_inspected_dataset(data: Any, options: Mapping[str, Any]) -> Dataset:
    fields = {"data": data, **options}
    for key in ("data", "test_data"):
        if is_local_path(fields.get(key)):
            # Path.expanduser raises on a file name such as "~sales.csv".
            fields[key] = os.path.expanduser(fields[key])  # noqa: PTH111
    return load_dataset(validate_options(TaskConfig, fields))


def build_inspection_table(
    dataset: Dataset, convert_times: Callable[[Dataset, Any], Any]
) -> pd.DataFrame:
    """Return the columns `id, time, <targets>`, with `convert_times` applied to `time`."""
    table = to_long_dataframe(dataset)
    times = table.iloc[:, TIME_COLUMN_INDEX].to_numpy()
    table.isetitem(TIME_COLUMN_INDEX, convert_times(dataset, times))
    table.attrs = {
        "frequency": dataset.frequency.label,
        "seasons": dataset.seasons,
        "notes": dataset.notes,
    }
    return table
