"""The look-back (context length) of a window, and its division into patches."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np

from forecasters.interface import History

MIN_DEFAULT_LOOK_BACK = 12
LONG_SERIES_LOOK_BACK = 48  # the minimum for a series that is `MIN_WINDOW_COUNT` times as long
MIN_WINDOW_COUNT = 50
MAX_COVERED_SEASON = 200  # a longer season is an input through its lag and its profile
MIN_COVERED_CYCLE_COUNT = 10
MAX_PATCH_COUNT = 26
MAX_DEFAULT_PATCH_COUNT = 8  # applies if `look_back` is not set
MAX_LEVEL_WINDOW_FACTOR = 4  # a multiple of the look-back


@dataclass(frozen=True)
class WindowConfig:
    patch_count: int  # the sequence length of the network's input
    patch_length: int  # time steps per patch
    horizon: int

    @classmethod
    def from_history(cls, history: History, look_back: int | None = None) -> Self:
        """Round `look_back` up to whole patches. If it is None, derive it from `history`."""
        max_patch_count = MAX_PATCH_COUNT
        if look_back is None:
            look_back = _compute_default_look_back(history)
            max_patch_count = MAX_DEFAULT_PATCH_COUNT
        patch_length = math.ceil(look_back / max_patch_count)
        return cls(math.ceil(look_back / patch_length), patch_length, history.horizon)

    @property
    def look_back(self) -> int:
        return self.patch_count * self.patch_length

    @property
    def max_level_window(self) -> int:
        """The maximum number of steps that the local level averages."""
        return MAX_LEVEL_WINDOW_FACTOR * self.look_back


def _compute_default_look_back(history: History) -> int:
    """Return a look-back that covers the horizon and the seasons, up to half the longest series."""
    length = int(history.observed.any(axis=2).sum(axis=1).max())
    max_season = min(MAX_COVERED_SEASON, length / MIN_COVERED_CYCLE_COUNT)
    preferred_look_back = max(
        MIN_DEFAULT_LOOK_BACK,
        min(LONG_SERIES_LOOK_BACK, length // MIN_WINDOW_COUNT),
        history.horizon,
        2 * history.season,
        *(round(season) + history.season for season in history.seasons if season <= max_season),
    )
    return int(np.clip(length // 2, 2, preferred_look_back))
