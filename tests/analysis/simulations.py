"""Seeded simulations of error rates, coverage and power.

`python -m tests.analysis.simulations` prints the tables of docs/scoring.md.
"""

from functools import partial

import numpy as np
from scipy.signal import lfilter

from forecasters.interface import Forecast
from tests.helpers.leaderboards import make_leaderboard, make_task

LENGTH, HORIZON = 240, 12


def make_walks(rng, series_count=1, loadings=0.0, length=LENGTH):
    """Return random walks whose steps have `loadings` on one common shock."""
    loadings = np.broadcast_to(loadings, series_count)[:, None]
    own_shocks, common_shocks = rng.normal(size=(series_count, length)), rng.normal(size=length)
    return (np.sqrt(1 - loadings**2) * own_shocks + loadings * common_shocks).cumsum(axis=1)


def make_walk_tasks(rng, origins, series_count=1, loadings=0.0, step=None, task_count=1):
    walks = make_walks(rng, series_count * task_count, loadings).reshape(task_count, -1, LENGTH)
    return [
        make_task(values, HORIZON, origins, season=12, step=step, name=str(index))
        for index, values in enumerate(walks)
    ]


def make_ragged_walk_tasks(rng, origins, max_lag):
    """Return a task of correlated walks on one calendar that end up to `max_lag` steps early."""
    lags = rng.integers(0, max_lag + 1, 60) if max_lag > 1 else np.arange(60) == 0
    walks = make_walks(rng, 60, 0.8, LENGTH + max_lag)
    values = [walk[max_lag - lag :][:LENGTH] for walk, lag in zip(walks, lags, strict=True)]
    return [make_task(values, HORIZON, origins, season=12, time_shifts=-lags.astype(int))]


RANDOM_WALKS = {
    "one series, 4 origins": partial(make_walk_tasks, origins=4),
    "one series, 8 origins": partial(make_walk_tasks, origins=8),
    "one series, 100 overlapping origins": partial(make_walk_tasks, origins=100, step=1),
    "60 correlated series, 8 origins": partial(
        make_walk_tasks, origins=8, series_count=60, loadings=0.8
    ),
    "60 weakly correlated series, 1 origin": partial(
        make_walk_tasks, origins=1, series_count=60, loadings=0.35
    ),
    "60 series in two opposed groups, 1 origin": partial(
        make_walk_tasks, origins=1, series_count=60, loadings=np.resize([0.7, -0.7], 60)
    ),
    "60 correlated series, one ends early, 1 origin": partial(
        make_ragged_walk_tasks, origins=1, max_lag=1
    ),
    "60 correlated series, one ends early, 4 origins": partial(
        make_ragged_walk_tasks, origins=4, max_lag=1
    ),
    "60 correlated series, all ends differ, 4 origins": partial(
        make_ragged_walk_tasks, origins=4, max_lag=24
    ),
    "5 correlated tasks, 4 origins": partial(
        make_walk_tasks, origins=4, loadings=0.95, task_count=5
    ),
}


def estimate_rate(run_trial, trial_count):
    return np.mean([run_trial(np.random.default_rng(seed)) for seed in range(trial_count)], axis=0)


def claims_win_over_naive(make_tasks, rng):
    leaderboard = make_leaderboard(*make_tasks(rng))
    return any(results.beats_naive.is_true.any() for results in leaderboard.significance.values())


class NoisyOracle:
    """Forecasts zero, the mean of the white noise it is tested on, plus noise of its own."""

    def __init__(self, rng, noise_std):
        self.rng, self.noise_std = rng, noise_std

    def fit(self, history, seed):
        pass

    def predict(self, history):
        return Forecast(self.rng.normal(0, self.noise_std, history.forecast_shape))


def find_models_behind(rng, origins, task_count=1, last_noise_std=0.5, metric="rdr"):
    """Return whether any of 21 equal models, and whether the last, is significantly worse."""
    models = {f"equal-{index}": NoisyOracle(rng, 0.5) for index in range(21)}
    models["last"] = NoisyOracle(rng, last_noise_std)
    tasks = [
        make_task(rng.normal(size=HORIZON * (origins + 2)), HORIZON, origins, name=str(index))
        for index in range(task_count)
    ]
    leaderboard = make_leaderboard(*tasks, models=[], custom_models=models, metric=metric)
    ties = [results.tied_with_best for results in leaderboard.significance.values()]
    is_behind = np.array([decisions.is_tested & ~decisions.is_true for decisions in ties])[:, 2:]
    return is_behind[:, :-1].any(), is_behind[:, -1].any()


def make_seasonal_series(rng, length, amplitude=3.0, phase=0):
    phases = np.arange(length) + phase
    return amplitude * np.sin(phases * np.pi / 6) + rng.normal(size=length)


PROCESSES = {  # each with a model that suits it
    "seasonal": (make_seasonal_series, "seasonal-naive"),
    "AR(1)": (lambda rng, length: lfilter([1], [1, -0.7], rng.normal(size=length)), "reverting"),
    "walk with drift": (lambda rng, length: rng.normal(0.5, 1, length).cumsum(), "drift"),
}
SIMULATED_METRICS = ["rdr", "mase", "mse"]


def estimate_coverage(process, origins, step, trial_count):
    """Return (metric,): how often the interval covers the score of a large panel of the process."""
    make_series, model = PROCESSES[process]

    def compute_row(rng, series_count):
        values = [make_series(rng, LENGTH) for _ in range(series_count)]
        task = make_task(values, HORIZON, origins, season=12, step=step)
        return (
            make_leaderboard(task, models=[model])
            .tables_by_task["task"]
            .set_index("model")
            .loc[model]
        )

    true_scores = compute_row(np.random.default_rng(trial_count), 3000 * 4 // origins)

    def covers_true_scores(rng):
        row = compute_row(rng, 1)
        return [
            row[f"{name}_low"] <= true_scores[name] <= row[f"{name}_high"]
            for name in SIMULATED_METRICS
        ]

    return estimate_rate(covers_true_scores, trial_count)


def make_volatile_panel(rng, length, series_count=20):
    """Return correlated AR(1) series whose shocks share a persistent, log-normal volatility."""
    shocks = np.diff(make_walks(rng, series_count, 0.6, length + 1))
    volatility = np.exp(lfilter([0.15], [1, -0.95], rng.normal(size=length)))
    return lfilter([1], [1, -0.7], shocks * volatility)


GAP_DESIGNS = {  # a process, a model and the model that it is compared with
    "seasonal": (make_seasonal_series, "reverting", "seasonal-naive"),
    "AR(1)": (PROCESSES["AR(1)"][0], "recent-mean", "reverting"),
    "walk with drift": (PROCESSES["walk with drift"][0], "momentum", "drift"),
    "volatile panel": (make_volatile_panel, "recent-mean", "reverting"),
}


def estimate_gap_coverage(design, origins, step, trial_count, task_count=1):
    """Return the coverage of the overall gap's interval on RdR, and the ratio of two widths.

    The ratio is the median width of the interval over that of the central 95% of the estimates.
    """
    make_series, *models = GAP_DESIGNS[design]
    length = 120 + origins * (step or HORIZON)

    def compute_gap(rng):
        tasks = [
            make_task(make_series(rng, length), HORIZON, origins, 12, step, name=str(index))
            for index in range(task_count)
        ]
        leaderboard = make_leaderboard(*tasks, models=models)
        ranking = leaderboard.rankings["overall"]
        return leaderboard.gaps["overall"].get_gap(*map(ranking.get_model_index, models))[:3]

    trials = [compute_gap(np.random.default_rng(seed)) for seed in range(trial_count)]
    gaps, lows, highs = np.log1p(trials).T
    is_covered = (lows <= gaps.mean()) & (gaps.mean() <= highs)
    return is_covered.mean(), np.median(highs - lows) / np.ptp(np.quantile(gaps, [0.025, 0.975]))


def detects_season(rng, amplitude, origins, step=None):
    values = make_seasonal_series(rng, 600, amplitude, phase=rng.integers(12))
    leaderboard = make_leaderboard(make_task(values, HORIZON, origins, season=12, step=step))
    return leaderboard.significance["task"].beats_naive.is_true[1]


def print_gap_table(trial_count):
    for design in GAP_DESIGNS:
        for origins, step, task_count in [(4, None, 1), (14, None, 1), (100, 1, 1), (14, None, 3)]:
            coverage, width = estimate_gap_coverage(design, origins, step, trial_count, task_count)
            label = f"{design}, {origins} origins, {task_count} tasks"
            print(f"gap | {label} | {coverage:.1%} | {width:.2f}", flush=True)


def print_tables(trial_count=400):
    for name, make_tasks in RANDOM_WALKS.items():
        rate = estimate_rate(partial(claims_win_over_naive, make_tasks), trial_count)
        print(f"false win over naive | {name} | {rate:.1%}", flush=True)
    for origins, task_count in [(4, 1), (8, 1), (30, 1), (8, 3)]:
        trial = partial(find_models_behind, origins=origins, task_count=task_count)
        rate = estimate_rate(lambda rng, trial=trial: any(trial(rng)), trial_count)
        worse_trial = partial(trial, last_noise_std=1.25, metric="rmse_skill")
        power = estimate_rate(worse_trial, trial_count // 4)[1]
        print(f"behind | {origins} origins, {task_count} tasks | {rate:.1%} | {power:.0%}")
    for process in PROCESSES:
        for origins, step in [(4, None), (8, None), (100, 1)]:
            rates = estimate_coverage(process, origins, step, trial_count)
            print(f"coverage | {process}, {origins} origins |", *map("{:.1%}".format, rates))
    print_gap_table(trial_count // 2)
    for amplitude, origins, step in [(1, 8, None), (1.5, 8, None), (1, 24, None), (1, 100, 1)]:
        trial = partial(detects_season, amplitude=amplitude, origins=origins, step=step)
        rate = estimate_rate(trial, trial_count)
        print(f"power | amplitude {amplitude}, {origins} origins | {rate:.1%}", flush=True)


if __name__ == "__main__":
    print_tables()
