"""Build the leaderboard tables of a report."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from benchmarks.analysis.leaderboard import Leaderboard
from benchmarks.analysis.ranking import OVERALL, ModelRanking
from benchmarks.analysis.reference_models import NAIVE
from benchmarks.analysis.task_groups import list_published_metrics
from benchmarks.reporting.blocks import Cell, Column, RowStyle, Table
from benchmarks.reporting.labels import format_error_label, format_metric_label
from benchmarks.reporting.number_format import (
    DEFAULT_FORMAT,
    MISSING_VALUE_TEXT,
    choose_number_format,
    format_duration,
    format_interval,
    format_number,
    format_percent,
)
from benchmarks.reporting.published_rows import PublishedRows
from benchmarks.reporting.summary import build_summary
from benchmarks.scoring.metrics import METRICS
from benchmarks.store.schema import TARGET_SCORES_FILE

LATEX_METRICS = ("rdr", "rmse_skill", "rmse", "dtw", "mae", "mase", "smape")
MAX_TARGET_COLUMNS = 24
TIED_SYMBOL, PRETRAINED_SYMBOL, STEP_LIMIT_SYMBOL, FAILED_SYMBOL = "≈", "†", "‡", "!"
SYMBOL_DESCRIPTIONS = {
    TIED_SYMBOL: "not significantly different from the best",
    PRETRAINED_SYMBOL: "pretrained, so it may have seen this data",
    STEP_LIMIT_SYMBOL: "has a fit that reached the step limit",
    FAILED_SYMBOL: "has a failed or skipped fit, so it ranks below the models without one",
}


def make_text_column(title: str, texts: Iterable[str], *, wrap: bool = False) -> Column:
    return Column(title, tuple(map(Cell, texts)), "wrapped" if wrap else "text")


def make_name_column(title: str, names: Iterable[str]) -> Column:
    return Column(title, tuple(map(Cell, names)), "name")


def make_score_column(title: str, metric: str, scores: Sequence[float]) -> Column:
    cells = _make_number_cells(scores, choose_number_format(metric, scores))
    return Column(title, cells, higher_is_better=METRICS[metric].higher_is_better)


def _make_number_cells(values: Iterable[float], format_spec: str) -> tuple[Cell, ...]:
    return tuple(Cell(format_number(value, format_spec), value) for value in values)


@dataclass(frozen=True)
class RankingTables:
    """The tables of one ranking: that of a task, or the overall one."""

    leaderboard: Leaderboard
    task: str

    @property
    def ranking(self) -> ModelRanking:
        return self.leaderboard.rankings[self.task]

    @property
    def rows(self) -> pd.DataFrame:
        """The leaderboard rows in display order, labeled by their index in `ranking.models`."""
        return self.leaderboard.tables_by_task[self.task]

    @property
    def _lead_metrics(self) -> list[str]:
        """The ranking metric, then those of the task's groups and of its published scores."""
        groups = (group for group in self.leaderboard.task_groups if self.task in group.tasks)
        group_metrics = (metric for group in groups for metric in group.metrics)
        published_metrics = list_published_metrics(self.leaderboard.published, [self.task])
        return list(dict.fromkeys([self.ranking.metric, *group_metrics, *published_metrics]))

    def build_full_table(self) -> Table:
        metric, *task_metrics = self._lead_metrics
        other_metrics = ["rmse_skill"] if self.task == OVERALL else ["rmse_skill", "rmse", "mase"]
        return self._build_table(
            self._make_metric_column(metric, with_std=True),
            self._make_confidence_interval_column(),
            *map(self._make_metric_column, task_metrics),
            *self._make_gap_columns(),
            self._make_metric_column("bias"),
            self._make_metric_column("coverage_80"),
            self._make_beats_naive_column(),
            *(self._make_metric_column(name) for name in other_metrics),
            self._make_skill_column(),
            self._make_parameter_count_column(),
            self._make_time_column(),
        )

    def build_compact_table(self) -> Table:
        """Return the columns in order of priority, since the terminal drops the last ones."""
        metric, *task_metrics = self._lead_metrics
        other_metric = "rdr" if metric == "rmse_skill" else "rmse_skill"
        optional_columns = [self._make_beats_naive_column(), self._make_metric_column(other_metric)]
        if metric == "rdr":  # it rewards noise, so RMSE skill must be visible
            optional_columns.reverse()
        return self._build_table(
            self._make_metric_column(metric, with_std=True),
            *map(self._make_metric_column, task_metrics),
            *self._make_gap_columns(),
            self._make_metric_column("bias"),
            replace(self._make_metric_column("coverage_80"), title="80% cover"),
            *optional_columns,
            self._make_time_column(),
        )

    def build_all_metrics_table(self) -> Table:
        return self._build_metrics_table(METRICS, self._make_seed_averaged_column())

    def build_latex_table(self) -> Table:
        table = self._build_metrics_table(dict.fromkeys([*self._lead_metrics, *LATEX_METRICS]))
        headline = build_summary(self.leaderboard, self.task).headline
        if self.task != OVERALL:
            headline = f"On {self.task}, {headline}"
        return replace(table, caption=f"{headline} {table.caption}".strip())

    def build_by_task_table(self) -> Table:
        columns = []
        for task in self.leaderboard.sampling_units:
            ranking = self.leaderboard.rankings[task]
            scores = ranking.estimates[ranking.metric].score[self.rows.index].tolist()
            title = f"{task}: {format_metric_label(ranking)}"
            columns.append(make_score_column(title, ranking.metric, scores))
        interval_column = self._make_interval_column(
            "across_tasks",
            title="95% confidence interval across tasks",
            tooltip="Treats these tasks as a random sample of similar tasks.",
        )
        return self._build_table(*columns, interval_column, *self._make_win_rate_columns())

    def build_by_target_table(self, target_scores: pd.DataFrame, targets: Sequence[str]) -> Table:
        metric, models = self.ranking.metric, self.rows["model"].tolist()
        task_scores = target_scores[target_scores["task"] == self.task]
        means = task_scores.groupby(["model", "target"])[metric].mean().unstack()
        means = means.reindex(index=models, columns=list(targets[:MAX_TARGET_COLUMNS]))
        columns = [make_score_column(name, metric, means[name].tolist()) for name in means.columns]
        caption = f"{format_metric_label(self.ranking)}, the mean over seeds."
        if len(targets) > MAX_TARGET_COLUMNS:
            caption += f" The other targets are in {TARGET_SCORES_FILE}."
        return Table((make_name_column("Model", models), *columns), caption)

    def _build_metrics_table(self, metrics: Iterable[str], *extra_columns: Column) -> Table:
        columns = (self._make_metric_column(metric, with_std=True) for metric in metrics)
        return self._build_table(*columns, *extra_columns)

    def _choose_format(self, metric: str) -> str:
        return choose_number_format(metric, self.rows[metric])

    def _make_metric_column(self, metric: str, *, with_std: bool = False) -> Column:
        definition, format_spec = METRICS[metric], self._choose_format(metric)
        cells = _make_number_cells(self.rows[metric], format_spec)
        if with_std:
            cells = tuple(
                replace(cell, std=format_number(std, format_spec)) if math.isfinite(std) else cell
                for cell, std in zip(cells, self.rows[f"{metric}_std"], strict=True)
            )
        tooltip = "The mean over seeds."
        if definition.is_rankable:
            tooltip += " Higher is better." if definition.higher_is_better else " Lower is better."
        elif metric == "bias":
            tooltip += " Σ(forecast − actual) ÷ Σ|actual|: below 0, the forecasts are too low."
        elif nominal_coverage := definition.nominal_coverage:
            tooltip += f" The fraction of actuals in the interval, ideally {nominal_coverage:.0%}."
        title = format_metric_label(self.ranking, metric)
        return Column(title, cells, "number", tooltip, definition.higher_is_better, metric=metric)

    def _make_confidence_interval_column(self) -> Column:
        return self._make_interval_column(
            self.ranking.metric,
            title="95% confidence interval",
            tooltip="Over seeds and test windows.",
        )

    def _make_interval_column(self, prefix: str, title: str, tooltip: str) -> Column:
        """Combine the leaderboard columns `{prefix}_low` and `{prefix}_high`."""
        metric = self.ranking.metric
        format_spec = self._choose_format(metric)
        cells = tuple(
            Cell(format_interval(low, high, format_spec), low)
            for low, high in self.rows[[f"{prefix}_low", f"{prefix}_high"]].to_numpy()
        )
        return Column(title, cells, "number", tooltip, METRICS[metric].higher_is_better)

    def _make_gap_columns(self) -> tuple[Column, Column]:
        gap_cells, interval_cells = [], []
        gaps = self.rows[["gap_to_best", "gap_to_best_low", "gap_to_best_high"]].to_numpy()
        for gap, low, high in gaps:
            gap_cells.append(Cell(format_percent(gap), gap))
            interval = f"{format_percent(low).removesuffix('%')} to {format_percent(high)}"
            interval_cells.append(Cell(interval if low < high else MISSING_VALUE_TEXT, low))
        tooltip = f"The error ({format_error_label(self.ranking)}) ÷ the best model's − 1."
        interval_tooltip = "The paired 95% confidence interval of the gap to the best."
        return (
            Column("Gap to best", tuple(gap_cells), tooltip=tooltip),
            Column("Gap's 95% interval", tuple(interval_cells), tooltip=interval_tooltip),
        )

    def _make_parameter_count_column(self) -> Column:
        cells = _make_number_cells(self.ranking.parameter_counts[self.rows.index], ",.0f")
        scope = ", on the task with the most" if self.task == OVERALL else ""
        return Column("Weights", cells, tooltip=f"The number of trainable parameters{scope}.")

    def _make_beats_naive_column(self) -> Column:
        ranking = self.ranking
        decisions = self.leaderboard.significance[self.task].beats_naive
        naive_index = ranking.get_model_index(NAIVE)
        is_better = ranking.compare_scores(ranking.metric)[naive_index]
        if ranking.estimates["rmse_skill"].is_defined:
            is_better &= ranking.compare_scores("rmse_skill")[naive_index]
        conditions = [~decisions.is_tested, decisions.is_true, is_better]
        labels = np.select(conditions, [MISSING_VALUE_TEXT, "yes", "unproven"], "no").tolist()
        sort_keys = np.select(conditions, [np.nan, 2.0, 1.0], 0.0)
        cells = tuple(Cell(labels[index], sort_keys[index]) for index in self.rows.index)
        tooltip = "Significantly better on the ranking metric and RMSE, after Holm's correction."
        return Column("Beats naive", cells, "text", tooltip, higher_is_better=True)

    def _make_time_column(self) -> Column:
        cells = tuple(Cell(format_duration(seconds), seconds) for seconds in self.rows["seconds"])
        return Column("Time", cells, tooltip="To train and forecast, for one seed.")

    def _make_seed_averaged_column(self) -> Column:
        metric = self.ranking.metric
        return Column(
            "Seeds averaged",
            _make_number_cells(self.rows["seed_averaged"], self._choose_format(metric)),
            tooltip="The score of the mean forecast over seeds.",
            higher_is_better=METRICS[metric].higher_is_better,
        )

    def _make_skill_column(self) -> Column:
        cells = _make_number_cells(self.rows["skill"], DEFAULT_FORMAT)
        tooltip = "1 − the geometric mean of the error ratio to seasonal-naive."
        return Column("Skill vs seasonal", cells, tooltip=tooltip, higher_is_better=True)

    def _make_win_rate_columns(self) -> tuple[Column, Column]:
        def make_column(title: str, key: str, opponent: str) -> Column:
            cells = _make_number_cells(self.rows[key], ".0%")
            tooltip = f"The fraction of tasks won against {opponent}."
            return Column(title, cells, tooltip=tooltip, higher_is_better=True)

        return (
            make_column("Wins vs seasonal", "win_rate", "seasonal-naive"),
            make_column("Mean win rate", "mean_win_rate", "each other ranked model, on average"),
        )

    def _build_table(self, *columns: Column) -> Table:
        """Add the rank and model columns, the published rows and a legend to `columns`."""
        rank_cells, model_labels, styles, used_symbols = [], [], [], set()
        for position, index in enumerate(self.rows.index):
            style, symbols = self._get_row_style(index), self._get_model_symbols(index)
            rank = format_number(self.ranking.ranks[index], ".0f")
            if style == "tied":
                rank = TIED_SYMBOL + rank
                used_symbols.add(TIED_SYMBOL)
            used_symbols.update(symbols)
            rank_cells.append(Cell(rank, position))
            model_labels.append(" ".join([self.ranking.models[index].name, *symbols]))
            styles.append(style)
        score_columns = _drop_redundant_columns(columns)
        published = self._select_published_rows([column.metric for column in score_columns])
        for _ in published.models:
            rank_cells.append(Cell(MISSING_VALUE_TEXT, len(rank_cells)))
            styles.append("published")
        table_columns = (
            Column("Rank", tuple(rank_cells)),
            make_name_column("Model", [*model_labels, *published.labels]),
            *(self._append_published_cells(column, published) for column in score_columns),
        )
        caption = format_legend(table_columns, used_symbols, "control" in styles, published)
        return Table(table_columns, caption, tuple(styles))

    def _select_published_rows(self, metrics: Sequence[str]) -> PublishedRows:
        keys = {(self.task, metric) for metric in metrics}
        models = self.leaderboard.published
        return PublishedRows([model for model in models if not keys.isdisjoint(model.scores)])

    def _append_published_cells(self, column: Column, published: PublishedRows) -> Column:
        scores = [model.get_score(self.task, column.metric) for model in published.models]
        format_spec = self._choose_format(column.metric) if column.metric else DEFAULT_FORMAT
        return replace(column, cells=column.cells + _make_number_cells(scores, format_spec))

    def _get_row_style(self, model_index: int) -> RowStyle:
        rank = self.ranking.ranks[model_index]
        if np.isnan(rank):
            return "control"
        if rank == 1:
            return "best"
        is_tied = self.leaderboard.significance[self.task].tied_with_best.is_true[model_index]
        return "tied" if is_tied else ""

    def _get_model_symbols(self, model_index: int) -> list[str]:
        symbols = []
        if self.ranking.models[model_index].pretrained:
            symbols.append(PRETRAINED_SYMBOL)
        if self.ranking.step_limit_counts[model_index]:
            symbols.append(STEP_LIMIT_SYMBOL)
        if self.ranking.failure_fraction[model_index] > 0:
            symbols.append(FAILED_SYMBOL)
        return symbols


def _drop_redundant_columns(columns: Iterable[Column]) -> list[Column]:
    """Drop the empty columns, and all but the first of each metric."""
    columns_by_key: dict[str, Column] = {}
    for column in columns:
        if any(cell.text != MISSING_VALUE_TEXT for cell in column.cells):
            columns_by_key.setdefault(column.metric or column.title, column)
    return list(columns_by_key.values())


def format_legend(
    columns: Sequence[Column], symbols: set[str], has_control: bool, published: PublishedRows
) -> str:
    sentences = []
    if any(column.has_std for column in columns):
        sentences.append("± is the standard deviation over seeds.")
    sentences += [
        f"{symbol} {description}."
        for symbol, description in SYMBOL_DESCRIPTIONS.items()
        if symbol in symbols
    ]
    if has_control:
        sentences.append("Controls are not ranked.")
    return " ".join([*sentences, published.describe_sources()]).strip()
