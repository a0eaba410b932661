"""Plot forecasts beyond the end of the data, with their prediction intervals."""

import math
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter

from benchmarks.reporting.figures import style
from benchmarks.reporting.figures.panel_total import MAX_TARGET_COUNT
from benchmarks.reporting.labels import format_series_title, format_total_title
from forecasters.quantiles import PREDICTION_INTERVALS

MAX_SERIES_COUNT = 4
MAX_TITLE_WIDTH = 90
MAX_TIME_TICKS = 4
MAX_STEPS_WITH_MARKERS = 12
MIN_HISTORY_LENGTH = 48
HISTORY_TO_HORIZON_RATIO = 3
INTERVAL_OPACITIES = dict(zip(sorted(PREDICTION_INTERVALS), (0.25, 0.12), strict=True))
SERIES_KEYS = ["id", "target"]


class FuturePlotRow(NamedTuple):
    """The title and data of one axes."""

    title: str
    history: pd.DataFrame
    future: pd.DataFrame


def write_future_plot(history: pd.DataFrame, future: pd.DataFrame, path: Path) -> None:
    """Write a PNG of a panel's total and its first series, with the first model's intervals.

    `history` has the columns id, target, time and value. `future` has id, target, time, model,
    forecast, and `lo{coverage}` and `hi{coverage}` for each of `PREDICTION_INTERVALS`. Times are
    in ascending order: timestamps, step numbers, or ISO 8601 text with UTC offsets.
    """
    rows = list_future_plot_rows(history, future)
    series_count = future.groupby(SERIES_KEYS).ngroups
    with style.use_report_style():
        height = 220 if len(rows) == 1 else 120
        figure, axes_list = style.create_axes(
            style.FULL_WIDTH, height, len(rows), left=56, top=40, bottom=28
        )
        for axes, row in zip(axes_list, rows, strict=True):
            _plot_series(axes, row.history, row.future)
            axes.set_title(
                row.title, loc="left", pad=20, fontsize=style.FONT_SIZE
            )  # above the legend
        style.fit_left_margin(axes_list)
        if series_count > MAX_SERIES_COUNT:
            note = f"The first {MAX_SERIES_COUNT} of {series_count:,} series"
            figure.text(0.005, 0.005, note, color=style.SECONDARY_COLOR, va="bottom")
        figure.savefig(path, format="png", dpi=144)


def list_future_plot_rows(history: pd.DataFrame, future: pd.DataFrame) -> list[FuturePlotRow]:
    keys = future[SERIES_KEYS].drop_duplicates()
    return [*_iter_totals(history, future, keys), *_iter_first_series(history, future, keys)]


def _iter_first_series(
    history: pd.DataFrame, future: pd.DataFrame, keys: pd.DataFrame
) -> Iterator[FuturePlotRow]:
    ids, targets = (keys[key].unique().tolist() for key in SERIES_KEYS)
    for series_id, target in keys.head(MAX_SERIES_COUNT).to_numpy():
        title = format_series_title(series_id, target, ids, targets, MAX_TITLE_WIDTH)
        yield FuturePlotRow(
            title, *(_select_rows(frame, [series_id], target) for frame in (history, future))
        )


def _iter_totals(
    history: pd.DataFrame, future: pd.DataFrame, keys: pd.DataFrame
) -> Iterator[FuturePlotRow]:
    """Yield the total of each target whose series are forecast for the same times.

    A total has no intervals, since quantiles are not additive. Its history sums the same series;
    `partial_value` has the sum at every step, and `value` only where none is missing.
    """
    targets = keys["target"].unique().tolist()
    for target in targets[:MAX_TARGET_COUNT]:
        ids = keys.loc[keys["target"] == target, "id"].tolist()
        forecasts = _select_rows(future, ids, target).groupby(["model", "time"], sort=False)
        if len(ids) == 1 or (forecasts.size() < len(ids)).any():
            continue
        values = _select_rows(history, ids, target).groupby("time", sort=False)["value"]
        sums = values.sum(min_count=1)
        totals = pd.DataFrame({"value": sums.where(values.count() == len(ids))})
        yield FuturePlotRow(
            format_total_title(len(ids), target, targets, MAX_TITLE_WIDTH),
            totals.assign(partial_value=sums).reset_index(),
            forecasts["forecast"].sum().reset_index(),
        )


def _select_rows(frame: pd.DataFrame, ids: list[str], target: str) -> pd.DataFrame:
    return frame[frame["id"].isin(ids) & (frame["target"] == target)]


def _plot_series(axes: Axes, history: pd.DataFrame, future: pd.DataFrame) -> None:
    horizon = future["time"].nunique()
    history = history.tail(max(MIN_HISTORY_LENGTH, HISTORY_TO_HORIZON_RATIO * horizon))
    legend_entries: list[tuple[Artist, str]] = []
    if "partial_value" in history and history["partial_value"].count() > history["value"].count():
        (line,) = axes.plot(
            _get_x_values(history), history["partial_value"], ":", color=style.GREY, lw=1
        )
        legend_entries.append((line, "sum with missing series"))
    axes.plot(_get_x_values(history), history["value"], color=style.TEXT_COLOR, lw=1)
    models = future["model"].unique()[: len(style.MODEL_STYLES)].tolist()
    for index, label in enumerate(style.abbreviate_labels(models)):
        rows = future[future["model"] == models[index]]
        color, line_style = style.MODEL_STYLES[index]
        marker = "o" if len(rows) <= MAX_STEPS_WITH_MARKERS else ""
        (line,) = axes.plot(
            _get_x_values(rows), rows["forecast"], color=color, ls=line_style, marker=marker
        )
        legend_entries.append((line, label))
        if index == 0:
            legend_entries += _plot_prediction_intervals(axes, rows, color)
    if pd.api.types.is_string_dtype(history["time"]):
        _set_local_ticks(axes, pd.concat([history[["time"]], future[["time"]].drop_duplicates()]))
    elif pd.api.types.is_datetime64_any_dtype(history["time"]):
        axes.xaxis.set_major_locator(locator := AutoDateLocator())  # type: ignore[no-untyped-call]
        axes.xaxis.set_major_formatter(ConciseDateFormatter(locator))  # type: ignore[no-untyped-call]
    _add_legend(axes, legend_entries)


def _plot_prediction_intervals(
    axes: Axes, rows: pd.DataFrame, color: str
) -> list[tuple[Artist, str]]:
    """Shade each prediction interval that `rows` has, and return the legend entries."""
    line_width = style.SINGLE_STEP_INTERVAL_WIDTH if len(rows) == 1 else 0
    legend_entries: list[tuple[Artist, str]] = []
    for coverage, opacity in INTERVAL_OPACITIES.items():
        limits = rows.reindex(columns=[f"lo{coverage}", f"hi{coverage}"])
        lower, upper = (column for _, column in limits.items())
        if lower.notna().any():
            area = axes.fill_between(
                _get_x_values(rows), lower, upper, color=color, alpha=opacity, lw=line_width
            )
            legend_entries.append((area, f"{coverage}%"))
    return legend_entries


def _add_legend(axes: Axes, entries: list[tuple[Artist, str]]) -> None:
    artists, labels = zip(*entries, strict=True)
    # Set the labels afterwards, because `legend` omits one that starts with an underscore.
    legend = axes.legend(
        artists,
        ["-"] * len(labels),
        ncols=len(labels),
        loc="lower left",
        bbox_to_anchor=(0, 1),
        borderaxespad=0,
    )
    for text, label in zip(legend.get_texts(), labels, strict=True):
        text.set_text(label)


def _set_local_ticks(axes: Axes, rows: pd.DataFrame) -> None:
    """Label the UTC axis with local times: midnights, if `rows` has several."""
    rows = rows.head(len(rows) * 9 // 10)  # a label at the right edge would be clipped
    midnights = rows[rows["time"].str.contains("T00:00:00")]
    candidates = midnights if len(midnights) > 1 else rows
    ticks = candidates.iloc[:: math.ceil(len(candidates) / MAX_TIME_TICKS)]
    axes.set_xticks(_get_x_values(ticks), ticks["time"].map(style.format_time_tick))


def _get_x_values(rows: pd.DataFrame) -> pd.Series[Any]:
    """Return the times of `rows`. Text is converted to UTC, which has no clock changes."""
    times = rows["time"]
    is_text = pd.api.types.is_string_dtype(times)
    return pd.to_datetime(times, format="ISO8601", utc=True) if is_text else times
