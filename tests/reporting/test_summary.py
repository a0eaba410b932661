"""The summary of a run with several tasks."""

import numpy as np
import pandas as pd
import pytest

import benchmarks
from benchmarks.reporting.summary import build_summary

SIMILAR_AMPLITUDES, DISSIMILAR_AMPLITUDES = (10, 10, 10), (30, 0, 0)


def summarize_seasonal_tasks(directory, amplitudes, origin_count):
    """Return the overall summary of one noisy monthly sine wave per amplitude."""
    rng, steps = np.random.default_rng(0), np.arange(240)
    months = pd.date_range("2000", periods=len(steps), freq="MS")
    task_tables = []
    for index, amplitude in enumerate(amplitudes):
        values = 100 + amplitude * np.sin(steps * np.pi / 6) + rng.normal(size=len(steps))
        pd.DataFrame({"month": months, "y": values}).to_csv(directory / f"{index}.csv", index=False)
        task_tables.append(
            f'[tasks.task{index}]\ndata = "{index}.csv"\nhorizon = 12\norigins = {origin_count}\n'
        )
    suite_path = directory / "waves.toml"
    suite_path.write_text("\n".join(task_tables))
    result = benchmarks.run(suite=suite_path, models=[], jobs=1, quiet=True, out=directory)
    return build_summary(result.rankings, "overall")


def test_summary_gives_interval_across_tasks_that_excludes_the_random_walk(tmp_path):
    summary = summarize_seasonal_tasks(tmp_path, SIMILAR_AMPLITUDES, origin_count=8)
    assert "Across similar tasks, the 95% confidence interval is 0." in summary.points[-1]


@pytest.mark.parametrize(("origin_count", "has_headline_interval"), [(8, True), (1, False)])
def test_summary_omits_interval_across_tasks_that_includes_the_random_walk(
    tmp_path, origin_count, has_headline_interval
):
    summary = summarize_seasonal_tasks(tmp_path, DISSIMILAR_AMPLITUDES, origin_count)
    assert summary.points[-1].endswith("3 tasks are too few to tell how other tasks would score.")
    assert "confidence interval" not in summary.points[-1]
    assert ("confidence interval" in summary.headline) == has_headline_interval
