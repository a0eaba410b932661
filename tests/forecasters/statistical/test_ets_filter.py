import os
import subprocess
import sys


def test_kernel_compiles_at_import_without_writable_numba_cache():
    program = (
        "from forecasters.statistical.ets_filter import run_batch_filter\n"
        "print(len(run_batch_filter.signatures))"
    )
    # This locator finds no directory while NUMBA_CACHE_DIR is empty.
    variables = {"NUMBA_CACHE_LOCATOR_CLASSES": "UserProvidedCacheLocator", "NUMBA_CACHE_DIR": ""}
    output = subprocess.check_output([sys.executable, "-c", program], env=os.environ | variables)
    assert int(output) == 1
