"""Configure TensorFlow for small networks on one core. Import this before TensorFlow or Keras."""

import hashlib
import os
import platform
from importlib.metadata import version
from pathlib import Path

from numpy._core._multiarray_umath import __cpu_features__  # type: ignore[import-not-found]

from forecasters.cache import get_cache_directory

# These cut compile times by over half. Loops over long sequences run slower; most steps do not.
XLA_FLAGS = (
    "--xla_backend_extra_options="
    "xla_cpu_disable_loop_unrolling=true,xla_cpu_disable_new_fusion_emitters=true",
    "--xla_llvm_disable_expensive_passes=true",
    "--xla_cpu_parallel_codegen_split_count=1",
)
DEFAULT_ENVIRONMENT = {
    "XLA_FLAGS": " ".join(XLA_FLAGS),
    "TF_CPP_MIN_LOG_LEVEL": "3",
    "TF_ENABLE_ONEDNN_OPTS": "0",
    "TF_NUM_INTEROP_THREADS": "1",
    "TF_NUM_INTRAOP_THREADS": "1",
    "CUDA_VISIBLE_DEVICES": "-1",
}


def compute_platform_hash() -> str:
    """Hash the CPU features, the TensorFlow version and XLA's flags.

    XLA's cache keys include none of them, and code that was compiled for another CPU can crash.
    """
    cpu = (platform.machine(), sorted(__cpu_features__.items()))
    description = (cpu, version("tensorflow"), XLA_FLAGS)
    return hashlib.sha256(repr(description).encode()).hexdigest()[:16]


def _configure_environment() -> None:
    os.environ["KERAS_BACKEND"] = "tensorflow"
    for name, value in DEFAULT_ENVIRONMENT.items():
        os.environ.setdefault(name, value)


def _enable_compile_cache(directory: Path) -> None:
    try:
        directory.mkdir(parents=True, exist_ok=True)
    except OSError:
        return  # the cache is optional: without it, every run compiles
    # Between double quotes, XLA's flag parser reads a backslash as an escape character.
    escaped_path = str(directory).replace("\\", "\\\\").replace('"', '\\"')
    os.environ.setdefault("TF_XLA_FLAGS", f'--tf_xla_persistent_cache_directory="{escaped_path}"')


COMPILE_CACHE_DIRECTORY = get_cache_directory() / "xla" / compute_platform_hash()

_configure_environment()
_enable_compile_cache(COMPILE_CACHE_DIRECTORY)
