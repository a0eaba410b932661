"""The entry point of `python -m benchmarks`."""

import gc
import sys

from benchmarks.cli.main import main

if __name__ == "__main__":
    # Garbage collection during library imports and at exit would take over a second.
    gc.set_threshold(50_000)
    exit_status = main()
    gc.freeze()
    sys.exit(exit_status)
