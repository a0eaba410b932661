import os
import tempfile

import pytest
from hypothesis import settings

# Set before NumPy is imported: one thread, as in a worker, and a temporary cache directory.
os.environ.update(dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"], "1"))
CACHE_DIRECTORY = tempfile.TemporaryDirectory(
    prefix="benchmarks-cache-", ignore_cleanup_errors=True
)
os.environ["BENCHMARKS_CACHE"] = CACHE_DIRECTORY.name
os.environ.pop("TF_XLA_FLAGS", None)  # an xdist worker would inherit the controller's compile cache

settings.register_profile("quick", derandomize=True, max_examples=40, deadline=None, database=None)
settings.load_profile("quick")


@pytest.fixture
def working_directory(tmp_path, monkeypatch):
    """Change to an empty working directory."""
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.fixture
def cli(working_directory, capsys):
    """Return a function that runs a command in-process and returns (status, stdout, stderr)."""
    import shlex

    from benchmarks.cli.main import main

    def run_command(command):
        status = main(shlex.split(command))
        return status, *capsys.readouterr()

    return run_command
