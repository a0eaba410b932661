"""`report RUN RUN --name NAME` builds one leaderboard from several runs."""

import json
import shutil
from contextlib import chdir
from pathlib import Path

import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

import benchmarks
from benchmarks.errors import InputError
from benchmarks.experiment import ranked_run
from benchmarks.store.inventory import hash_file
from tests.helpers.data import make_monthly_frame

FORMAT_1 = Path(__file__).parents[2] / "fixtures" / "format-1"
PLUGINS = """
import numpy as np

def recent(history, horizon, window=3):
    return np.full(horizon, history[-window:].mean())

def higher(history, horizon):
    return recent(history, horizon) * 1.05

class Jitter:
    def fit(self, history, seed):
        self.offset = np.random.default_rng(seed).normal()

    def predict(self, history):
        return np.repeat(history.values[:, -1:], history.horizon, axis=1) + self.offset
"""
SALES = '[tasks.sales]\ndata = "sales.csv"\nhorizon = 3\norigins = 4\nstep = 3\n'
STEPS = '[tasks.steps]\ndata = "steps.csv"\nhorizon = 2\norigins = 3\n'
SUITES = {
    "first": """seeds = 3
models = ["noisy-naive", "models.py:recent", "models.py:Jitter", "weighted-ensemble"]
"""
    + SALES,
    # It has a second task without dates, so it stores times as text.
    "second": """seeds = 2
metric = "mase"
models = ["noisy-naive", "models.py:higher", "models.py:Jitter", "weighted-ensemble"]
"""
    + STEPS
    + SALES,
    "tuned": """seeds = 1
first_seed = 7
trials = 3
metric = "mae"
models = ["noisy-naive", "models.py:recent", "models.py:Jitter"]
[settings.recent]
window = {choices = [1, 6, 12]}
"""
    + SALES.replace("sales]", "revenue]").replace("sales.csv", "renamed.csv"),
    "single": """seeds = 3
models = ["noisy-naive", "models.py:recent", "models.py:Jitter", "models.py:higher"]
"""
    + SALES,
}


@pytest.fixture(scope="module")
def stored_runs(tmp_path_factory):
    directory = tmp_path_factory.mktemp("runs")
    with chdir(directory), pytest.MonkeyPatch.context() as patch:
        patch.setattr(ranked_run, "write_reports", lambda *_: None)
        Path("models.py").write_text(PLUGINS)
        sales = pd.read_csv(shutil.copy(FORMAT_1 / "sales.csv", "sales.csv"))
        sales.assign(shop=sales["shop"] + "-shop").to_csv("renamed.csv", index=False)
        make_monthly_frame(30)[["sales"]].to_csv("steps.csv", index=False)
        for name, suite in SUITES.items():
            Path(f"{name}.toml").write_text(suite)
            assert benchmarks.run(suite=f"{name}.toml", name=name, jobs=1).failures.empty
    shutil.copytree(FORMAT_1 / "results" / "sales", directory / "results" / "released")
    return directory


@pytest.fixture(autouse=True)
def run_copies(stored_runs, working_directory):
    shutil.copytree(stored_runs / "results", "results", ignore=shutil.ignore_patterns(".store"))


@pytest.fixture
def merge(monkeypatch):
    """Return a function that merges runs by name, without rendering the report files."""
    monkeypatch.setattr(ranked_run, "write_reports", lambda *_: None)

    def merge_runs(*names, name="board", **options):
        return benchmarks.report(*(f"results/{run}" for run in names), name=name, **options)

    return merge_runs


def edit_manifest(run, task_fields=(), **fields):
    path = Path("results", run, "run.json")
    manifest = json.loads(path.read_text()) | fields
    manifest["tasks"][-1].update(task_fields)
    path.write_text(json.dumps(manifest))


def edit_table(run, file_name, edit):
    path = Path("results", run, file_name)
    if path.suffix == ".csv":
        edit(pd.read_csv(path)).to_csv(path, index=False)
    else:
        edit(pd.read_parquet(path)).to_parquet(path, index=False)


def keep_only_scores(run):
    for path in Path("results", run).iterdir():
        if path.name not in ("run.json", "scores.csv"):
            path.unlink()


def get_models(result):
    return {model.name: model for model in result.run_directory.manifest.models}


def get_text(result):
    return " ".join(str(result).split())


def hash_runs(*runs):
    return {path: hash_file(path) for run in runs for path in Path("results", run).iterdir()}


def sort_rows(table, keys):
    table = table[~table["model"].str.startswith("weighted-ensemble")]
    return table.sort_values(keys, kind="stable", ignore_index=True)


def test_merge_equals_one_run_of_all_models(merge):
    merged, expected = merge("first", "second"), benchmarks.report("results/single")

    for name in ("forecasts", "series"):
        tables = (sort_rows(getattr(result, name), "model") for result in (merged, expected))
        assert_frame_equal(*tables)
    pairs = [
        sort_rows(result.pairwise, ["task", "model", "other_model"])
        .query("~other_model.str.startswith('weighted')")
        .reset_index(drop=True)
        for result in (merged, expected)
    ]
    assert pairs[0]["p_value"].notna().any()
    assert_frame_equal(*pairs)


def test_command_writes_full_report_and_leaves_inputs_unchanged(cli):
    runs = ("first", "second", "tuned")
    edit_manifest("second", git={"commit": "abc123", "dirty": True}, hardware={"cores": 999})
    hashes = hash_runs(*runs)

    status, output, errors = cli(
        "report results/first results/second results/tuned --name board --out site"
    )

    assert status == 0, errors
    assert hash_runs(*runs) == hashes
    assert "different machines, so their times are not comparable" in " ".join(output.split())
    page = Path("site/reports/board/index.html").read_text()
    for text in (
        *("Forecasts against actuals", "Error by step", "Worst series", "Selected settings"),
        *("Weights of weighted-ensemble@first", "Weights of weighted-ensemble@second"),
        *("Source of weighted-ensemble@second and higher.", "results/second/suite.toml"),
        "abc123, with uncommitted changes",
    ):
        assert text in page
    assert cli("check site/results/board --against site/results/board")[0] == 0


def test_shared_models_appear_once_with_the_most_seeds(merge):
    result = merge("second", "first")

    assert list(get_models(result)["Jitter"].runs) == ["first", "second"]
    seeds = result.leaderboard.query("task == 'sales'").set_index("model")["seeds"]
    assert seeds[["naive", "noisy-naive", "Jitter"]].tolist() == [1, 3, 3]
    assert "Tasks left out, as not in first: steps." in get_text(result)
    assert result.run_directory.manifest.metric == "mase"


def test_different_models_with_one_name_are_qualified_by_run(merge):
    result = merge("first", "tuned")

    models = get_models(result)
    assert set(models) == {
        *("naive", "seasonal-naive", "noisy-naive", "weighted-ensemble"),
        *("recent@first", "recent@tuned", "Jitter@first", "Jitter@tuned"),
    }
    members = set(models["weighted-ensemble"].members)
    assert {"recent@first", "Jitter@first"} <= members
    assert set(result.run_directory.ensemble_weights["member"]) <= members
    assert "other seeds or prediction intervals: noisy-naive." in get_text(result)


def test_equal_settings_with_other_scores_are_different_models(merge):
    edit_table(
        "single",
        "scores.csv",
        lambda table: table.assign(mae=table["mae"] + 0.01 * (table["model"] == "recent")),
    )

    assert {"recent@first", "recent@single", "Jitter"} <= set(get_models(merge("first", "single")))


def test_task_matches_by_content_under_other_name_and_ids(merge):
    result = merge("first", "tuned")

    assert "Task sales is named revenue in tuned." in get_text(result)
    assert set(result.forecasts["id"]) == {"north", "south"}
    assert set(result.trials["task"] + " " + result.trials["model"]) == {"sales recent@tuned"}


def test_unequal_trial_budgets_are_flagged(merge):
    text = get_text(merge("first", "tuned"))

    assert "unequal budgets" in text
    assert "0 trials in first and 3 trials scored by MAE in tuned" in text
    assert "recent@first and Jitter@first: not tuned, because the run had no --trials" in text


def test_smaller_trial_budget_is_flagged(merge):
    edit_manifest("first", trials=10)

    assert "recent@tuned: a budget of 3 instead of 10 trials." in get_text(merge("first", "tuned"))


def test_leaderboard_grows_run_by_run(merge):
    merge("first", "second", name="pair")

    grown, expected = merge("pair", "tuned", "first"), merge("first", "second", "tuned", name="all")

    assert get_models(grown) == get_models(expected)
    assert grown.run_directory.manifest.sources == expected.run_directory.manifest.sources
    assert_frame_equal(grown.leaderboard, expected.leaderboard)
    assert "steps" in get_text(grown)
    assert benchmarks.check("results/board", against="results/all")


def test_runs_with_one_directory_name_get_unique_names(merge):
    shutil.move("results/tuned", "results/colleague/first")

    assert {"recent@first", "recent@first-2"} <= set(get_models(merge("first", "colleague/first")))


@pytest.mark.parametrize(
    ("task_fields", "difference"),
    [
        ({"data_hash": "0"}, "data"),
        ({"actuals_hash": "0"}, "actuals"),
        ({"origins": [41, 44], "data_hash": "0"}, r"origins \(4 from .* against 2 from .*\)"),
        ({"sampled_origins": [35, 44]}, "the sampled origins of DTW .*"),
        ({"horizon": 6}, r"--horizon \(3 against 6\)"),
        ({"gap": 1}, r"--gap \(0 against 1\)"),
        ({"refit_every": 2}, r"--refit-every \(not set against 2\)"),
        ({"train_end": "2021-01-01"}, r"--train-end \(not set against 2021-01-01\)"),
        ({"standardize": True}, r"--standardize \(not set against set\)"),
    ],
)
def test_mismatch_is_refused_by_name(merge, task_fields, difference):
    edit_manifest("second", task_fields)
    expected = (
        rf"task sales of results/first and task sales of results/second differ in {difference}\."
    )

    with pytest.raises(InputError, match=expected):
        merge("first", "second")
    assert not Path("results/board").exists()


def test_other_errors_of_naive_are_refused(merge):
    edit_table("second", "scores.csv", lambda table: table.assign(mae=table["mae"] * 2))

    with pytest.raises(InputError, match="--lower-bound"):
        merge("first", "second")


@pytest.mark.parametrize(
    ("other_run", "message"), [("first", "differ in data"), ("second", "has steps and sales")]
)
def test_no_common_task_is_an_error(merge, other_run, message):
    edit_manifest("tuned", {"data_hash": "0"})

    with pytest.raises(InputError, match=f"no task in common: .*{message}"):
        merge(other_run, "tuned")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("", "needs --name"),
        ("--name first", "is an input"),
        ("--name tuned", "is not a merge"),
        ("--name ../board", "Invalid run name"),
        ("--name board --metric bias", "Unknown metric"),
        ("--name board --reference weighted-ensemble", "weighted-ensemble@"),
        ("results/absent --name board", "has no run.json"),
    ],
)
def test_invalid_arguments_write_nothing(cli, arguments, message):
    paths = set(Path().rglob("*"))

    status, _, errors = cli(f"report results/first results/second {arguments}")

    assert status == 2
    assert message in errors
    assert set(Path().rglob("*")) == paths


@pytest.mark.parametrize("runs", [("released", "first"), ("first", "released")])
def test_format_1_merges_without_the_metrics_that_it_lacks(merge, runs):
    result = merge(*runs, metric="wape")

    rows = result.leaderboard.query("task == 'sales'")
    assert {"linear", "recent"} <= set(rows["model"])
    assert rows["model"].str.contains("naive").sum() == 3
    assert rows[["rdr", "rdr_low", "mase"]].notna().all(axis=None)
    assert set(rows["ranked_by"]) == {"mae"}
    assert rows["wape"].isna().all()
    assert result.series["wape"].isna().all()
    assert "WAPE, Total WAPE, Bias, RMSSE and WQL. Repeat the older run" in get_text(result)


def test_other_scale_excludes_skill_scores_for_every_model(merge):
    edit_table("released", "windows.parquet", lambda table: table.assign(scale=table.index + 1.0))

    leaderboard = merge("first", "released").leaderboard

    assert leaderboard[["rdr", "rmse_skill"]].isna().all(axis=None)
    assert leaderboard["mase"].notna().all()
    assert set(leaderboard["ranked_by"]) == {"mae"}


@pytest.mark.parametrize(
    ("column", "excluded"), [("mase", ["mase", "quantile_loss"]), ("rdr", ["rdr"])]
)
def test_baselines_reveal_other_scale_without_windows(merge, column, excluded):
    keep_only_scores("released")
    edit_table("released", "scores.csv", lambda table: table.assign(**{column: table[column] * 2}))

    scores = merge("first", "released").scores

    assert scores[excluded].isna().all(axis=None)
    assert scores[["mae", "rmse_skill"]].notna().all(axis=None)


def test_run_with_only_scores_gives_ranking_without_intervals(merge):
    merge("first", "second")
    keep_only_scores("second")

    result = merge("first", "second")

    assert result.leaderboard["rdr"].notna().all()
    assert result.leaderboard["rdr_low"].isna().all()
    assert not Path("results/board/windows.parquet").exists()
    assert "only scores are stored in second" in get_text(result)


def test_merge_of_scores_replaces_its_earlier_report():
    for run in ("first", "second", "tuned"):
        keep_only_scores(run)
    benchmarks.report("results/first", "results/second", name="board")

    benchmarks.report("results/first", "results/tuned", name="board")

    assert "recent@tuned" in Path("reports/board/index.html").read_text()


def test_published_scores_are_kept_for_common_tasks_and_complete_groups(merge):
    def add_published_scores(run, group, tasks):
        scores = {"Paper": dict.fromkeys([*tasks, group], 0.5)}
        edit_manifest(
            run,
            task_groups={group: {"tasks": tasks, "aggregate": "mean"}},
            published=[{"source": run, "metric": "mase", "scores": scores}],
        )

    add_published_scores("second", "both", ["steps", "sales"])
    add_published_scores("tuned", "one", ["revenue"])

    manifest = merge("first", "second", "tuned", table_metrics="mae").run_directory.manifest

    keys = [set(table.scores["Paper"]) for table in manifest.published]
    assert keys == [{"sales"}, {"sales", "one"}]
    groups = [(group.tasks, group.aggregate) for group in manifest.task_groups.values()]
    assert groups == [(("sales",), "none"), (("sales",), "mean")]
    assert manifest.table_metrics == ("mae",)


def test_unknown_manifest_keys_are_kept(merge):
    edit_manifest("first", {"later_task_key": 1})
    edit_manifest("second", later_key=2)

    merge("first", "second")

    manifest = json.loads(Path("results/board/run.json").read_text())
    assert (manifest["tasks"][0]["later_task_key"], manifest["later_key"]) == (1, 2)
