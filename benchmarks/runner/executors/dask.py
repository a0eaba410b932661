"""Run jobs on a Dask cluster. Each Dask task delegates its job to a local worker process."""

import pickle
import threading
from collections import defaultdict
from collections.abc import Generator, Iterator
from concurrent.futures import CancelledError
from contextlib import closing, contextmanager, nullcontext
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from uuid import uuid4

from distributed import Client, KilledWorker, Queue, get_client, get_worker

from benchmarks.errors import InputError, format_exception
from benchmarks.runner.cache_keys import hash_project_source
from benchmarks.runner.executors.base import ExecutorConfig
from benchmarks.runner.executors.file_mirror import FileMirror, mark_mirrored_paths
from benchmarks.runner.executors.local import LocalWorker, acquire_worker
from benchmarks.runner.executors.remote_job import RemoteJob
from benchmarks.runner.fitting import Job
from benchmarks.store.fit_result import FitFailure, FitResult

CONNECT_TIMEOUT_SECONDS = 10
FIRST_WORKER_TIMEOUT_SECONDS = 300  # a batch system may take minutes to start a worker
CANCELLATION_POLL_SECONDS = 0.5
QUEUE_POLL_SECONDS = 0.05


@contextmanager
def connect_dask_executor(address: str, worker_count: int | None) -> Iterator[ExecutorConfig]:
    try:
        client = Client(address, timeout=CONNECT_TIMEOUT_SECONDS, set_as_default=False)
    except (OSError, ValueError, TypeError) as error:
        raise InputError(
            f"Cannot connect to a Dask scheduler at {address}. Set --scheduler to the address "
            "that `dask scheduler` prints, such as tcp://127.0.0.1:8786."
        ) from error
    with client:
        try:
            client.wait_for_workers(1, timeout=FIRST_WORKER_TIMEOUT_SECONDS)
        except TimeoutError as error:
            raise InputError(
                f"No Dask worker connected within {FIRST_WORKER_TIMEOUT_SECONDS} seconds. "
                f"Run: dask worker {address}"
            ) from error
        thread_count = sum(client.nthreads().values())
        mirrors: dict[str, FileMirror] = defaultdict(FileMirror)  # by model name
        yield ExecutorConfig(
            lambda: nullcontext(DaskWorker(client, mirrors)), worker_count or thread_count
        )


class DaskWorker:
    """Runs a job as a Dask task. A queue streams the results, so each is cached on arrival."""

    def __init__(self, client: Client, mirrors: dict[str, FileMirror]) -> None:
        self.client = client
        self.mirrors = mirrors
        self.stop_event = threading.Event()

    def run(self, job: Job, timeout: float | None) -> Iterator[FitResult]:
        """Yield the results, resubmitting the remaining fits if one needs a file not yet sent."""
        mirror = self.mirrors[job.model.name]
        mirror.add_plugin(job.model)
        while job.fits:
            files = mirror.files.copy()
            with closing(self._run_task(RemoteJob.from_job(job, timeout, files))) as results:
                for result in results:
                    if record := result.dependencies:
                        if mirror.add_requested_files(record) - files.keys():
                            break
                        result = replace(result, dependencies=mirror.localize_record(record))
                    job = replace(job, fits=job.fits[1:])
                    yield result

    def _run_task(self, remote_job: RemoteJob) -> Generator[FitResult]:
        key = f"forecast-{uuid4().hex}"
        completed_count = 0
        try:
            queue = Queue(key, client=self.client)
            task = self.client.submit(_run_remote_job, pickle.dumps(remote_job), key, key=key)
            while completed_count < remote_job.fit_count:
                index, result = pickle.loads(self._wait_for_message(queue, task))
                # If a worker dies, Dask restarts its task, which repeats earlier results.
                if index == completed_count:
                    completed_count += 1
                    yield result
            queue.close()
        except GeneratorExit:
            task.cancel()
            queue.close()
            raise
        except KilledWorker:
            failure = FitFailure("every Dask worker that ran the job died")
            yield from [failure] * (remote_job.fit_count - completed_count)
        except InputError:
            raise
        except Exception as error:
            raise InputError(
                f"The cluster failed: {format_exception(error)}. Check that this project is "
                "installed on the scheduler and workers. Completed fits are cached, so repeat the "
                "command to resume."
            ) from error

    def stop(self) -> None:
        self.stop_event.set()

    def _wait_for_message(self, queue: Queue, task: Any) -> bytes:
        while not self.stop_event.is_set():
            was_done = task.done()
            if queue.qsize():  # the scheduler logs a traceback for a `get` that times out
                return bytes(queue.get())
            if was_done:
                task.result()  # re-raises the task's exception
                break
            self.stop_event.wait(QUEUE_POLL_SECONDS)
        raise CancelledError


def _run_remote_job(pickled_job: bytes, key: str) -> None:
    """Run a job in a Dask worker thread, and put its results in the queue named `key`."""
    remote_job: RemoteJob = pickle.loads(pickled_job)
    if mismatches := remote_job.find_environment_mismatches():
        raise InputError(
            f"The Dask worker {get_worker().address} differs from this machine: "
            f"{'; '.join(mismatches)}. Install the same versions on both."
        )
    queue, task = Queue(key, client=get_client()), get_worker().state.tasks[key]
    with (
        TemporaryDirectory() as directory,
        acquire_worker(hash_project_source()) as worker,
        _stop_on_cancellation(worker, task),
    ):
        mirror_root = Path(directory).resolve()
        for index, result in enumerate(worker.send_request(remote_job.extract_to(mirror_root))):
            if task.state == "cancelled":
                break  # the remaining failures are caused by the cancellation
            queue.put(pickle.dumps((index, mark_mirrored_paths(result, mirror_root))))
    queue.close()


@contextmanager
def _stop_on_cancellation(worker: LocalWorker, task: Any) -> Iterator[None]:
    """Stop `worker` if `task` is cancelled, because Dask cannot interrupt a running thread."""
    exit_event = threading.Event()

    def poll_task_state() -> None:
        while not exit_event.wait(CANCELLATION_POLL_SECONDS):
            if task.state == "cancelled":
                worker.stop()

    watcher = threading.Thread(target=poll_task_state, daemon=True)
    watcher.start()
    try:
        yield
    finally:
        exit_event.set()
        watcher.join()
