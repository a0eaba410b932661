"""The report names outliers, and covariates that left their training range."""

from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.data.preprocessing_notes import describe_preprocessing
from tests.helpers.data import make_backtest_task, make_monthly_frame


def test_clean_data_has_no_notes():
    assert describe_preprocessing(make_backtest_task(make_monthly_frame(), horizon=6)) == []


def test_notes_name_series_and_covariate_after_text_column():
    frame = pd.concat(
        [
            make_monthly_frame(seed=0).assign(shop="north"),
            make_monthly_frame(seed=1).assign(shop="south"),
        ]
    )
    frame = frame.reset_index(drop=True).assign(weather=np.resize(["sun", "rain", "fog"], 120))
    frame["price"] = np.resize([2.0, 3.0], 120)
    frame.loc[80, "sales"], frame.loc[59, "price"] = 12345.5, 9
    options = {"id": "shop", "target": "sales", "future": ["weather", "price"], "holidays": "US"}
    notes = describe_preprocessing(make_backtest_task(frame, horizon=6, origins=1, **options))
    assert "sales of south at 2016-09-01 (12345.5)" in notes[0]
    assert notes[1] == (
        "In the backtest, price of north left its training range of 2 to 3 and reached 9. "
        "Built-in models get it clipped to about that range."
    )


def test_forecast_reports_outlier_and_covariate_after_last_backtest_origin(cli):
    frame = make_monthly_frame(63).assign(price=np.resize([2.0, 3.0], 63))
    frame.loc[59, "sales"] = 20000
    frame.loc[60:, ["sales", "price"]] = np.nan, 30
    frame.to_csv("sales.csv", index=False)
    flags = "--target sales --future price --horizon 3 --origins 2 --models theta --jobs 1"
    status, output, errors = cli(f"forecast --data sales.csv {flags}")
    assert status == 0, errors
    for text in (" ".join(output.split()), Path("reports/sales/README.md").read_text()):
        assert "sales at 2019-12-01 (20000)" in text
        assert "In the final forecast, price left its training range of 2 to 3" in text
