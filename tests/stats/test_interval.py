import subprocess
import sys
from functools import partial

import numpy as np
import pytest
from hypothesis import given
from msgspec.structs import replace
from scipy.stats import sem, t
from statsmodels.api import OLS
from statsmodels.stats.proportion import proportion_confint

from perf import coverage
from perf.coverage import sample
from snellen.stats.interval import Estimate, estimate, mean_of
from snellen.stats.sample import Sample, Term
from snellen.stats.student import critical_t
from tests.stats.samples import f1, has_weight, sample_pairs


@pytest.mark.parametrize("df", [1, 1.5, 2, 4.3, 9, 30, 200, 201, 20000])
def test_critical_t_is_scipys(df):
    assert critical_t(df) == pytest.approx(t.ppf(0.975, df), rel=1e-6)


@pytest.mark.parametrize(("right", "items"), [(0, 1), (1, 2), (0, 20), (7, 24), (50, 50), (1, 900)])
def test_independent_items_get_wilsons_interval(right, items):
    found = estimate(sample([1] * right + [0] * (items - right)))
    low, high = proportion_confint(right, items, method="wilson")
    expected = (100 * right / items, 100 * low, 100 * high)
    assert (found.value, found.low, found.high) == pytest.approx(expected, abs=1e-9)


def test_copies_of_an_item_add_no_certainty():
    scores = [1] * 13 + [0] * 7
    once, copied = estimate(sample(scores)), estimate(sample(scores * 5, list(range(20)) * 5))
    assert (copied.low, copied.high) == pytest.approx((once.low, once.high))
    assert (copied.units, copied.clusters) == (100, 20)


def test_many_clusters_get_the_sandwich_standard_error():
    rng = np.random.default_rng(1)
    clusters = coverage.memberships(rng, 500, 6, unequal=True)
    scores = coverage.related(rng, 0.6, clusters, 0.3).astype(float)
    fit = OLS(scores, np.ones(len(scores))).fit(cov_type="cluster", cov_kwds={"groups": clusters})
    found = estimate(sample(scores, clusters))
    assert found.high - found.low == pytest.approx(2 * 196 * fit.bse[0], rel=0.02)


def test_fractional_scores_get_the_width_of_a_t_interval():
    scores = np.random.default_rng(1).beta(5, 3, 300)
    found = estimate(sample(scores))
    assert found.high - found.low == pytest.approx(200 * t.ppf(0.975, 299) * sem(scores), rel=0.01)


def test_a_macro_mean_is_as_uncertain_as_its_small_category():
    found = estimate(sample([1, 0] * 20 + [1] * 900 + [0] * 100, strata=[0] * 40 + [1] * 1000))
    assert found.value == pytest.approx(70)
    error = 100 * np.sqrt(0.25 / 40 + 0.09 / 1000) / 2
    assert found.high - found.low == pytest.approx(2 * 1.96 * error, rel=0.03)


@pytest.mark.parametrize(("hits", "errors"), [(400, 150), (100, 500)])
def test_f1_has_the_width_that_resampling_gives(hits, errors):
    found = estimate(f1("H" * hits + "E" * errors + "N" * 400))
    counts = np.array([hits, errors, 400])
    draws = np.random.default_rng(1).multinomial(counts.sum(), counts / counts.sum(), 20000)
    spread = np.std(200 * draws[:, 0] / (2 * draws[:, 0] + draws[:, 1]))
    assert found.value == pytest.approx(200 * hits / (2 * hits + errors))
    assert found.high - found.low == pytest.approx(2 * 1.96 * spread, rel=0.03)


def test_a_stratum_without_weight_drops_out():
    terms = (Term("1", "1", 1, 1, "a"), Term("2", "2", 0, 1, "b"), Term("3", "3", 0, 0, "c"))
    found = estimate(Sample(terms, {"a": 0.3, "b": 0.1, "c": 0.4, "absent": 0.2}))
    assert found.value == pytest.approx(75)


def test_no_weight_gives_no_estimate():
    assert estimate(Sample(())) is None
    assert estimate(f1("NN")) is None


def test_strata_of_one_item_are_not_taken_as_certain():
    scores = [1, 0, 1, 1] * 5
    apart, pooled = estimate(sample(scores, strata=range(20))), estimate(sample(scores))
    assert (apart.low, apart.high) == pytest.approx((pooled.low, pooled.high))


def test_the_interval_follows_the_range_of_scores():
    unit = estimate(sample([0.0, 0.25, 0.9, 1.0]))
    giou = estimate(replace(sample([-1.0, -0.5, 0.8, 1.0]), scale=1.0, bounds=(-1.0, 1.0)))
    expected = [figure / 50 - 1 for figure in (unit.value, unit.low, unit.high)]
    assert [giou.value, giou.low, giou.high] == pytest.approx(expected)


@given(sample_pairs())
def test_any_interval_has_width_and_holds_its_value_within_the_bounds(pair):
    found = estimate(pair[0])
    assert (found is not None) == has_weight(pair[0])
    if found:
        assert 0 <= found.low <= found.value <= found.high <= 100
        assert found.high - found.low > 0.1


def test_the_mean_of_estimates_adds_their_errors_in_squares():
    found = mean_of([Estimate(50, 47, 56, 10, 5), Estimate(70, 66, 78, 20, 20)])
    assert found == Estimate(60, 57.5, 65, 30, 25)


def test_an_interval_needs_no_numpy():
    code = "import sys, snellen.stats.interval, snellen.stats.sequential; "
    code += "sys.exit('numpy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


@pytest.mark.parametrize("items", [50, 77, 300])
def test_plain_intervals_cover_as_promised(items):
    rates = coverage.plain_coverage(items)
    assert 93 <= rates.mean() <= 97
    assert rates.min() >= 91


@pytest.mark.parametrize(
    "trial",
    [
        partial(coverage.clustered_trial, clusters=10, size=5, unequal=False, correlation=0.05),
        partial(coverage.clustered_trial, clusters=10, size=20, unequal=True, correlation=0.05),
        partial(coverage.clustered_trial, clusters=10, size=20, unequal=False, correlation=0.5),
        partial(coverage.clustered_trial, clusters=10, size=20, unequal=True, correlation=0.5),
        partial(coverage.macro_trial, items=50),
        partial(coverage.fractional_trial, items=50),
    ],
)
def test_other_intervals_cover_as_promised(trial):
    rates = coverage.simulate_mirrored(trial, 700)
    # The slack is about two standard errors of a simulation of this size.
    assert 93 - 0.7 <= rates.mean() <= 97 + 0.7
    assert rates.min() >= 91 - 2
