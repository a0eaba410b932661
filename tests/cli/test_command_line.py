"""Exit statuses, error messages and output files of the command line."""

import io
import json
import subprocess
import sys

import pandas as pd
import pytest

from benchmarks.cli.main import COMMANDS, main
from tests.helpers.data import make_monthly_frame

BASELINE_COMMAND = "run --data sales.csv --horizon 6 --models baselines --seeds 3"
SLOW_IMPORTS = {"tensorflow", "pandas", "statsmodels", "tslearn", "matplotlib", "scipy"}


@pytest.fixture
def sales_file(working_directory):
    make_monthly_frame().to_csv("sales.csv", index=False)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("run --models bilstn", "Unknown model 'bilstn'. Did you mean 'bilstm'?"),
        ("run --models SARIMA", "Did you mean 'sarima'?"),
        ("run --tasks montly", "Did you mean 'monthly'?"),
        ("run --suite cor", "Did you mean 'core'?"),
        ("run --suite missing.toml", "Cannot read missing.toml"),
        ("run --metric rmes", "Did you mean 'rmse'?"),
        ("run --seeds 0", "--seeds is '0', but should be greater than or equal to 1."),
        ("run --seeds many", "--seeds is 'many', but should be a valid integer"),
        ("run --seeds 1001", "less than or equal to 1000"),
        ("run --horizon 10001", "less than or equal to 10000"),
        ("run --jobs 0", "--jobs"),
        ("run --sedes 3", "--sedes"),
        ("rnu", "Did you mean 'run'?"),
        ("run --name ../other", "--name"),
        ("run --name Published", "--name"),
        ("run --data sales.csv", "--horizon"),
        ("run --data sales.csv --suite core", "either --suite or --data"),
        ("run --data sales.csv --horizon 40", "it needs 80 steps"),
        ("run --data sales.csv --horizon 6 --origins 50", "--origins"),
        ("run --data sales.csv --horizon 6 --first-origin 2019-10-01", "--first-origin"),
        ("run --data sales.csv --horizon 6 --first-origin 2015-03-01", "a later one"),
        ("run --data sales.csv --horizon 6 --models absent.py:model", "no file"),
    ],
)
def test_invalid_input_exits_with_status_2_and_one_line_before_writing(
    cli, working_directory, sales_file, arguments, message
):
    status, output, errors = cli(arguments)
    assert (status, output, errors.count("\n")) == (2, "", 1)
    assert message in errors
    assert [path.name for path in working_directory.iterdir()] == ["sales.csv"]


@pytest.mark.parametrize(
    ("arguments", "forbidden"),
    [
        (["--help"], {*SLOW_IMPORTS, "numpy"}),
        (["run", "--help"], {*SLOW_IMPORTS, "numpy"}),
        (["list"], SLOW_IMPORTS),
    ],
)
def test_help_and_list_avoid_slow_imports(arguments, forbidden):
    command = [sys.executable, "-X", "importtime", "-m", "benchmarks", *arguments]
    process = subprocess.run(command, capture_output=True, text=True, check=True)
    imported = {line.rpartition("|")[2].strip() for line in process.stderr.splitlines()}
    assert "benchmarks.errors" in imported
    assert not imported & forbidden


def test_list_prints_suites_tasks_and_models(cli):
    words = set(cli("list")[1].replace(":", " ").split())
    assert {"core", "sources", "daily", "energy", "sarima", "tcn-bilstm", "average"} <= words


@pytest.mark.parametrize(
    "command", ["list", "inspect 店.csv", "forecast --data 店.csv --horizon 6 --models naive"]
)
def test_commands_succeed_with_ascii_stdout(working_directory, monkeypatch, command):
    make_monthly_frame().to_csv("店.csv", index=False)
    monkeypatch.setattr(sys, "stdout", io.TextIOWrapper(io.BytesIO(), encoding="ascii"))
    assert main(command.split()) == 0


def test_run_writes_documented_files_and_columns(cli, working_directory, sales_file):
    status, output, _ = cli(BASELINE_COMMAND)
    results = working_directory / "results" / "sales"

    assert status == 0
    assert "index.html" in output
    assert "README.md" in output
    forecasts = pd.read_parquet(results / "forecasts.parquet")
    assert " ".join(forecasts) == (
        "task model seed id target origin time step actual forecast "
        "q0.025 q0.1 q0.2 q0.3 q0.4 q0.5 q0.6 q0.7 q0.8 q0.9 q0.975"
    )
    data = make_monthly_frame().set_index("month")["sales"]
    naive = forecasts.query("model == 'naive'")
    assert naive["actual"].tolist() == data.iloc[-18:].tolist()
    assert naive["actual"].tolist() == data[naive["time"]].tolist()
    assert naive["forecast"].tolist() == data[naive["origin"]].tolist()
    scores = pd.read_csv(results / "scores.csv")
    assert " ".join(scores.columns[:12]) == (
        "task model seed status reason rdr rmse dtw mae mase smape seconds"
    )
    expected_seed_counts = {"naive": 1, "seasonal-naive": 1, "drift": 1, "moving-average": 1}
    expected_seed_counts["noisy-naive"] = 3
    assert scores["model"].value_counts().to_dict() == expected_seed_counts
    assert len(pd.read_parquet(results / "windows.parquet")) == 3 * len(scores)
    for name in ("run.json", "suite.toml"):
        assert str(working_directory) not in (results / name).read_text()


def test_run_trains_only_uncached_fits(cli, working_directory, sales_file):
    def count_trained_and_reused(flags):
        cli(f"{BASELINE_COMMAND} {flags}")
        manifest = json.loads((working_directory / "results" / "sales" / "run.json").read_text())
        return manifest["trained"], manifest["reused"]

    assert count_trained_and_reused("") == (7, 0)
    assert count_trained_and_reused("--metric mase") == (0, 7)
    assert count_trained_and_reused("--seeds 4") == (1, 7)
    assert count_trained_and_reused("--fresh") == (7, 0)
    assert count_trained_and_reused("--refit") == (7, 0)
    make_monthly_frame(seed=1).to_csv("sales.csv", index=False)
    assert count_trained_and_reused("") == (7, 0)
    make_monthly_frame().to_csv("sales.csv", index=False, sep=";")
    assert count_trained_and_reused("") == (0, 7)  # the first run's forecasts are still cached


@pytest.mark.parametrize("command", COMMANDS)
def test_command_help_prints_usage(capsys, command):
    with pytest.raises(SystemExit) as exit_info:
        main([command, "--help"])
    assert exit_info.value.code == 0
    assert f"python -m benchmarks {command} [-h]" in capsys.readouterr().out
