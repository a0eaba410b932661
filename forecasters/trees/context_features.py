"""Features that depend on no observation: the calendar, and the attributes of a series."""

import numpy as np

from forecasters.interface import FloatArray, History, IntArray
from forecasters.trees.sampling import Rows

MAX_CATEGORY_COUNT = 1000  # with more, a category has too few rows to split on
EPOCH_WEEKDAY = 3  # 1970-01-01 was a Thursday


class ContextFeatureExtractor:
    def __init__(self, history: History) -> None:
        self.history = history
        series_count, _, self.target_count = history.values.shape
        attributes = [np.arange(series_count), *history.static.values()]
        self.numeric_attributes = [values for values in attributes if values.dtype.kind == "f"]
        codes = (
            np.unique_inverse(values).inverse_indices
            for values in attributes
            if values.dtype.kind != "f"
        )
        self.category_codes = [values for values in codes if values.max() < MAX_CATEGORY_COUNT]

    def extract_categorical(self, rows: Rows) -> list[IntArray]:
        """Return the codes of the series, of its text attributes and of the target."""
        codes = [values[rows.series] for values in self.category_codes]
        return [*codes, rows.target] if self.target_count <= MAX_CATEGORY_COUNT else codes

    def extract_numeric(self, rows: Rows) -> list[FloatArray]:
        """Return the numeric attributes, and the calendar of the forecast step."""
        history = self.history
        features = [values[rows.series] for values in self.numeric_attributes]
        features += (rows.time % float(period) for period in history.seasons)
        if history.times.dtype.kind != "M":
            return features
        times = history.times[rows.series % len(history.times), rows.time]
        dates = times.astype("datetime64[D]")
        day = np.timedelta64(1, "D")
        return [
            *features,
            (times - dates) / day,
            ((dates.astype(np.int64) + EPOCH_WEEKDAY) % 7).astype(np.float64),
            (dates - times.astype("datetime64[M]")) / day,
            (dates - times.astype("datetime64[Y]")) / day,
        ]
