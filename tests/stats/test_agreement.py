import random
from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st
from statsmodels.stats.inter_rater import cohens_kappa

from perf.judge_coverage import WORLDS, simulate
from snellen.stats.agreement import RatingPair, kappa
from snellen.stats.corrected import corrected
from snellen.stats.interval import estimate
from snellen.stats.sample import Sample, Term


def grades(count):
    dice = random.Random(0)
    firsts = dice.choices(range(4), (4, 1, 2, 3), k=count)
    return [(a, a if dice.random() < 0.6 else dice.randrange(4)) for a in firsts]


@pytest.mark.parametrize(("ends", "weights"), [(None, None), ((0, 3), "quadratic")])
def test_kappa_and_its_large_sample_interval_are_statsmodels(ends, weights):
    cells = Counter(ratings := grades(3000))
    theirs = cohens_kappa([[cells[a, b] for b in range(4)] for a in range(4)], wt=weights)
    ours = kappa([RatingPair(str(n), a, b) for n, (a, b) in enumerate(ratings)], ends)
    assert ours.value == pytest.approx(theirs.kappa)
    assert (ours.low, ours.high) == pytest.approx((theirs.kappa_low, theirs.kappa_upp), abs=0.002)


def test_copies_within_a_cluster_add_no_precision_to_kappa():
    pairs = [RatingPair(str(n), a, b) for n, (a, b) in enumerate(grades(200))]
    once, copied = kappa(pairs), kappa(pairs * 5)
    assert (copied.low, copied.high) == pytest.approx((once.low, once.high), abs=0.01)


def test_full_agreement_on_few_items_is_no_certainty_and_one_rating_has_no_kappa():
    found = kappa([RatingPair(str(n), n % 2, n % 2) for n in range(20)], (0, 1))
    assert (found.value, found.high) == (1, 1)
    assert found.low < 0.75
    assert kappa([RatingPair(str(n), 1, 1) for n in range(20)], (0, 1)) is None


RATING = st.sampled_from([0.0, 0.3, 1.0])


@given(st.lists(st.builds(RatingPair, st.sampled_from("abcde"), RATING, RATING)), st.booleans())
def test_kappa_lies_within_its_interval_and_is_symmetric(pairs, ordered):
    ends = (0.0, 1.0) if ordered else None
    found = kappa(pairs, ends)
    assert (found is not None) == (len({r for pair in pairs for r in (pair.a, pair.b)}) > 1)
    if found:
        assert -1 - 1e-9 <= found.low <= found.value + 1e-9 <= found.high + 2e-9 <= 1 + 1e-8
        swapped = kappa([RatingPair(pair.cluster, pair.b, pair.a) for pair in pairs], ends)
        assert swapped.value == pytest.approx(found.value)


@pytest.mark.parametrize("world", [WORLDS[1], WORLDS[3], WORLDS[4]])
def test_the_corrected_interval_covers_where_the_judges_own_does_not(world):
    found = simulate(world, 250)
    assert 92 <= found["corrected"] <= 99
    assert found["kappa"] >= 92
    assert found["uncorrected"] < 30


def test_a_good_judge_makes_labels_go_further():
    found = simulate(WORLDS[5], 100)
    assert found["width"] < 0.75 * found["labels alone"]


def sample_of(scores):
    return Sample(tuple(Term(str(n), str(n), score) for n, score in enumerate(scores)))


def test_with_every_item_labelled_the_judge_drops_out():
    truth = [n % 3 / 2 for n in range(30)]
    labels = {str(n): score for n, score in enumerate(truth)}
    assert corrected(sample_of([1] * 30), labels, labels) == estimate(sample_of(truth))


def test_only_the_judged_part_of_a_score_is_corrected():
    found = corrected(
        sample_of([1] * 100), set(map(str, range(40))), dict.fromkeys("0123456789", 0)
    )
    assert found.value == pytest.approx(60)
