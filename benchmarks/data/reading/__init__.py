"""Read a file, a directory or a DataFrame as a `Dataset`, or as external forecasts.

Each subpackage imports only those below it:

    external_forecasts   a table of forecasts, matched to a dataset
    panel                table to `Dataset`: column roles, time axis, covariates
    formats              file to table: text, Excel, Parquet, DataFrame, competition files
    parsing              cells to numbers and timestamps

All of them use the table type in `table` and the size limits in `limits`.
"""

from benchmarks.data.reading.external_forecasts.reader import read_external_forecasts
from benchmarks.data.reading.formats.official_splits import read_fcompdata, read_train_test_files
from benchmarks.data.reading.panel.builder import read_dataset

__all__ = ["read_dataset", "read_external_forecasts", "read_fcompdata", "read_train_test_files"]
