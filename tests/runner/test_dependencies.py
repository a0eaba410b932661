"""A plug-in's cached forecast is reused if and only if its dependencies are unchanged."""

import os
import py_compile
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path
from textwrap import dedent, indent

import h5py
import pandas as pd
import pytest

from benchmarks.api.options import build_suite
from benchmarks.experiment.evaluation import TaskEvaluation
from benchmarks.model_loading.resolution import resolve_models
from benchmarks.runner.dependencies import state as dependency_state
from benchmarks.runner.execution import execute_plans
from benchmarks.store.fit_result import BacktestForecasts
from benchmarks.store.forecast_cache import ForecastCache
from tests.helpers.data import make_backtest_task, make_monthly_frame

pytestmark = pytest.mark.usefixtures("working_directory")
TRAINED, REUSED = True, False


def write_file(path, content):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text(str(content))


def write_plugin(body, header="", path="mine.py"):
    """Write a stochastic model that forecasts the `value` which `body` assigns."""
    function = f"def model(history, horizon, seed, setting=None):\n{indent(dedent(body), '    ')}"
    imports = "import importlib, os, sys\nfrom pathlib import Path"
    write_file(path, f"{imports}\n{dedent(header)}\n{function}\n    return [value] * horizon\n")


def run_plugin(source="mine.py:model", seeds=2, **settings):
    """Return the value that every seed forecast, and whether any seed was trained."""
    options = {"seeds": seeds, "jobs": 1, "settings": {"own": {"model": source, **settings}}}
    suite = build_suite(make_monthly_frame(), None, options | {"name": "sample", "models": ["own"]})
    (task_config,) = suite.tasks.values()
    suite = suite.model_copy(update={"tasks": {"sample": task_config}})
    task = make_backtest_task(make_monthly_frame(), horizon=6, origins=1)
    evaluation = TaskEvaluation.from_task(task, resolve_models(suite), suite, calibrate=False)
    plan = evaluation.model_plans["own"]
    Path("results").mkdir(exist_ok=True)
    execution = execute_plans([plan], ForecastCache(Path("results/.store")), suite, quiet=True)
    fit_results = [execution.load_result(fits) for fits in plan.fits.values()]
    assert all(isinstance(result, BacktestForecasts) for result in fit_results), fit_results[
        0
    ].reason
    (value,) = {result.mean.max() for result in fit_results}
    return value, execution.trained_count > 0


def write_module(value):
    write_file("parts/helper.py", f"VALUE = {value}")


def write_text(value):
    write_file("value.txt", value)


def write_hdf5(value):
    with h5py.File("weights.h5", "w") as file:
        file["value"] = value


def write_parquet(value):
    Path("table").mkdir(exist_ok=True)
    pd.DataFrame({"value": [value]}).to_parquet("table/part.parquet")


def write_database(value):
    Path("values.db").unlink(missing_ok=True)
    with closing(sqlite3.connect("values.db")) as connection:
        connection.execute(f"pragma user_version = {value}")


def write_directory(value):
    shutil.rmtree("members", ignore_errors=True)
    for index in range(value):
        write_file(f"members/{index}.txt", "")


def write_optional_file(value, path="optional.txt"):
    Path(path).unlink(missing_ok=True)
    if value == 2:
        write_file(path, "")


DEPENDENCIES = {
    "import_module": (write_module, "", "value = importlib.import_module('parts.helper').VALUE"),
    "run_path": (
        write_module,
        "import runpy",
        "value = runpy.run_path('parts/helper.py')['VALUE']",
    ),
    "open in fit": (write_text, "", "value = int(open('value.txt').read())"),
    "open for update": (write_text, "", "value = int(open('value.txt', 'r+').read())"),
    "open at import": (
        write_text,
        "VALUE = int(Path(__file__).with_name('value.txt').read_text())",
        "value = VALUE",
    ),
    "cached across seeds": (
        write_text,
        "import functools\nload = functools.cache(lambda: int(Path('value.txt').read_text()))",
        "value = load()",
    ),
    "subprocess": (
        write_text,
        "import subprocess",
        "value = int(subprocess.check_output(['cat', 'value.txt']))",
    ),
    "hdf5": (write_hdf5, "import h5py", "value = h5py.File('weights.h5')['value'][()]"),
    "arrow file": (
        write_parquet,
        "import pyarrow as pa, pyarrow.parquet as pq",
        "value = pq.read_table(pa.memory_map('table/part.parquet'))['value'][0].as_py()",
    ),
    "arrow directory": (
        write_parquet,
        "import pyarrow.parquet as pq",
        "value = pq.read_table('table')['value'][0].as_py()",
    ),
    "sqlite": (
        write_database,
        "import sqlite3",
        "(value,) = sqlite3.connect('values.db').execute('pragma user_version').fetchone()",
    ),
    "listing": (write_directory, "", "value = len(list(Path('members').glob('*.txt')))"),
    "existence": (write_optional_file, "", "value = 2 if Path('optional.txt').exists() else 1"),
    "failed import": (
        lambda value: write_optional_file(value, "optional.py"),
        "try:\n    import optional\n    VALUE = 2\nexcept ImportError:\n    VALUE = 1",
        "value = VALUE",
    ),
}


@pytest.mark.parametrize("kind", DEPENDENCIES)
def test_changed_dependency_retrains_and_reverted_dependency_reuses(kind):
    write_dependency, header, body = DEPENDENCIES[kind]
    write_plugin(body, header)
    write_dependency(1)
    assert run_plugin() == (1, TRAINED)
    write_file("unrelated.py", "")
    assert run_plugin() == (1, REUSED)
    write_dependency(2)
    assert run_plugin() == (2, TRAINED)
    write_dependency(1)
    assert run_plugin() == (1, REUSED)


OUTPUTS = {
    "log": "import logging; logging.basicConfig(filename='fit.log'); logging.error(os.getpid())",
    "temporary file": """
        import tempfile
        with tempfile.TemporaryDirectory() as directory:
            Path(directory, 'temporary').write_text(str(os.getpid()))
            Path(directory, 'temporary').read_text()""",
    "counter": """
        counter = Path('counter.txt')
        counter.write_text(counter.read_text() + 'x' if counter.exists() else 'x')""",
    "numbered checkpoints": """
        os.makedirs('checkpoints', exist_ok=True)
        Path('checkpoints', str(len(os.listdir('checkpoints')))).touch()""",
    "native checkpoint": """
        import h5py
        with h5py.File('checkpoint.h5', 'w') as file:
            file['state'] = [os.getpid(), seed]""",
}


@pytest.mark.parametrize("kind", OUTPUTS)
def test_files_written_by_fit_do_not_retrain(kind):
    write_plugin(f"{dedent(OUTPUTS[kind])}\nvalue = 1")
    assert run_plugin() == (1, TRAINED)
    assert run_plugin() == (1, REUSED)
    assert run_plugin(seeds=3) == (1, TRAINED)
    assert run_plugin(seeds=3) == (1, REUSED)


def test_edit_of_default_configuration_written_by_fit_retrains():
    write_plugin("""
        if not os.path.exists('value.txt'):
            Path('value.txt').write_text('1')
        value = int(Path('value.txt').read_text())""")
    assert [run_plugin(), run_plugin()] == [(1, TRAINED), (1, REUSED)]
    write_text(2)
    assert run_plugin() == (2, TRAINED)


def test_file_named_in_settings_is_dependency():
    write_plugin("value = int(os.popen('cat ' + setting[0]).read())")
    for value in (1, 2):
        write_text(value)
        assert run_plugin(setting=["value.txt"]) == (value, TRAINED)


def test_stale_bytecode_is_neither_used_nor_deleted():
    write_plugin("from parts.helper import VALUE as value")
    write_module(1)
    bytecode_file = Path(py_compile.compile("parts/helper.py"))
    status = Path("parts/helper.py").stat()
    write_module(2)
    os.utime("parts/helper.py", ns=(status.st_atime_ns, status.st_mtime_ns))
    assert run_plugin() == (2, TRAINED)
    assert bytecode_file.exists()


@pytest.mark.parametrize(
    ("installed_file", "expected"), [("lib/__init__.py", REUSED), ("lib.pth", TRAINED)]
)
def test_distribution_counts_by_version_unless_editable(monkeypatch, installed_file, expected):
    write_file("site/lib/__init__.py", "VALUE = 1")
    write_file("site/lib-1.dist-info/METADATA", "Name: lib\nVersion: 1\n")
    write_file("site/lib-1.dist-info/RECORD", f"{installed_file},,\n")
    monkeypatch.syspath_prepend("site")
    write_plugin("from lib import VALUE as value")
    run_plugin()
    write_file("site/lib/__init__.py", "VALUE = 1  # edited")
    assert run_plugin() == (1, expected)
    write_file("site/lib-1.dist-info/METADATA", "Name: lib\nVersion: 2\n")
    assert run_plugin() == (1, not expected)


def test_identical_plugins_with_different_imports_share_no_forecast(monkeypatch):
    for value in (1, 2):
        write_plugin("from package.helper import value", path=f"{value}/package/mine.py")
        write_file(f"{value}/package/__init__.py", "")
        write_file(f"{value}/package/helper.py", f"value = {value}")
        monkeypatch.syspath_prepend(Path(str(value)).resolve())
        assert run_plugin("package.mine:model") == (value, TRAINED)


def test_function_passed_as_object_has_dependencies():
    def model(history, horizon):
        return [int(Path("value.txt").read_text())] * horizon

    for value, expected in [(1, TRAINED), (1, REUSED), (2, TRAINED)]:
        write_text(value)
        assert run_plugin(model) == (value, expected)


def test_corrupt_record_retrains():
    write_plugin("value = 1")
    run_plugin()
    for file in Path("results").rglob("*.json"):
        file.write_text("[[], []]")
    assert [run_plugin(), run_plugin()] == [(1, TRAINED), (1, REUSED)]


def test_large_file_is_hashed_once_until_it_changes(monkeypatch):
    monkeypatch.setattr(dependency_state, "MIN_CACHED_FILE_BYTES", 0)
    monkeypatch.setattr(dependency_state, "TIMESTAMP_RESOLUTION_SECONDS", 0)
    write_text(1)
    digest = dependency_state.hash_file(Path("value.txt"))
    monkeypatch.setattr(dependency_state, "_hash_content", lambda file: "recomputed")
    assert dependency_state.hash_file(Path("value.txt")) == digest
    os.utime("value.txt", (0, 0))
    assert dependency_state.hash_file(Path("value.txt")) == "recomputed"
