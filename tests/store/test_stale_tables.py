"""`git pull` replaces only the tracked files of a published run, and leaves the other tables."""

import shutil
from pathlib import Path

import pytest

import benchmarks
from benchmarks.store.inventory import INVENTORY_FILE
from benchmarks.store.schema import TRACKED_FILES, WINDOWS_FILE
from tests.helpers.data import make_monthly_frame

RUN = Path("results/published/sales")
OPTIONS = {"horizon": 6, "models": [], "name": "sales", "publish": True, "quiet": True}


@pytest.mark.parametrize(
    ("origin_count", "has_inventory"),
    [(5, True), (5, False), (4, True)],
    ids=["other shape", "other shape without inventory", "same shape"],
)
def test_run_with_tables_of_another_run_has_scores_only(cli, origin_count, has_inventory):
    local_run = benchmarks.run(make_monthly_frame(seed=0), origins=4, **OPTIONS)
    assert local_run.run_directory.has_file(WINDOWS_FILE)
    remote_run = benchmarks.run(
        make_monthly_frame(seed=1), origins=origin_count, out="remote", **OPTIONS
    )
    for name in (*TRACKED_FILES, INVENTORY_FILE):
        shutil.copy("remote" / RUN / name, RUN)
    if not has_inventory:
        (RUN / INVENTORY_FILE).unlink()

    result = benchmarks.report(RUN)

    assert result.reports_kept
    assert result.leaderboard["mae"].tolist() == pytest.approx(remote_run.leaderboard["mae"])
    assert cli(f"check remote/{RUN} --against {RUN}")[0] == 0
    with pytest.raises(benchmarks.InputError, match=r"forecasts\.parquet is not from the run in"):
        result.run_directory.read_forecasts()
