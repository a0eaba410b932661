import importlib
import pkgutil

import pytest

from forecasters.neural import architectures
from forecasters.neural.discovery import scan_architectures
from forecasters.registry import MODELS

BUILDER = "def build(past, future, spec):\n    'Summary.'\n"


def test_registry_matches_imported_builders():
    importlib.import_module("forecasters.neural.forecaster")  # configures Keras
    modules = pkgutil.walk_packages(architectures.__path__, f"{architectures.__name__}.")
    expected = {
        value.architecture_name: value
        for module in modules
        for value in vars(importlib.import_module(module.name)).values()
        if hasattr(value, "architecture_name")
    }
    assert {
        name: model.load_object() for name, model in MODELS.items() if model.is_network
    } == expected


@pytest.mark.parametrize(
    "decorators",
    ['@architecture("net", layers=2)', '@spec.architecture("net")', '@architecture("net")\n@other'],
)
def test_scan_finds_decorated_builder(tmp_path, decorators):
    (tmp_path / "family.py").write_text(f"{decorators}\n{BUILDER}")
    [(name, summary, source)] = scan_architectures(tmp_path)
    assert (name, summary) == ("net", "Summary.")
    assert str(source) == "forecasters.neural.architectures.family:build"


@pytest.mark.parametrize(
    "code",
    [
        f'@architecture(name="net")\n{BUILDER}',
        f"@architecture(NAME)\n{BUILDER}",
        f"@architecture\n{BUILDER}",
        f'from spec import architecture as declare\n@declare("net")\n{BUILDER}',
        'build = architecture("net")(other)',
    ],
    ids=["keyword", "variable", "no call", "alias", "no decorator"],
)
def test_scan_rejects_unsupported_declaration(tmp_path, code):
    (tmp_path / "family.py").write_text(code)
    with pytest.raises(ValueError, match=r"family\.py, line 1: unsupported use of `architecture`"):
        scan_architectures(tmp_path)


def test_scan_rejects_duplicate_name(tmp_path):
    for module in ("first", "second"):
        (tmp_path / f"{module}.py").write_text(f'@architecture("net")\n{BUILDER}')
    with pytest.raises(ValueError, match=r"'net' is declared by both .*first.* and .*second"):
        scan_architectures(tmp_path)


def test_scan_rejects_missing_directory(tmp_path):
    with pytest.raises(FileNotFoundError):
        scan_architectures(tmp_path / "missing")
