"""The scores that the README and the docs quote are those of the published runs."""

import re
from functools import cache
from pathlib import Path

import pandas as pd
import pytest
from scipy.stats import gmean

ROOT = Path(__file__).parents[1]
METRIC_NAMES = {"absolute error": "mae", "MAE": "mae", "MAPE, %": "mape"}
CORE_TASKS = ["monthly", "daily", "stock"]
COMPETITION_TASKS = ["m3-monthly", "m1-monthly", "tourism-monthly", "tourism-quarterly"]


@cache
def read_scores(suite):
    return pd.read_csv(ROOT / "results" / "published" / suite / "scores.csv")


def get_seed_scores(suite, task, model, metric):
    """Return a score for each seed; for task `overall`, the mean over tasks."""
    scores = read_scores(suite)
    rows = scores[(scores["model"] == model) & (task == "overall" or scores["task"] == task)]
    assert len(rows), (suite, task, model)
    return rows.groupby("seed")[metric].mean()


def assert_rounds_to(text, values):
    numbers = re.findall(r"-?\d+(?:\.\d+)?", text.replace("−", "-"))
    assert numbers, text
    for number, value in zip(numbers, values, strict=False):
        decimal_count = len(number.partition(".")[2])
        assert float(number) == round(value, decimal_count), text


def assert_quotes_score(text, *key):
    """`text` is `mean` or `mean ± std`."""
    scores = get_seed_scores(*key)
    assert_rounds_to(text, [scores.mean(), scores.std()])


def read_model_rows(page, last_column):
    """Return the rows that name a model in backticks, of the tables that end in `last_column`."""
    rows = []
    for table in re.findall(r"(?:^\|.*\n)+", (ROOT / page).read_text(), re.MULTILINE):
        header, _, *lines = (re.split(r"\s*\|\s*", line)[1:-1] for line in table.splitlines())
        for cells in lines:
            row = dict(zip((name.strip("`") for name in header), cells, strict=True))
            if header[-1].strip("`") == last_column and "`" in row["Model"]:
                rows.append(row | {"Model": row["Model"].split("`")[1]})
    assert rows
    return rows


def test_readme_table_matches_core():
    leaderboard = pd.read_csv(ROOT / "reports/published/core/leaderboard.csv")
    overall = leaderboard[leaderboard["task"] == "overall"].set_index("model")
    for row in read_model_rows("README.md", "Stock"):
        model, expected = row["Model"], overall.loc[row["Model"]]
        assert row["Rank"] == ("–" if pd.isna(expected["rank"]) else f"{expected['rank']:.0f}")
        assert_quotes_score(row["RdR overall"], "core", "overall", model, "rdr")
        if expected["rank"] != 1:
            gaps = expected[["gap_to_best", "gap_to_best_low", "gap_to_best_high"]]
            assert_rounds_to(row["Gap to the best, % (95% interval)"], 100 * gaps)
        for task in CORE_TASKS:
            assert_quotes_score(row[task.title()], "core", task, model, "rdr")


def test_synthetic_table_matches_synthetic():
    for row in read_model_rows("docs/synthetic.md", "random-walk"):
        model = row.pop("Model")
        for task, text in row.items():
            assert_quotes_score(text, "synthetic", task, model, "rmse_skill")


def test_competition_tables_match_competitions():
    for row in read_model_rows("docs/competitions.md", COMPETITION_TASKS[-1]):
        for task in COMPETITION_TASKS:
            assert_quotes_score(row[task], "competitions", task, row["Model"], "mase")
    for row in read_model_rows("docs/competitions.md", "MASE"):
        for metric in ["sMAPE", "MASE"]:
            key = "competitions", "m4-hourly", row["Model"], metric.lower()
            assert_quotes_score(row[metric], *key)


def test_no_model_beats_naive_on_random_walk():
    leaderboard = pd.read_csv(ROOT / "reports/published/synthetic/leaderboard.csv")
    assert set(leaderboard.query("task == 'random-walk'")["beats_naive"].dropna()) == {False}


def get_task_means(suite, model, metric):
    return read_scores(suite).query("model == @model").groupby("task")[metric].mean()


def test_public_leaderboard_tables_match_their_suites():
    for row in read_model_rows("docs/public-leaderboards.md", "Electricity prices"):
        losses = get_task_means("electricity-prices", row["Model"], "quantile_loss")
        assert_rounds_to(row["Electricity prices"], [gmean(losses)])
    for row in read_model_rows("docs/public-leaderboards.md", "ETTh2"):
        errors = get_task_means("long-horizon", row["Model"], "mse")
        for dataset in ["ETTh1", "ETTh2"]:
            assert_rounds_to(row[dataset], [errors.filter(like=dataset.lower()).mean()])


def test_published_results_tables_match_sources():
    for row in read_model_rows("docs/published-results.md", "Ours"):
        task = row.get("Task", "article-monthly").strip("`")
        metric = METRIC_NAMES[row["Metric"]] if "Metric" in row else "rdr"
        assert_quotes_score(row["Ours"], "sources", task, row["Model"], metric)


@pytest.mark.parametrize(
    ("page", "prefix", "key"),
    [
        ("README.md", "with mean MASE", ("competitions", "overall", "blend", "mase")),
        ("README.md", "`bilstm` has", ("competitions", "overall", "bilstm", "mase")),
        ("README.md", "and SARIMA", ("competitions", "overall", "sarima", "mase")),
        (
            "docs/published-results.md",
            "figure; `linear` has",
            ("sources", "article-daily", "linear", "rdr"),
        ),
        ("docs/published-results.md", "the best,", ("sources", "article-daily", "lightgbm", "rdr")),
        ("docs/published-results.md", "`drift` has", ("sources", "article-stock", "drift", "rdr")),
        (
            "docs/published-results.md",
            "points: `linear` has",
            ("sources", "population", "linear", "mae"),
        ),
    ],
)
def test_scores_in_prose_match_published_runs(page, prefix, key):
    text = " ".join((ROOT / page).read_text().split())
    quote = re.search(rf"{re.escape(prefix)} (−?\d+\.\d+(?: ± \d+\.\d+)?)", text)
    assert quote, prefix
    assert_quotes_score(quote[1], *key)
