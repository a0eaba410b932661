"""Select and load the series and test windows that the forecast figures show."""

from dataclasses import dataclass, field

import numpy as np

from benchmarks.analysis.ranking import ModelRanking
from benchmarks.analysis.reference_models import NAIVE
from benchmarks.analysis.sampling_units import SamplingUnits
from benchmarks.analysis.window_errors import WindowErrors
from benchmarks.data.overlap import find_non_overlapping_origins
from benchmarks.reporting.labels import format_series_title
from benchmarks.scoring.nan_arithmetic import safe_divide
from benchmarks.store.manifest import TaskRecord
from benchmarks.store.run_directory import RunDirectory, SeriesSelection
from benchmarks.store.schema import format_quantile_column
from forecasters.interface import FloatArray, IntArray, TimeArray
from forecasters.quantiles import PREDICTION_INTERVALS

MAX_SERIES_COUNT = 3
MAX_STEP_COUNT = 500  # earlier windows are omitted
MAX_WINDOW_COUNT = 150
MAX_TITLE_WIDTH = 38  # characters that fit a phone after "Median: "
INTERVAL_COVERAGE = 80


@dataclass(frozen=True)
class PlotSeries:
    name: str
    times: TimeArray  # (time,)
    values: FloatArray  # (time,)
    origins: IntArray  # (window,): indices into `values` of the step before each scored window
    forecasts: dict[str, FloatArray]  # model → (window, horizon): the mean over seeds
    intervals: dict[str, FloatArray] = field(default_factory=dict)  # model → (2, window, horizon)
    rank_label: str = ""  # "Best", "Median" or "Worst"; empty if all series are shown

    @property
    def title(self) -> str:
        return f"{self.rank_label}: {self.name}" if self.rank_label else self.name


def load_plot_series(
    run_directory: RunDirectory, task: TaskRecord, ranking: ModelRanking, units: SamplingUnits
) -> list[PlotSeries]:
    ids, rank_labels = units.windows.ids, _select_representative_series(ranking, units.windows)
    series_indices = sorted({series_index for series_index, _ in rank_labels})
    target_indices = sorted({target_index for _, target_index in rank_labels})
    selection = SeriesSelection(
        ids=[ids[index] for index in series_indices],
        targets=[task.targets[index] for index in target_indices],
    )
    stored = run_directory.read_series(task, selection=selection)
    windows = select_latest_windows(task)
    columns = ["forecast", *map(format_quantile_column, PREDICTION_INTERVALS[INTERVAL_COVERAGE])]
    means = {  # model → (column, origin, series, target, horizon)
        model: values.mean(axis=1)
        for model, values in run_directory.iter_forecast_arrays(task, columns, selection)
    }
    series_list = []
    for (series_index, target_index), rank_label in rank_labels.items():
        row, column = series_indices.index(series_index), target_indices.index(target_index)
        series_id, target = ids[series_index], task.targets[target_index]
        arrays = {model: values[:, windows, row, column] for model, values in means.items()}
        series_list.append(
            PlotSeries(
                name=format_series_title(series_id, target, ids, task.targets, MAX_TITLE_WIDTH),
                times=stored.times[row],
                values=stored.values[row, column],
                origins=np.array(task.forecast_origins)[windows] + task.gap,
                forecasts={model: values[0] for model, values in arrays.items()},
                intervals={model: values[1:] for model, values in arrays.items()},
                rank_label=rank_label,
            )
        )
    return series_list


def select_latest_windows(task: TaskRecord) -> IntArray:
    """Return the indices in `task.forecast_origins` of the latest non-overlapping windows."""
    origins = np.array(task.forecast_origins)
    indices = np.array(find_non_overlapping_origins(task.forecast_origins, task.horizon))
    is_recent = origins[-1] - origins[indices] <= max(MAX_STEP_COUNT - task.horizon, 0)
    return np.asarray(indices[is_recent][-MAX_WINDOW_COUNT:])


def _select_representative_series(
    ranking: ModelRanking, windows: WindowErrors
) -> dict[tuple[int, int], str]:
    """Map the selected (series, target) indices to their rank labels.

    Of more than `MAX_SERIES_COUNT`, select the best, median and worst by the best model's RMSE
    relative to that of `naive`.
    """
    rmse_sums = np.nansum(windows.errors["rmse"], axis=1)  # (model, series, target)
    _, series_count, target_count = rmse_sums.shape
    if series_count * target_count <= MAX_SERIES_COUNT:
        return {divmod(index, target_count): "" for index in range(series_count * target_count)}
    best_rmse = rmse_sums[ranking.best_index or 0]
    relative_rmse = safe_divide(best_rmse, rmse_sums[ranking.get_model_index(NAIVE)]).ravel()
    # The scaled RMSE breaks ties: every ratio is 1 if the best model is `naive`.
    scaled_rmse = safe_divide(best_rmse, np.nansum(windows.scale, axis=0)).ravel()
    defined_count = max(np.isfinite(relative_rmse).sum(), 1)
    order = np.lexsort((scaled_rmse, relative_rmse.round(9)))[:defined_count]
    positions = {"Best": 0, "Median": len(order) // 2, "Worst": -1}
    return {
        divmod(int(order[position]), target_count): label for label, position in positions.items()
    }
