import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from snellen.stats.sample import Sample, Term
from snellen.stats.spread import cluster_table, range_p_value


def share_called_sensitive(table_of, runs=100):
    generator = np.random.default_rng(1)
    return np.mean([range_p_value(table_of(generator)) < 0.05 for _ in range(runs)])


def test_prompts_that_change_nothing_are_called_different_in_at_most_5_percent():
    assert share_called_sensitive(lambda g: g.random((32, 6)) < g.random((32, 1))) <= 0.05


def test_near_copies_beside_one_noisy_prompt_are_not_called_different():
    def table(generator):
        return (generator.random((48, 2)) < 0.5)[:, [0, 0, 0, 0, 0, 1]]

    assert share_called_sensitive(table) <= 0.05


def test_a_better_prompt_is_found():
    assert share_called_sensitive(lambda g: g.random((60, 4)) < [0.3, 0.3, 0.3, 0.7], 20) >= 0.9


def test_two_columns_get_the_sign_test():
    assert range_p_value([[1, 0]] * 4 + [[1, 1]] * 9) == pytest.approx(2 / 2**4, abs=0.02)


def test_the_items_of_one_cluster_count_once():
    def samples(cluster):
        terms = [[Term(str(n), cluster(n), score) for n in range(30)] for score in (0.0, 1.0)]
        return cluster_table([Sample(tuple(each)) for each in terms])

    assert range_p_value(samples(str)) < 0.001
    assert range_p_value(samples(lambda n: str(n % 2))) > 0.4


@settings(max_examples=25)
@given(st.lists(st.tuples(st.floats(0, 1), st.integers(1, 2), st.integers(1, 2)), min_size=1))
def test_each_column_sums_to_its_weighted_mean(items):
    samples = [
        Sample(tuple(Term(str(n), str(n // 2), it[0], it[at]) for n, it in enumerate(items)))
        for at in (1, 2)
    ]
    means = [np.average([it[0] for it in items], weights=[it[at] for it in items]) for at in (1, 2)]
    assert cluster_table(samples).sum(axis=0) == pytest.approx(means)
