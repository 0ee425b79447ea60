import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from snellen.parsing.shared import read
from snellen.parsing.short.matching import canonical_yes_no, guess_kind, matches

GOLDS = [
    *["None", "A", "N/A", "unanswerable", "3:45", "1.5.2", "C++", "?", "the", "007", "北京", "$"],
    *["first line\nsecond line", "The answer is 5", 'It says "stop".', "1,200", "50%", "1/2", "no"],
    *["-0.50", "$3", "one", "12 cm", "1e5", "1e99", "TRUE", "是", "**", "Q: why?\nQ: how?", "3."],
]


def earns_credit(reply, gold):
    kind = guess_kind([gold])
    answer = read(reply, kind).answer
    return answer is not None and matches(answer, gold, kind)


@pytest.mark.parametrize("gold", GOLDS)
def test_an_awkward_gold_answer_earns_credit(gold):
    assert earns_credit(gold, gold)


@given((st.text() | st.text("0123456789.,/%-$e: ") | st.sampled_from(GOLDS)).filter(str.strip))
@example("I don't know")
def test_any_gold_answer_earns_credit(gold):
    if read(gold, guess_kind([gold])).refusal:
        assert matches(gold, gold, "text")
    else:
        assert earns_credit(gold, gold)


def test_a_stray_capital_earns_nothing_on_an_open_question():
    assert not earns_credit("Beam A carries 40 N", "12")
    assert earns_credit("It comes to 12", "12")


@pytest.mark.parametrize(
    ("answer", "gold", "kind"),
    [
        ("12.0", "twelve", "number"),
        ("1200", "$1,200", "number"),
        ("50", "50%", "number"),
        ("50%", "0.5", "number"),
        ("1/2", "0.5", "number"),
        ("1/3", "0.33", "number"),
        ("12", "12 cm", "text"),
        ("yes", "True", "yes_no"),
        ("The Red Bus.", "red bus", "text"),
        ("ＣＡＦＥ", "café", "text"),
        ("two dogs", "2 dogs", "text"),
        ("coca-cola", "Coca Cola", "text"),
        ("McDonald’s", "mcdonalds", "text"),
        ("U.S.A.", "USA", "text"),
        ("北京。", "北京", "text"),
    ],
)
def test_spelling_does_not_matter(answer, gold, kind):
    assert matches(answer, gold, kind)


@pytest.mark.parametrize(
    ("answer", "gold", "kind"),
    [
        ("-12", "12", "number"),
        ("0.5", "50", "number"),
        ("1/3", "0.3", "number"),
        ("12345678901234567890123456789012", "12345678901234567890123456789013", "number"),
        ("12 kg", "12 cm", "text"),
        ("7", "007", "text"),
        ("red, green, blue", "red", "text"),
        ("not red", "red", "text"),
        ("C", "C++", "text"),
        ("C", "C#", "text"),
        ("1.52", "1.5.2", "text"),
        ("345", "3:45", "text"),
        ("!", "?", "text"),
        ("a", "the", "text"),
        ("vitamin", "vitamin A", "text"),
        ("no", "yes", "yes_no"),
    ],
)
def test_a_different_answer_does_not_match(answer, gold, kind):
    assert not matches(answer, gold, kind)


@pytest.mark.parametrize(
    ("golds", "kind"),
    [
        (["Yes"], "yes_no"),
        (["0"], "number"),
        (["0.5", "1/2", "50%"], "number"),
        (["007"], "text"),
        (["3:45"], "text"),
        (["7 up"], "text"),
        (["2", "a pair"], "text"),
        ([], "text"),
    ],
)
def test_the_kind_follows_from_the_gold_answers(golds, kind):
    assert guess_kind(golds) == kind


def test_only_a_lone_word_is_a_canonical_yes_or_no():
    texts = ["Yes.", "FALSE", "否", "no parking", "Not sure"]
    assert [canonical_yes_no(text) for text in texts] == ["yes", "no", "no", None, None]
