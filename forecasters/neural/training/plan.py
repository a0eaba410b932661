"""The split of a history's windows into training and validation sets."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from forecasters.interface import BoolArray
from forecasters.neural.preprocessing.windows import Batch, WindowDataset
from forecasters.neural.schedule import Pool

VALIDATION_FRACTION = 0.15
MAX_VALIDATION_BLOCK_COUNT = 4
MIN_HORIZONS_PER_BLOCK = 2  # its observations in all series, divided by the horizon
MAX_VALIDATION_WINDOW_COUNT = 320


@dataclass(frozen=True)
class TrainingPlan:
    """The data of a fit. It does not depend on the seed."""

    training: Pool
    all_windows: Pool  # for fine-tuning after early stopping
    validation: Batch | None = None  # shares no target with `training`; None disables stopping
    validation_size: int = 0  # the number of held-out observations

    @classmethod
    def from_windows(
        cls,
        windows: WindowDataset,
        early_stopping: bool,
        sequence_length: int = 1,
        validation_start: int | None = None,
    ) -> Self:
        """Hold out the validation blocks, if `early_stopping` and both sets are nonempty.

        With `validation_start`, the steps from that index on are held out, also from fine-tuning.
        """
        if validation_start is None:
            is_held_out, is_trainable = select_validation_steps(windows), None
        else:
            is_held_out = np.arange(windows.length) >= validation_start
            is_trainable = ~is_held_out
        all_windows, training, validation = (
            replace(Pool.of(windows, is_included), sequence_length=sequence_length)
            for is_included in (is_trainable, ~is_held_out, is_held_out)
        )
        if not (early_stopping and len(training) and len(validation)):
            return cls(all_windows, all_windows)
        window_count = min(len(validation), MAX_VALIDATION_WINDOW_COUNT)
        validation_batch = validation.draw(window_count, np.random.default_rng(0))
        validation_size = int(windows.observed[:, is_held_out].sum())
        return cls(training, all_windows, validation_batch, validation_size)


def select_validation_steps(windows: WindowDataset) -> BoolArray:
    """Return (time,): evenly spaced blocks with `VALIDATION_FRACTION` of the observations.

    The last block ends at the origin. Several blocks keep one regime from deciding when to stop.
    Little data gets fewer: a network that memorizes the neighbors of a short block predicts it.
    """
    counts = windows.observed.sum(axis=0)
    total_count = max(int(counts.sum()), 1)
    min_block_size = MIN_HORIZONS_PER_BLOCK * windows.config.horizon
    block_count = VALIDATION_FRACTION * total_count // min_block_size
    block_count = np.clip(block_count, 1, MAX_VALIDATION_BLOCK_COUNT)
    later_fractions = (total_count - np.cumsum(counts)) / total_count
    return np.asarray(later_fractions * block_count % 1 < VALIDATION_FRACTION)
