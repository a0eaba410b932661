import json
import resource
import signal
from pathlib import Path

import pandas as pd
import psutil
import pytest

import benchmarks
from tests.helpers.data import make_monthly_frame
from tests.helpers.processes import has_exited, read_scores, start_cli_process, wait_until

FAULTY_MODELS_CODE = """
import ctypes, os, signal, time
from pathlib import Path
import numpy as np

def raise_error(y, horizon): raise RuntimeError("test error")
def hang(y, horizon): time.sleep(600)
def segfault(y, horizon): ctypes.string_at(0)
def kill_self(y, horizon): os.kill(os.getpid(), signal.SIGKILL)
def exhaust_memory(y, horizon): return np.ones(2**50)
def return_nan(y, horizon): return [1.0] + [np.nan] * (horizon - 1)
def return_wrong_shape(y, horizon): return [1.0]
def exit_on_seed_1(y, horizon, seed): return os._exit(3) if seed == 1 else [y[-1]] * horizon

def block_on_seed_2(y, horizon, seed):
    if seed == 2:
        Path("blocked").touch()
        while Path("block").exists():
            time.sleep(0.01)
    return y[-1] + np.random.default_rng(seed).normal(size=horizon)
"""
EXPECTED_REASONS = {
    "raise_error": "RuntimeError: test error (faulty.py, line 6)",
    "hang": "longer than --timeout",
    "segfault": "SIGSEGV",
    "kill_self": "memory",
    "exhaust_memory": "MemoryError",
    "return_nan": "not finite",
    "return_wrong_shape": "shape",
    "exit_on_seed_1": "status 3",
}


@pytest.fixture(autouse=True)
def input_files(working_directory):
    Path("faulty.py").write_text(FAULTY_MODELS_CODE)
    make_monthly_frame(24).to_csv("sales.csv", index=False)


def test_failed_fit_is_isolated_reported_and_retried(cli):
    models = ",".join(f"faulty.py:{name}" for name in EXPECTED_REASONS)
    command = f"run --data sales.csv --horizon 12 --seeds 3 --timeout 2 --models {models}"
    assert cli(command)[0] == 1

    scores = pd.read_csv("results/sales/scores.csv")
    failed = scores.query("status == 'failed'").set_index("model")["reason"]
    assert list(failed.index) == list(EXPECTED_REASONS)
    for name, reason in EXPECTED_REASONS.items():
        assert reason in failed[name]
    assert scores.query("model == 'exit_on_seed_1'")["status"].tolist() == ["ok", "failed", "ok"]
    assert "test error" in Path("reports/sales/index.html").read_text()
    cli(command)
    assert json.loads(Path("results/sales/run.json").read_text())["trained"] == len(
        EXPECTED_REASONS
    )


def test_ensemble_fails_on_seeds_where_member_fails():
    ensembles = {"blend": {"members": ["naive", "exit_on_seed_1"]}}
    result = benchmarks.run(
        "sales.csv", horizon=12, seeds=3, models=["faulty.py:exit_on_seed_1"], ensembles=ensembles
    )
    assert result.scores.query("model == 'blend'")["status"].tolist() == ["ok", "failed", "ok"]


def test_child_processes_of_model_are_killed():
    Path("parent.py").write_text(
        "import os, time\n"
        "def fork_and_exit(y, horizon):\n"
        "    if (child := os.fork()) == 0: time.sleep(600)\n"
        "    with open('child', 'w') as file: file.write(str(child))\n"
        "    os._exit(1)"
    )
    result = benchmarks.run("sales.csv", horizon=12, models=["parent.py:fork_and_exit"])
    assert result.failures["reason"].tolist() == ["the process exited with status 1"]
    wait_until(lambda: has_exited(int(Path("child").read_text())))


def test_leaked_memory_is_released_after_job(monkeypatch):
    # Idle workers of earlier tests differ in size, so start a new one for all three jobs.
    monkeypatch.setattr("benchmarks.runner.executors.local._idle_workers", [])
    Path("leak.py").write_text(
        "import numpy as np, psutil\n"
        "def leak_memory(y, horizon, tag):\n"
        "    if not hasattr(np, tag): setattr(np, tag, np.ones(12_500_000))\n"
        "    return [psutil.Process().memory_info().rss / 1e6] * horizon"
    )
    settings = {tag: {"model": "leak.py:leak_memory", "tag": tag} for tag in ("m1", "m2", "m3")}
    result = benchmarks.run("sales.csv", horizon=12, jobs=1, models=[*settings], settings=settings)
    megabytes = result.forecasts.groupby("model")["forecast"].max()[[*settings]]
    assert megabytes.min() > 100 > 2 * (megabytes.max() - megabytes.min())


@pytest.mark.parametrize("signal_number", [signal.SIGKILL, signal.SIGINT])
def test_stopped_run_terminates_workers_and_resumes(cli, signal_number):
    command = (
        "run --data sales.csv --horizon 12 --seeds 4 --jobs 1 --models faulty.py:block_on_seed_2"
    )
    Path("block").touch()
    with start_cli_process(command) as process:
        wait_until(lambda: len(list(Path("results").rglob("*.forecast"))) == 4)
        wait_until(Path("blocked").exists)
        workers = psutil.Process(process.pid).children(recursive=True)
        process.send_signal(signal_number)
        assert "Traceback" not in process.communicate()[1]
    assert len(workers) >= 2
    wait_until(lambda: all(has_exited(worker.pid) for worker in workers))

    Path("block").unlink()
    cli(command)
    cli(f"{command} --out uninterrupted")
    assert json.loads(Path("results/sales/run.json").read_text())["reused"] == 4
    pd.testing.assert_frame_equal(read_scores("."), read_scores("uninterrupted"))


def flip_forecast_bit(content):
    index = len(content) - 3  # in the last value
    return content[:index] + bytes([content[index] ^ 1]) + content[index + 1 :]


@pytest.mark.parametrize(
    "corrupt",
    [lambda content: b"", lambda content: content[:200], flip_forecast_bit],
    ids=["empty", "truncated", "bit flip"],
)
def test_corrupt_cached_forecast_is_recomputed(corrupt):
    expected = benchmarks.run("sales.csv", horizon=12, models=[]).forecasts
    for file in Path("results").rglob("*.forecast"):
        file.write_bytes(corrupt(file.read_bytes()))
    rerun = benchmarks.run("sales.csv", horizon=12, models=[])
    assert rerun.run_directory.manifest.trained == 2
    pd.testing.assert_frame_equal(rerun.forecasts, expected)


def test_unwritable_output_directory_reports_input_error(cli):
    status, _, errors = cli("run --data sales.csv --horizon 12 --out sales.csv/inside")
    assert status == 2
    assert "Cannot write to" in errors


def read_output_files():
    files = [*Path("results/sales").rglob("*"), *Path("reports/sales").rglob("*")]
    return {file: file.read_bytes() for file in files if file.is_file()}


@pytest.mark.parametrize("max_file_bytes", [500, 5_000], ids=["forecast cache", "result tables"])
def test_full_disk_reports_error_and_preserves_previous_results(cli, max_file_bytes):
    command = "run --data sales.csv --horizon 12 --models baselines --seeds"
    cli(f"{command} 1")
    expected_files = read_output_files()
    process = start_cli_process(
        f"{command} 2",
        lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (max_file_bytes, max_file_bytes)),
    )
    errors = process.communicate()[1]
    assert (process.returncode, errors[:15]) == (2, "Cannot write to"), errors
    assert read_output_files() == expected_files
    assert not list(Path("results").rglob("*partial*"))


def test_full_compile_cache_is_reported_as_failure_reason(working_directory, monkeypatch):
    monkeypatch.setenv("BENCHMARKS_CACHE", str(working_directory / "cache"))
    monkeypatch.delenv("TF_XLA_FLAGS", raising=False)  # set by the tests that train in-process
    command = "run --data sales.csv --horizon 12 --models linear --seeds 1 --jobs 1"
    start_cli_process(
        command, lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (50_000,) * 2)
    ).communicate()
    (reason,) = read_scores(".").query("model == 'linear'")["reason"]
    assert "Cannot write to the compile cache" in reason


def test_concurrent_runs_leave_one_consistent_run_directory(cli):
    command = "run --data sales.csv --horizon 12 --models baselines --jobs 1 --seeds"
    for process in [start_cli_process(f"{command} {seeds}") for seeds in (5, 6)]:
        errors = process.communicate()[1]
        assert process.returncode == 0, errors

    seeds = json.loads(Path("results/sales/run.json").read_text())["seeds"]
    assert set(pd.read_parquet("results/sales/forecasts.parquet")["seed"]) == set(seeds)
    assert pd.read_csv("reports/sales/leaderboard.csv")["seeds"].max() == len(seeds)
    cli(f"{command} {len(seeds)} --out single")
    pd.testing.assert_frame_equal(read_scores("."), read_scores("single"))


def test_newer_format_version_is_rejected(cli):
    Path("results/later").mkdir(parents=True)
    Path("results/later/run.json").write_text('{"format_version": 99}')
    status, _, errors = cli("report results/later")
    assert status == 2
    assert "results/later has format version 99" in errors
