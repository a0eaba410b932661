"""The text summary and the long table that `inspect` returns."""

from itertools import starmap
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from benchmarks.data.dataset import Dataset, compute_span_mask
from benchmarks.data.local_times import format_time_for_message, format_times
from benchmarks.formatting import format_count, format_list

PREVIEW_ROW_COUNT = 6
PREVIEW_COLUMN_COUNT = 8


def format_dataset_summary(dataset: Dataset) -> str:
    """Return the dataset's properties, its notes, and its first and last rows."""
    table = to_long_dataframe(dataset)
    properties = _describe_properties(dataset, table)
    property_lines = [f"  {label:<10} {text}" for label, text in properties.items() if text]
    note_lines = [f"- {note}" for note in dataset.notes]
    # Columns are selected by position, because a target may be named "id" or "time".
    table.isetitem(1, format_times(dataset, table.iloc[:, 1].to_numpy()))
    preview = table.iloc[:, :PREVIEW_COLUMN_COUNT].to_string(
        index=False, max_rows=PREVIEW_ROW_COUNT, na_rep="", float_format="{:.10g}".format
    )
    sections = [[dataset.name, *property_lines], note_lines, [preview]]
    return "\n\n".join("\n".join(lines) for lines in sections if lines)


def _describe_properties(dataset: Dataset, table: pd.DataFrame) -> dict[str, str]:
    """Return the text for each label; it is empty if the property does not apply."""
    times, values = table.iloc[:, 1].to_numpy(), table.iloc[:, 2:].to_numpy()
    min_length, max_length = table.iloc[:, 0].value_counts().agg(["min", "max"])
    length = format_count(max_length, "step")
    start, end = (format_time_for_message(dataset, time) for time in (times.min(), times.max()))
    series_count = len(dataset.ids)
    missing_count = np.count_nonzero(np.isnan(values))
    value_range = f"from {np.nanmin(values):.10g} to {np.nanmax(values):.10g}"
    return {
        "Series": f"{series_count:,} ({format_list(dataset.ids)})" if series_count > 1 else "1",
        "Targets": format_list(dataset.targets),
        "Frequency": dataset.frequency.label,
        "Seasons": format_list(f"{season:g}" for season in dataset.seasons) or "none",
        "Span": f"{start} to {end}",
        "Length": length if min_length == max_length else f"{min_length:,} to {length}",
        "Values": f"{values.size - missing_count:,}, {value_range}",
        "Missing": f"{missing_count:,}",
        "Past": format_list(dataset.past_names),
        "Future": format_list(dataset.known_names),
        "Static": format_list(starmap(_describe_static_column, dataset.static.items())),
        "Horizon": str(dataset.horizon or ""),
    }


def _describe_static_column(name: str, values: NDArray[Any]) -> str:
    if values.dtype.kind == "f":
        return f"{name} (numeric)"
    return f"{name} (text, {format_count(len(set(values) - {''}), 'value')})"


def to_long_dataframe(dataset: Dataset) -> pd.DataFrame:
    """Return `id, time, <targets>` from each series' first value to its last, including gaps."""
    is_observed = np.asarray(~np.isnan(dataset.values).all(axis=2))  # (series, time)
    series, steps = np.nonzero(compute_span_mask(is_observed))
    times = np.broadcast_to(dataset.times[:, : dataset.length], is_observed.shape)
    keys = pd.DataFrame({"id": np.array(dataset.ids, object)[series], "time": times[series, steps]})
    values = pd.DataFrame(dataset.values[series, steps], columns=list(dataset.targets))
    return pd.concat([keys, values], axis=1)
