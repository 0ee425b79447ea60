import pytest
from hypothesis import given
from hypothesis import strategies as st

from snellen.parsing.shared import read

STATED = {"choice": "B", "yes_no": "no", "number": "12", "text": "Oslo"}
KINDS = list(STATED)
PIECES = [
    *["Answer:", "the answer is", "\\boxed{", "}", "<think>", "</think>", "<answer>", "</answer>"],
    *["A", "(B)", "C.", "cat", "no", "Yes", "1", "2.5", "1/0", "%", "-", "=", "or", "one", "十"],
    *[" ", " ", "\n", ".", "**", '"', "$", "Wait,", "Question:", "So", "İ", "ſix", "²", "１"],
]


@pytest.mark.parametrize(
    ("reply", "answer"),
    [
        *[
            (reply, "yes")
            for reply in ("Yes", "yes.", "**Yes**, no doubt", "True", "是的，有一只猫。")
        ],
        *[
            (reply, "no")
            for reply in ("No", "no, it is red", "No there isn't", "不是。", "否", "没有")
        ],
        ("It has four legs. So the answer is no.", "no"),
        ("Looking at the image, yes.", "yes"),
        ("Yes. Wait, no.", "no"),
        ("No, wait, yes there is.", "yes"),
        ("The image does not show the values.", None),
        ('{"answer": false}', "no"),
        ("<think>yes?</think>No.", "no"),
        ("There is no dog in the image.", "no"),
        *[(reply, None) for reply in ("Not sure", "No idea", "Yes or no", "yes/no", "Yes and no")],
        *[
            (reply, None)
            for reply in ("Nothing", "Yesterday", "It is not clear.", "不确定", "Maybe")
        ],
        ("There is no way to tell.", None),
        ("The image is not visible.", None),
    ],
)
def test_reads_yes_or_no(reply, answer):
    assert read(reply, "yes_no").answer == answer


@pytest.mark.parametrize(
    ("reply", "answer"),
    [
        ("There is a dog on the sofa.", "yes"),
        ("There is a dog, and it is not moving.", "yes"),
        ("There is a cat but no dog.", "no"),
        ("I don't see a dog.", "no"),
        ("There is a cat on the sofa.", None),
        ("There is no doubt about the dog.", None),
        ("The caption does not mention a dog.", None),
    ],
)
def test_a_restated_question_is_read_by_the_clause_that_restates_it(reply, answer):
    assert read(reply, "yes_no", question="Is there a dog in the image?").answer == answer


@pytest.mark.parametrize(
    ("reply", "answer"),
    [
        *[(reply, "12") for reply in ("12", "12.0", "Twelve.", "十二", "１２", "$12", "12 cm²")],
        ("It comes to 12", "12"),
        ("The total is:\n12.", "12"),
        ("1. Count the 5 cats.\n2.", None),
        ("Beam A carries 40 N", "40"),
        ("1,200", "1200"),
        ("-.5", "-0.5"),
        ("−3", "-3"),
        ("50 percent", "50%"),
        (r"\boxed{\frac{1}{2}}", "1/2"),
        ("1 1/2", "3/2"),
        (r"3 \times 10^{4}", "30000"),
        ("two hundred and five", "205"),
        ("There are 3 cats, not 4.", "3"),
        ("There are 5 animals: 2 dogs and 3 cats.", "5"),
        ("There are no cats.", "0"),
        ("图中有三只猫。", "3"),
        ("In 2019 the value was 45.", "45"),
        ("The value is 45 in 2019.", "45"),
        ("Answer: 3 + 4 = 7", "7"),
        ("The answer is 7 (3 red and 4 blue).", "7"),
        ("1. Red has 3.\n2. Blue has 4.\nTherefore there are **7** in all 2 groups.", "7"),
        ("7\n\nRed has 3 and blue has 4.", "7"),
        ("Answer: 3. Wait, it is 4.", "4"),
        ('{"answer": 7, "confidence": 0.9}', "7"),
        *[(reply, None) for reply in ("3 or 4", "1, 2, 3, 4", "1 2 3", "1\n2\n3", "3-4", "Many")],
        *[(reply, None) for reply in ("Answer: 3 or 4", r"\boxed{2\sqrt{3}}", "3:45", "1/0")],
        *[(reply, None) for reply in ("It is between 3 and 5.", "At least 3.", "No one knows.")],
        ("We count 3 on the left. Then we look at the", None),
        ("I can't see it. If there were 2 rows, the answer is 8.", None),
    ],
)
def test_reads_a_number(reply, answer):
    assert read(reply, "number").answer == answer


@pytest.mark.parametrize(
    ("reply", "answer"),
    [
        ("Paris", "Paris"),
        ("**Paris**", "Paris"),
        ("The answer is New York.", "New York"),
        ("Answer: St. Louis, because of the arch.", "St. Louis"),
        ("The answer is Mt. Fuji.", "Mt. Fuji"),
        ('The sign says "No Entry".', "No Entry"),
        ("The card says \"I'm sorry, I can't help\".", "I'm sorry, I can't help"),
        ("The colour of the bus is red.", "red"),
        ("The tallest bar is **Norway**, at 40.", "Norway"),
        ('{"answer": "Main St.", "why": "the sign"}', "Main St."),
        (r"\boxed{\text{Oslo}}", "Oslo"),
        ("<think>Bergen?</think>\nOslo", "Oslo"),
        ("Oslo\n\nIts bar is the tallest of the five shown.", "Oslo"),
        ("答案是：北京。", "北京"),
        ('It is "red" or "blue".', 'It is "red" or "blue".'),
        ("unanswerable", "unanswerable"),
    ],
)
def test_takes_a_short_answer_out_of_its_sentence(reply, answer):
    reading = read(reply, "text")
    assert reading.answer == reply[slice(*reading.span)] == answer


@pytest.mark.parametrize(
    ("reply", "kind", "answer"),
    [
        ("The answer is 12", "number", None),
        ("The answer is 12.", "number", None),
        ("The answer is 12. The bar", "number", "12"),
        ("The first bar is 12 and the", "number", None),
        ("Yes, there is a", "yes_no", "yes"),
        ("There is no", "yes_no", None),
        ("Answer: New Yo", "text", None),
        ("Answer: New York\nThe skyline", "text", "New York"),
        ("Let me look at the", "text", None),
    ],
)
def test_a_half_written_answer_does_not_count(reply, kind, answer):
    assert read(reply, kind, cut_off=True).answer == answer


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(
    "reply",
    [
        "I cannot make out the picture.",
        "I’m sorry, I can’t help with that.",
        "I'm unable to identify the cat in these 2 images.",
        "As an AI language model, I do not have access to images.",
        "Answer: I don't know",
        "抱歉，我无法回答。",
    ],
)
def test_a_refusal_is_never_an_answer(reply, kind):
    reading = read(reply, kind, ["dog", "cat", *"pqrstuvw"])
    assert (reading.answer, reading.refusal) == (None, True)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("reply", ["", " \n", "</s>", "<think>Yes, 1, A"])
def test_an_empty_reply_is_neither_answer_nor_refusal(reply, kind):
    reading = read(reply, kind, ["dog", "cat"])
    assert (reading.answer, reading.refusal) == (None, False)


@pytest.mark.parametrize("kind", KINDS)
@given(
    reply=st.text() | st.lists(st.sampled_from(PIECES), max_size=14).map("".join),
    options=st.lists(st.sampled_from(PIECES) | st.text(max_size=5), max_size=4),
    cut_off=st.booleans(),
    digits=st.booleans(),
)
def test_any_text_is_read_soundly_and_hides_no_later_answer(kind, reply, options, cut_off, digits):
    reading = read(reply, kind, options, cut_off=cut_off, digits=digits)
    if reading.answer is not None:
        assert 0 <= reading.span[0] < reading.span[1] <= len(reply)
        assert not reading.refusal
        assert kind != "choice" or reading.answer in "ABCD"[: len(options)]
        assert kind != "yes_no" or reading.answer in ("yes", "no")
    stated = STATED[kind]
    thought = reply.replace("<", "")
    whole = f"<think>{thought}</think>\nFinal answer: {stated}"
    reading = read(whole, kind, ["dog", "cat"])
    assert (reading.answer, reading.span) == (stated, (len(whole) - len(stated), len(whole)))
