import os
import subprocess
import sys

import numpy as np

from forecasters.neural.training import runtime


def test_platform_hash_depends_on_cpu_features(monkeypatch):
    """This also fails if NumPy changes the private `__cpu_features__`."""
    feature = np.show_config(mode="dicts")["SIMD Extensions"]["baseline"][0]
    assert runtime.__cpu_features__[feature] is True
    original_hash = runtime.compute_platform_hash()
    assert runtime.COMPILE_CACHE_DIRECTORY.name == original_hash

    monkeypatch.setattr(runtime, "__cpu_features__", runtime.__cpu_features__ | {feature: False})

    assert runtime.compute_platform_hash() != original_hash


def test_compile_cache_path_keeps_backslashes(tmp_path):
    cache_directory = tmp_path / "back\\slash and space"
    environment = {name: value for name, value in os.environ.items() if name != "TF_XLA_FLAGS"}
    environment["BENCHMARKS_CACHE"] = str(cache_directory)
    script = (
        "import forecasters.neural.training.runtime, tensorflow as tf;"
        "tf.function(tf.square, jit_compile=True)(tf.ones(3))"
    )

    subprocess.run([sys.executable, "-c", script], env=environment, check=True)

    assert list(cache_directory.rglob("*.pb"))
