import pytest

from snellen.core.item import Case, Item
from snellen.scoring.scorers.registry import find_scorer


def score(scorer, answer, *gold, kind="text", **item):
    case = Case(item=Item(id="1", question="?", **item), kind=kind, gold=gold)
    return find_scorer(scorer)[1](answer, case)


@pytest.mark.parametrize(
    ("scorer", "gold", "right", "wrong"),
    [
        ("exact", "Red", ["red", "RED."], ["the red", "red!"]),
        ("verbatim", "Red", ["red"], ["red."]),
        ("mmmu", "1200", ["1,200", "about 1.2e3 m", "7 | 1200.001"], ["12000", "1200.1"]),
        ("mmmu", "Tampa", ["it lies in tampa bay"], ["tamp"]),
        ("mmmu", "C", ["c", "point c"], ["arcs"]),
        ("two-places", "6.333", ["6.33", "6.3331"], ["6.3", "6.33 or 7"]),
        ("mmmu-vlmevalkit", "Tampa", ["In Tampa."], ["A", "Tampa" + " or so" * 9]),
        ("relaxed", "40", ["42", "38.0", "4100%"], ["42.1", "41%", "forty", "nan"]),
        ("relaxed", "0", ["0"], ["0.0"]),
        ("relaxed", "[2014, 2016]", ["[2014, 2016]"], ["2014"]),
        ("relaxed-or-match", "40", ["41%", "forty"], ["43%"]),
        ("relaxed-vlmevalkit", "[10, 20]", ["10", "20.5", "[10, 20]"], ["15"]),
        ("contains", "Centre", ['It says "CENTRE".'], ["cen tre"]),
        ("anls-or-match", "Acme Co.", ["acme co"], ["none"]),
    ],
)
def test_a_scorer_tells_right_from_wrong(scorer, gold, right, wrong):
    scores = {answer: score(scorer, answer, gold) for answer in right + wrong}
    scores = {answer: s["score"] if isinstance(s, dict) else s for answer, s in scores.items()}
    assert scores == dict.fromkeys(right, 1.0) | dict.fromkeys(wrong, 0.0)


@pytest.mark.parametrize(("agreeing", "marks"), [*enumerate([0, 0.3, 0.6, 0.9, 1, 1])])
def test_vqa_marks_grow_with_the_people_who_agree(agreeing, marks):
    assert score("vqa", "red", *["red"] * agreeing, *["blue"] * (10 - agreeing)) == marks


@pytest.mark.parametrize(
    ("answer", "gold", "evalai", "vlmevalkit"),
    [
        ("The two Dogs!", "2 dogs", 1, 1),
        ("dont walk", "don't walk", 1, 1),
        ("coca-cola", "coca cola", 1, 1),
        ("1,000", "1000", 1, 1),
        ("1.5", "15", 0, 0),
        ("its", "it's", 0, 0),
        ("5.", "5", 1, 0),
        ("joe's", "joe 's", 1, 0),
    ],
)
def test_vqa_answers_are_normalised_on_both_sides(answer, gold, evalai, vlmevalkit):
    assert score("vqa", answer, *[gold] * 10) == evalai
    assert score("vqa-vlmevalkit", answer, *[gold] * 10) == vlmevalkit


@pytest.mark.parametrize(("answer", "similarity"), [("SITTING ", 1), ("kitten", 4 / 7), ("sit", 0)])
def test_anls_is_the_similarity_to_the_nearest_gold_answer(answer, similarity):
    assert score("anls", answer, "standing up", "sitting") == pytest.approx(similarity)


def test_in_a_formula_case_counts_and_spaces_do_not():
    groups = {"type": ("Handwritten Mathematical Expression Recognition",)}
    assert [score("contains", each, "X = 1", groups=groups) for each in ("$X=1$", "x=1")] == [1, 0]


def test_a_number_is_rounded_only_where_the_item_says_so():
    assert score("rounded", "1.24", "1.2", kind="number", slots={"decimal_places": "1"}) == 1
    assert score("rounded", "1.24", "1.2", kind="number", slots={"decimal_places": "2"}) == 0
    assert score("rounded", "2.9", "2", kind="number") == 0
