import pytest

from forecasters.neural.training.plateau import PlateauRule
from tests.forecasters.neural.factories import make_monthly_task, make_network
from tests.helpers.data import run_model_backtest


@pytest.mark.parametrize(
    ("plateau_length", "window_count", "expected_stop_step"),
    [(1, 100, 400), (2, 100, 600), (1, 250_000, 1200)],
)
def test_plateau_starts_at_last_improvement_of_two_percent(
    plateau_length, window_count, expected_stop_step
):
    rule = PlateauRule(plateau_length, window_count)
    for step, loss in [(100, 1.0), (150, 0.988), (200, 0.976), (250, 0.964), (300, 1.1)]:
        rule.record_loss(step, loss)

    assert rule.stop_step == expected_stop_step
    assert rule.is_near_minimum(0.968)
    assert not rule.is_near_minimum(0.97)


@pytest.mark.parametrize(
    ("settings", "is_expected"),
    [({}, False), ({"steps": 50}, True), ({"steps": 50, "early_stopping": False}, False)],
)
def test_summary_marks_fit_that_reached_step_limit_before_plateau(settings, is_expected):
    summary = run_model_backtest(make_network("linear", **settings), make_monthly_task()).summary
    assert summary.reached_step_limit == is_expected
    assert summary.parameter_count > 0
