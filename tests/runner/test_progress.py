import pytest

from benchmarks.runner import progress
from benchmarks.runner.fitting import FitSpec, Job
from benchmarks.runner.scheduling import Scheduler
from forecasters.registry import MODELS
from tests.helpers.data import make_backtest_task, make_monthly_frame


@pytest.fixture
def log_progress(monkeypatch, capsys):
    """A function that completes 20 fits without a terminal, and returns the logged lines."""
    for name in ("FORCE_COLOR", "TTY_COMPATIBLE"):
        monkeypatch.delenv(name, raising=False)
    fit = FitSpec("", make_backtest_task(make_monthly_frame(), horizon=6), 0)
    job = Job(MODELS["theta"], (fit,) * 20)

    def complete_fits(delay_seconds, quiet):
        monkeypatch.setattr(progress, "PROGRESS_DELAY_SECONDS", delay_seconds)
        monkeypatch.setattr(progress, "UPDATE_INTERVAL_SECONDS", 0)
        scheduler = Scheduler([job], worker_count=1)
        with progress.track_progress(scheduler, quiet) as advance_progress:
            for completed_fit in scheduler.pop_job().fits:
                scheduler.record_fit(job, seconds=30)
                advance_progress(job, completed_fit)
        return capsys.readouterr().err.strip("\n").splitlines()

    return complete_fits


def test_progress_logs_one_line_per_decile(log_progress):
    lines = log_progress(delay_seconds=0, quiet=False)
    assert [line.split()[0] for line in lines] == [f"{percent}%" for percent in range(10, 100, 10)]
    assert lines[4] == " 50%  0:05:00 left  theta on sample"


@pytest.mark.parametrize(("delay_seconds", "quiet"), [(0, True), (600, False)])
def test_progress_logs_nothing_if_quiet_or_before_delay(log_progress, delay_seconds, quiet):
    assert log_progress(delay_seconds, quiet) == []
