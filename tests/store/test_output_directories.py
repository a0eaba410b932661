"""Commands replace only their own files, and a result keeps its own data."""

import errno
import pickle
import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pandas as pd
import psutil
import pytest

import benchmarks
from benchmarks.store.atomic_write import check_replaceable, stage_directory
from benchmarks.store.inventory import INVENTORY_FILE, read_inventory
from benchmarks.store.schema import REPORT_FILES, RUN_FILES
from tests.helpers.data import make_monthly_frame

REPOSITORY = Path(__file__).parents[2]
OPTIONS = {"horizon": 6, "models": [], "jobs": 1, "quiet": True}
RUN = "run --data sales.csv --horizon 6 --models naive --jobs 1"
FORECAST = RUN.replace("run", "forecast")
SCORE = "score cv.csv --data sales.csv --name sales --seeds 1 --jobs 1"


@pytest.fixture(autouse=True)
def input_files(working_directory):
    make_monthly_frame().to_csv("sales.csv", index=False)
    Path("cv.csv").write_text("ds,cutoff,Guess\n2019-12-01,2019-11-01,150\n")


def write_file(name, text="the user's text"):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_text(text)
    return Path(name)


def read_files(directory):
    return {path: path.read_bytes() for path in Path(directory).rglob("[!.]*") if path.is_file()}


@pytest.mark.parametrize("command", [RUN, FORECAST, SCORE])
@pytest.mark.parametrize(
    "name",
    [
        "reports/sales/README.md",
        "reports/sales/figures",
        "reports/sales/figures/task1-ranking.svg",
        "results/sales/scores.csv",
        "results/sales/run.json",
        "results/sales/scores.csv/notes.txt",
        "results/sales",
    ],
)
def test_conflicting_user_file_exits_2_before_training(cli, command, name):
    write_file(name)
    expected = read_files(".")
    status, _, errors = cli(command)
    assert (status, errors.count("\n")) == (2, 1)
    assert "--name" in errors
    assert "--out" in errors
    assert read_files(".") == expected


def test_user_files_with_other_names_survive(cli):
    names = ["reports/sales/figures/deck.svg", "results/sales/data.txt", "results/sales/future.csv"]
    paths = list(map(write_file, names))
    assert cli(RUN)[0] == cli(RUN)[0] == cli("report results/sales")[0] == 0
    assert [path.read_text() for path in paths] == ["the user's text"] * 3
    with pytest.raises(benchmarks.InputError, match=r"data\.txt"):
        benchmarks.run(make_monthly_frame(), name="sales", **OPTIONS)
    assert cli(FORECAST)[0] == 2
    assert [path.read_text() for path in paths] == ["the user's text"] * 3


@pytest.mark.parametrize("has_inventory", [True, False])
def test_edited_readme_is_not_replaced_until_deleted(cli, has_inventory):
    cli(RUN)
    readme = Path("reports/sales/README.md")
    readme.write_text(expected := readme.read_text() + "\nOur conclusion.\n")
    if not has_inventory:
        (readme.parent / INVENTORY_FILE).unlink()
    for command in (RUN, "report results/sales"):
        status, _, errors = cli(command)
        assert (status, "README.md" in errors, "index.html" in errors) == (2, True, False)
    assert readme.read_text() == expected
    readme.unlink()
    assert cli("report results/sales")[0] == 0


def test_symlinked_directory_is_followed_and_symlinked_file_is_rejected(cli, working_directory):
    Path("results").mkdir()
    Path("disk").mkdir()
    Path("results/sales").symlink_to(working_directory / "disk")
    assert cli(RUN)[0] == 0
    Path("disk/scores.csv").rename("moved.csv")
    Path("disk/scores.csv").symlink_to(working_directory / "moved.csv")
    assert cli(RUN)[0] == 2
    assert Path("disk/scores.csv").is_symlink()


@pytest.mark.parametrize(
    "pattern", ["reports/published/*/", "results/published/*/", "tests/fixtures/*/results/*/"]
)
def test_every_committed_output_file_is_replaceable(pattern):
    directories = list(REPOSITORY.glob(pattern))
    assert directories
    for directory in directories:
        expected = {path.relative_to(directory).as_posix() for path in read_files(directory)}
        assert read_inventory(directory).keys() >= expected


def test_preflight_check_covers_every_written_file():
    options = {"models": ["noisy-naive", "weighted-ensemble"], "seeds": 2, "trials": 1}
    result = benchmarks.run("sales.csv", **OPTIONS | options)
    assert read_inventory(result.run_directory.path).keys() == set(RUN_FILES)
    assert read_inventory(result.report_directory).keys() <= set(REPORT_FILES)


@pytest.mark.parametrize("completed_renames", range(5))
@pytest.mark.parametrize("previous_versions", [[], ["old"]])
def test_interrupted_commit_stays_replaceable(monkeypatch, completed_renames, previous_versions):
    directory, names = Path("output"), ["a", "b", "marker"]

    def commit_version(text):
        with stage_directory(directory, marker="marker") as staging:
            for name in names:
                (staging / name).write_text(text)

    def replace_until_interrupted(path, target):
        if next(remaining_renames, None) is None:
            raise KeyboardInterrupt
        path.rename(target)

    for version in previous_versions:
        commit_version(version)
    remaining_renames = iter(range(completed_renames))
    with monkeypatch.context() as patch:
        patch.setattr(Path, "replace", replace_until_interrupted)
        with pytest.raises(KeyboardInterrupt):
            commit_version("interrupted")
    if (directory / "marker").exists():
        assert len(set(read_files(directory).values())) == 1
    check_replaceable(directory, names)
    commit_version("new")
    assert list(read_files(directory).values()) == [b"new"] * 3


@pytest.mark.parametrize("max_buffered_bytes", [0, 10**9])
def test_result_keeps_its_data_after_another_run(monkeypatch, max_buffered_bytes):
    monkeypatch.setattr("benchmarks.store.snapshot.MAX_BUFFERED_BYTES", max_buffered_bytes)
    first = benchmarks.run(make_monthly_frame(seed=0), **OPTIONS)
    expected = pd.read_parquet("results/data/forecasts.parquet")
    second = benchmarks.run(make_monthly_frame(seed=1), **OPTIONS)
    assert not second.forecasts.equals(expected)
    shutil.rmtree("results")
    for result in (first, first, pickle.loads(pickle.dumps(first))):
        pd.testing.assert_frame_equal(result.forecasts, expected)


def test_result_raises_if_open_file_is_overwritten_in_place(monkeypatch):
    monkeypatch.setattr("benchmarks.store.snapshot.MAX_BUFFERED_BYTES", 0)
    result = benchmarks.run(make_monthly_frame(), **OPTIONS)
    result.forecasts.head(1).to_parquet("results/data/forecasts.parquet")
    with pytest.raises(benchmarks.InputError, match="overwritten"):
        result.run_directory.read_forecasts()


def test_concurrent_runs_return_their_own_data():
    frames = [make_monthly_frame(seed=seed) for seed in range(3)]
    with ThreadPoolExecutor() as executor:
        results = list(executor.map(lambda frame: benchmarks.run(frame, **OPTIONS), frames))
    for frame, result in zip(frames, results, strict=True):
        assert result.forecasts["actual"].iloc[-1] == frame["sales"].iloc[-1]


def test_user_future_table_stops_forecast_before_training(cli):
    write_file("results/sales/future.csv")
    expected = read_files(".")
    assert cli(FORECAST)[0] == 2
    assert read_files(".") == expected


def test_small_result_holds_no_file_descriptor(working_directory):
    result = benchmarks.run(make_monthly_frame(), **OPTIONS)
    assert not result.forecasts.empty
    assert not [
        file for file in psutil.Process().open_files() if str(working_directory) in file.path
    ]


@pytest.mark.parametrize("command", [RUN, SCORE])
def test_new_run_archives_format_1_forecast(cli, command):
    shutil.copytree(REPOSITORY / "tests/fixtures/format-1/results", "results")
    expected = [Path(f"results/sales/future.{suffix}").read_bytes() for suffix in ("csv", "png")]
    assert cli(command)[0] == 0
    archives = sorted(Path("results/sales").glob("future*"))
    assert [path.read_bytes() for path in archives] == expected
    assert all(path.name.startswith("future-") for path in archives)


def test_forecast_archives_edited_table_and_no_duplicate():
    table = benchmarks.forecast("sales.csv", **OPTIONS).file
    assert benchmarks.forecast("sales.csv", **OPTIONS).archived_file is None
    assert not list(table.parent.glob("future-*"))
    table.write_text("overridden")
    assert benchmarks.forecast("sales.csv", **OPTIONS).archived_file.read_text() == "overridden"


def test_dataframe_copy_is_deleted_unless_it_is_the_input():
    benchmarks.run(make_monthly_frame(), name="sales", **OPTIONS)
    benchmarks.run(suite="results/sales/suite.toml", jobs=1)
    assert Path("results/sales/data.txt").exists()
    benchmarks.run("sales.csv", **OPTIONS)
    assert not Path("results/sales/data.txt").exists()


def test_crlf_line_endings_are_not_a_modification():
    """Git may convert the line endings of published results on checkout."""
    result = benchmarks.run("sales.csv", **OPTIONS)
    for path in (*result.run_directory.path.iterdir(), *result.report_directory.iterdir()):
        if path.is_file() and path.suffix != ".parquet":
            path.write_bytes(path.read_bytes().replace(b"\n", b"\r\n"))

    benchmarks.run("sales.csv", **OPTIONS)

    assert b"\r" not in (result.report_directory / "README.md").read_bytes()


def test_error_in_parquet_writer_thread_keeps_previous_run(cli, monkeypatch):
    def raise_disk_full(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    command = "run --data sales.csv --horizon 6 --models drift"
    cli(command)
    expected = Path("results/sales/forecasts.parquet").read_bytes()
    monkeypatch.setattr("pyarrow.parquet.ParquetWriter.write_table", raise_disk_full)
    status, _, errors = cli(f"{command} --fresh")
    assert status == 2
    assert "No space left on device" in errors
    assert Path("results/sales/forecasts.parquet").read_bytes() == expected
