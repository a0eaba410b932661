"""The option `--reference` of `run`, `forecast`, `score` and `report`."""

import json
from pathlib import Path

import pandas as pd
import pytest

import benchmarks
from tests.experiment.test_score import PANEL, STATSFORECAST_FILE
from tests.helpers.data import make_monthly_frame

OPTIONS = "--data sales.csv --horizon 3 --models naive --seeds 1 --jobs 1"
PLUGIN = "def current(history, horizon):\n    return [history[-3:].mean()] * horizon\n"


@pytest.fixture(autouse=True)
def data_files(working_directory):
    make_monthly_frame().to_csv("sales.csv", index=False)
    PANEL.to_csv("panel.csv", index=False)


def read_reference(name):
    return json.loads(Path("results", name, "run.json").read_text())["reference"]


def test_forecast_adds_reference_and_report_can_change_it(cli):
    status, output, _ = cli(f"forecast {OPTIONS} --reference drift")
    assert (status, read_reference("sales")) == (0, "drift")
    assert "Replace drift?" in output
    assert "Bias" in output.splitlines()[1]
    assert "cover" in output.splitlines()[1]

    assert "Replace drift?" in cli("report results/sales")[1]
    assert cli("report results/sales --reference naive")[0] == 0
    assert "Replace naive?" in Path("reports/sales/index.html").read_text()
    rows = pd.read_csv("reports/sales/leaderboard.csv", index_col="model")
    assert (rows.loc["naive", "gap_to_reference"] == 0).all()

    status, _, errors = cli("report results/sales --reference theta")
    assert (status, len(errors.splitlines())) == (2, 1)


def test_plugin_reference_is_reproduced_by_resolved_suite(cli):
    Path("mine.py").write_text(PLUGIN)
    assert cli(f"run {OPTIONS} --reference mine.py:current")[0] == 0

    status, output, _ = cli("run --suite results/sales/suite.toml --name again --jobs 1")

    assert (status, read_reference("again")) == (0, "current")
    assert "Replace current?" in output


def test_reference_may_be_function_or_ensemble():
    def current(history, horizon):
        return [history[-1]] * horizon

    options = {"horizon": 3, "models": [], "jobs": 1}
    ensembles = {"both": {"members": ["naive", "drift"]}}

    assert "Replace current?" in str(benchmarks.run("sales.csv", reference=current, **options))
    result = benchmarks.run("sales.csv", reference="both", ensembles=ensembles, **options)
    assert "Replace both?" in str(result)


@pytest.mark.parametrize(
    ("column", "reference"), [("theta", "theta"), ("naive", "naive (outside)")]
)
def test_reference_may_be_external_column(column, reference):
    table = pd.read_csv(STATSFORECAST_FILE)[["unique_id", "ds", "cutoff", "AutoETS"]]

    result = benchmarks.score(
        table.rename(columns={"AutoETS": column}), PANEL, reference=reference, seeds=1, jobs=1
    )

    groups = {model.name: model.group for model in result.run_directory.manifest.models}
    assert groups[read_reference("forecasts")] == "outside"


@pytest.mark.parametrize(
    "command",
    [
        f"run {OPTIONS} --reference thetta",
        f"run {OPTIONS} --reference statistical",
        f"forecast {OPTIONS} --reference thetta",
        f"score {STATSFORECAST_FILE} --data panel.csv --reference AutoETZ",
        f"score {STATSFORECAST_FILE} --data panel.csv --reference 'AutoETS (outside)'",
    ],
)
def test_unknown_reference_is_rejected_before_training(cli, command):
    status, _, errors = cli(command)

    assert (status, len(errors.splitlines())) == (2, 1)
    assert "Unknown --reference" in errors
    assert not Path("results").exists()
