"""The weights of a task's weighted ensembles."""

from collections.abc import Iterator

import pandas as pd

from benchmarks.reporting.blocks import Cell, CollapsibleSection, Column, Paragraph, Table
from benchmarks.reporting.tables import make_name_column
from benchmarks.store.manifest import TaskRecord
from benchmarks.store.run_directory import RunDirectory
from benchmarks.store.schema import WEIGHTS_FILE

EXPLANATION = (
    "At each origin, the weights are selected on the forecast windows that had ended by then. "
    f"The next forecast's are selected on all windows. {WEIGHTS_FILE} in the run directory has "
    "every origin and seed."
)


def iter_weight_sections(run: RunDirectory, task: TaskRecord) -> Iterator[CollapsibleSection]:
    if not run.has_file(WEIGHTS_FILE):
        return
    weights = run.ensemble_weights
    for model, rows in weights[weights["task"] == task.name].groupby("model", sort=False):
        is_final = rows["seed"].isna()
        totals = pd.DataFrame(
            {
                "Next forecast": rows[is_final].groupby("member")["weight"].sum(),
                "Backtest mean": rows[~is_final].groupby("member")["weight"].sum(),
            }
        )
        titles = totals.columns.tolist()
        shares = (totals / totals.sum()).fillna(0).sort_values(titles, ascending=False)
        columns = (
            Column(title, tuple(map(_make_weight_cell, shares[title])), higher_is_better=True)
            for title in titles
        )
        table = Table((make_name_column("Member", shares.index), *columns))
        yield CollapsibleSection(f"Weights of {model}", (Paragraph(EXPLANATION), table))


def _make_weight_cell(weight: float) -> Cell:
    return Cell(f"{weight:.1%}" if weight else "", weight)
