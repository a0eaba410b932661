"""The published scores that a suite lists, and the groups of tasks that its tables summarize."""

from collections.abc import Mapping
from typing import Annotated, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, FiniteFloat

from benchmarks.config.option_types import NameList

type Aggregate = Literal["none", "mean", "weighted-mean", "geometric-mean"]


class PublishedScores(BaseModel):
    """One `[[published]]` table: the scores that one source reports for one metric."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    source: Annotated[str, Field(min_length=1)]
    metric: str
    scores: dict[str, dict[str, FiniteFloat]]  # model → task or task group → score


class TaskGroup(BaseModel):
    """One `[task_groups.NAME]` table: tasks that share a table of scores."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    tasks: Annotated[NameList, Field(min_length=1)]
    metrics: NameList = ()
    aggregate: Aggregate = "none"

    def restrict_tasks(self, names: Mapping[str, str]) -> Self:
        """Keep and rename the tasks in `names`. The aggregate remains only if all tasks do."""
        tasks = tuple(names[task] for task in self.tasks if task in names)
        aggregate = self.aggregate if len(tasks) == len(self.tasks) else "none"
        return self.model_copy(update={"tasks": tasks, "aggregate": aggregate})
