from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from benchmarks.data.reading import read_external_forecasts
from benchmarks.errors import InputError
from forecasters.interface import QUANTILE_LEVELS

MONTHS = pd.date_range("2020-01-01", periods=12, freq="MS")
LEVEL_BY_ID = {"a": 100, "b": 200}
DATA = pd.DataFrame(
    [
        (name, MONTHS[index], level + index)
        for name, level in LEVEL_BY_ID.items()
        for index in range(8)
    ],
    columns=["unique_id", "ds", "y"],
)
EXPECTED_MEANS = np.array([[[104, 105], [204, 205]], [[106, 107], [206, 207]]]) + 0.5


def make_cv_table(cutoffs=None):
    rows = [
        (name, MONTHS[index], MONTHS[cutoff], LEVEL_BY_ID[name] + index)
        for name, series_cutoffs in (cutoffs or {"a": [3, 5], "b": [3, 5]}).items()
        for cutoff in series_cutoffs
        for index in (cutoff + 1, cutoff + 2)
    ]
    table = pd.DataFrame(rows, columns=["unique_id", "ds", "cutoff", "y"])
    return table.assign(ETS=table["y"] + 0.5)


def make_future_table(origin):
    rows = [
        (name, "y", MONTHS[origin], MONTHS[origin + step], model, step, step - 1, step + 1)
        for name in LEVEL_BY_ID
        for model in ("theta", "average")
        for step in (1, 2, 3)
    ]
    columns = ["id", "target", "origin", "time", "model", "forecast", "lo95", "hi95"]
    return pd.DataFrame(rows, columns=columns)


@pytest.fixture
def dataset(read):
    return read(DATA)


@pytest.mark.parametrize(
    ("suffix", "write_method"),
    [("csv", "to_csv"), ("parquet", "to_parquet"), ("xlsx", "to_excel")],
)
def test_rows_are_matched_by_key_in_any_format(dataset, tmp_path, suffix, write_method):
    path = tmp_path / f"cv.{suffix}"
    getattr(make_cv_table().sample(frac=1, random_state=0), write_method)(path)
    external = read_external_forecasts(path, dataset)
    assert (external.origins, external.horizon, external.evaluation_mask.all()) == ((3, 5), 2, True)
    assert list(external.forecasts) == [("ETS", None)]
    mean, quantiles = external.forecasts["ETS", None]
    assert_array_equal(mean[..., 0], EXPECTED_MEANS)
    assert quantiles is None


def test_statsforecast_cross_validation_table_is_read(dataset):
    """Version 2.1.1: cross_validation(df=DATA, h=2, step_size=2, n_windows=2, level=[80, 95])."""
    external = read_external_forecasts(Path(__file__).with_name("statsforecast.csv"), dataset)
    assert external.origins == (3, 5)
    assert_array_equal(external.forecasts["RWD", None][0][..., 0], EXPECTED_MEANS - 0.5)
    mean, quantiles = external.forecasts["Naive", None]
    assert_array_equal(mean[:, :, 0, 0], [[103, 203], [105, 205]])
    assert quantiles[0, 0, 0, 0, -1] == pytest.approx(103 + 1.96, abs=0.001)


def test_interval_columns_become_quantiles(dataset):
    bounds = {"ETS-lo-80": 1, "ETS-hi-80.0": 3, "ETS-median": 2, "ETS-lo-99": 0}
    forecasts = read_external_forecasts(make_cv_table().assign(**bounds), dataset).forecasts
    assert list(forecasts) == [("ETS", None)]
    levels = zip(QUANTILE_LEVELS, forecasts["ETS", None][1][0, 0, 0, 0], strict=True)
    assert {level: value for level, value in levels if not np.isnan(value)} == {
        0.1: 1,
        0.5: 2,
        0.9: 3,
    }


@pytest.mark.parametrize(("has_mean", "expected_mean"), [(True, 104.5), (False, 2)])
def test_ql_columns_are_quantiles_of_their_model(dataset, has_mean, expected_mean):
    quantiles = {"ETS_ql0.1": 1, "ETS_ql0.5": 2, "ETS-ql0.8999999761581421": 3, "ETS_ql0.99": 4}
    table = make_cv_table().drop(columns=[] if has_mean else "ETS").assign(**quantiles)
    forecasts = read_external_forecasts(table, dataset).forecasts
    assert list(forecasts) == [("ETS", None)]
    mean, values = (array[0, 0, 0, 0] for array in forecasts["ETS", None])
    by_level = pd.Series(values, QUANTILE_LEVELS).dropna().to_dict()
    assert (mean, by_level) == (expected_mean, {0.1: 1, 0.5: 2, 0.9: 3})


def test_empty_seed_is_accepted_for_a_model_without_seed_0(dataset):
    table = make_future_table(origin=4).assign(seed=lambda rows: rows["model"].map({"theta": 0}))
    forecasts = read_external_forecasts(table, dataset).forecasts
    assert set(forecasts) == {("theta", 0), ("average", None)}


def test_seeds_are_separate_forecasts_and_empty_cells_are_nan(dataset):
    table = pd.concat([make_cv_table().assign(seed=0), make_cv_table().assign(seed=7, ETS=np.nan)])
    forecasts = read_external_forecasts(table, dataset).forecasts
    assert_array_equal(forecasts["ETS", 0][0][..., 0], EXPECTED_MEANS)
    assert np.isnan(forecasts["ETS", 7][0]).all()


def test_series_may_have_different_cutoffs(dataset):
    external = read_external_forecasts(make_cv_table({"a": [3], "b": [5]}), dataset)
    assert_array_equal(external.evaluation_mask.all(axis=2), [[True, False], [False, True]])
    assert_array_equal(
        ~np.isnan(external.forecasts["ETS", None][0][..., 0]), external.evaluation_mask
    )


def test_single_series_matches_any_id(read):
    single_series = read(DATA[DATA["unique_id"] == "a"].drop(columns="unique_id"))
    assert read_external_forecasts(make_cv_table({"a": [3]}), single_series).origins == (3,)


@pytest.mark.parametrize(
    ("table", "message"),
    [
        (make_cv_table().drop(5), "missing 1 row.*b at 2020-06-01 from 2020-04-01"),
        (make_cv_table({"a": [3, 5], "b": [5]}), "missing 2 rows.*b at 2020-05-01"),
        (make_cv_table().iloc[[*range(8), 2]], "row 9: this repeats .* row 3"),
        (make_cv_table().replace({"b": "c"}), "row 5: 'c' in unique_id"),
        (make_cv_table().replace({205: 250}), "row 6: y is 250.* has 205 for b at 2020-06-01"),
        (
            make_cv_table().assign(cutoff="2010-01-01"),
            "row 1: '2010-01-01' in cutoff is not a time",
        ),
        (make_cv_table().assign(cutoff=MONTHS[5]), "row 1: .* is not after its cutoff"),
        (make_cv_table().drop(columns="cutoff"), "no column cutoff"),
        (make_cv_table().drop(columns="ETS"), "no column of forecasts"),
        (make_cv_table().replace({104.5: "oops"}), "row 1: 'oops' in ETS"),
        (make_cv_table().assign(ETS="oops"), "no column of forecasts"),
        (make_cv_table().assign(**{"TFT_ql0.9": 1}), "TFT_ql0.9, but no point forecast of TFT"),
        (pd.concat([make_cv_table().assign(seed=0), make_cv_table()]), "row 9: seed is empty"),
        (make_future_table(origin=7), "No actuals have arrived"),
    ],
)
def test_invalid_forecast_table_is_rejected(dataset, table, message):
    with pytest.raises(InputError, match=message):
        read_external_forecasts(table, dataset)


def test_future_forecast_is_truncated_to_available_actuals(dataset):
    external = read_external_forecasts(make_future_table(origin=5), dataset)
    assert (external.origins, external.horizon) == ((5,), 2)
    assert set(external.forecasts) == {("theta", None), ("average", None)}
    mean, quantiles = external.forecasts["theta", None]
    assert_array_equal(mean[0, :, :, 0], [[1, 2], [1, 2]])
    assert_array_equal(quantiles[0, 0, :, 0, -1], [2, 3])


def test_future_forecast_for_market_holiday_is_skipped(read):
    days = pd.bdate_range("2021-06-07", periods=20)
    prices = read(pd.Series(np.arange(19.0), index=days.delete(16)))
    table = pd.DataFrame(
        {"origin": days[14], "time": days[15:18], "model": "m", "forecast": [1, 2, 3]}
    )
    external = read_external_forecasts(table, prices)
    assert_array_equal(external.forecasts["m", None][0].ravel(), [1, 3])
