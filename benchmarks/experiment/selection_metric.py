"""Score a `future.csv` by the metric that selected its model."""

from contextlib import suppress
from pathlib import Path

import pandas as pd

from benchmarks.config.suite import Suite
from benchmarks.errors import InputError
from benchmarks.scoring.metrics import METRICS, RANKING_METRICS
from benchmarks.store.future_metadata import find_future_metadata
from benchmarks.store.run_directory import RunDirectory
from benchmarks.store.schema import FUTURE_TABLE_FILE

DEFAULT_SELECTION_METRIC = "rmse_skill"
FUTURE_COLUMNS = {"origin", "time", "model", "forecast", "lo80", "hi80"}
# future.csv lacks the deciles. For a point forecast, each key reduces to its value.
POINT_METRICS = {"quantile_loss": "mase", "wql": "wape"}


def apply_selection_metric(suite: Suite) -> Suite:
    """Return `suite` with that metric and a note, if its only task scores a `future.csv`."""
    ((name, config),) = suite.tasks.items()
    source = Path(config.forecasts) if isinstance(config.forecasts, str) else config.forecasts
    assert source is not None
    selection_metric = _find_selection_metric(source, Path(suite.out, "results"))
    if selection_metric in RANKING_METRICS:
        metric = POINT_METRICS.get(selection_metric, selection_metric)
        note = f"The table was written by `forecast --metric {selection_metric}`"
        if metric != selection_metric:
            note += ", but has no deciles"
        note += f", so it is scored by {METRICS[metric].label}."
    elif _read_column_names(source) >= FUTURE_COLUMNS:
        metric = DEFAULT_SELECTION_METRIC
        note = (
            "The metric that selected the forecasts is unknown, so they are scored by "
            f"{METRICS[metric].label}, the default of `forecast`. Pass --metric for another."
        )
    else:
        return suite
    tasks = {name: config.model_copy(update={"note": note})}
    return suite.model_copy(update={"metric": metric, "tasks": tasks})


def _find_selection_metric(source: Path | pd.DataFrame, results_directory: Path) -> str | None:
    if not isinstance(source, Path):
        return source.attrs.get("metric")
    with suppress(OSError, InputError):  # the reader reports an unreadable table
        if metadata := find_future_metadata(source, results_directory):
            return metadata.metric
        if source.name == FUTURE_TABLE_FILE:  # release 0.1.0 has the metric only in run.json
            manifest = RunDirectory(source.parent).manifest
            if all(model.group != "outside" for model in manifest.models):  # else `score` wrote it
                return manifest.metric
    return None


def _read_column_names(source: Path | pd.DataFrame) -> set[str]:
    if not isinstance(source, Path):
        return set(getattr(source, "columns", ()))  # a Series has none
    try:
        return set(pd.read_csv(source, nrows=0, compression=None).columns)
    except OSError, ValueError:
        return set()
