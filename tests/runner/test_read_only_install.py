import os
import subprocess
import sys

from forecasters import cache


def test_dtw_runs_without_writable_numba_cache():
    program = (
        "import numpy as np; from benchmarks.scoring.dtw import compute_dtw_distances\n"
        "print(compute_dtw_distances(np.zeros((1, 4)), np.ones((1, 4)))[0])"
    )
    # This locator finds no directory while NUMBA_CACHE_DIR is empty.
    variables = {"NUMBA_CACHE_LOCATOR_CLASSES": "UserProvidedCacheLocator", "NUMBA_CACHE_DIR": ""}
    output = subprocess.check_output([sys.executable, "-c", program], env=os.environ | variables)
    assert float(output) == 2


def test_cache_is_temporary_without_home_directory(monkeypatch):
    def raise_key_error(user_id):
        raise KeyError(user_id)

    for name in ("BENCHMARKS_CACHE", "XDG_CACHE_HOME", "HOME"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setattr("pwd.getpwuid", raise_key_error)
    assert cache.get_cache_directory().is_dir()
    assert cache.get_cache_directory() == cache.get_cache_directory()
