"""Score every fit of a run, and write the tables of `results/NAME`."""

from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from benchmarks.scoring.metrics import METRICS
from benchmarks.scoring.scorer import Scorer
from benchmarks.store.fit_result import BacktestForecasts, FitFailure, FitResult
from benchmarks.store.parquet_writer import ParquetTableWriter
from benchmarks.store.safe_csv import write_csv
from benchmarks.store.schema import (
    SCORES_FILE,
    SEED_AVERAGED_FILE,
    STEP_ERRORS_FILE,
    TARGET_SCORES_FILE,
    get_csv_columns,
)
from forecasters.interface import FitSummary


class ScoreWriter:
    def __init__(self, parquet_writer: ParquetTableWriter) -> None:
        self.parquet_writer = parquet_writer
        self.rows: dict[str, list[dict[str, Any]]] = defaultdict(list)

    def add_results(
        self, scorer: Scorer, model: str, results_by_seed: Mapping[int, FitResult]
    ) -> list[FitSummary]:
        """Score one seed at a time, and return the summaries of those that did not fail."""
        keys = {"task": scorer.task.name, "model": model}
        summaries, seed_step_errors = [], []
        forecast_total = np.zeros(scorer.task.forecast_shape)
        for seed, result in results_by_seed.items():
            if isinstance(result, FitFailure):
                failure = {"seed": seed, "status": result.status, "reason": result.reason}
                self.rows[SCORES_FILE].append(keys | failure)
            else:
                summaries.append(result.summary)
                seed_step_errors.append(scorer.compute_step_errors(result))
                forecast_total += result.mean
                self._add_backtest(scorer, model, seed, result)
        if not summaries:
            return []
        step_errors = np.mean(seed_step_errors, axis=0)
        for step, (mae, scaled_mae) in zip(scorer.task.lead_times, step_errors.T, strict=True):
            row = keys | {"step": step, "mae": mae, "scaled_mae": scaled_mae}
            self.rows[STEP_ERRORS_FILE].append(row)
        if len(summaries) > 1:
            forecast_total /= len(summaries)
            errors = scorer.compute_window_errors(BacktestForecasts(forecast_total))
            self.rows[SEED_AVERAGED_FILE].append(keys | scorer.aggregate_scores(errors))
        return summaries

    def write_csv_files(self, directory: Path) -> None:
        for file_name, columns in get_csv_columns(list(METRICS)).items():
            write_csv(pd.DataFrame(self.rows[file_name], columns=columns), directory / file_name)

    def _add_backtest(
        self, scorer: Scorer, model: str, seed: int, backtest: BacktestForecasts
    ) -> None:
        task, errors = scorer.task, scorer.compute_window_errors(backtest)
        keys = {"task": task.name, "model": model, "seed": seed}
        status = {"status": "ok", "seconds": round(backtest.seconds, 4)}
        overall_scores = scorer.aggregate_scores(errors)
        self.rows[SCORES_FILE].append(keys | status | overall_scores)
        has_one_target = len(task.dataset.targets) == 1
        target_scores = (
            [overall_scores] if has_one_target else scorer.aggregate_target_scores(errors)
        )
        for target, scores in zip(task.dataset.targets, target_scores, strict=True):
            self.rows[TARGET_SCORES_FILE].append(keys | {"target": target} | scores)
        self.parquet_writer.add_forecasts(task, model, seed, backtest)
        self.parquet_writer.add_windows(task, model, seed, errors | {"scale": scorer.scale})
        self.parquet_writer.add_curve(task, model, seed, backtest.summary)
