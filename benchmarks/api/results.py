"""The objects that the public functions return.

`benchmarks.reporting` loads Matplotlib, so it is imported only when a result is displayed.
"""

from pathlib import Path
from typing import TYPE_CHECKING

import pandas as pd

from benchmarks.analysis.grouped_scores import build_series_scores
from benchmarks.analysis.leaderboard import Leaderboard
from benchmarks.analysis.regression_check import PASSING_STATUSES
from benchmarks.store.run_directory import RunDirectory

if TYPE_CHECKING:
    from benchmarks.experiment.comparison import RunComparison
    from benchmarks.experiment.future_forecast import FutureForecast
    from benchmarks.experiment.ranked_run import RankedRun


class BacktestResult:
    """The result of `run`, `score` and `report`.

    It prints as the terminal summary, and displays as the leaderboard in a notebook. Its tables
    remain those of this run if a later run replaces the run directory.
    """

    def __init__(self, run: RankedRun) -> None:
        self._run = run

    @property
    def leaderboard(self) -> pd.DataFrame:
        """One row per task and model, as in `leaderboard.csv`."""
        return self.rankings.table

    @property
    def pairwise(self) -> pd.DataFrame:
        """One row per task and ordered pair of models, as in `pairwise.csv`."""
        return self.rankings.pairwise_table

    @property
    def series(self) -> pd.DataFrame:
        """One row per task, model, series and target, as in `series.csv`."""
        return build_series_scores(self.run_directory, self.rankings)

    @property
    def scores(self) -> pd.DataFrame:
        """One row per task, model and seed, as in `scores.csv`."""
        return self.run_directory.scores

    @property
    def forecasts(self) -> pd.DataFrame:
        """The backtest forecasts with their actuals and quantiles, as in `forecasts.parquet`."""
        return self.run_directory.read_forecasts()

    @property
    def trials(self) -> pd.DataFrame:
        """One row per task, model and trial, as in `trials.csv`. Empty without `trials`."""
        return self.run_directory.trials

    @property
    def failures(self) -> pd.DataFrame:
        """The rows of `scores` whose `status` is `failed`. The column `reason` has the error."""
        return self.scores[self.scores["status"] == "failed"]

    @property
    def run_directory(self) -> RunDirectory:
        """The reader of `results/NAME`. Its `path` is the directory; `manifest` is `run.json`."""
        return self._run.directory

    @property
    def rankings(self) -> Leaderboard:
        """The per-task rankings and significance tests from which `leaderboard` is built."""
        return self._run.leaderboard

    @property
    def report_directory(self) -> Path:
        """The directory `reports/NAME`."""
        return self._run.report_directory

    @property
    def reports_kept(self) -> bool:
        """Whether existing reports were left unchanged, because the run has scores only."""
        return self._run.reports_kept

    def __str__(self) -> str:
        from benchmarks.reporting.renderers.terminal import render_terminal

        return render_terminal(self.run_directory, self.rankings)

    def __repr__(self) -> str:
        from benchmarks.reporting.summary import build_summary

        headline = build_summary(self.rankings, self.rankings.primary_task).headline
        return f"<BacktestResult {self.run_directory.manifest.name!r}: {headline}>"

    def _repr_html_(self) -> str:
        from benchmarks.reporting.renderers.html import render_notebook
        from benchmarks.reporting.summary import build_summary
        from benchmarks.reporting.tables import RankingTables

        task = self.rankings.primary_task
        return render_notebook(
            build_summary(self.rankings, task),
            RankingTables(self.rankings, task).build_full_table(),
        )


class ForecastResult:
    """The result of `forecast`. It displays as the table `future` in a notebook."""

    def __init__(self, forecast: FutureForecast) -> None:
        self._forecast = forecast

    @property
    def future(self) -> pd.DataFrame:
        """The rows of `future.csv`, those of `winner` first. Empty if every refit failed."""
        return self._forecast.output.table

    @property
    def winner(self) -> str:
        """`weighted-ensemble` unless it is absent or significantly worse, else the best model.

        Without a backtest, it is the first named model that has a forecast.
        """
        return self._forecast.winner

    @property
    def backtest(self) -> BacktestResult | None:
        """The backtest that selected `winner`; None with `no_backtest`."""
        run = self._forecast.backtest
        return None if run is None else BacktestResult(run)

    @property
    def weights(self) -> dict[str, dict[str, float]]:
        """For each weighted ensemble in `future`, its members' weights."""
        return self._forecast.fit.weights

    @property
    def file(self) -> Path:
        """The path of `future.csv`."""
        return self._forecast.output.file

    @property
    def archived_file(self) -> Path | None:
        """The path of the archived previous forecast, or None if none differs from this one."""
        return self._forecast.output.archived_file

    @property
    def failures(self) -> dict[str, str]:
        """The error message of each model that could not be refitted on all the data."""
        return self._forecast.fit.failures

    @property
    def excluded_ids(self) -> tuple[str, ...]:
        """The ids of the series that are too short to forecast."""
        return self._forecast.task.excluded_ids

    @property
    def stale_ids(self) -> tuple[str, ...]:
        """The ids of the series that are forecast although their value at the origin is missing."""
        return self._forecast.stale_ids

    @property
    def discontinued(self) -> tuple[str, ...]:
        """The series and targets that ended too long before the origin to be forecast."""
        return self._forecast.discontinued

    @property
    def clipping_notes(self) -> tuple[str, ...]:
        """One sentence for each lower or upper bound that changed `future`."""
        return self._forecast.fit.clipping_notes

    def __repr__(self) -> str:
        return f"<ForecastResult by {self.winner!r}: {self.file}>"

    def _repr_html_(self) -> str:
        return self.future.to_html(index=False, max_rows=30)


class CheckResult:
    """The result of `check`. It is true if the check passed, and prints as a Markdown report."""

    def __init__(self, comparison: RunComparison) -> None:
        self._comparison = comparison

    @property
    def passed(self) -> bool:
        """Whether every row of `comparisons` has a passing `verdict`."""
        return bool(self.comparisons["verdict"].isin(PASSING_STATUSES).all())

    @property
    def comparisons(self) -> pd.DataFrame:
        """One row per task, model and metric, with both runs' scores and the `verdict`."""
        return self._comparison.table

    @property
    def regressed_series(self) -> pd.DataFrame:
        """The series whose error grew substantially: `task`, `model`, `id`, `before`, `after`."""
        return self._comparison.regressed_series

    @property
    def tolerance(self) -> float:
        """The tolerance that was applied."""
        return self._comparison.tolerance

    @property
    def notes(self) -> tuple[str, ...]:
        """Notes on the tasks that were compared only on the windows that both runs share."""
        return self._comparison.notes

    def __bool__(self) -> bool:
        return self.passed

    def __repr__(self) -> str:
        from benchmarks.reporting.check_report import render_check_report

        return render_check_report(
            self.comparisons, self.regressed_series, self.tolerance, self.notes
        )

    _repr_markdown_ = __repr__
