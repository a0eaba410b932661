"""Display a progress bar with the remaining time; without a terminal, log a line per 10%."""

import math
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import timedelta

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn

from benchmarks.runner.fitting import FitSpec, Job
from benchmarks.runner.scheduling import Scheduler

PROGRESS_DELAY_SECONDS = 5  # a shorter run logs nothing
UPDATE_INTERVAL_SECONDS = 0.2  # an estimate visits every model and task


@contextmanager
def track_progress(scheduler: Scheduler, quiet: bool) -> Iterator[Callable[[Job, FitSpec], None]]:
    """Yield a callback to call with each completed fit."""
    console = Console(stderr=True, quiet=quiet or not scheduler.jobs, highlight=False)
    progress = Progress(
        BarColumn(),
        TaskProgressColumn(),
        TextColumn("{task.description}", markup=False),
        console=console,
        transient=True,
        disable=console.quiet or not (console.is_terminal or console.is_jupyter),
    )
    task_id = progress.add_task("starting the workers", total=100)
    start_time, update_time, logged_decile = time.monotonic(), -math.inf, 0

    def advance_progress(job: Job, fit: FitSpec) -> None:
        nonlocal update_time, logged_decile
        if console.quiet or time.monotonic() - update_time < UPDATE_INTERVAL_SECONDS:
            return
        update_time, estimate = time.monotonic(), scheduler.estimate_progress()
        percentage = round(100 * estimate.completed_fraction)
        remaining = timedelta(seconds=math.ceil(estimate.remaining_seconds))
        # `repr` escapes control characters in the names.
        description = f"{remaining} left  {job.model.name!r} on {fit.task.name!r}".replace("'", "")
        progress.update(task_id, completed=percentage, description=description)
        is_past_delay = update_time - start_time >= PROGRESS_DELAY_SECONDS
        if progress.disable and is_past_delay and logged_decile < percentage // 10 < 10:
            logged_decile = percentage // 10
            console.print(f"{percentage:3}%  {description}", markup=False)

    with progress:
        yield advance_progress
