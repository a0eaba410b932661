"""Start CLI subprocesses and wait for their state to change."""

import signal
import subprocess
import sys
import time

import pandas as pd
import psutil

WAIT_TIMEOUT_SECONDS = 60
POLL_INTERVAL_SECONDS = 0.02


def start_cli_process(command, preexec=lambda: None):
    def prepare_child():
        signal.signal(signal.SIGINT, signal.SIG_DFL)
        preexec()

    return subprocess.Popen(
        [sys.executable, "-m", "benchmarks", *command.split()],
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=prepare_child,
    )


def read_scores(output_directory):
    return pd.read_csv(f"{output_directory}/results/sales/scores.csv").drop(columns="seconds")


def wait_until(condition):
    deadline = time.monotonic() + WAIT_TIMEOUT_SECONDS
    while not condition():
        assert time.monotonic() < deadline, "Timed out waiting for the condition."
        time.sleep(POLL_INTERVAL_SECONDS)


def has_exited(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True
