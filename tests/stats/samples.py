from hypothesis import strategies as st

from snellen.stats.sample import Sample, Term


def f1(outcomes):
    """A letter for each item: H for a true positive, E for an error, N for a true negative."""
    weights = {"H": 2.0, "E": 1.0, "N": 0.0}
    terms = (Term(str(i), str(i), float(o == "H"), weights[o]) for i, o in enumerate(outcomes))
    return Sample(tuple(terms))


def has_weight(*samples):
    """Whether each sample has a figure at all."""
    return all(any(term.weight for term in sample.terms) for sample in samples)


@st.composite
def sample_pairs(draw):
    """Two models' samples on the same units, with clusters that cross strata."""
    places = draw(
        st.lists(st.tuples(st.sampled_from("pqrstu"), st.sampled_from("abc")), max_size=14)
    )
    scores, weights = st.sampled_from([0, 0.1, 1 / 3, 1]), st.sampled_from([1, 1, 2, 0])
    return [
        Sample(
            tuple(
                Term(str(unit), cluster, draw(scores), draw(weights), stratum)
                for unit, (cluster, stratum) in enumerate(places)
            ),
            {"a": 0.6, "b": 0.3, "c": 0.1},
        )
        for _ in range(2)
    ]
