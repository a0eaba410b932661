from collections import Counter

import numpy as np
import pandas as pd

import benchmarks
from benchmarks.store.fit_result import BacktestForecasts, concatenate_results
from forecasters import FitSummary
from tests.helpers.data import make_monthly_frame


def test_most_common_form_is_counted_over_all_shards():
    summaries = [FitSummary.from_form_counts(Counter(forms)) for forms in ("AAABB", "CCCBB")]
    shard_results = [
        BacktestForecasts(np.zeros((1, 5, 1, 1)), summary=summary) for summary in summaries
    ]
    assert concatenate_results(shard_results).summary.text == "B (4 of 10 series)"


def test_run_on_panel_records_fit_summary(working_directory):
    panel = pd.concat([make_monthly_frame().assign(id=name) for name in "abc"])
    result = benchmarks.run(panel, horizon=6, origins=1, models=["theta"], jobs=1)
    (theta,) = (model for model in result.run_directory.manifest.models if model.name == "theta")
    assert theta.fits["data"].endswith("(3 of 3 series)")
