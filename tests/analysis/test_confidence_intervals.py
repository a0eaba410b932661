import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats
from scipy.signal import lfilter
from statsmodels.api import OLS
from statsmodels.stats.multitest import multipletests

from benchmarks.analysis.confidence_intervals import (
    compute_confidence_interval,
    estimate_fixed_effects_mean,
    estimate_task_metric,
)
from benchmarks.analysis.correlation import (
    RecentSeries,
    compute_series_correlation,
    compute_task_correlations,
)
from benchmarks.analysis.sampling_units import SamplingUnits, count_independent_windows
from benchmarks.analysis.significance import apply_holm_correction
from benchmarks.analysis.window_errors import WindowErrors


def make_estimate(errors, naive_errors, metric="mae", horizon=1):
    """Return the estimate for naive and one model, whose `errors` are (seed, origin)."""
    window_errors = np.stack([naive_errors, errors.mean(axis=0)])[:, :, None, None]
    steps = np.arange(len(naive_errors))[:, None]
    by_metric = dict.fromkeys((metric, "rmse", "dtw"), window_errors)
    windows = WindowErrors(by_metric, np.ones_like(window_errors[0]), ("one",), ("y",), steps)
    by_seed = np.full((2, len(errors)), np.nan)
    by_seed[0, 0], by_seed[1] = naive_errors.mean(), errors.mean(axis=1)
    scores = 1 - by_seed / naive_errors.mean() if metric == "rdr" else by_seed
    return estimate_task_metric(metric, scores, SamplingUnits(windows, "origin", steps, horizon), 0)


def compute_t_half_width(sample):
    return np.ptp(stats.ttest_1samp(sample, 0).confidence_interval()) / 2


def make_series(values, season=0, time_shifts=0):
    times = np.arange(values.shape[-1]) + np.broadcast_to(time_shifts, len(values))[:, None]
    return RecentSeries(values[:, None], times, season)


def test_disjoint_windows_give_paired_t_test():
    errors, naive_errors = np.array([[3.0, 5, 4, 8]]), np.full(4, 10.0)
    rdr = make_estimate(errors, naive_errors, "rdr")
    expected = stats.ttest_rel(naive_errors, errors[0], alternative="greater").pvalue
    assert rdr.compute_p_values([0])[1] == pytest.approx(expected)
    assert rdr.compute_half_width()[1] == pytest.approx(1.5 * compute_t_half_width(errors[0] / 10))


def test_hac_variance_agrees_with_newey_west_on_overlapping_windows():
    rng, variance_ratios = np.random.default_rng(0), []
    for _ in range(40):
        errors = 50 + lfilter(np.ones(12), [1], rng.normal(size=3000))
        (component,) = make_estimate(errors[None], np.full(3000, 50.0), horizon=12).components
        fit = OLS(errors, np.ones(3000)).fit(cov_type="HAC", cov_kwds={"maxlags": 96})
        variance_ratios.append((component.terms[1] ** 2).sum() / fit.bse[0] ** 2)
    assert np.mean(variance_ratios) == pytest.approx(1, abs=0.15)


def test_errors_proportional_to_naive_give_zero_width_skill_interval():
    naive_errors = np.array([1.0, 10, 100, 5])
    limits = compute_confidence_interval(
        "rdr", make_estimate(naive_errors[None] / 2, naive_errors, "rdr")
    )
    assert_allclose(np.array(limits)[:, 1], 0.5)


def test_naive_has_interval_of_its_own_under_unscaled_metric():
    naive_errors = np.array([4.0, 5, 6, 5, 4, 6])
    low, high = compute_confidence_interval(
        "mse", make_estimate(naive_errors[None] / 2, naive_errors, "mse")
    )
    assert low[0] == pytest.approx(5 - (1 + 2 / 6) * compute_t_half_width(naive_errors))
    assert high[0] - 5 > 5 - low[0]


def test_full_coverage_has_clopper_pearson_interval():
    estimate = make_estimate(np.ones((1, 8)), np.ones(8), "coverage_80")
    expected = stats.binomtest(8, 8).proportion_ci()
    assert_allclose(np.array(compute_confidence_interval("coverage_80", estimate))[:, 1], expected)


def test_seed_noise_alone_gives_t_interval_over_seeds():
    seeds = np.array([1.0, 2, 4])
    estimate = make_estimate(np.outer(seeds, np.ones(5)), np.full(5, 4.0))
    assert estimate.compute_half_width()[1] == pytest.approx(
        (1 + 2 / 3) * compute_t_half_width(seeds)
    )


@pytest.mark.parametrize(("task_count", "seed_std"), [(1, 0.2), (3, 0.1)])
def test_interval_covers_true_score_with_seed_noise(task_count, seed_std):
    rng, is_covered = np.random.default_rng(0), []
    true_scores = np.linspace(0.3, 0.7, task_count)
    for _ in range(300):
        estimates = []
        for true_score in true_scores:
            naive_errors = rng.gamma(8, size=8)
            noise = rng.normal(1, 0.2, 8) + rng.normal(0, seed_std, (5, 1))
            estimates.append(
                make_estimate(naive_errors * (1 - true_score) * noise, naive_errors, "rdr")
            )
        low, high = compute_confidence_interval(
            "rdr", estimate_fixed_effects_mean(estimates, np.eye(task_count))
        )
        is_covered.append(low[1] <= true_scores.mean() <= high[1])
    assert 0.93 <= np.mean(is_covered) < 1


def test_duplicated_tasks_do_not_narrow_interval():
    task = make_estimate(np.array([[3.0, 5, 4, 8]]), np.full(4, 10.0), "rdr")
    overall = estimate_fixed_effects_mean([task] * 3, np.ones((3, 3)))
    assert_allclose(overall.compute_half_width(), task.compute_half_width())


def test_tasks_of_one_window_give_t_interval_across_tasks():
    scores = [0.2, 0.5, 0.6]
    estimates = [make_estimate(np.array([[1 - score]]), np.ones(1), "rdr") for score in scores]
    half_width = estimate_fixed_effects_mean(estimates, np.eye(3)).compute_half_width()[1]
    assert half_width == pytest.approx((1 + 2 / 3) * compute_t_half_width(scores))
    assert not estimate_fixed_effects_mean(estimates[:2], np.eye(2)).has_enough_samples


@pytest.mark.parametrize(
    ("origin_steps", "window_counts", "expected"),
    [([0, 4, 8], [1, 1, 1], 3), ([0, 2], [1, 1], 4 / 3), ([0, 100], [99, 1], 1.02)],
)
def test_overlapping_or_small_clusters_reduce_effective_sample_size(
    origin_steps, window_counts, expected
):
    count = count_independent_windows(np.array(origin_steps), np.array(window_counts), horizon=4)
    assert count == pytest.approx(expected, abs=0.001)


def test_series_correlate_through_shocks_at_same_time_and_not_through_season():
    rng = np.random.default_rng(0)
    own_walks, common_walk = (
        rng.normal(size=(40, 300)).cumsum(axis=1),
        rng.normal(size=300).cumsum(),
    )
    season, signs = 20 * np.sin(np.arange(300) * np.pi / 6), np.resize([1, -1], (40, 1))
    lags = np.arange(40)
    ragged = np.stack(
        [(walk + common_walk)[40 - lag :][:260] for lag, walk in zip(lags, own_walks, strict=True)]
    )

    assert compute_series_correlation(make_series(own_walks + season, season=12)) < 0.01
    for series, expected in [
        (make_series(own_walks + common_walk), 0.5),
        (make_series(ragged, time_shifts=-lags), 0.5),
        (make_series(own_walks + signs * common_walk), 0.25),
    ]:
        assert compute_series_correlation(series) == pytest.approx(expected, abs=0.06)


def test_tasks_correlate_only_where_their_data_does():
    first, second = np.random.default_rng(0).normal(size=(2, 1, 250)).cumsum(axis=-1)
    correlations = compute_task_correlations(list(map(make_series, [first, -3 * first, second])))
    assert_allclose(correlations, [[1, 1, 0], [1, 1, 0], [0, 0, 1]])


def test_holm_agrees_with_statsmodels_and_skips_nan():
    adjusted = apply_holm_correction(np.array([0.04, np.nan, 0.01, 0.03]))
    assert np.isnan(adjusted[1])
    assert_allclose(adjusted[[0, 2, 3]], multipletests([0.04, 0.01, 0.03], method="holm")[1])


def test_upper_limit_is_quadratic_in_large_relative_half_width():
    estimate = make_estimate(np.outer([0.1, 0.2], np.ones(5)), np.full(5, 4.0))
    half_width = 2 * compute_t_half_width([0.1, 0.2])
    expected = 0.15 + half_width + half_width**2 / 0.15  # 12.2; the log interval ends at 716
    assert compute_confidence_interval("mae", estimate)[1][1] == pytest.approx(expected)
