"""Build the table of the series that a task's best model forecasts worst."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from benchmarks.analysis.ranking import ModelRanking
from benchmarks.analysis.reference_models import NAIVE
from benchmarks.analysis.rounding import is_error_higher
from benchmarks.analysis.window_errors import WindowErrors
from benchmarks.reporting.blocks import Block, Cell, Column, Heading, Paragraph, Table
from benchmarks.reporting.labels import format_error_label
from benchmarks.reporting.number_format import format_percent
from benchmarks.reporting.tables import make_score_column
from benchmarks.scoring.metrics import METRICS
from benchmarks.scoring.nan_arithmetic import safe_divide
from benchmarks.store.schema import SERIES_SCORES_FILE
from forecasters.interface import FloatArray, IntArray

ROW_COUNT_PER_CRITERION = 25
STATIC_ROW_COUNT = 10


def iter_worst_series_blocks(
    series_scores: pd.DataFrame, ranking: ModelRanking, windows: WindowErrors, baseline: str
) -> Iterator[Block]:
    """Yield nothing for a single series. `series_scores` has the rows of `series.csv`."""
    series_count = len(windows.ids) * len(windows.targets)
    if series_count == 1 or ranking.best_index is None:
        return
    model, metric = ranking.models[ranking.best_index].name, ranking.metric
    task_scores = series_scores[series_scores["task"] == ranking.task]
    scores, baseline_scores, naive_scores = (
        task_scores[task_scores["model"] == name]
        .reset_index(drop=True)
        .reindex(range(series_count))
        for name in (model, baseline, NAIVE)
    )
    errors, baseline_errors, naive_errors = (
        METRICS[metric].to_error(table[metric].to_numpy(float))
        for table in (scores, baseline_scores, naive_scores)
    )
    worse_count = is_error_higher(errors, baseline_errors, naive_errors).sum()
    shares = _compute_error_shares(windows, ranking.best_index)
    rows = _select_worst_rows(shares, errors)
    names = (windows.get_series_name(*divmod(row, len(windows.targets))) for row in rows.tolist())
    columns = [
        Column("Series", tuple(map(Cell, names)), "full-name"),
        _make_percent_column(
            "Share of error",
            shares[rows],
            "The share of the absolute error of all series. Targets are scaled as in WAPE.",
        ),
        *(
            make_score_column(METRICS[name].label, name, scores[name].iloc[rows].tolist())
            for name in dict.fromkeys([metric, "wape", "bias", "mae"])
            if scores[name].notna().any()
        ),
        _make_percent_column(
            f"Gap to {baseline}",
            safe_divide(errors, baseline_errors)[rows] - 1,
            f"The error ({format_error_label(ranking)}) ÷ the baseline's − 1. Above 0 is worse.",
        ),
    ]
    yield Heading(f"Worst series: {model}")
    yield Paragraph(
        f"On {METRICS[metric].label}, {model} is worse than {baseline} in "
        f"{worse_count:,} of {np.isfinite(errors + baseline_errors).sum():,} "
        f"series. {_describe_concentration(shares)}".strip()
    )
    caption = _describe_rows(series_count, METRICS[metric].label)
    yield Table(tuple(columns), caption, static_row_count=STATIC_ROW_COUNT)


def _compute_error_shares(windows: WindowErrors, model_index: int) -> FloatArray:
    """Return (series × target,): the share of the absolute error.

    The terms of WAPE are absolute errors in a unit that makes targets comparable. A run that
    lacks them, or has no actual other than 0, uses the MAE of each window.
    """
    errors = windows.errors["wape"][model_index]
    if np.isnan(errors).all():
        errors = windows.errors["mae"][model_index]
    totals = np.nansum(errors, axis=0).ravel()
    return safe_divide(totals, totals.sum(keepdims=True))


def _select_worst_rows(shares: FloatArray, errors: FloatArray) -> IntArray:
    """Return the indices of the largest `shares` and the largest `errors`, ordered by share."""
    by_share, by_error = (np.argsort(-values, kind="stable") for values in (shares, errors))
    selected = np.r_[by_share[:ROW_COUNT_PER_CRITERION], by_error[:ROW_COUNT_PER_CRITERION]]
    return by_share[np.isin(by_share, selected)]


def _make_percent_column(title: str, fractions: FloatArray, tooltip: str) -> Column:
    cells = tuple(Cell(format_percent(fraction), fraction) for fraction in fractions.tolist())
    return Column(title, cells, tooltip=tooltip)


def _describe_concentration(shares: FloatArray) -> str:
    if len(shares) <= STATIC_ROW_COUNT or np.isnan(shares).any():
        return ""
    share = format_percent(np.sort(shares)[-STATIC_ROW_COUNT:].sum())
    return f"The {STATIC_ROW_COUNT} series with the most absolute error account for {share} of it."


def _describe_rows(series_count: int, metric_label: str) -> str:
    sentences = ["Ordered by the share of the absolute error."]
    if series_count > ROW_COUNT_PER_CRITERION:
        sentences.append(
            f"The HTML report lists the {ROW_COUNT_PER_CRITERION} largest shares and the "
            f"{ROW_COUNT_PER_CRITERION} worst series by {metric_label}."
        )
    return " ".join([*sentences, f"{SERIES_SCORES_FILE} has every series and model."])
