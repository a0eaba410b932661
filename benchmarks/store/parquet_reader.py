"""Read the rows of a Parquet file whose keys have given values."""

from collections.abc import Mapping, Sequence
from functools import reduce
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.dataset as ds
import pyarrow.parquet as pq


def read_matching_rows(
    source: Any, columns: Sequence[str] | None, allowed_values: Mapping[str, Sequence[Any]]
) -> Any:
    """Return `columns` of the rows that have one of `allowed_values` in each of its columns.

    `pq.read_table` decodes and compares the text of every row, which takes most of its time. Here
    text is compared once per dictionary entry, and only that of the matching rows is decoded.
    """
    if not allowed_values:
        return pq.read_table(source, columns=columns)
    fragment = ds.ParquetFileFormat().make_fragment(source)
    schema = fragment.physical_schema
    value_sets = {name: pa.array(values) for name, values in allowed_values.items()}
    expression = pq.filters_to_expression([(name, "in", value_sets[name]) for name in value_sets])
    row_groups = fragment.subset(expression).row_groups  # those whose statistics allow a match
    text_columns = [name for name in value_sets if pa.types.is_string(schema.field(name).type)]
    file = pq.ParquetFile(
        source, metadata=fragment.metadata, read_dictionary=text_columns, pre_buffer=False
    )
    empty_table = schema.empty_table().select(schema.names if columns is None else columns)
    tables = [empty_table]
    for row_group in row_groups:
        keys = file.read_row_group(row_group.id, list(value_sets), use_threads=False)
        mask = reduce(pc.and_, (_match_values(keys[name], value_sets[name]) for name in value_sets))
        if mask.true_count:
            table = file.read_row_group(row_group.id, empty_table.column_names)
            table = table if mask.true_count == len(mask) else table.filter(mask)
            tables.append(table.cast(empty_table.schema))
    return pa.concat_tables(tables)


def _match_values(column: Any, value_set: Any) -> Any:
    array = column.combine_chunks()
    if not pa.types.is_dictionary(array.type):
        return pc.is_in(array, value_set)
    is_allowed = pc.is_in(array.dictionary, value_set)
    if is_allowed.false_count or array.null_count:
        return is_allowed.take(array.indices)
    return pa.repeat(True, len(array))
