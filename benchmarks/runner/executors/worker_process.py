"""The worker process, which preloads slow libraries and forks a new process for each job.

A timeout or crash therefore fails only one fit, and no job inherits another's state or memory.
Where `fork` is unsafe, each job's process is spawned and imports its own libraries.
"""

import contextlib
import gc
import importlib
import math
import multiprocessing
import os
import pickle
import signal
import sys
import threading
import time
import warnings
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from multiprocessing.connection import Connection
from multiprocessing.process import BaseProcess
from pathlib import Path
from queue import SimpleQueue
from typing import BinaryIO, Self

import cloudpickle

from benchmarks.errors import format_exception
from benchmarks.model_loading.libraries import bypass_local_bytecode
from benchmarks.runner.dependencies.tracing import DependencyTracer
from benchmarks.runner.executors.file_mirror import relocate_job
from benchmarks.runner.fitting import Job, run_job
from benchmarks.store.fit_result import FitFailure, FitResult

THREAD_LIMITS = dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"], "1")
# Otherwise glibc unmaps each large batch, and the next allocation page-faults again.
MALLOC_THRESHOLDS = dict.fromkeys(["MALLOC_MMAP_THRESHOLD_", "MALLOC_TRIM_THRESHOLD_"], str(10**9))
WORKER_ENVIRONMENT = THREAD_LIMITS | MALLOC_THRESHOLDS
POLL_INTERVAL_SECONDS = 0.1


@dataclass(frozen=True)
class WorkerRequest:
    pickled_job: bytes  # may contain plug-in code, so only the job's process unpickles it
    fit_count: int
    preload_modules: tuple[str, ...]
    timeout: float | None
    is_plugin: bool
    working_directory: Path = field(default_factory=Path.cwd)
    import_path: list[str] = field(default_factory=lambda: list(sys.path))
    environment: dict[str, str] = field(default_factory=lambda: os.environ | WORKER_ENVIRONMENT)
    mirror_root: Path | None = None  # on a cluster, the directory that holds the client's files

    @classmethod
    def from_job(cls, job: Job, timeout: float | None) -> Self:
        model = job.model
        return cls(
            cloudpickle.dumps(job), len(job.fits), model.preload_modules, timeout, model.is_plugin
        )


def serve(start_method: str) -> None:
    """Read requests from stdin, and write one result per fit to stdout."""
    request_stream, result_stream = _detach_standard_streams()
    if start_method == "fork":
        _silence_libraries()
    requests: SimpleQueue[WorkerRequest] = SimpleQueue()
    threading.Thread(target=_read_requests, args=(request_stream, requests), daemon=True).start()
    while True:
        for result in _handle_request(requests.get(), start_method):
            pickle.dump(result, result_stream)
            result_stream.flush()


def _detach_standard_streams() -> tuple[BinaryIO, BinaryIO]:
    """Return private copies of stdin and stdout, and redirect them to null and stderr."""
    request_stream, result_stream = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    return request_stream, result_stream


def _silence_libraries() -> None:
    """Discard warnings and native output, such as TensorFlow's logs. `print` still works."""
    warnings.simplefilter("ignore")
    sys.stdout = sys.stderr = os.fdopen(os.dup(2), "w", buffering=1, errors="replace")
    null_descriptor = os.open(os.devnull, os.O_WRONLY)
    for descriptor in (1, 2):
        os.dup2(null_descriptor, descriptor)


def _read_requests(request_stream: BinaryIO, requests: SimpleQueue[WorkerRequest]) -> None:
    try:
        while True:
            requests.put(pickle.load(request_stream))
    finally:
        os._exit(0)  # the parent closed the pipe or was killed


def _handle_request(request: WorkerRequest, start_method: str) -> Iterator[FitResult]:
    if start_method == "fork":
        try:
            _preload_modules(request.preload_modules)
        except Exception as error:
            yield from [FitFailure(format_exception(error))] * request.fit_count
            return
    gc.freeze()  # otherwise a collection in the fork would copy all of TensorFlow's objects
    completed_count = 0
    while completed_count < request.fit_count:
        for result in _run_in_subprocess(request, completed_count, start_method):
            completed_count += 1
            yield result


def _preload_modules(module_names: tuple[str, ...]) -> None:
    gc.disable()  # collections would take a tenth of TensorFlow's import
    try:
        for module_name in module_names:
            importlib.import_module(module_name)
    finally:
        gc.enable()


def _run_in_subprocess(
    request: WorkerRequest, start_index: int, start_method: str
) -> Iterator[FitResult]:
    """Yield results from `start_index` up to the first fit that times out or crashes."""
    context = multiprocessing.get_context(start_method)
    receiver, sender = context.Pipe(duplex=False)
    arguments = (request, start_index, sender, start_method)
    process = context.Process(target=_run_job_process, args=arguments)  # type: ignore[attr-defined]
    process.start()
    sender.close()
    try:
        for _ in range(start_index, request.fit_count):
            if not _wait_for_result(receiver, process, request.timeout):
                yield FitFailure(
                    f"the fit took longer than --timeout ({request.timeout:g} seconds)"
                )
                return
            yield receiver.recv()
    except EOFError, OSError:
        process.join()
        yield FitFailure(_describe_exit_code(process.exitcode))
    finally:
        _kill_process_group(process.pid)
        process.kill()
        process.join()
        receiver.close()


def _wait_for_result(receiver: Connection, process: BaseProcess, timeout: float | None) -> bool:
    """Return whether a result arrived within `timeout`. Raise `EOFError` if `process` exited.

    The process is polled because its children may keep the pipe open after a crash.
    """
    deadline = time.monotonic() + (timeout or math.inf)
    while time.monotonic() < deadline:
        was_alive = process.is_alive()
        if receiver.poll(POLL_INTERVAL_SECONDS):
            return True
        if not was_alive:
            raise EOFError
    return False


def _kill_process_group(group_id: int) -> None:
    """Kill a job's process and all processes that its model started."""
    with contextlib.suppress(AttributeError, OSError):  # unsupported, or already exited
        os.killpg(group_id, signal.SIGKILL)


def _run_job_process(
    request: WorkerRequest, start_index: int, sender: Connection, start_method: str
) -> None:
    if start_method == "spawn":
        _silence_libraries()
    if hasattr(os, "setpgid"):
        os.setpgid(0, 0)
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    os.chdir(request.working_directory)
    sys.path[:] = request.import_path
    os.environ.update(request.environment)
    run_fits = _run_traced_job if request.is_plugin else _run_untraced_job
    for result in run_fits(request, start_index):
        sender.send(result)


def _run_untraced_job(request: WorkerRequest, start_index: int) -> Iterator[FitResult]:
    return run_job(pickle.loads(request.pickled_job), start_index)


def _run_traced_job(request: WorkerRequest, start_index: int) -> Iterator[FitResult]:
    """Yield each result with the dependencies recorded since the plug-in's import."""
    tracer = DependencyTracer()
    tracer.install_hooks()
    with bypass_local_bytecode(tracer.libraries):
        try:
            job = pickle.loads(request.pickled_job)
        except Exception as error:
            failure = FitFailure(format_exception(error), dependencies=tracer.build_record())
            yield from [failure] * (request.fit_count - start_index)
            return
        if request.mirror_root:
            job = relocate_job(job, request.mirror_root)
        tracer.trace_settings(job.model.settings)
        for result in run_job(job, start_index):
            yield replace(result, dependencies=tracer.build_record())


def _exit_with_parent() -> None:
    parent = multiprocessing.parent_process()
    assert parent is not None
    parent.join()
    _kill_process_group(os.getpid())
    os._exit(1)


def _describe_exit_code(exit_code: int) -> str:
    if exit_code >= 0:
        return f"the process exited with status {exit_code}"
    signal_name = signal.Signals(-exit_code).name
    hint = ", possibly because it ran out of memory" if signal_name == "SIGKILL" else ""
    return f"the process was killed by {signal_name}{hint}"
