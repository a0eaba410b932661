"""Tables of models by tasks and metrics, as in a paper."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import batched

import numpy as np
import pandas as pd

from benchmarks.analysis.confidence_intervals import MetricEstimate
from benchmarks.analysis.leaderboard import Leaderboard
from benchmarks.analysis.ranking import OVERALL
from benchmarks.analysis.task_groups import ResolvedTaskGroup, list_published_metrics
from benchmarks.formatting import format_list
from benchmarks.reporting.blocks import Cell, Column, Emphasis, Heading, RowStyle, Table
from benchmarks.reporting.number_format import choose_number_format, format_number
from benchmarks.reporting.published_rows import PublishedRows
from benchmarks.reporting.tables import (
    FAILED_SYMBOL,
    PRETRAINED_SYMBOL,
    format_legend,
    make_name_column,
)
from benchmarks.scoring.metrics import METRICS
from forecasters.interface import BoolArray, FloatArray, IntArray

MAX_SCORE_COLUMNS = 12  # a wider table is split, since LaTeX would shrink it until it is illegible
SUMMARY_MODEL_COUNT = 3
EMPHASES: tuple[Emphasis, ...] = ("best", "second")
AGGREGATE_TITLES = {"mean": "Mean", "weighted-mean": "All", "geometric-mean": "Geometric mean"}


def iter_paper_blocks(leaderboard: Leaderboard) -> Iterator[Heading | Table]:
    for group in leaderboard.task_groups:
        if len(leaderboard.task_groups) > 1:
            yield Heading(group.name or "Other tasks")
        yield from GroupTables(leaderboard, group).iter_full_tables()


def iter_summary_tables(leaderboard: Leaderboard) -> Iterator[Table]:
    """Yield a short table of one metric for each group with an aggregate or published scores."""
    for group in leaderboard.task_groups:
        published = list_published_metrics(leaderboard.published, [group.name, *group.tasks])
        metrics = [metric for metric in group.metrics if metric in published]
        if metrics or group.aggregate != "none":
            summary_group = replace(group, metrics=((metrics or group.metrics)[0],))
            yield GroupTables(leaderboard, summary_group).build_summary_table()


@dataclass(frozen=True)
class GroupTables:
    """The tables of one task group. A `key` is one of its tasks, or its name for the aggregate."""

    leaderboard: Leaderboard
    group: ResolvedTaskGroup

    def iter_full_tables(self) -> Iterator[Table]:
        key_count = max(MAX_SCORE_COLUMNS // len(self.group.metrics), 1)
        for keys in batched(self._keys, key_count, strict=False):
            table = self._build_table(keys, self._model_order)
            notes = [self._describe_scores(keys), table.caption]
            if any(cell.emphasis for column in table.columns for cell in column.cells):
                notes.insert(1, "The best of each column is bold, and the second underlined.")
            yield replace(table, caption=" ".join(filter(None, notes)))

    def build_summary_table(self) -> Table:
        """Return the rows of the best models, without their std."""
        keys = self._keys
        order = self._model_order[self._is_ranked[self._model_order]][:SUMMARY_MODEL_COUNT]
        table = self._build_table(keys, order, with_std=False)
        return replace(table, caption=f"{self._describe_scores(keys)} {table.caption}".strip())

    @cached_property
    def _keys(self) -> tuple[str, ...]:
        """The aggregate is first, so that it is visible on a narrow screen."""
        group = self.group
        return group.tasks if group.aggregate == "none" else (group.name, *group.tasks)

    @cached_property
    def _is_ranked(self) -> BoolArray:
        return np.isfinite(self.leaderboard.rankings[OVERALL].ranks)

    @cached_property
    def _model_order(self) -> IntArray:
        """By failures, then by the first metric's aggregate or mean rank, then as overall."""
        order = self.leaderboard.tables_by_task[OVERALL].index.to_numpy()
        metric = METRICS[name := self.group.metrics[0]]
        if not metric.is_rankable:
            return order
        keys = self.group.tasks if self.group.aggregate == "none" else [self.group.name]
        errors = np.array([metric.to_error(self._get_estimate(key, name).score) for key in keys])
        rank_sums = errors[:, order].argsort(axis=1, stable=True).argsort(axis=1).sum(axis=0)
        return order[np.lexsort((rank_sums, self._has_failure(self.group.name)[order]))]

    def _get_estimate(self, key: str, metric: str) -> MetricEstimate:
        if key in self.group.tasks:
            return self.leaderboard.rankings[key].estimates[metric]
        estimates = [self._get_estimate(task, metric) for task in self.group.tasks]
        return MetricEstimate(
            self.group.aggregate_scores(metric, np.array([item.score for item in estimates])),
            self.group.aggregate_scores(metric, np.array([item.by_seed for item in estimates])),
        )

    def _has_failure(self, key: str) -> BoolArray:
        tasks = [key] if key in self.group.tasks else self.group.tasks
        fractions = [self.leaderboard.rankings[task].failure_fraction for task in tasks]
        return np.asarray(np.any(fractions, axis=0))

    def _get_published_scores(self, key: str, metric: str) -> FloatArray:
        models = self.leaderboard.published
        if key in self.group.tasks:
            return np.array([model.get_score(key, metric) for model in models])
        return np.array([self.group.aggregate_published(model, metric) for model in models])

    def _build_table(self, keys: Sequence[str], order: IntArray, *, with_std: bool = True) -> Table:
        pairs = [(key, metric) for key in keys for metric in self.group.metrics]
        published_scores = np.array([self._get_published_scores(*pair) for pair in pairs])
        published_indices = np.flatnonzero(np.isfinite(published_scores).any(axis=0))
        published = PublishedRows([self.leaderboard.published[i] for i in published_indices])
        columns = [
            self._make_score_column(key, metric, order, scores[published_indices], with_std)
            for (key, metric), scores in zip(pairs, published_scores, strict=True)
        ]
        models, has_failure = (
            self.leaderboard.rankings[OVERALL].models,
            self._has_failure(self.group.name),
        )
        labels, used_symbols = [], set()
        for index in order:
            flags = {PRETRAINED_SYMBOL: models[index].pretrained, FAILED_SYMBOL: has_failure[index]}
            symbols = [symbol for symbol, applies in flags.items() if applies]
            labels.append(" ".join([models[index].name, *symbols]))
            used_symbols.update(symbols)
        styles: list[RowStyle] = ["" if self._is_ranked[index] else "control" for index in order]
        legend = format_legend(columns, used_symbols, "control" in styles, published)
        styles += ["published" for _ in published.models]
        name_column = make_name_column("Model", [*labels, *published.labels])
        return Table((name_column, *columns), legend, tuple(styles))

    def _make_score_column(
        self, key: str, metric: str, order: IntArray, published: FloatArray, with_std: bool
    ) -> Column:
        definition, estimate = METRICS[metric], self._get_estimate(key, metric)
        scores = np.concatenate([estimate.score[order], published])
        # A metric without units has the same number of decimals on every task.
        format_spec = self._choose_format(metric, [key] if definition.has_units else self._keys)
        cells = [Cell(format_number(score, format_spec), score) for score in scores]
        for row, std in enumerate(estimate.std[order]):
            if with_std and np.isfinite(std):
                cells[row] = replace(cells[row], std=format_number(std, format_spec))
        if definition.is_rankable:
            is_eligible = np.isfinite(scores)
            is_eligible[: len(order)] &= (self._is_ranked & ~self._has_failure(key))[order]
            cells = _emphasize_best(cells, definition.to_error(scores), is_eligible)
        title = key if key in self.group.tasks else AGGREGATE_TITLES[self.group.aggregate]
        column = Column(title, tuple(cells), higher_is_better=definition.higher_is_better)
        if len(self.group.metrics) == 1:
            return column
        return replace(column, spanner=title, title=definition.label)

    def _choose_format(self, metric: str, keys: Sequence[str]) -> str:
        """Format by each column's lower quartile, since readers compare the leading scores."""
        quartiles = []
        for key in keys:
            scores = [
                self._get_estimate(key, metric).score,
                self._get_published_scores(key, metric),
            ]
            quartiles.append(float(pd.Series(np.concatenate(scores)).abs().quantile(0.25)))
        return choose_number_format(metric, quartiles)

    def _describe_scores(self, keys: Sequence[str]) -> str:
        group = self.group
        text = f"{format_list(METRICS[metric].label for metric in group.metrics)} by task."
        if group.aggregate == "weighted-mean" and group.name in keys:
            text += " “All” weights each task by its number of forecast values."
        return f"{group.name}: {text}" if group.name else text


def _emphasize_best(cells: list[Cell], errors: FloatArray, is_eligible: BoolArray) -> list[Cell]:
    """Mark the lowest two `errors`. Scores that are equal as displayed get the same mark."""
    rows = [row for row in np.argsort(errors) if is_eligible[row]]
    texts = dict.fromkeys(cells[row].text for row in rows)
    emphases = dict(zip(texts, EMPHASES, strict=False))
    return [
        replace(cell, emphasis=emphases.get(cell.text, "")) if eligible else cell
        for cell, eligible in zip(cells, is_eligible, strict=True)
    ]
