"""The figures of a report, in display order.

To add one, write a function from a `FigureContext` to a `CaptionedFigure`, add it to
`FIGURE_BUILDERS`, and add its key to `FIGURE_KINDS` in `store/schema.py`, which lists the files
that a later report may replace. A test checks that the two agree.
"""

from collections.abc import Callable

from benchmarks.reporting.blocks import ChartGroup
from benchmarks.reporting.figures.context import FigureContext
from benchmarks.reporting.figures.critical_difference import plot_critical_difference
from benchmarks.reporting.figures.curves import plot_error_by_step, plot_learning_curves
from benchmarks.reporting.figures.forecasts import plot_forecasts, plot_panel_total
from benchmarks.reporting.figures.origin_errors import plot_error_by_origin
from benchmarks.reporting.figures.ranking import plot_ranking, plot_seed_scores
from benchmarks.reporting.figures.scatter import plot_rmse_vs_dtw, plot_score_vs_time
from benchmarks.reporting.figures.style import use_report_style
from benchmarks.reporting.figures.svg import CaptionedFigure

# A builder returns None if its figure does not apply to the context.
type FigureBuilder = Callable[[FigureContext], CaptionedFigure | None]

FIGURE_BUILDERS: dict[str, FigureBuilder] = {
    "ranking": plot_ranking,
    "seeds": plot_seed_scores,
    "ranks": plot_critical_difference,
    "total": plot_panel_total,
    "forecasts": plot_forecasts,
    "origins": plot_error_by_origin,
    "steps": plot_error_by_step,
    "plane": plot_rmse_vs_dtw,
    "cost": plot_score_vs_time,
    "learning": plot_learning_curves,
}


def build_charts(context: FigureContext, prefix: str) -> ChartGroup:
    """Render every figure that applies to `context` as a chart named `{prefix}-{key}`."""
    charts = []
    with use_report_style():
        for key, build_figure in FIGURE_BUILDERS.items():
            if figure := build_figure(context):
                charts.append(figure.render_chart(f"{prefix}-{key}"))
    return ChartGroup(tuple(charts))
