import shutil
from dataclasses import replace
from pathlib import Path

import pytest

import benchmarks
import forecasters
from benchmarks.model_loading.plugins import load_plugin_spec
from benchmarks.runner import cache_keys
from benchmarks.runner.cache_keys import compute_model_fingerprint
from forecasters.model_spec import PreprocessingConfig
from forecasters.registry import MODELS, ORACLE
from tests.helpers.data import make_monthly_frame

PACKAGE_DIRECTORY = Path(forecasters.__file__).parent
MODULE_PATHS = sorted(
    path.relative_to(PACKAGE_DIRECTORY) for path in PACKAGE_DIRECTORY.rglob("*.py")
)


def forecast_zero(history, horizon):
    return [0] * horizon


@pytest.fixture
def package_copy(tmp_path, monkeypatch):
    """A copy of `forecasters` that the cache keys hash instead of the original."""
    directory = tmp_path / "package_copy"
    shutil.copytree(PACKAGE_DIRECTORY, directory, ignore=shutil.ignore_patterns("__pycache__"))
    monkeypatch.setattr(cache_keys, "FORECASTERS_DIRECTORY", directory)
    return directory


def append_comment(file):
    file.write_bytes(file.read_bytes() + b"# edited\n")


@pytest.mark.parametrize("package", sorted({path.parent for path in MODULE_PATHS}), ids=str)
def test_editing_package_changes_fingerprints_of_dependent_models(package_copy, package):
    models = [MODELS["naive"], MODELS["theta"], MODELS["lstm"], load_plugin_spec(forecast_zero)]
    models += [MODELS["lightgbm"], ORACLE]
    match package.parts:
        case ("statistical", *_):
            expected = {"theta", "forecast_zero"}
        case ("neural", *_):
            expected = {"lstm", "forecast_zero"}
        case ("trees", *_):
            expected = {"lightgbm", "forecast_zero"}
        case ("synthetic", *_):
            expected = {"oracle"}
        case _:
            expected = {model.name for model in models}

    previous = {model.name: compute_model_fingerprint(model) for model in models}
    for path in (path for path in MODULE_PATHS if path.parent == package):
        append_comment(package_copy / path)
        current = {model.name: compute_model_fingerprint(model) for model in models}
        assert {name for name in current if current[name] != previous[name]} == expected, path
        previous = current


@pytest.mark.parametrize("name", MODELS)
def test_cache_key_covers_source_module(name):
    module_path = Path(*MODELS[name].source.location.split(".")).with_suffix(".py")
    assert PACKAGE_DIRECTORY.parent / module_path in cache_keys.list_source_files(MODELS[name])


def test_editing_package_retrains_only_dependent_models(package_copy, working_directory):
    def count_trained_fits():
        result = benchmarks.run(
            make_monthly_frame(), horizon=6, origins=1, models=["theta"], jobs=1
        )
        return result.run_directory.manifest.trained

    assert [count_trained_fits(), count_trained_fits()] == [3, 0]
    append_comment(package_copy / "statistical" / "theta.py")
    assert count_trained_fits() == 1


@pytest.mark.parametrize("package", ["adapters", "preprocessing", "neural"])
def test_missing_package_raises(package_copy, package):
    shutil.rmtree(package_copy / package)
    with pytest.raises(FileNotFoundError, match=f"{package} contains no Python files"):
        compute_model_fingerprint(MODELS["lstm"])


def test_fingerprint_ignores_name_and_group():
    relabeled = replace(MODELS["theta"], name="other", group="extra")
    assert compute_model_fingerprint(relabeled) == compute_model_fingerprint(MODELS["theta"])


def test_fingerprint_depends_on_preprocessing():
    unprocessed = replace(MODELS["theta"], preprocessing=PreprocessingConfig())
    assert compute_model_fingerprint(unprocessed) != compute_model_fingerprint(MODELS["theta"])
