import numpy as np
import pandas as pd
import pytest

import benchmarks
from benchmarks.scoring.scale import compute_series_weights

STEPS = np.arange(72)


def make_panel(has_dormant_series):
    rng = np.random.default_rng(0)
    values = 100 + 20 * np.sin(STEPS * np.pi / 6) + rng.normal(0, 2, (20, 72))
    series = {f"s{index}": row for index, row in enumerate(values)}
    if has_dormant_series:
        series["dormant"] = np.where(STEPS < 60, STEPS == 5, 300 + STEPS).astype(float)
    wide = pd.DataFrame(series, index=pd.date_range("2015", periods=72, freq="MS", name="ds"))
    return wide.melt(ignore_index=False, var_name="unique_id", value_name="y").reset_index()


def run_panel(has_dormant_series, **options):
    options |= {"horizon": 6, "origins": 2, "models": ["drift"], "quiet": True, "jobs": 1}
    return benchmarks.run(make_panel(has_dormant_series), **options)


def test_dormant_series_with_level_shift_does_not_decide_ranking(working_directory):
    without_dormant, with_dormant = run_panel(False), run_panel(True, name="dormant")

    best = with_dormant.leaderboard.iloc[0]
    assert best["model"] == "seasonal-naive"
    assert best["rdr"] == pytest.approx(without_dormant.leaderboard.iloc[0]["rdr"], abs=0.1)
    assert "other series: dormant." in " ".join(str(with_dormant).split())
    assert "less weight" not in str(without_dormant)


def test_report_names_series_that_dominates_unweighted_metric(working_directory):
    summary = " ".join(str(run_panel(True, metric="mase")).split())
    assert "One series, dormant, makes 98% of the summed error behind the MASE" in summary
    assert "On the other series, seasonal-naive has the least error." in summary


@pytest.mark.parametrize("naive_errors", [[500.0], [1.0, 2, 7], [0.001, 0.002, 3]])
def test_single_series_and_ordinary_panels_keep_equal_weights(naive_errors):
    errors = np.array(naive_errors)[None, :, None]
    assert (compute_series_weights(errors, np.ones_like(errors)) == 1).all()
