import numpy as np
import pytest

from snellen.stats.aggregators import MEAN, MEDIAN, Aggregator
from snellen.stats.sample import Sample, Term


def error_rate(statistics, weights):
    errors, length = (weights @ np.array(statistics)).T
    return errors / length


def macro_f1(statistics, weights):
    gold, said = (np.eye(5)[list(each)] for each in zip(*statistics, strict=True))
    return np.nanmean(2 * (weights @ (gold * said)) / (weights @ (gold + said)), axis=1)


CER, MACRO_F1 = Aggregator(combine=error_rate), Aggregator(combine=macro_f1)


def sample(statistics, size=1):
    return Sample(
        tuple(Term(str(n), str(n // size), 0.0, statistics=(s,)) for n, s in enumerate(statistics))
    )


def transcripts(dice, clusters, size, rate=0.1):
    lengths = dice.integers(5, 80, clusters * size)
    rates = np.repeat(dice.beta(0.7, 0.7 / rate - 0.7, clusters), size)
    return list(zip(dice.binomial(lengths, rates).tolist(), lengths.tolist(), strict=True))


def classes(dice, clusters, size, rate=0.3):
    gold = dice.choice(5, clusters * size, p=[0.4, 0.25, 0.15, 0.1, 0.1])
    wrong = dice.random(len(gold)) < np.repeat(dice.beta(2, 2 / rate - 2, clusters), size)
    said = np.where(wrong, dice.integers(5, size=len(gold)), gold)
    return list(zip(gold.tolist(), said.tolist(), strict=True))


def scores(dice, clusters, size, rate=0.3):
    return (
        np.repeat(dice.beta(2, 2 / rate - 2, clusters), size)
        * dice.uniform(0.8, 1, clusters * size)
    ).tolist()


@pytest.mark.parametrize(
    ("aggregator", "draw", "clusters", "size"),
    [(CER, transcripts, 60, 1), (CER, transcripts, 10, 4), (MACRO_F1, classes, 40, 3)],
)
def test_intervals_of_corpus_figures_cover_the_truth(aggregator, draw, clusters, size):
    dice = np.random.default_rng(0)
    truth = aggregator.value(sample(draw(dice, 40_000, 1)))
    found = [aggregator.estimate(sample(draw(dice, clusters, size), size)) for _ in range(200)]
    assert 0.92 <= np.mean([each.low <= truth <= each.high for each in found]) < 1


@pytest.mark.parametrize(("aggregator", "draw"), [(CER, transcripts), (MEDIAN, scores)])
def test_equal_models_are_seldom_told_apart_and_unequal_ones_are(aggregator, draw):
    dice = np.random.default_rng(0)

    def told_apart(rate):
        a, b = (sample(draw(dice, 30, 2, each), 2) for each in (0.1, rate))
        found = aggregator.difference(a, b)
        assert (found.p_value < 0.05) == (not found.low <= 0 <= found.high)
        return found.p_value < 0.05

    assert np.mean([told_apart(0.1) for _ in range(120)]) <= 0.075
    assert np.mean([told_apart(0.4) for _ in range(20)]) >= 0.9


def test_a_perfect_sample_and_identical_runs_leave_room_for_doubt():
    perfect = sample([(0, 30)] * 20)
    of_mean = MEAN.estimate(Sample(tuple(Term(str(n), str(n), 0.0) for n in range(20))))
    assert CER.estimate(perfect).high == pytest.approx(of_mean.high)
    same = CER.difference(perfect, perfect)
    assert (same.value, same.p_value) == (0, 1)
    assert same.high == -same.low == pytest.approx(of_mean.high)


@pytest.mark.parametrize("clusters", [1, 2, 3])
def test_a_few_clusters_never_decide(clusters):
    a, b = (sample([(errors, 10)] * 20 * clusters, 20) for errors in (0, 9))
    assert CER.difference(a, b).p_value > 0.05
    assert CER.estimate(b).low < 60


def test_a_figure_beyond_its_range_is_inside_its_interval():
    found = CER.estimate(sample([(errors, 10) for errors in range(5, 45)]))
    assert 100 < found.low < found.value == pytest.approx(245)
    assert found.high > found.value


def test_the_order_of_items_changes_nothing():
    whole = sample(transcripts(np.random.default_rng(0), 20, 2), 2)
    assert CER.estimate(whole) == CER.estimate(Sample(whole.terms[::-1]))


def test_medians_are_compared_as_medians():
    a, b = sample([0.0, 0.0, 0.6, 0.6, 0.7, 0.7]), sample([0.5, 0.5, 0.5, 0.5, 1.0, 1.0])
    assert MEDIAN.difference(a, b).value == pytest.approx(10)
