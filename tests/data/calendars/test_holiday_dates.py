import holidays
import numpy as np
import pandas as pd
import pytest


@pytest.mark.parametrize(("skips_holidays", "expected"), [(True, "03-28"), (False, "03-29")])
def test_last_business_day_follows_holidays(read, skips_holidays, expected):
    closed_days = list(holidays.financial_holidays("NYSE", years=range(2018, 2024)))
    rule = pd.offsets.CustomBusinessMonthEnd(holidays=closed_days if skips_holidays else [])
    dates = pd.date_range("2018-01-01", "2023-12-31", freq=rule)
    dataset = read(
        pd.DataFrame({"date": dates, "y": range(72)}), holidays="NYSE", future_step_count=3
    )
    assert dataset.times[0, -1] == np.datetime64(f"2024-{expected}")
