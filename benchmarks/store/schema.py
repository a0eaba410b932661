"""The file names, columns and row order of `results/NAME`, and the file names of `reports/NAME`."""

from collections.abc import Sequence

MANIFEST_FILE = "run.json"
SUITE_FILE = "suite.toml"
SCORES_FILE = "scores.csv"
SEED_AVERAGED_FILE = "seed_averaged.csv"
STEP_ERRORS_FILE = "steps.csv"
TARGET_SCORES_FILE = "targets.csv"
TRIALS_FILE = "trials.csv"  # only in a run with --trials
WEIGHTS_FILE = "weights.csv"  # only in a run with a weighted ensemble
CURVES_FILE = "curves.parquet"  # rows by task, model, seed, training step
FORECASTS_FILE = "forecasts.parquet"  # rows by task, model, seed, origin, series, target, step
SERIES_FILE = "series.parquet"  # rows by task, series, target, time
WINDOWS_FILE = "windows.parquet"  # rows by task, model, seed, origin, series, target
SCORED_FILES = (  # written by scoring
    SCORES_FILE,
    SEED_AVERAGED_FILE,
    STEP_ERRORS_FILE,
    TARGET_SCORES_FILE,
    WEIGHTS_FILE,
    CURVES_FILE,
    FORECASTS_FILE,
    SERIES_FILE,
    WINDOWS_FILE,
)
RUN_FILES = (MANIFEST_FILE, SUITE_FILE, TRIALS_FILE, *SCORED_FILES)
TRACKED_FILES = (MANIFEST_FILE, SCORES_FILE)  # by Git, in a published run
DATAFRAME_FILES = {"data": "data.txt", "forecasts": "forecasts.txt"}  # by field of `TaskConfig`
# The resolved suite reads these copies, because text loses dtypes.
DATAFRAME_PARQUET_FILES = {"data": "data.parquet", "forecasts": "external-forecasts.parquet"}
OBJECT_MODULE_FILE = "objects.py"
FUTURE_FILES = ("future.csv", "future.json", "future.png")
FUTURE_TABLE_FILE, FUTURE_METADATA_FILE, FUTURE_PLOT_FILE = FUTURE_FILES

HTML_FILE, MARKDOWN_FILE, FIGURES_DIRECTORY = "index.html", "README.md", "figures"
LEADERBOARD_CSV_FILE, LEADERBOARD_LATEX_FILE = "leaderboard.csv", "leaderboard.tex"
PAPER_LATEX_FILE, PAPER_MARKDOWN_FILE = "paper.tex", "paper.md"
PAIRWISE_FILE, SERIES_SCORES_FILE = "pairwise.csv", "series.csv"
MAX_TASKS_WITH_FIGURES = 12
FIGURE_KINDS = (
    *("ranking", "seeds", "ranks", "total", "forecasts", "origins"),
    *("steps", "plane", "cost", "learning"),
)
FIGURE_FILES = tuple(
    f"{FIGURES_DIRECTORY}/{scope}-{kind}.svg"
    for scope in ("overall", *(f"task{index + 1}" for index in range(MAX_TASKS_WITH_FIGURES)))
    for kind in FIGURE_KINDS
)
REPORT_FILES = (
    HTML_FILE,
    MARKDOWN_FILE,
    LEADERBOARD_CSV_FILE,
    LEADERBOARD_LATEX_FILE,
    PAPER_LATEX_FILE,
    PAPER_MARKDOWN_FILE,
    PAIRWISE_FILE,
    SERIES_SCORES_FILE,
    *FIGURE_FILES,
)

FIT_KEYS = ("task", "model", "seed")
SERIES_SCORE_KEYS = ("task", "model", "id", "target")
STATUS_COLUMNS = ("status", "reason")
TRIALS_COLUMNS = ("task", "model", "trial", "settings", "validation_score", "seconds")
WINDOW_KEYS = ("id", "target", "origin")
WEIGHT_COLUMNS = (*FIT_KEYS, "origin", "member", "weight")
TEXT_COLUMNS = ("task", "model", "target", "origin", "member", *STATUS_COLUMNS)  # of the CSV files
# The metrics that every stored run has. Do not extend it: older runs lack any later metric.
FORMAT_1_METRICS = (
    *("rdr", "rmse", "dtw", "mae", "mase", "smape", "rmse_skill", "mse", "mape", "me", "nmse"),
    *("theil_u", "quantile_loss", "coverage_80", "coverage_95"),
)
METRIC_COUNT_BEFORE_SECONDS = 6  # in SCORES_FILE
# The writer appends a column per quantile level to the forecasts, and one per metric and `scale`
# to the windows.
PARQUET_COLUMNS = {
    CURVES_FILE: (*FIT_KEYS, "step", "training", "validation"),
    FORECASTS_FILE: (*FIT_KEYS, *WINDOW_KEYS, "time", "step", "actual", "forecast"),
    SERIES_FILE: ("task", "id", "target", "time", "position", "value"),
    WINDOWS_FILE: (*FIT_KEYS, *WINDOW_KEYS, "position"),
}


def format_quantile_column(level: float) -> str:
    return f"q{level}"


def get_csv_columns(metrics: Sequence[str]) -> dict[str, list[str]]:
    """Return the columns of each CSV file of a run, by file name."""
    leading, trailing = metrics[:METRIC_COUNT_BEFORE_SECONDS], metrics[METRIC_COUNT_BEFORE_SECONDS:]
    return {
        SCORES_FILE: [*FIT_KEYS, *STATUS_COLUMNS, *leading, "seconds", *trailing],
        TARGET_SCORES_FILE: [*FIT_KEYS, "target", *metrics],
        SEED_AVERAGED_FILE: ["task", "model", *metrics],
        STEP_ERRORS_FILE: ["task", "model", "step", "mae", "scaled_mae"],
    }
