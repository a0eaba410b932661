"""Set up and monitor the processes that are timed."""

import gc
import os
import shlex
import subprocess
import sys
from importlib import import_module

import psutil

POLL_INTERVAL_SECONDS = 0.25


def initialize_process(modules):
    """Pin this process to one core, and import `modules`."""
    if hasattr(os, "sched_setaffinity"):
        os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
    for module in modules:
        import_module(module)
    gc.freeze()  # as a worker does


def measure_peak_megabytes(command, working_directory):
    """Run a CLI `command`, and return the peak resident memory of any one of its processes."""
    arguments = [sys.executable, "-m", "benchmarks", *shlex.split(command)]
    peak_bytes = 0
    with subprocess.Popen(arguments, cwd=working_directory, stdout=subprocess.DEVNULL) as child:
        while child.returncode is None:
            try:
                root = psutil.Process(child.pid)
                for process in (root, *root.children(recursive=True)):
                    peak_bytes = max(peak_bytes, process.memory_info().rss)
                child.wait(POLL_INTERVAL_SECONDS)
            except psutil.NoSuchProcess, subprocess.TimeoutExpired:
                continue
    assert child.returncode == 0
    return peak_bytes / 1e6
