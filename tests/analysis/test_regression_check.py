import json
import shutil

import numpy as np
import pandas as pd
import pytest

import benchmarks
from benchmarks.cli.main import main

STEPS = np.arange(96)
PANEL = pd.concat(
    pd.DataFrame({"id": name, "t": STEPS, "y": 50 + 10 * np.sin(STEPS * np.pi / 6) + noise})
    for name, noise in zip("abc", np.random.default_rng(0).normal(size=(3, 96)), strict=True)
)
PANEL.loc[PANEL["id"] == "c", "y"] += 1000


def run_benchmark(out, settings=None, data=PANEL, **options):
    # A local function is pickled by value, so workers need not import this module.
    def learner(history, horizon, seed, noise=1.0, naive_above=np.inf):
        forecast = history[-12:] if history[-1] < naive_above else np.full(horizon, history[-1])
        return forecast + np.random.default_rng(seed).normal(0, noise, horizon)

    data_options = {"id": "id", "time": "t", "season": 12, "horizon": 12, "origins": 2}
    model_options = {
        "models": [learner, "drift"],
        "settings": {"learner": settings or {}},
        "seeds": 6,
    }
    options = data_options | model_options | {"jobs": 1, "quiet": True} | options
    return benchmarks.run(data, out=out, **options).run_directory.path


@pytest.fixture(scope="module")
def reference(tmp_path_factory):
    return run_benchmark(tmp_path_factory.mktemp("reference"))


@pytest.fixture
def make_modified_run(reference, tmp_path):
    """Return a function that copies scores.csv and run.json of the reference, with changes."""

    def copy_run(model="", scores=lambda rows: rows, manifest=lambda content: None):
        table = pd.read_csv(reference / "scores.csv")
        is_model = table["model"] == model
        pd.concat([table[~is_model], scores(table[is_model])]).to_csv(tmp_path / "scores.csv")
        content = json.loads((reference / "run.json").read_text())
        manifest(content)
        (tmp_path / "run.json").write_text(json.dumps(content))
        return tmp_path

    return copy_run


def get_failed_comparisons(result):
    rows = result.comparisons[~result.comparisons["verdict"].isin(["ok", "noise"])]
    return set(rows[["model", "metric", "verdict"]].fillna("").itertuples(index=False, name=None))


def test_check_passes_same_model_with_other_seeds(reference, tmp_path, capsys):
    other = run_benchmark(tmp_path, first_seed=100)
    assert main(["check", str(other), "--against", str(reference), "--tolerance", "0"]) == 0
    assert "Passed" in capsys.readouterr().out


def test_check_fails_broken_model_and_names_its_series(reference, tmp_path, capsys):
    broken = run_benchmark(tmp_path, {"naive_above": 500})
    assert main(["check", str(broken), "--against", str(reference)]) == 1
    output = capsys.readouterr().out
    assert "| data | learner | RdR |" in output
    assert output.endswith("- learner on data: c\n")


def test_noise_that_raises_rdr_is_caught_by_rmse_skill(reference, make_modified_run):
    noisy = make_modified_run(
        "learner", lambda rows: rows.assign(rdr=rows.rdr + 0.1, rmse_skill=rows.rmse_skill - 0.3)
    )
    result = benchmarks.check(noisy, against=reference)
    assert get_failed_comparisons(result) == {("learner", "rmse_skill", "regressed")}
    assert not result


@pytest.mark.parametrize(("drop", "expected_passed"), [(-0.5, True), (0.02, True), (0.021, False)])
def test_deterministic_model_is_checked_by_tolerance_alone(
    reference, make_modified_run, drop, expected_passed
):
    changed = make_modified_run("drift", lambda rows: rows.assign(rdr=rows.rdr - drop))
    assert benchmarks.check(changed, against=reference).passed == expected_passed


@pytest.mark.parametrize(
    ("change", "expected_verdict"),
    [
        (lambda rows: rows.head(0), "missing"),
        (lambda rows: rows.assign(status="skipped"), "missing"),
        (lambda rows: rows.assign(rdr=np.nan), "missing"),
        (lambda rows: rows.assign(status=["failed"] + ["ok"] * 5, reason="why"), "failed"),
    ],
)
def test_check_fails_missing_or_failed_model(
    reference, make_modified_run, change, expected_verdict
):
    result = benchmarks.check(make_modified_run("learner", change), against=reference)
    assert {(model, status) for model, _, status in get_failed_comparisons(result)} == {
        ("learner", expected_verdict)
    }


def test_check_passes_added_model(reference, make_modified_run):
    assert benchmarks.check(
        reference, against=make_modified_run("learner", lambda rows: rows.head(0))
    )


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda manifest: manifest["tasks"][0].update(data_hash="0"), "data differ in task data"),
        (lambda manifest: manifest["tasks"][0].update(actuals_hash="0"), "actuals differ"),
        (lambda manifest: manifest["tasks"][0].update(origins=[3]), "origins differ"),
        (lambda manifest: manifest["tasks"][0].update(name="other"), "share no task"),
        (lambda manifest: manifest["models"][-1].update(members=["naive"]), "other members"),
        (lambda manifest: manifest.update(refit=True), "--refit"),
    ],
)
def test_runs_that_are_not_comparable_exit_2(reference, make_modified_run, capsys, change, message):
    assert (
        main(["check", str(make_modified_run(manifest=change)), "--against", str(reference)]) == 2
    )
    assert message in capsys.readouterr().err


@pytest.mark.parametrize("tolerance", ["-1", "nan", "much"])
def test_invalid_tolerance_exits_2(reference, capsys, tolerance):
    directory = str(reference)
    assert main(["check", directory, "--against", directory, f"--tolerance={tolerance}"]) == 2
    assert "--tolerance" in capsys.readouterr().err


@pytest.mark.parametrize("text", ["", "task,model\n", "task,model,seed,status,reason\na,b,0,ok,\n"])
def test_corrupt_scores_exit_2(reference, tmp_path, capsys, text):
    shutil.copy(reference / "run.json", tmp_path)
    (tmp_path / "scores.csv").write_text(text)
    assert main(["check", str(reference), "--against", str(tmp_path)]) == 2
    assert "scores.csv" in capsys.readouterr().err


@pytest.mark.parametrize("diverged_count", [1, 2, 5])
@pytest.mark.parametrize("diverged_rdr", [-0.5, -1391, -1e30])
def test_check_fails_diverged_seeds(reference, make_modified_run, diverged_count, diverged_rdr):
    def diverge_seeds(rows):
        rows = pd.concat([rows, rows.assign(seed=rows.seed + 6)], ignore_index=True)
        return rows.assign(rdr=rows.rdr.mask(rows.seed < diverged_count, diverged_rdr))

    result = benchmarks.check(make_modified_run("learner", diverge_seeds), against=reference)
    assert get_failed_comparisons(result) == {("learner", "rdr", "regressed")}


@pytest.mark.parametrize("model", ["drift", "learner"])
def test_run_metric_is_checked_as_relative_change(reference, make_modified_run, model):
    worse = make_modified_run(
        model,
        lambda rows: rows.assign(mape=rows.mape * 1.5),
        manifest=lambda content: content.update(metric="mape"),
    )
    result = benchmarks.check(worse, against=reference)
    assert get_failed_comparisons(result) == {(model, "mape", "regressed")}
    assert "+50.0%" in str(result)


def test_quantile_loss_is_checked_by_default(reference, make_modified_run):
    worse = make_modified_run(
        "drift", lambda rows: rows.assign(quantile_loss=rows.quantile_loss * 1.11)
    )
    result = benchmarks.check(worse, against=reference)
    assert get_failed_comparisons(result) == {("drift", "quantile_loss", "regressed")}


def test_metric_option_selects_metrics(reference, make_modified_run, capsys):
    worse = make_modified_run("drift", lambda rows: rows.assign(coverage_80=0.0, rdr=-5.0))
    result = benchmarks.check(worse, against=reference, metric="mae,coverage_80")
    assert get_failed_comparisons(result) == {("drift", "coverage_80", "regressed")}
    assert main(["check", str(worse), "--against", str(reference), "--metric", "mae"]) == 0
    assert "| data | drift | MAE |" in capsys.readouterr().out
    assert main(["check", str(worse), "--against", str(reference), "--metric", "me"]) == 2


def test_appended_data_is_compared_on_shared_windows(reference, tmp_path):
    last_year = run_benchmark(tmp_path / "old", data=PANEL[PANEL["t"] < 84])
    broken = run_benchmark(tmp_path / "broken", {"naive_above": 500})

    result = benchmarks.check(reference, against=last_year, metric="rdr,mase")

    assert result.passed
    assert "compared on the 3 shared windows" in str(result)
    assert result.comparisons.query("model == 'drift'")["change"].abs().max() < 1e-12
    failed = benchmarks.check(broken, against=last_year)
    assert ("learner", "rdr", "regressed") in get_failed_comparisons(failed)
    assert failed.regressed_series["id"].tolist() == ["c"]


def test_other_actuals_at_same_origins_exit_2(reference, tmp_path, capsys):
    rescaled = run_benchmark(tmp_path, data=PANEL.assign(y=PANEL["y"] * 2))
    assert main(["check", str(rescaled), "--against", str(reference)]) == 2
    assert "only 0 test windows have the same origin and actuals" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("first_origin", "metric", "factor", "expected_verdict"),
    [
        (59, "quantile_loss", 1.08, "noise"),  # 6 shared windows allow 12%
        (59, "quantile_loss", 1.2, "regressed"),
        (59, "mae", 1.08, "regressed"),  # a function has no fit for the cutoff to change
        (71, "quantile_loss", 1.08, "regressed"),
    ],
)
def test_moved_training_cutoff_allows_small_increase(
    reference, tmp_path, first_origin, metric, factor, expected_verdict
):
    origin_count = (95 - first_origin) // 12
    data = PANEL if first_origin == 59 else PANEL.assign(y=PANEL["y"].mask(PANEL["t"] == 0, 50))
    new = run_benchmark(tmp_path, data=data, origins=origin_count)
    baseline = benchmarks.check(new, against=reference, metric=metric).comparisons
    degradation = baseline.set_index("model")["degradation"]["seasonal-naive"]
    windows = pd.read_parquet(new / "windows.parquet")
    windows.loc[windows["model"] == "seasonal-naive", metric] *= factor / (1 + degradation)
    windows.to_parquet(new / "windows.parquet")

    comparisons = benchmarks.check(new, against=reference, metric=metric).comparisons

    assert comparisons.set_index("model")["verdict"]["seasonal-naive"] == expected_verdict


def test_large_increase_is_printed_as_factor(reference, make_modified_run):
    diverged = make_modified_run("drift", lambda rows: rows.assign(mae=rows["mae"] * 5000))
    assert "| ×5,000 |" in str(benchmarks.check(diverged, against=reference, metric="mae"))
