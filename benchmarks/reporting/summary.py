"""Summarize a ranking and its significance tests in a few sentences.

Each `_describe_*` function returns "" where its statement does not apply.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from benchmarks.analysis.influential_series import find_influential_series
from benchmarks.analysis.leaderboard import Leaderboard
from benchmarks.analysis.ranking import OVERALL, ModelRanking
from benchmarks.analysis.reference_models import NAIVE, OPTIONAL_REFERENCE_MODELS, ReferenceModel
from benchmarks.analysis.sampling_units import MIN_SAMPLE_SIZE
from benchmarks.analysis.significance import SIGNIFICANCE_ALPHA
from benchmarks.formatting import format_count, format_list
from benchmarks.reporting.bias_summary import describe_bias
from benchmarks.reporting.blocks import Summary
from benchmarks.reporting.gap_summary import describe_best_network, describe_tie_bound
from benchmarks.reporting.incumbent_summary import describe_incumbent
from benchmarks.reporting.labels import EXTERNAL_GROUP, format_metric_label
from benchmarks.reporting.notes import describe_step_limits
from benchmarks.reporting.number_format import (
    choose_number_format,
    format_duration,
    format_interval,
    format_number,
)
from benchmarks.scoring.aggregation import get_columns
from benchmarks.scoring.metrics import METRICS, SAMPLED_COLUMNS
from benchmarks.store.schema import FORMAT_1_METRICS
from forecasters.interface import BoolArray
from forecasters.registry import ORACLE, PIPELINE_CONTROL

METRIC_DEFINITIONS = {
    "rdr": "RdR is the skill against the random walk in RMSE and dynamic time warping: 0 is no "
    "better, and 1 is perfect. Gaps compare the error, 1 − RdR.",
    "rmse_skill": "RMSE skill is 1 − RMSE ÷ the random walk's: 0 is no better, and 1 is perfect. "
    "RdR also counts dynamic time warping. Gaps compare the error, 1 − RMSE skill.",
    "wape": "WAPE is the sum of the absolute errors ÷ the sum of the absolute actuals.",
    "total_wape": "Total WAPE is the WAPE of each series' total over the horizon: the sum of the "
    "absolute errors of those totals ÷ the sum of the actual totals.",
}
# What can reach a score, if the control that has it is ahead of every ranked model.
CONTROL_CAUSES = {"noisy-naive": "noise", PIPELINE_CONTROL: "the networks' preprocessing"}


def build_summary(leaderboard: Leaderboard, task: str) -> Summary:
    ranking = leaderboard.rankings[task]
    if ranking.best_index is None:
        return Summary("No model has a score, so there is no ranking.")
    return _SummaryBuilder(leaderboard, ranking, ranking.best_index).build()


@dataclass(frozen=True)
class _SummaryBuilder:
    leaderboard: Leaderboard
    ranking: ModelRanking
    best_index: int

    @property
    def rows(self) -> pd.DataFrame:
        return self.leaderboard.tables_by_task[self.ranking.task]

    @property
    def best_name(self) -> str:
        return self.ranking.models[self.best_index].name

    @property
    def metric_label(self) -> str:
        return format_metric_label(self.ranking)

    @property
    def format_spec(self) -> str:
        return choose_number_format(self.ranking.metric, self.rows[self.ranking.metric])

    def build(self) -> Summary:
        points = [
            self._describe_metric_fallback(),
            self._describe_sampled_metric(),
            describe_incumbent(self.leaderboard, self.ranking.task),
            describe_bias(self.leaderboard, self.ranking.task, self.best_index),
        ]
        if self.ranking.estimates[self.ranking.metric].has_enough_samples:
            tests = [self._describe_naive_test()]
            tests += map(self._describe_reference_test, OPTIONAL_REFERENCE_MODELS)
            points += [self._describe_ties(), " ".join(filter(None, tests))]
        else:
            points.append(self._describe_insufficient_sample())
        points += [
            self._describe_oracle(),
            describe_best_network(self.ranking, self.leaderboard.gaps[self.ranking.task]),
            describe_step_limits(self.leaderboard, self.ranking.task),
            self._describe_unscored_models(),
            self._describe_influential_series(),
            *map(self._describe_leading_control, CONTROL_CAUSES),
            self._describe_run_time(),
            self._describe_generalization(),
        ]
        is_primary = self.ranking.task == self.leaderboard.primary_task
        note = METRIC_DEFINITIONS.get(self.ranking.metric, "") if is_primary else ""
        return Summary(self._format_headline(), tuple(filter(None, points)), note)

    def _format_headline(self) -> str:
        metric = self.ranking.metric
        names = self.rows.loc[self.rows["rank"].eq(1).fillna(False), "model"].tolist()
        predicate = "ranks first" if len(names) == 1 else "share first place"
        if self.ranking.task == OVERALL:
            predicate += " overall"
        score, low, high = (
            format_number(self.rows[metric + suffix][self.best_index], self.format_spec)
            for suffix in ("", "_low", "_high")
        )
        is_uninformative = self._has_only_across_tasks_interval() and self._has_too_few_tasks()
        if low != high and not is_uninformative:
            score += f" (95% confidence interval {low} to {high})"
        return f"{format_list(names, max_count=3)} {predicate}, with {self.metric_label} {score}."

    def _describe_metric_fallback(self) -> str:
        if self.ranking.metric == self.ranking.requested_metric:
            return ""
        requested = METRICS[self.ranking.requested_metric].label
        fallback = METRICS[self.ranking.metric].label
        cause = f"{requested} is undefined in every window"
        if self.ranking.requested_metric not in FORMAT_1_METRICS:
            cause += ", or the run predates it"
        if any(model.runs for model in self.ranking.models):
            cause = f"{requested} is undefined, or not comparable between the merged runs"
        return f"{cause}, so the ranking is by {fallback}."

    def _describe_sampled_metric(self) -> str:
        metric, task = self.ranking.metric, self.ranking.task
        has_dense_task = any(
            units and units.windows.is_dense and task in (name, OVERALL)
            for name, units in self.leaderboard.sampling_units.items()
        )
        if not has_dense_task or {*get_columns(metric)}.isdisjoint(SAMPLED_COLUMNS):
            return ""
        subject = "The DTW half of RdR" if metric == "rdr" else METRICS[metric].label
        return (
            f"{subject} is computed on a sample of the dense origins: those whose windows do not "
            "overlap. A point metric such as MSE covers all of them."
        )

    def _describe_insufficient_sample(self) -> str:
        if not any(self.leaderboard.sampling_units.values()):
            return (
                "The run directory has no per-window errors, so there are no confidence intervals "
                "or significance tests."
            )
        unit = "independent task" if self.ranking.task == OVERALL else "independent test window"
        sample = format_count(self.ranking.estimates[self.ranking.metric].sample_size, unit)
        units = self.leaderboard.sampling_units.get(self.ranking.task)
        if units and units.unit == "series" and METRICS[self.ranking.metric].weight:
            sample = (
                f"by size and correlation, the {len(units.windows.ids):,} series count as {sample}"
            )
        elif units and units.correlation > 0:
            sample = f"the {len(units.windows.ids):,} series are correlated and count as {sample}"
        return (
            f"Too few sampling units for confidence intervals and significance tests: {sample}, "
            f"and the minimum is {MIN_SAMPLE_SIZE}. Any standard deviation shown is over seeds "
            "only. Raise --origins, or lower --horizon."
        )

    def _describe_ties(self) -> str:
        rows = self.rows.drop(index=[self.best_index])
        tied_rows = rows[rows["tied_with_best"].fillna(False)]
        if names := tied_rows["model"].tolist():
            verb = "is" if len(names) == 1 else "are"
            return (
                f"{format_count(len(names), 'model')} {verb} not significantly different "
                f"from the best: {format_list(names, max_count=4)}. "
                f"{describe_tie_bound(tied_rows['gap_to_best_high'])}"
            ).rstrip()
        has_untested = (rows["tied_with_best"].isna() & rows["rank"].notna()).any()
        others = "model with a complete score" if has_untested else "ranked model"
        return (
            f"On {self.metric_label}, {self.best_name} is significantly better than every other "
            f"{others}."
        )

    def _describe_naive_test(self) -> str:
        names = self.rows.loc[self.rows["beats_naive"].fillna(False), "model"].tolist()
        if not names:
            return "No model is significantly better than the random walk."
        if self.best_name not in names:
            return (
                f"{self.best_name} is not significantly better than the random walk, but "
                f"{format_list(names, max_count=3)} {'is' if len(names) == 1 else 'are'}."
            )
        statement = f"{self.best_name} is significantly better than the random walk"
        if other_count := len(names) - 1:
            verb = "is" if other_count == 1 else "are"
            statement += f", and so {verb} {format_count(other_count, 'other model')}"
        return f"{statement}."

    def _describe_reference_test(self, reference: ReferenceModel) -> str:
        if not self.ranking.has_model(reference.name):
            return ""
        significance = self.leaderboard.significance[self.ranking.task]
        if self.best_name == reference.name:
            return f"No model is better than {reference.label}."
        if reference.name not in significance.best_beats:
            return f"{reference.label} has no complete score to compare with."
        if significance.best_beats[reference.name]:
            return f"{self.best_name} is significantly better than {reference.label}."
        index = self.ranking.get_model_index(reference.name)
        if significance.tied_with_best.is_true[index]:
            statement = f"{self.best_name} is not significantly better than {reference.label}"
            gap = self.leaderboard.gaps[self.ranking.task].get_gap(self.best_index, index)
            if gap.p_value < SIGNIFICANCE_ALPHA:
                statement += " after correcting for the number of models"
            return f"{statement}."
        return (
            f"{self.best_name} is significantly better than {reference.label} on "
            f"{self.metric_label}, but not on RMSE."
        )

    def _describe_oracle(self) -> str:
        if not self.ranking.has_model(ORACLE.name):
            return ""
        index = self.ranking.get_model_index(ORACLE.name)
        if self.ranking.models[index].ranked or self.ranking.failure_fraction[index] > 0:
            return ""  # a plug-in of that name, or a task whose process is unknown
        score = format_number(self.rows[self.ranking.metric][index], self.format_spec)
        return (
            f"The control {ORACLE.name}, which knows the equations that generate the data, has "
            f"{self.metric_label} {score}."
        )

    def _describe_unscored_models(self) -> str:
        """Name the models that ran but lack the metric, such as a quantile loss."""
        scores = self.ranking.estimates[self.ranking.metric].score
        is_unscored = np.isnan(scores) & (self.ranking.failure_fraction == 0)
        if not (names := self._get_model_names(is_unscored)):
            return ""
        return f"Ranked low for having no {self.metric_label}: {format_list(names)}."

    def _describe_influential_series(self) -> str:
        units = self.leaderboard.sampling_units.get(self.ranking.task)
        if units is None or not (series := find_influential_series(self.ranking, units.windows)):
            return ""
        name = units.windows.get_series_name(series.series_index, series.target_index)
        return (
            f"One series, {name}, makes {series.error_fraction:.0%} of the summed error behind the "
            f"{self.metric_label} of {format_list(series.models, max_count=3)}. On the other "
            f"series, {series.best_model_on_other_series} has the least error."
        )

    def _describe_leading_control(self, name: str) -> str:
        positions = self.ranking.sort_positions
        if name not in self._get_model_names(positions < positions[self.best_index]):
            return ""
        return (
            f"The control {name} scores better than every ranked model, so {CONTROL_CAUSES[name]} "
            f"alone can reach this {self.metric_label}."
        )

    def _describe_run_time(self) -> str:
        model, seconds = self.ranking.models[self.best_index], self.ranking.seconds[self.best_index]
        if model.group == EXTERNAL_GROUP or np.isnan(seconds):
            return f"{model.name} is an external forecast, so its training time is unknown."
        if model.name == NAIVE or seconds < 0.01:
            return f"{model.name} takes negligible time."
        statement = f"{model.name} takes {format_duration(seconds)}"
        if model.stochastic:
            statement += " per seed"
        statement += " to train and forecast"
        if self.ranking.task == OVERALL:
            statement += " on all tasks"
        for reference in OPTIONAL_REFERENCE_MODELS:
            if self.ranking.has_model(reference.name) and reference.name != model.name:
                seconds = self.ranking.seconds[self.ranking.get_model_index(reference.name)]
                if np.isfinite(seconds):
                    statement += f"; {reference.label} takes {format_duration(seconds)}"
        return f"{statement}."

    def _describe_generalization(self) -> str:
        """State what the overall score implies for tasks that are not in the run."""
        if not self._has_across_tasks_interval():
            return ""
        tasks = format_count(len(self.leaderboard.sampling_units), "task")
        if self._has_only_across_tasks_interval():
            scope = "Some tasks have too few sampling units, so the tests are across tasks."
        else:
            scope = "The results apply to the tasks in this run."
        if self._has_too_few_tasks():
            return f"{scope} {tasks} are too few to tell how other tasks would score."
        if self._has_only_across_tasks_interval() or self.best_name == NAIVE:
            return scope
        interval = format_interval(*self._get_across_tasks_interval(), self.format_spec)
        return f"{scope} Across similar tasks, the 95% confidence interval is {interval}."

    def _has_across_tasks_interval(self) -> bool:
        estimate = self.ranking.across_tasks.get(self.ranking.metric)
        return estimate is not None and estimate.has_enough_samples

    def _has_only_across_tasks_interval(self) -> bool:
        """Return whether the overall estimate has one variance component, not one per task."""
        component_count = len(self.ranking.estimates[self.ranking.metric].components)
        return self._has_across_tasks_interval() and component_count == 1

    def _has_too_few_tasks(self) -> bool:
        """Return whether the interval across tasks includes the score of the random walk."""
        low, high = self._get_across_tasks_interval()
        naive_score = self.rows[self.ranking.metric][self.ranking.get_model_index(NAIVE)]
        return self.best_name != NAIVE and bool(low <= naive_score <= high)

    def _get_across_tasks_interval(self) -> tuple[float, float]:
        rows, index = self.rows, self.best_index
        return rows["across_tasks_low"][index], rows["across_tasks_high"][index]

    def _get_model_names(self, mask: BoolArray) -> list[str]:
        return [self.ranking.models[index].name for index in np.flatnonzero(mask)]
