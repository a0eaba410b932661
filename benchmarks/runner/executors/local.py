"""A pool of local worker processes, which are reused between runs."""

import contextlib
import os
import pickle
import subprocess
import sys
import threading
from collections.abc import Iterator
from functools import partial

from loky import cpu_count

from benchmarks.runner.cache_keys import BENCHMARKS_DIRECTORY, hash_project_source
from benchmarks.runner.executors.base import ExecutorConfig
from benchmarks.runner.executors.worker_process import WORKER_ENVIRONMENT, WorkerRequest
from benchmarks.runner.fitting import Job
from benchmarks.store.fit_result import FitFailure, FitResult
from forecasters.cache import get_cache_directory

IDLE_TIMEOUT_SECONDS = 60  # an idle worker keeps its libraries imported for the next run
# On macOS, system libraries that TensorFlow and NumPy load may crash in a forked process.
START_METHOD = "fork" if sys.platform == "linux" else "spawn"


class LocalWorker:
    """A worker subprocess. Unlike `multiprocessing`, it does not re-import the caller's script."""

    def __init__(self, source_hash: str) -> None:
        self.source_hash = source_hash  # of the project code that the process imports
        program = (
            f"from benchmarks.runner.executors.worker_process import serve; serve({START_METHOD!r})"
        )
        environment = {
            "PYTHONPATH": _build_python_path(),
            "PYTHONHASHSEED": "0",
            "BENCHMARKS_CACHE": str(get_cache_directory()),
        }
        self.process = subprocess.Popen(
            # -P: a `random.py` in the working directory must not shadow the library.
            [sys.executable, "-P", "-c", program],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=os.environ | WORKER_ENVIRONMENT | environment,
            start_new_session=True,  # no SIGINT from Ctrl-C; the worker exits when stdin closes
        )
        self.idle_timer: threading.Timer | None = None
        self.pending_result_count = 0

    def run(self, job: Job, timeout: float | None) -> Iterator[FitResult]:
        return self.send_request(WorkerRequest.from_job(job, timeout))

    def send_request(self, request: WorkerRequest) -> Iterator[FitResult]:
        assert self.process.stdin is not None
        assert self.process.stdout is not None
        self.pending_result_count += request.fit_count
        with contextlib.suppress(OSError, ValueError):  # the read below reports an exited worker
            pickle.dump(request, self.process.stdin)
            self.process.stdin.flush()
        for _ in range(request.fit_count):
            try:
                result = pickle.load(self.process.stdout)
            except EOFError, pickle.UnpicklingError:
                result = FitFailure(f"the worker exited with status {self.process.wait()}")
            self.pending_result_count -= 1
            yield result

    def stop(self) -> None:
        self.process.kill()  # the job's process exits with its parent
        self.process.wait()


_idle_workers: list[LocalWorker] = []
_idle_lock = threading.Lock()


def create_local_executor(worker_count: int | None) -> ExecutorConfig:
    """Return an executor with one worker per CPU by default, within a container's CPU limit."""
    return ExecutorConfig(
        partial(acquire_worker, hash_project_source()), worker_count or cpu_count()
    )


@contextlib.contextmanager
def acquire_worker(source_hash: str) -> Iterator[LocalWorker]:
    """Yield an idle worker with the same `source_hash`, or a new one."""
    worker = _pop_idle_worker(source_hash) or LocalWorker(source_hash)
    try:
        yield worker
    finally:
        if worker.pending_result_count:
            # Unread results would be attributed to the next job, so terminate the worker.
            worker.stop()
        else:
            _release_worker(worker)


def _pop_idle_worker(source_hash: str) -> LocalWorker | None:
    with _idle_lock:
        for worker in _idle_workers:
            if worker.source_hash == source_hash and worker.process.poll() is None:
                _idle_workers.remove(worker)
                assert worker.idle_timer is not None
                worker.idle_timer.cancel()
                return worker
    return None


def _release_worker(worker: LocalWorker) -> None:
    def expire_worker() -> None:
        with _idle_lock:
            if worker in _idle_workers:
                _idle_workers.remove(worker)
                worker.stop()

    worker.idle_timer = threading.Timer(IDLE_TIMEOUT_SECONDS, expire_worker)
    worker.idle_timer.daemon = True
    worker.idle_timer.start()
    with _idle_lock:
        _idle_workers.append(worker)


def _build_python_path() -> str:
    """Return a PYTHONPATH that selects this copy of the project, even if it is not installed."""
    project_directory = str(BENCHMARKS_DIRECTORY.parent)
    return os.pathsep.join(filter(None, [project_directory, os.environ.get("PYTHONPATH")]))
