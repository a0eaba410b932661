"""`read_matching_rows` returns the same table as PyArrow's filtered read."""

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from benchmarks.store.parquet_reader import read_matching_rows


@pytest.fixture(params=[True, False], ids=["dictionary", "plain"])
def source(request):
    table = pa.table(
        {
            "model": np.repeat(["theta", "drift", "ets", "naive"], 30),
            "id": ["north", "south", None] * 40,
            "seed": np.arange(120) // 10 % 3,
            "value": np.random.default_rng(0).normal(size=120),
        }
    )
    buffer = pa.BufferOutputStream()
    pq.write_table(table, buffer, row_group_size=25, use_dictionary=request.param)
    return pa.BufferReader(buffer.getvalue())


@pytest.mark.parametrize("columns", [None, ["value", "model"]], ids=str)
@pytest.mark.parametrize(
    "allowed_values",
    [
        {},
        {"model": ["ets"]},
        {"model": ["naive", "theta"], "id": ["south"], "seed": range(1, 3)},
        {"id": ["north", "south"]},
        {"model": ["missing"]},
    ],
    ids=str,
)
def test_matching_rows_equal_filtered_read(source, columns, allowed_values):
    filters = [(name, "in", list(values)) for name, values in allowed_values.items()]
    expected = pq.read_table(source, columns=columns, filters=filters or None)
    assert read_matching_rows(source, columns, allowed_values).equals(expected)
