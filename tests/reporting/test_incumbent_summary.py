"""The summary's answer to whether the model in use today should be replaced."""

import numpy as np

from benchmarks.reporting.incumbent_summary import describe_incumbent
from forecasters.interface import Forecast
from tests.helpers.leaderboards import ConstantForecaster, make_leaderboard, make_task

SEASON = 100 + 10 * np.sin(np.arange(240) * np.pi / 6)


def make_seasonal_task(origins=12, name="task", seed=0):
    """Three seasonal series and a random walk, on which `naive` is best."""
    noise = np.random.default_rng(seed).normal(size=(4, 240))
    values = [*(SEASON + noise[:3]), 100 + noise[3].cumsum()]
    return make_task(values, horizon=12, origins=origins, season=12, name=name)


def test_significant_gain_has_scores_interval_and_share_of_series():
    leaderboard = make_leaderboard(make_seasonal_task(), metric="wape", reference="naive")
    rows = leaderboard.tables_by_task["task"].set_index("model")
    best, incumbent = rows.loc["seasonal-naive"], rows.loc["naive"]

    text = describe_incumbent(leaderboard, "task")

    assert text.startswith("Replace naive? Yes. seasonal-naive has")
    assert f"WAPE {best.wape:.4f} against {incumbent.wape:.4f}" in text
    assert f"a gain of {incumbent.wape - best.wape:.4f}" in text
    assert f"{1 - best.wape / incumbent.wape:.0%} less error than naive" in text
    assert f"interval {-best.gap_to_reference_high:.0%} to {-best.gap_to_reference_low:.0%}" in text
    assert "3 of 4 series (75%)" in text
    assert best.beats_reference


def test_incumbent_that_ranks_first_is_kept():
    leaderboard = make_leaderboard(make_seasonal_task(), reference="seasonal-naive")

    text = describe_incumbent(leaderboard, "task")

    assert text.startswith("Replace seasonal-naive? No:")
    assert "more error than seasonal-naive" in text


def test_gain_on_one_window_is_unproven():
    task = make_task(SEASON + np.arange(240) / 100, horizon=12, season=12)

    text = describe_incumbent(make_leaderboard(task, reference="naive"), "task")

    assert "Unproven" in text
    assert "too few independent test windows" in text
    assert "series" not in text


def test_overall_answer_counts_series_of_all_tasks():
    tasks = [make_seasonal_task(name=f"task{seed}", seed=seed) for seed in range(2)]

    text = describe_incumbent(make_leaderboard(*tasks, reference="naive"), "overall")

    assert "6 of 8 series" in text


class RandomForecaster(ConstantForecaster):
    def predict(self, history):
        rng = np.random.default_rng([self.value, history.length])
        return Forecast(rng.normal(size=history.forecast_shape))


def test_best_of_many_equal_models_rarely_replaces_incumbent():
    decision_count = uncorrected_count = 0
    for seed in range(30):
        task = make_task(np.random.default_rng(seed).normal(size=400), horizon=4, origins=60)
        models = {f"model{index}": RandomForecaster(100 * seed + index) for index in range(12)}
        leaderboard = make_leaderboard(
            task, models=(), custom_models=models, metric="mae", reference="model0"
        )
        decision_count += "? Yes" in describe_incumbent(leaderboard, "task")
        uncorrected_count += (leaderboard.tables_by_task["task"]["gap_to_reference_high"] < 0).any()

    assert decision_count <= 3 < uncorrected_count
