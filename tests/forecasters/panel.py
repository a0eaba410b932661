"""A panel with two series, two targets, covariates and gaps, for tests that run every model."""

from dataclasses import replace

import numpy as np
import pandas as pd

from tests.helpers.data import make_backtest_task

LENGTH = 120
TASK_OPTIONS = {
    "id": "shop",
    "target": ["a", "b"],
    "past": "p",
    "future": "k",
    "horizon": 4,
    "origins": 3,
}


def make_shop_frame(name, seed):
    """Return one series. Its cycles are not seasonal, so the pipeline alone cannot remove them."""
    generator, steps = np.random.default_rng(seed), np.arange(LENGTH)
    noise = generator.normal(0, 0.1, (2, LENGTH))
    frame = pd.DataFrame(
        {
            "shop": name,
            "quarter": pd.date_range("1990-01-01", periods=LENGTH, freq="QS"),
            "a": 50 + 5 * np.sin(2 * np.pi * steps / 9.3 + seed) + steps % 4 + noise[0],
            "b": 3 * np.sin(2 * np.pi * steps / 6.7 + seed) + noise[1],
            "p": generator.normal(size=LENGTH),
            "k": generator.integers(0, 2, LENGTH),
        }
    )
    frame.loc[[30, 31], "a"] = np.nan
    return frame


FRAME = pd.concat([make_shop_frame("north", 1), make_shop_frame("south", 2).iloc[10:]])
TASK = make_backtest_task(FRAME, **TASK_OPTIONS)


def replace_future_values(task, origin, value):
    dataset = task.dataset
    values, past, known = dataset.values.copy(), dataset.past.copy(), dataset.known.copy()
    values[:, origin + 1 :] = past[:, origin + 1 :] = known[:, origin + 1 + task.horizon :] = value
    return replace(task, dataset=replace(dataset, values=values, past=past, known=known))
