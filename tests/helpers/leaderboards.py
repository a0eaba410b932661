"""Small tasks and leaderboards, scored by the real scorer without workers or files."""

from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pandas as pd

from benchmarks.analysis.correlation import RecentSeries, compute_task_correlations
from benchmarks.analysis.leaderboard import build_leaderboard
from benchmarks.analysis.sampling_units import select_sampling_units
from benchmarks.analysis.window_errors import PER_WINDOW_METRICS, WindowErrors
from benchmarks.data.calendars.frequency import FixedFrequency
from benchmarks.data.dataset import Dataset
from benchmarks.data.task import Task
from benchmarks.scoring.scorer import Scorer
from benchmarks.store.fit_result import BacktestForecasts
from benchmarks.store.manifest import ModelRecord
from forecasters.baselines import Drift, Naive, NoisyNaive, SeasonalNaive, repeat_last_value
from forecasters.interface import Forecast


class Extrapolator:
    """Forecasts `last + weights(horizon) * (mean of the last `width` values − last)`."""

    def __init__(self, width, weights):
        self.width, self.weights = width, weights

    def fit(self, history, seed):
        pass

    def predict(self, history):
        last = repeat_last_value(history)
        recent_mean = history.values[:, -self.width :].mean(axis=1, keepdims=True)
        return Forecast(last + self.weights(history.horizon)[:, None] * (recent_mean - last))


class ConstantForecaster:
    def __init__(self, value):
        self.value = value

    def fit(self, history, seed):
        pass

    def predict(self, history):
        return Forecast(np.full(history.forecast_shape, self.value, dtype=float))


FAST_MODELS = {
    "naive": Naive(),
    "seasonal-naive": SeasonalNaive(),
    "drift": Drift(),
    "noisy-naive": NoisyNaive(),
    "recent-mean": Extrapolator(3, np.ones),
    "reverting": Extrapolator(30, lambda horizon: np.arange(1, horizon + 1) / horizon),
    "momentum": Extrapolator(2, lambda horizon: np.full(horizon, -0.4)),
}


def make_task(values, horizon, origins=1, season=None, step=None, name="task", time_shifts=(0,)):
    """Return a task of (time,) or (series, time) `values`. `time_shifts` offsets each series."""
    panel = np.atleast_2d(np.asarray(values, dtype=float))[:, :, None]
    series_count, length, _ = panel.shape
    empty = np.empty((series_count, length, 0))
    ids, seasons = tuple(map(str, range(series_count))), (season,) if season else ()
    times = np.add.outer(time_shifts, np.arange(length))
    frequency = FixedFrequency(np.array(0), 1)
    dataset = Dataset(name, ids, ("y",), panel, empty, empty, times, frequency, seasons)
    origin_indices = length - 1 - horizon - (step or horizon) * np.arange(origins)[::-1]
    return Task(name, dataset, horizon, tuple(origin_indices.tolist()))


def make_multi_target_task(values, **options):
    """Return a task of (series, time, target) `values`. `options` are those of `make_task`."""
    values = np.asarray(values, dtype=float)
    task = make_task(values[..., 0], **options)
    targets = tuple(f"y{index}" for index in range(values.shape[2]))
    return replace(task, dataset=replace(task.dataset, values=values, targets=targets))


def make_recent_series(task):
    dataset = task.dataset
    times = np.broadcast_to(dataset.times, dataset.values.shape[:2])
    return RecentSeries(dataset.values.swapaxes(1, 2), times, task.get_history(0).season)


def run_backtest(forecaster, task, seed):
    histories = [task.get_history(origin) for origin in task.origins]
    forecaster.fit(histories[0], seed)
    return BacktestForecasts(np.stack([forecaster.predict(history).mean for history in histories]))


def evaluate_task(task, forecasters):
    """Return the score rows and the sampling units of `forecasters` on `task`."""
    scorer, rows, mean_errors = Scorer(task), [], []
    origin_count, series_count, _, target_count = task.forecast_shape
    shape = (origin_count, series_count, target_count)
    for name, forecaster in forecasters.items():
        seeds = range(3 if isinstance(forecaster, NoisyNaive) else 1)
        errors = [
            scorer.compute_window_errors(run_backtest(forecaster, task, seed)) for seed in seeds
        ]
        keys = {"task": task.name, "model": name, "status": "ok", "seconds": 0.0}
        rows += [keys | {"seed": seed} | scorer.aggregate_scores(errors[seed]) for seed in seeds]
        mean_errors.append(
            np.mean([[fit[metric] for metric in PER_WINDOW_METRICS] for fit in errors], axis=0)
        )
    stacked = np.stack(mean_errors, axis=1).reshape(len(PER_WINDOW_METRICS), -1, *shape)
    series = make_recent_series(task)
    windows = WindowErrors(
        errors=dict(zip(PER_WINDOW_METRICS, stacked, strict=True)),
        scale=scorer.scale.reshape(shape),
        ids=task.dataset.ids,
        targets=task.dataset.targets,
        origin_times=series.times[:, list(task.origins)].T,
    )
    record = SimpleNamespace(
        origins=task.origins,
        horizon=task.horizon,
        total_horizon=task.gap + task.horizon,
        series=series_count,
    )
    return rows, select_sampling_units(record, windows, lambda: series)


def make_leaderboard(
    *tasks, models=tuple(FAST_MODELS), custom_models=None, metric="rdr", reference=None
):
    forecasters = {name: FAST_MODELS[name] for name in ["naive", "seasonal-naive", *models]}
    forecasters |= custom_models or {}
    results = {task.name: evaluate_task(task, forecasters) for task in tasks}
    records = tuple(
        ModelRecord(name=name, group="baselines", summary="", ranked=name != "noisy-naive")
        for name in forecasters
    )
    scores = pd.DataFrame([row for rows, _ in results.values() for row in rows])
    units_by_task = {name: units for name, (_, units) in results.items()}
    correlations = compute_task_correlations(list(map(make_recent_series, tasks)))
    return build_leaderboard(
        scores, records, metric, units_by_task, task_correlations=correlations, reference=reference
    )
