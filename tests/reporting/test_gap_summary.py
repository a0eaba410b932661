"""What the first screen says about gaps, parameter counts and step limits."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import benchmarks
from benchmarks.reporting.gap_summary import describe_best_network, describe_tie_bound
from benchmarks.reporting.number_format import format_percent
from forecasters import FitSummary, Forecast
from tests.analysis.simulations import NoisyOracle
from tests.helpers.leaderboards import make_leaderboard, make_task


@pytest.mark.parametrize(
    ("upper_limits", "expected"),
    [
        ([0.0201], "its error is within 3% of the best."),
        ([0.03, 0.0], "their errors are within 3% of the best."),
        ([0.01, 0.02, 0.05, 0.4], "within 40% of the best, and half of them within 2%."),
    ],
)
def test_tie_bound_rounds_the_upper_limits_up(upper_limits, expected):
    assert describe_tie_bound(pd.Series(upper_limits)).endswith(expected)


def describe_networks(noise_stds, network_names):
    """Return the sentence on the best network, and the pairwise table."""
    rng = np.random.default_rng(0)
    models = {name: NoisyOracle(rng, std) for name, std in noise_stds.items()}
    task = make_task(rng.normal(size=400), 12, origins=30)
    leaderboard = make_leaderboard(task, models=[], custom_models=models, metric="mae")
    ranking = leaderboard.rankings["task"]
    records = tuple(
        model.model_copy(update={"is_builder": model.name in network_names})
        for model in ranking.models
    )
    sentence = describe_best_network(replace(ranking, models=records), leaderboard.gaps["task"])
    pairs = leaderboard.pairwise_table.set_index(["task", "model", "other_model"]).loc["task"]
    return sentence, pairs


def test_best_network_is_compared_with_each_reference_in_the_run():
    noise_stds = {"worse": 3, "net": 1, "pipeline-only": 2, "sarima": 0}
    sentence, pairs = describe_networks(noise_stds, ["worse", "net"])
    gain, gain_high, gain_low = map(format_percent, -pairs.loc["net", "pipeline-only"].iloc[:3])
    loss, loss_low, loss_high = map(format_percent, pairs.loc["net", "sarima"].iloc[:3])
    assert sentence == (
        f"The best network, net, has {gain} less error than pipeline-only (95% interval "
        f"{gain_low} to {gain_high}) and {loss} more than sarima ({loss_low} to {loss_high})."
    )


@pytest.mark.parametrize(
    ("network_names", "expected"),
    [(["linear", "net"], "The best network after linear, net,"), (["linear"], "linear"), ([], "")],
)
def test_linear_is_the_subject_only_if_it_is_the_only_network(network_names, expected):
    sentence, _ = describe_networks({"linear": 0, "net": 1, "sarima": 2}, network_names)
    assert sentence.partition(" has ")[0] == expected


def test_fit_summaries_reach_the_report_through_the_cache_and_the_run_directory(tmp_path):
    class Slow:
        def fit(self, history, seed):
            self.fit_summary = FitSummary(parameter_count=1234, reached_step_limit=seed > 0)

        def predict(self, history):
            return Forecast(np.zeros(history.forecast_shape))

    frame = pd.DataFrame({"y": np.random.default_rng(0).normal(size=90)})
    ensembles = {"blend": {"members": ["Slow", "drift"]}}
    options = {"horizon": 3, "seeds": 3, "jobs": 1, "quiet": True, "out": tmp_path}
    run = benchmarks.run(frame, models=[Slow, "drift"], ensembles=ensembles, **options)
    result = benchmarks.report(run.run_directory.path)

    table = pd.read_csv(result.report_directory / "leaderboard.csv").set_index(["task", "model"])
    for task in ("overall", "data"):
        assert table.loc[task, "parameter_count"].dropna().to_dict() == {
            "Slow": 1234,
            "blend": 1234,
        }
    markdown = (result.report_directory / "README.md").read_text("utf-8")
    assert "| 1,234 |" in markdown
    for text in (markdown, " ".join(str(result).split())):
        assert "Slow ‡" in text
        assert "step limit: Slow (2 of 3 seeds). Raise “steps”" in text
        assert "RdR is the skill against the random walk" in text
