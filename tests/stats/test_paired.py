from functools import partial

import numpy as np
import pytest
from hypothesis import given
from msgspec.structs import replace
from scipy.stats import ttest_rel
from statsmodels.stats.contingency_tables import mcnemar
from statsmodels.stats.proportion import confint_proportions_2indep

from perf import coverage
from perf.coverage import sample, table
from snellen.core.errors import InputError
from snellen.stats.interval import estimate
from snellen.stats.paired import difference, mean_difference, unpaired
from tests.stats.samples import f1, has_weight, sample_pairs


def test_independent_items_get_mcnemars_test():
    found = difference(*table(70, 50, 380))
    expected = mcnemar([[380, 70], [50, 0]], exact=False, correction=False).pvalue
    assert found.p_value == pytest.approx(expected, rel=0.03)
    assert (found.value, found.units) == (pytest.approx(4), 500)


def test_fractional_scores_get_nearly_the_paired_t_test():
    rng = np.random.default_rng(1)
    a = rng.uniform(0.2, 0.8, 400)
    b = a + rng.uniform(-0.2, 0.18, 400)
    found, expected = difference(sample(a), sample(b)), ttest_rel(100 * a, 100 * b)
    assert (found.low, found.high) == pytest.approx(expected.confidence_interval(), abs=0.03)


def test_identical_runs_differ_by_nothing_but_not_with_certainty():
    run = sample([1, 0] * 50)
    found = difference(run, run)
    assert (found.value, found.p_value) == (0, 1)
    assert -found.low == pytest.approx(found.high)
    assert 3 < found.high < 5 < found.detectable


@pytest.mark.parametrize("won", [1, 2, 3, 4])
def test_a_few_disagreements_name_no_winner(won):
    assert difference(*table(won, 0, 100)).p_value > 0.05


def test_copies_of_an_item_add_no_evidence():
    a, b = [1] * 12 + [0] * 18, [0] * 12 + [1] * 5 + [0] * 13
    copied = difference(sample(a * 6, list(range(30)) * 6), sample(b * 6, list(range(30)) * 6))
    assert copied.p_value == pytest.approx(difference(sample(a), sample(b)).p_value)


def test_only_units_that_both_have_count_in_whatever_order():
    a, b = sample([1, 1, 0, 1]), sample([0, 1, 1, 0, 1])
    found = difference(replace(a, terms=a.terms[1:]), replace(b, terms=b.terms[::-1]))
    assert (found.units, found.value) == (3, pytest.approx(0))
    assert difference(replace(a, terms=a.terms[:2]), replace(b, terms=b.terms[2:])) is None


def test_scores_on_different_scales_are_refused():
    with pytest.raises(InputError, match="different scales"):
        difference(sample([1]), replace(sample([1]), scale=2000))


def test_a_difference_in_f1_has_the_width_that_resampling_gives():
    counts = {"HH": 300, "HE": 60, "EH": 30, "EE": 80, "NE": 50, "EN": 20, "NN": 260}
    a, b = (f1("".join(pair[side] * count for pair, count in counts.items())) for side in (0, 1))
    draws = np.random.default_rng(1).multinomial(800, np.array([*counts.values()]) / 800, 20000)

    def resampled(side):
        hits, errors = (draws @ [pair[side] == kind for pair in counts] for kind in "HE")
        return 200 * hits / (2 * hits + errors)

    found = difference(a, b)
    assert found.value == pytest.approx(estimate(a).value - estimate(b).value)
    spread = np.std(resampled(0) - resampled(1))
    assert found.high - found.low == pytest.approx(2 * 1.96 * spread, rel=0.05)


def test_the_detectable_difference_is_found_four_times_in_five():
    gap = difference(*table(60, 60, 280)).detectable / 100
    power, _ = coverage.verdicts(coverage.fixed_p_value, [400], 0.15 + gap / 2, 0.15 - gap / 2)
    assert power == pytest.approx(80, abs=1)


@given(sample_pairs())
def test_any_interval_agrees_with_its_p_value(pair):
    paired = difference(*pair)
    assert (paired is not None) == has_weight(*pair)
    if paired is None:
        return
    apart = unpaired(*map(estimate, pair))
    for found in (paired, apart, mean_difference([paired, apart])):
        assert -100.001 <= found.low <= found.value <= found.high <= 100.001
        assert found.high - found.low > 0.1
        assert (found.p_value < 0.05) == (found.low > 0 or found.high < 0)
    back = difference(*pair[::-1])
    assert (back.low, back.p_value) == pytest.approx((-paired.high, paired.p_value), abs=1e-5)


def test_unpaired_scores_get_nearly_newcombes_interval():
    a, b = estimate(sample([1] * 560 + [0] * 140)), estimate(sample([1] * 480 + [0] * 320))
    expected = confint_proportions_2indep(560, 700, 480, 800, method="newcomb")
    found = unpaired(a, b)
    assert (found.low, found.high) == pytest.approx(100 * np.array(expected), abs=0.1)


def test_gaps_too_small_to_show_alone_show_over_a_suite():
    one = difference(*table(35, 25, 140))
    suite = mean_difference([one] * 9)
    assert suite.p_value < 0.001 < 0.05 < one.p_value
    assert suite.high - suite.low == pytest.approx((one.high - one.low) / 3)
    assert (suite.value, suite.units) == (pytest.approx(5), 1800)


@pytest.mark.parametrize("items", [50, 100, 400])
def test_equal_models_are_called_different_at_most_one_time_in_twenty(items):
    assert 4 < max(coverage.false_alarms(items, rate / 50) for rate in range(1, 26)) <= 5
    assert 3 < coverage.unpaired_false_alarms(min(items, 150)).max() <= 5


@pytest.mark.parametrize(("items", "redrawn"), [(50, 0.25), (50, 0.8), (120, 0.25)])
def test_paired_intervals_cover_as_promised(items, redrawn):
    rates = coverage.paired_coverage(items, redrawn)
    assert 93 <= rates.mean() <= 97
    assert rates.min() >= 91


def test_paired_intervals_cover_as_promised_with_ten_clusters():
    trial = partial(coverage.paired_trial, clusters=10, size=10, redrawn=0.8)
    rates = coverage.simulate(trial, 500)
    assert 93 <= rates.mean() <= 97
    assert rates.min() >= 91
