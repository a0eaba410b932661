"""One run, shared by the tests of all formats, in which the names need escaping."""

import numpy as np
import pandas as pd
import pytest

import benchmarks

MODEL_NAMES = {
    "markup": '<img src=x onerror="window.ran=1">',
    "formula": "=1+1|*b*[a](b)",
    "latex": r"_$\frac{a$&%#~^",
    "seeded": "</script>模型",
}
SERIES_IDS = ["../../up", "<b>$x^$</b>", "@cmd\x1b[31m", "007"]


@pytest.fixture(scope="session")
def model_names():
    return MODEL_NAMES


@pytest.fixture(scope="session")
def result(tmp_path_factory):
    # Defined here, so that workers need not import this file.
    def repeat_last_season(history, horizon, seed, noise=0.5):
        return history[-12:] + np.random.default_rng(seed).normal(0, noise, horizon)

    def forecast_recent_mean(history, horizon, span=3, weights=None):
        return np.full(horizon, history[-span:].mean())

    def raise_error(history, horizon):
        raise FileNotFoundError(2, "No such file", "/home/someone/my secrets/weights.bin")

    rng, steps = np.random.default_rng(0), np.arange(120)
    months = pd.date_range("2010-01-01", periods=120, freq="MS")
    seasonal = 50 + 10 * np.sin(steps * np.pi / 6)
    frame = pd.concat(
        pd.DataFrame(
            {"id": series_id, "month": months, "<i>y</i>": seasonal + rng.normal(0, index + 1, 120)}
            | {"z": seasonal + rng.normal(size=120), "offer": rng.integers(0, 2, 120)}
        )
        for index, series_id in enumerate(SERIES_IDS)
    ).reset_index(drop=True)
    frame.loc[[30, 110], "z"] = np.nan
    settings = {
        MODEL_NAMES["markup"]: {
            "model": forecast_recent_mean,
            "weights": "/home/someone/weights.bin",
        },
        MODEL_NAMES["formula"]: {"model": forecast_recent_mean, "span": 12},
        MODEL_NAMES["latex"]: {"model": repeat_last_season, "noise": 3.0},
        MODEL_NAMES["seeded"]: {"model": repeat_last_season},
        "broken": {"model": raise_error},
    }
    return benchmarks.run(
        frame,
        id="id",
        time="month",
        target=["<i>y</i>", "z"],
        future="offer",
        horizon=12,
        origins=4,
        models=[*settings, "noisy-naive"],
        settings=settings,
        ensembles={"blend": {"members": [MODEL_NAMES["formula"], MODEL_NAMES["seeded"]]}},
        seeds=3,
        jobs=1,
        quiet=True,
        out=tmp_path_factory.mktemp("escaping"),
    )
