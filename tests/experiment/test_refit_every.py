"""`--refit-every`: a new fit at every Nth origin."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import benchmarks
from benchmarks.data.splitting import build_calibration_task
from tests.helpers.data import make_backtest_task, make_monthly_frame

OPTIONS = {"horizon": 2, "origins": 5, "jobs": 1, "quiet": True}


def test_model_is_fitted_at_every_nth_origin(working_directory):
    class TrainingLength:
        stochastic = False

        def fit(self, history, seed):
            self.length = history.length

        def predict(self, history):
            return np.full(history.forecast_shape, self.length)

    result = benchmarks.run(make_monthly_frame(), models=[TrainingLength], refit_every=2, **OPTIONS)

    forecasts = result.forecasts.query("model == 'TrainingLength' and step == 1")
    assert forecasts["forecast"].tolist() == [50, 50, 54, 54, 58]
    assert "Models are refitted every 2 origins" in Path("reports/data/README.md").read_text()


def test_refit_equals_interval_of_1_in_cache_and_check(cli):
    def count_trained(name, **options):
        result = benchmarks.run(make_monthly_frame(), models=[], name=name, **OPTIONS, **options)
        return result.run_directory.manifest.trained

    assert count_trained("refit", refit=True) == 2
    assert count_trained("one", refit_every=1) == 0
    assert count_trained("two", refit_every=2) == 2
    assert cli("check results/one --against results/refit")[0] == 0
    assert "--refit-every" in cli("check results/two --against results/refit")[2]


def test_refit_contradicts_longer_interval(working_directory):
    with pytest.raises(benchmarks.InputError, match="contradicts --refit-every 3"):
        benchmarks.run(make_monthly_frame(), models=[], refit=True, refit_every=3, **OPTIONS)


@pytest.mark.parametrize(("refit_every", "fit_count"), [(None, 1), (1, 24), (3, 2), (6, 1)])
def test_calibration_fit_count(refit_every, fit_count):
    task = make_backtest_task(make_monthly_frame(240), horizon=2, origins=6)
    calibration_task = build_calibration_task(replace(task, refit_every=refit_every))
    assert len(calibration_task.origins_by_fit) == fit_count
