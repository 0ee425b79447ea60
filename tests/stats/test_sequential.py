from functools import partial

import pytest
from hypothesis import given

from perf import coverage
from perf.coverage import covers, looks_until, sample, table
from snellen.stats.interval import estimate
from snellen.stats.paired import difference
from snellen.stats.sample import Sample
from snellen.stats.sequential import anytime_difference, anytime_estimate, anytime_p_value
from tests.stats.samples import has_weight, sample_pairs


def watched_trial(rng, score, *, clusters):
    """True if a model's own interval holds its true score at every look."""
    member = coverage.memberships(rng, clusters, 4, unequal=True)
    right = coverage.related(rng, score, member, 0.5)
    return all(
        covers(anytime_estimate(sample(right[member < look], member[member < look])), score)
        for look in looks_until(clusters)
    )


def test_a_ten_point_gap_is_settled_within_600_items_nine_times_in_ten():
    right, wrong = coverage.verdicts(anytime_p_value, looks_until(600), win=0.2, loss=0.1)
    assert right >= 90
    assert wrong < 0.01


def test_looking_after_every_item_misleads_the_fixed_test_but_not_this_one():
    looks = range(1, 801)
    assert sum(coverage.verdicts(anytime_p_value, looks, 0.15, 0.15)) <= 5
    assert sum(coverage.verdicts(coverage.fixed_p_value, looks, 0.15, 0.15)) > 25


def test_items_on_which_models_agree_are_no_evidence():
    assert anytime_p_value(*table(30, 10, 500)) == pytest.approx(anytime_p_value(*table(30, 10)))


def test_a_cluster_is_one_round_however_large():
    a, b = [1] * 12 + [0] * 3, [0] * 12 + [1] * 3
    copied = sample(a * 7, list(range(15)) * 7), sample(b * 7, list(range(15)) * 7)
    assert anytime_p_value(*copied) == pytest.approx(anytime_p_value(sample(a), sample(b)))


def test_rare_large_clusters_that_favour_the_other_model_cause_no_false_verdict():
    assert coverage.simulate(partial(coverage.stopped_trial, clusters=64), 200, [None])[0] >= 95


def test_a_heavy_cluster_yet_to_come_delays_the_verdict():
    pair = table(20, 0)
    assert anytime_p_value(*pair) < 0.05 < anytime_p_value(*pair, heaviest=50)
    assert anytime_estimate(pair[0], heaviest=50).low < anytime_estimate(pair[0]).low


def test_a_models_own_interval_holds_at_every_look():
    rates = coverage.simulate(partial(watched_trial, clusters=48), 60, (0.1, 0.5))
    assert rates.min() >= 95


def test_the_right_to_stop_costs_less_than_twice_the_width():
    a, b = table(120, 60, 420)
    pairs = (anytime_estimate(a), estimate(a)), (anytime_difference(a, b), difference(a, b))
    for anytime, fixed in pairs:
        assert anytime.value == fixed.value
        assert 1.3 < (anytime.high - anytime.low) / (fixed.high - fixed.low) < 2


@pytest.mark.parametrize("alpha", [0.05, 0.005])
def test_the_interval_leaves_zero_just_when_a_look_decides(alpha):
    decided = []
    for won in range(20, 55):
        found = anytime_difference(*table(won, 15, 40), alpha)
        assert found.p_value == anytime_p_value(*table(won, 15, 40))
        assert (found.low > 0) == (found.p_value < alpha)
        decided.append(found.low > 0)
    assert decided == sorted(decided)
    assert decided[0] < decided[-1]


def test_nothing_asked_decides_nothing():
    empty = Sample(())
    assert anytime_p_value(empty, empty) == 1
    assert anytime_difference(empty, empty) is None
    assert anytime_estimate(empty) is None


@given(sample_pairs())
def test_any_anytime_interval_has_width_and_holds_its_value(pair):
    one, gap = anytime_estimate(pair[0]), anytime_difference(*pair)
    assert (one is not None, gap is not None) == (has_weight(pair[0]), has_weight(*pair))
    for found, least in ((one, 0), (gap, -100)):
        if found:
            assert least <= found.low <= found.value <= found.high <= 100
            assert found.high - found.low > 1
