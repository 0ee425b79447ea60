import pytest
from hypothesis import given
from hypothesis import strategies as st

from snellen.core.call import Reply
from snellen.parsing import peers
from snellen.parsing.asked import Asked
from snellen.parsing.registry import PARSERS

OPTIONS = ("a red fox", "a grey wolf", "an owl", "None")
KINDS = ("choice", "yes_no", "number", "text")
PEERS = [name for name, parser in PARSERS.items() if parser in vars(peers).values()]


def read(parser, reply, kind="choice"):
    asked = Asked(kind=kind, options=OPTIONS if kind == "choice" else ())
    return PARSERS[parser].read(Reply(text=reply), asked)


CHOICES = {
    "mmmu": {
        "B.": "B",
        "Not (A) but (C)": "C",
        "(D), though A is close": "D",
        "Either A or B will do": "B",
        "B. a grey wolf": None,
        "an owl": None,
        "it is not an owl but a red fox": "A",
    },
    "lmms-eval-mmmu": {"B. a grey wolf": "B", "It has DNA in it": "A", "an owl": None},
    "lmms-eval-mmt": {"B. wolf": "B", "It has DNA in it": None, "surely it must be an owl": None},
    "mmmu-pro": {"(A) fails.\nAnswer: C": "C", "(A)\nAnswer: B or C": "A", "B. wolf": "B"},
    "lmms-eval": {
        "A wolf, so B": "A",
        "Not (A), but C": "C",
        "The answer is B, not (A).": "A",
        "I see (B) and D. here": "B",
        "Brown": "B",
        "an owl": None,
    },
    "lmms-eval-mmbench": {
        "A wolf": "A",
        "A picture of an owl": "C",
        "(B).": "B",
        "E": None,
        "A. or B.": None,
    },
    "vlmevalkit": {
        "**B**": "B",
        "B. It howls at the moon": None,
        "It howls at the moon: B": "B",
        "A is wrong. The answer is **c**": "C",
        "The answer is clear": None,
        "an owl": "C",
        "an owl" + ", I think" * 9: None,
        "an owl, or a red fox": None,
        "Z": None,
    },
    "vlmevalkit-2024": {"B. It howls at the moon": "B", "an owl" + ", so it seems" * 9: "C"},
    "leading-letter": {"b": "B", "B. wolf": "B", "B wolf": None, "(B)": None},
    "first-character": {"cat": "C", "(B)": None},
    "first-letter": {" (b) wolf": "B", "The answer is B": None},
    "cv-bench": {"(B)": "B", "So the answer is (c).": "C", "The wolf": None},
    "mmstar": {"Option B": "B", "The answer is C.": "C", "(D)": "D", "It is B": None},
    "gpqa": {"(A) is out. The correct answer is (C)": "C", "(B) or (C)": "B", "B": None},
    "mantis": {"A lot. Final Answer: (c)": "C", "None": "D", "The wolf": None},
    "scienceqa": {"The answer is B.": "B", "B": None, "The answer is A. The answer is B.": None},
}
YES_NO = {
    "mme": {"Yes, it is": "yes", "Not sure": "no", "I'd say yes": None, "y": None},
    "lmms-eval": {"Y.": "yes", "n": "no", "No way": "no", "maybe": None},
    "vlmevalkit": {"I'd say yes.": "yes", "Yes and no": None, "Not sure": None},
    "mmmu": {"No doubt the answer is yes.": "yes", "Nothing": None},
    "pope": {"There is no cat. Yes.": "no", "I can't tell": "yes", "Yes. It's not big": "yes"},
}
OPEN = {
    "mmmu": {"It is 3 m, so 4 m\nx = 5.": "4 m | 5", "Tampa": "tampa", "It is:": "it is:"},
    "mantis": {"Two discs. Final Answer: Red.": "Red.", "red": "red", "Answer:": None},
    "lmms-eval": {" It is 12. ": "It is 12."},
    "vlmevalkit": {"12": "12"},
}


@pytest.mark.parametrize(
    ("kind", "parser", "readings"),
    [
        (kind, parser, readings)
        for kind, cases in (("choice", CHOICES), ("yes_no", YES_NO), ("text", OPEN))
        for parser, readings in cases.items()
    ],
)
def test_a_peers_rule_reads_as_its_original_does(kind, parser, readings):
    assert {reply: read(parser, reply, kind).answer for reply in readings} == readings


def test_vlmevalkit_knows_a_few_refusals():
    assert read("vlmevalkit", "Cannot determine the answer, maybe B").refusal


PIECES = [*"ABEZ().:,\n ", "answer is ", "Answer:", "yes", "no", "an owl", "İ", "="]


@given(st.text() | st.lists(st.sampled_from(PIECES)).map("".join), st.sampled_from(KINDS))
def test_any_reply_gives_an_answer_of_its_kind_or_none(reply, kind):
    for parser in ("lmms-eval", "vlmevalkit", "mmmu") if kind == "yes_no" else PEERS:
        answer = read(parser, reply, kind).answer
        allowed = {"choice": ("A", "B", "C", "D"), "yes_no": ("yes", "no")}.get(kind)
        if parser == "math-vision":  # Its scorer also takes the right option's value.
            allowed = None
        assert answer is None or (reply.strip() and (answer in allowed if allowed else answer))


@pytest.mark.parametrize("parser", ["lmms-eval", "vlmevalkit", "mmmu"])
@given(letter=st.sampled_from("ABCD"), space=st.text(" ", max_size=3))
def test_each_harness_reads_a_lone_letter(parser, letter, space):
    assert read(parser, space + letter + space, "choice").answer == letter
