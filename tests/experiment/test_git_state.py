"""`run.json` and the report record the Git commit of the working directory."""

import subprocess
from pathlib import Path

import pytest

import benchmarks
from benchmarks.experiment import git_state
from benchmarks.experiment.git_state import read_git_state
from benchmarks.store.manifest import GitState
from tests.helpers.data import make_monthly_frame


def run_git(*arguments):
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.com"]
    return subprocess.check_output(["git", *identity, *arguments], text=True).strip()


@pytest.fixture
def commit(working_directory):
    Path("results").mkdir()
    for name in ("model.py", "results/scores.csv"):
        Path(name).write_text("1")
    run_git("init", "--quiet")
    run_git("add", ".")
    run_git("commit", "--quiet", "--no-gpg-sign", "--message", "Add a model")
    return run_git("rev-parse", "HEAD")


@pytest.mark.parametrize(
    ("changed_file", "dirty"),
    [("model.py", True), ("untracked.txt", False), ("results/scores.csv", False)],
)
def test_only_tracked_inputs_make_the_tree_dirty(commit, changed_file, dirty):
    Path(changed_file).write_text("changed")

    assert read_git_state() == GitState(commit=commit, dirty=dirty)


def test_subdirectory_reports_changes_in_the_whole_repository(commit, monkeypatch):
    Path("model.py").write_text("changed")
    Path("experiments").mkdir()
    monkeypatch.chdir("experiments")

    assert read_git_state() == GitState(commit=commit, dirty=True)


def test_no_state_without_repository_or_commit(working_directory, monkeypatch):
    monkeypatch.setenv("GIT_CEILING_DIRECTORIES", str(working_directory.parent))
    assert read_git_state() is None
    run_git("init", "--quiet")
    assert read_git_state() is None


def test_no_state_without_git(commit, monkeypatch):
    monkeypatch.setenv("PATH", "")

    assert read_git_state() is None


def test_no_state_after_timeout(commit, monkeypatch):
    monkeypatch.setattr(git_state, "GIT_TIMEOUT_SECONDS", 0)

    assert read_git_state() is None


def test_run_records_commit_and_report_shows_it(commit):
    Path("model.py").write_text("changed")

    result = benchmarks.run(make_monthly_frame(), models=["naive"], horizon=3, seeds=1, jobs=1)

    assert result.run_directory.manifest.git == GitState(commit=commit, dirty=True)
    report = (result.report_directory / "README.md").read_text()
    assert f"{commit}, with uncommitted changes." in report
