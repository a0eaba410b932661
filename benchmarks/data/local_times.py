"""Format a dataset's times for output, in the local time of its source."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from benchmarks.data.dataset import Dataset
from benchmarks.data.time_index import format_iso_times, format_with_offsets, get_time_zone
from forecasters.interface import TimeArray


def has_utc_offsets(dataset: Dataset) -> bool:
    """Return whether local time differs from `dataset.times` at any step."""
    return dataset.utc_offsets is not None and bool(dataset.utc_offsets.any())


def format_times(dataset: Dataset, times: TimeArray) -> NDArray[np.object_]:
    """Return ISO 8601 strings for values of `dataset.times`, with the UTC offset if it has any."""
    codes, unique_times = pd.factorize(times.ravel())
    if has_utc_offsets(dataset) and (time_zone := get_time_zone(dataset)):
        labels = format_with_offsets(unique_times, time_zone.get_offsets(unique_times))
    else:
        labels = format_iso_times(unique_times)
    return labels.astype(object)[codes].reshape(times.shape)


def format_origins(dataset: Dataset, origins: Sequence[int]) -> list[str]:
    """Return a label for each of the time indices `origins`."""
    if len(dataset.times) > 1:  # each series has its own time axis
        return [f"{dataset.length - 1 - origin} steps from the end" for origin in origins]
    return [str(label) for label in format_times(dataset, dataset.times[0, list(origins)])]


def format_time_for_message(dataset: Dataset, time: TimeArray) -> str:
    """Format one value of `dataset.times` for a message."""
    return str(format_times(dataset, np.asarray(time))).replace("T", " ")


def to_output_times(dataset: Dataset, times: TimeArray) -> TimeArray:
    """Return `times` unchanged, or as ISO 8601 strings if `dataset` has UTC offsets.

    A timestamp column cannot hold varying offsets.
    """
    return format_times(dataset, times) if has_utc_offsets(dataset) else times
