"""Test against a Dask scheduler and two workers on loopback, in their own working directory."""

import json
import shutil
import signal
import socket
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import pandas as pd
import psutil
import pytest

import benchmarks
from tests.helpers.data import make_monthly_frame
from tests.helpers.processes import has_exited, read_scores, start_cli_process, wait_until

pytest.importorskip("distributed")

PLUGIN_CODE = """
import os, time
from pathlib import Path
import numpy as np

def block_on_seed_2(y, horizon, seed):
    from helpers.noise import SIZE
    if seed == 2:
        Path("{working_directory}/blocked").write_text(str(os.getpid()))
        while Path("{working_directory}/block").exists():
            time.sleep(0.01)
    return y[-1] + np.random.default_rng(seed).normal(0, SIZE, horizon)

def read_data_files(y, horizon):
    offset = int(Path("offset.txt").read_text()) if Path("offset.txt").exists() else 0
    members = (Path(__file__).parent / "members").iterdir()
    return [offset + sum(int(member.read_text()) for member in members)] * horizon

def sleep_briefly(y, horizon):
    time.sleep(1)
    return [0] * horizon

def add_offset(y, horizon, offset=0.0): return [y[-1] + offset] * horizon
def crash(y, horizon): os._exit(3)
def hang(y, horizon): time.sleep(600)
"""
RUN_COMMAND = "run --data sales.csv --horizon 12 --seeds 4"


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    directory, processes = tmp_path_factory.mktemp("cluster"), []

    def start_dask_process(command):
        arguments = [sys.executable, "-m", "dask", *command.split(), "--host", "127.0.0.1"]
        arguments += ["--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
        with (directory / f"{command.split()[0]}.log").open("a") as log:
            processes.append(subprocess.Popen(arguments, cwd=directory, stderr=log))

    def start_worker():
        start_dask_process("worker --scheduler-file address.json --nthreads 1 --no-nanny")

    start_dask_process("scheduler --port 0 --scheduler-file address.json")
    start_worker()
    start_worker()
    address_file = directory / "address.json"
    wait_until(lambda: address_file.exists() and address_file.read_text().endswith("}"))
    address = json.loads(address_file.read_text())["address"]
    yield SimpleNamespace(
        address=address, start_worker=start_worker, scheduler_log=directory / "scheduler.log"
    )
    for process in processes:
        process.kill()
        process.wait()


@pytest.fixture(autouse=True)
def input_files(working_directory):
    Path("code/helpers").mkdir(parents=True)
    Path("code/mine.py").write_text(PLUGIN_CODE.format(working_directory=working_directory))
    Path("code/helpers/noise.py").write_text("SIZE = 2.5")
    make_monthly_frame(36).to_csv("sales.csv", index=False)


def wait_for_blocked_fit():
    """Return the process of seed 2, after the results of all earlier fits are cached."""
    wait_until(lambda: Path("blocked").exists() and Path("blocked").read_text())
    wait_until(lambda: len(list(Path("results").rglob("*.forecast"))) >= 2)
    return psutil.Process(int(Path("blocked").read_text()))


def test_cluster_scores_match_local_run(cli, cluster):
    command = f"{RUN_COMMAND} --models drift,linear,code/mine.py:block_on_seed_2"
    command += ",lightgbm,croston,moving-average,weighted-ensemble"
    assert cli(f"{command} --scheduler {cluster.address}")[0] == 0
    cli(f"{command} --out local")
    pd.testing.assert_frame_equal(read_scores("."), read_scores("local"), check_exact=True)
    assert cluster.address not in Path("results/sales/suite.toml").read_text()


def test_cluster_trials_match_local_run(cluster):
    def run_trials(**options):
        settings = {"add_offset": {"offset": {"range": [0.0, 9.0]}}}
        models = ["code/mine.py:add_offset", "croston"]
        options |= {"horizon": 3, "models": models, "settings": settings, "trials": 3}
        return benchmarks.run("sales.csv", **options).trials.drop(columns="seconds")

    trials = run_trials(scheduler=cluster.address)
    assert trials["validation_score"].nunique() == 6
    pd.testing.assert_frame_equal(trials, run_trials(out="local", jobs=1), check_exact=True)


def test_data_files_are_sent_and_tracked(cluster):
    def run_model(**options):
        models = ["code/mine.py:read_data_files"]
        result = benchmarks.run("sales.csv", horizon=12, models=models, **options)
        (value,) = set(result.forecasts.query("model == 'read_data_files'")["forecast"])
        return value, result.run_directory.manifest.trained

    Path("code/members").mkdir()
    Path("code/members/first.txt").write_text("1")
    assert run_model(scheduler=cluster.address) == (1, 3)
    assert run_model(scheduler=cluster.address) == (1, 0)
    Path("offset.txt").write_text("10")
    assert run_model(scheduler=cluster.address) == (11, 1)
    assert run_model() == (11, 0)


def test_waiting_for_slow_fit_logs_no_scheduler_traceback(cli, cluster):
    log_length = len(cluster.scheduler_log.read_text())
    assert (
        cli(f"{RUN_COMMAND} --models code/mine.py:sleep_briefly --scheduler {cluster.address}")[0]
        == 0
    )
    assert "Traceback" not in cluster.scheduler_log.read_text()[log_length:]


def test_job_of_killed_worker_is_rerun_from_sent_files(cli, cluster):
    command = f"{RUN_COMMAND} --models code/mine.py:block_on_seed_2"
    cli(f"{command} --out local")
    Path("blocked").unlink()
    Path("block").touch()
    with start_cli_process(f"{command} --scheduler {cluster.address} --jobs 1") as process:
        fit_process = wait_for_blocked_fit()
        shutil.rmtree("code")  # the job must use the copies that were sent
        fit_process.parent().parent().kill()
        wait_until(lambda: has_exited(fit_process.pid))
        Path("block").unlink()
        errors = process.communicate()[1]
    cluster.start_worker()
    assert process.returncode == 0, errors
    pd.testing.assert_frame_equal(read_scores("."), read_scores("local"), check_exact=True)


@pytest.mark.parametrize("signal_number", [signal.SIGKILL, signal.SIGINT])
def test_stopped_client_terminates_remote_fit(cluster, signal_number):
    Path("block").touch()
    with start_cli_process(
        f"{RUN_COMMAND} --models code/mine.py:block_on_seed_2 --scheduler {cluster.address}"
    ) as process:
        fit_process = wait_for_blocked_fit()
        process.send_signal(signal_number)
        assert "Traceback" not in process.communicate()[1]
    wait_until(lambda: has_exited(fit_process.pid))


def test_failures_are_isolated_and_objects_are_sent_by_value(cluster):
    def last(y, horizon):
        return [y[-1]] * horizon

    models = ["code/mine.py:crash", "code/mine.py:hang", last]
    scores = benchmarks.run(
        "sales.csv", horizon=12, models=models, timeout=2, scheduler=cluster.address
    ).scores.set_index("model")
    assert "status 3" in scores.loc["crash", "reason"]
    assert "--timeout" in scores.loc["hang", "reason"]
    assert scores.loc["last", "rmse"] == scores.loc["naive", "rmse"]


def test_worker_with_different_library_version_is_rejected(cli, cluster, monkeypatch):
    Path("site/numpy-0.1.dist-info").mkdir(parents=True)
    Path("site/numpy-0.1.dist-info/METADATA").write_text("Name: numpy\nVersion: 0.1\n")
    monkeypatch.syspath_prepend("site")
    status, _, errors = cli(f"{RUN_COMMAND} --models naive --scheduler {cluster.address}")
    assert status == 2
    assert "numpy is 2" in errors
    assert not list(Path("results").rglob("*.forecast"))


def test_unreachable_scheduler_reports_input_error(cli, monkeypatch):
    monkeypatch.setattr("benchmarks.runner.executors.dask.CONNECT_TIMEOUT_SECONDS", 0.3)
    with socket.socket() as unlistening_socket:
        unlistening_socket.bind(("127.0.0.1", 0))
        status, _, errors = cli(
            f"{RUN_COMMAND} --scheduler 127.0.0.1:{unlistening_socket.getsockname()[1]}"
        )
    assert status == 2
    assert "Cannot connect to a Dask scheduler" in errors
