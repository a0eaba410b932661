"""Open the runs to merge, and give each original run a unique name."""

import hashlib
from collections.abc import Container, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain, count
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from benchmarks.scoring.metrics import METRICS
from benchmarks.store.manifest import Manifest, SourceRun, TaskRecord
from benchmarks.store.run_directory import RunDirectory
from benchmarks.store.schema import SERIES_FILE

SCORE_TOLERANCE = 1e-6  # relative; processors differ in rounding
MIN_SCORE_DIFFERENCE = 1e-12


@dataclass(frozen=True, eq=False)
class InputRun:
    directory: RunDirectory
    # By its name in this input: each source of a merged run, or else the run itself.
    sources: Mapping[str, SourceRun]
    tasks: Mapping[str, TaskRecord] = field(default_factory=dict)  # the common ones, by merged name

    def __str__(self) -> str:
        return str(self.directory.path)

    @property
    def name(self) -> str:
        return self.directory.path.resolve().name

    @property
    def manifest(self) -> Manifest:
        return self.directory.manifest

    @property
    def task_names(self) -> dict[str, str]:
        """The merged name of each common task, by its name in this input."""
        return {task.name: name for name, task in self.tasks.items()}

    @cached_property
    def scores(self) -> pd.DataFrame:
        """The scores on the common tasks, under their merged names, with every metric."""
        scores = self.directory.read_scores([*METRICS, "seconds"])
        return scores.assign(task=scores["task"].map(self.task_names)).dropna(subset="task")

    @cached_property
    def series_ids(self) -> dict[str, list[str]]:
        """The ids of each common task's series, in their stored order."""
        rows = self.directory.read_table(SERIES_FILE, ["task", "id"], position=[0]).to_pandas()
        ids = rows.groupby("task")["id"].unique()
        return {name: list(ids[task.name]) for name, task in self.tasks.items()}


def open_inputs(paths: Sequence[Path]) -> list[InputRun]:
    """Open each run. An original run that several inputs contain gets one name."""
    sources: dict[str, SourceRun] = {}  # by digest
    inputs = []
    for directory in map(RunDirectory, paths):
        own_sources = dict(_iter_sources(directory))
        for source in own_sources.values():
            name = make_unique_name(source.name, [other.name for other in sources.values()])
            sources.setdefault(source.digest, source.model_copy(update={"name": name}))
        renamed = {name: sources[source.digest] for name, source in own_sources.items()}
        inputs.append(InputRun(directory, renamed))
    return inputs


def make_unique_name(name: str, used_names: Container[str]) -> str:
    candidates = chain([name], (f"{name}-{number}" for number in count(2)))
    return next(candidate for candidate in candidates if candidate not in used_names)


def are_close(values: ArrayLike, other_values: ArrayLike) -> bool:
    """Return whether two arrays of scores are equal up to rounding, and NaN at the same indices."""
    first, second = np.asarray(values, float), np.asarray(other_values, float)
    return first.shape == second.shape and np.allclose(
        first, second, rtol=SCORE_TOLERANCE, atol=MIN_SCORE_DIFFERENCE, equal_nan=True
    )


def _iter_sources(directory: RunDirectory) -> Iterator[tuple[str, SourceRun]]:
    manifest = directory.manifest
    if manifest.sources:
        yield from ((source.name, source) for source in manifest.sources)
        return
    content = manifest.model_dump_json(exclude_unset=True) + directory.scores.to_csv()
    fields = manifest.model_dump(include=set(SourceRun.model_fields))
    # Colleagues' runs of one suite share `manifest.name`, but a user can rename a directory.
    fields["name"] = directory.path.resolve().name
    yield manifest.name, SourceRun(**fields, digest=hashlib.sha256(content.encode()).hexdigest())
