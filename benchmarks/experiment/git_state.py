"""Read the Git commit of the working directory, for `run.json`."""

import subprocess

from benchmarks.store.manifest import GitState

GIT_TIMEOUT_SECONDS = 5
STATUS_COMMAND = (
    *("git", "--no-optional-locks", "status", "--porcelain=v2", "--branch", "--no-ahead-behind"),
    "--untracked-files=no",
    # The whole repository, except the output of earlier runs.
    *("--", ":/", ":(exclude)results", ":(exclude)reports"),
)
COMMIT_PREFIX = "# branch.oid "
NO_COMMIT = "(initial)"


def read_git_state() -> GitState | None:
    """Return None without Git, a repository or a commit, or after `GIT_TIMEOUT_SECONDS`."""
    try:
        status = subprocess.run(
            STATUS_COMMAND, capture_output=True, check=True, timeout=GIT_TIMEOUT_SECONDS
        )
    except OSError, subprocess.SubprocessError:
        return None
    lines = status.stdout.decode(errors="replace").splitlines()
    commits = (line.removeprefix(COMMIT_PREFIX) for line in lines if line.startswith(COMMIT_PREFIX))
    if (commit := next(commits, NO_COMMIT)) == NO_COMMIT:
        return None
    return GitState(commit=commit, dirty=any(not line.startswith("#") for line in lines))
