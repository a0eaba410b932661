"""A rerun keeps the tables of `results/NAME` only if scoring would write the same ones."""

import os
import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

import benchmarks
from benchmarks.experiment import run_writer, table_reuse
from benchmarks.store.forecast_cache import ForecastCache
from benchmarks.store.inventory import INVENTORY_FILE, hash_file
from benchmarks.store.schema import SCORED_FILES, SCORES_FILE, WEIGHTS_FILE
from tests.helpers.data import make_monthly_frame

FRAME = make_monthly_frame()
RUN_DIRECTORY = Path("results/sales")
CACHE = ForecastCache(Path("results/.store"))
OPTIONS = {"name": "sales", "seeds": 2, "jobs": 1, "quiet": True}
BACKTEST_OPTIONS = OPTIONS | {"horizon": 3, "origins": 3, "models": ["drift"]}
PLUGIN_CODE = """
from pathlib import Path

def predict_level(y, horizon, offset=0.0):
    return [float(Path("level.txt").read_text()) + offset] * horizon
"""
PLUGIN_MODELS = ["mine.py:predict_level"]


@pytest.fixture(autouse=True)
def plugin_files(working_directory):
    Path("mine.py").write_text(PLUGIN_CODE)
    Path("level.txt").write_text("150")


@pytest.fixture(autouse=True)
def skip_reports(monkeypatch):
    monkeypatch.setattr("benchmarks.experiment.ranked_run.write_reports", lambda *_: None)


def run_backtest(data=FRAME, **options):
    return benchmarks.run(data, **BACKTEST_OPTIONS | options)


def get_table_version():
    status = (RUN_DIRECTORY / SCORES_FILE).stat()
    return status.st_ino, status.st_mtime_ns


def is_scored_by(function=run_backtest, *arguments, **options):
    previous_version = get_table_version()
    function(*arguments, **options)
    return get_table_version() != previous_version


def hash_tables():
    return {name: hash_file(RUN_DIRECTORY / name) for name in SCORED_FILES}


def read_scores(model):
    return pd.read_csv(RUN_DIRECTORY / SCORES_FILE).set_index("model").loc[model]


def test_identical_rerun_keeps_tables_and_updates_manifest():
    models = ["drift", "theta", "weighted-ensemble"]
    first = run_backtest(models=models).run_directory.manifest
    expected_digests, expected_version = hash_tables(), get_table_version()
    for _ in range(2):
        second = run_backtest(FRAME.copy(), models=models).run_directory.manifest
        assert (hash_tables(), get_table_version()) == (expected_digests, expected_version)
        assert (second.tasks, second.models) == (first.tasks, first.models)
        assert (second.trained, second.reused) == (0, first.trained)
    assert any(model.fits for model in second.models)


def test_rerun_in_another_process_keeps_tables():
    FRAME.to_csv("sales.csv", index=False)
    command = "run --data sales.csv --horizon 3 --seeds 2 --models drift,weighted-ensemble"
    arguments = [sys.executable, "-m", "benchmarks", *command.split()]
    subprocess.run(arguments, check=True, env=os.environ | {"PYTHONHASHSEED": "1"})
    environment = os.environ | {"PYTHONHASHSEED": "2"}
    assert not is_scored_by(subprocess.run, arguments, check=True, env=environment)


@pytest.mark.parametrize(
    "options",
    [
        {"fresh": True},
        {"metric": "mae"},
        {"standardize": True},
        {"upper_bound": 150},
        {"models": ["drift", "moving-average"]},
        {"models": ["drift", "weighted-ensemble"]},
    ],
    ids=str,
)
def test_changed_option_is_scored_again(options):
    run_backtest()
    assert is_scored_by(**options)


def test_smaller_seed_count_is_scored_again():
    run_backtest(models=["noisy-naive"], seeds=3)
    run_backtest(models=["noisy-naive"], seeds=2)
    assert read_scores("noisy-naive")["seed"].tolist() == [0, 1]


def test_changed_actual_is_scored_again():
    run_backtest()
    previous_error = read_scores("drift")["me"]
    changed_frame = FRAME.copy()
    changed_frame.loc[len(FRAME) - 1, "sales"] += 9  # after the last origin, so in no cache key
    assert run_backtest(changed_frame).run_directory.manifest.trained == 0
    assert abs(read_scores("drift")["me"] - previous_error) == pytest.approx(1)


def test_renamed_series_is_scored_again():
    run_backtest(FRAME.assign(shop="north"), id="shop")
    result = run_backtest(FRAME.assign(shop="south"), id="shop")
    assert result.run_directory.manifest.trained == 0
    assert set(result.forecasts["id"]) == {"south"}


def test_plugin_variant_from_cache_is_scored_again():
    for level in (150, 160, 150):
        Path("level.txt").write_text(str(level))
        result = run_backtest(models=PLUGIN_MODELS)
        assert set(result.forecasts.query("model == 'predict_level'")["forecast"]) == {level}
    assert result.run_directory.manifest.trained == 0
    assert not is_scored_by(models=PLUGIN_MODELS)


def test_edited_plugin_is_scored_again():
    run_backtest(models=PLUGIN_MODELS)
    Path("mine.py").write_text(PLUGIN_CODE.replace("+ offset", "+ offset + 10"))
    forecasts = run_backtest(models=PLUGIN_MODELS).forecasts
    assert set(forecasts.query("model == 'predict_level'")["forecast"]) == {160}


def test_failed_fit_is_retried_and_its_new_result_is_scored():
    for content in ("first typo", "second typo"):
        Path("level.txt").write_text(content)
        run_backtest(models=PLUGIN_MODELS)
        assert content in read_scores("predict_level")["reason"]
    Path("level.txt").write_text("150")
    run_backtest(models=PLUGIN_MODELS)
    assert read_scores("predict_level")["status"] == "ok"


def test_forecast_replaced_under_the_same_key_is_scored_again():
    run_backtest()
    previous_mae = read_scores("drift")["mae"]
    for path in list(CACHE.directory.rglob("*.forecast")):
        backtest = CACHE.load(path.stem)
        CACHE.save(path.stem, replace(backtest, mean=backtest.mean + 100))
    run_backtest()
    assert read_scores("drift")["mae"] > previous_mae + 50


def test_tables_scored_while_cache_was_missing_are_not_kept(monkeypatch):
    run_backtest(name="other")
    write_tables = run_writer._write_tables

    def write_tables_without_cache(*arguments):
        CACHE.directory.rename("backup")
        return write_tables(*arguments)

    with monkeypatch.context() as patch:
        patch.setattr(run_writer, "_write_tables", write_tables_without_cache)
        run_backtest()
    assert read_scores("drift")["status"] == "failed"
    shutil.copytree("backup", CACHE.directory, dirs_exist_ok=True)
    run_backtest()
    assert read_scores("drift")["status"] == "ok"


def test_deleted_table_is_written_again():
    models = ["drift", "weighted-ensemble"]
    run_backtest(models=models)
    expected = hash_tables()
    for name in table_reuse.FINGERPRINTED_FILES:
        (RUN_DIRECTORY / name).unlink()
        run_backtest(models=models)
        assert hash_tables() == expected


def test_weights_of_a_removed_ensemble_are_deleted():
    run_backtest(models=["drift", "weighted-ensemble"])
    run_backtest()
    assert not (RUN_DIRECTORY / WEIGHTS_FILE).exists()


def test_edited_table_is_not_kept_even_without_inventory():
    FRAME.to_csv("sales.csv", index=False)
    run_backtest("sales.csv")
    path = RUN_DIRECTORY / SCORES_FILE
    expected = path.read_text()
    path.write_text(expected.replace("drift", "edited"))
    with pytest.raises(benchmarks.InputError, match=r"scores\.csv \(modified\)"):
        run_backtest("sales.csv")
    (RUN_DIRECTORY / INVENTORY_FILE).unlink()
    run_backtest("sales.csv")
    assert path.read_text() == expected


def test_directory_replaced_by_another_run_is_scored_again():
    expected = run_backtest().scores
    run_backtest(name="other", standardize=True)
    shutil.copytree("results/other", RUN_DIRECTORY, dirs_exist_ok=True)
    assert_frame_equal(run_backtest().scores, expected)


def test_changed_library_version_is_scored_again(monkeypatch):
    run_backtest()
    monkeypatch.setitem(table_reuse.LIBRARY_VERSIONS, "pyarrow", "0")
    assert is_scored_by()


def test_changed_source_is_scored_again(monkeypatch):
    run_backtest()
    monkeypatch.setattr(table_reuse, "hash_project_source", lambda: "edited")
    assert is_scored_by()


def test_tables_scored_by_outdated_imports_are_not_kept(monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(benchmarks, "IMPORT_TIME", 0)
        run_backtest()
    assert is_scored_by()


def test_external_forecasts_are_compared_by_value():
    table = pd.DataFrame({"cutoff": FRAME["month"].iloc[-4], "ds": FRAME["month"].iloc[-3:]})
    benchmarks.score(table.assign(mine=150.0), FRAME, **OPTIONS)
    assert not is_scored_by(benchmarks.score, table.assign(mine=150.0), FRAME, **OPTIONS)
    forecasts = benchmarks.score(table.assign(mine=160.0), FRAME, **OPTIONS).forecasts
    assert set(forecasts.query("model == 'mine'")["forecast"]) == {160}


def test_trials_are_written_even_if_they_select_the_same_settings():
    def run_trials(trial_count, offsets):
        settings = {"predict_level": {"offset": {"choices": offsets}}}
        run_backtest(models=PLUGIN_MODELS, settings=settings, trials=trial_count, metric="mae")

    run_trials(2, [0.0, 1000.0])
    assert not is_scored_by(run_trials, 3, [0.0, 1000.0, 2000.0])
    assert len(pd.read_csv(RUN_DIRECTORY / "trials.csv")) == 3
    Path("level.txt").write_text("-850")
    assert is_scored_by(run_trials, 2, [0.0, 1000.0])


def test_rerun_that_keeps_tables_archives_future_forecast():
    benchmarks.forecast(FRAME, **BACKTEST_OPTIONS, metric="mae")
    expected = (RUN_DIRECTORY / "future.csv").read_bytes()
    assert not is_scored_by(metric="mae")
    assert [path.read_bytes() for path in RUN_DIRECTORY.glob("future-*.csv")] == [expected]
    assert not (RUN_DIRECTORY / "future.csv").exists()
