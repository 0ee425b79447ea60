"""Thinking, end tokens and wrappers reach no parser and no scorer."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

import snellen
from snellen.core.call import Reply
from snellen.parsing.asked import Asked
from snellen.parsing.registry import PARSERS
from snellen.parsing.thinking import THINKING, visible
from tests.support.commands import write_rows

FORMS = [
    "<think>{thought}</think>\n\n{answer}",
    "{thought}</think>{answer}<|im_end|>",
    "<|channel>thought\n{thought}<channel|>{answer}<turn|>",
    "<|channel|>analysis<|message|>{thought}<|end|><|start|>assistant"
    "<|channel|>final<|message|>{answer}<|return|>",
    "analysis{thought}assistantfinal{answer}",
    "<seed:think>{thought}</seed:think>{answer}<seed:eos>",
    "<|START_THINKING|>{thought}<|END_THINKING|><|START_RESPONSE|>{answer}<|END_RESPONSE|>",
    "[THINK]{thought}[/THINK]{answer}</s>",
    "<think>{thought}</think><response> {answer} </response>",
    "</s><s>{answer}</s><pad><pad>",
    "{answer}<|im_end|>\n<|im_start|>user\n{thought}",
]
TAGGED = [
    "<think>{thought}</think><answer>{answer}</answer>",
    "<think>{thought}</think><answer><|begin_of_box|>{answer}<|end_of_box|></answer>",
    "{thought} <answer> {answer} </answer>",
    "<think>{thought}<answer>{answer}</answer></think>",
]
QUESTIONS = [
    (Asked(kind="choice", options=("dog", "cat")), "The answer is A. (A) dog.", "B"),
    (Asked(kind="yes_no"), "Yes, maybe.", "No"),
    (Asked(kind="number"), "The answer is 7.", "12"),
    (Asked(kind="text"), "It could be SALE.", "SAFE"),
    (Asked(kind="text"), '{"short answer": "SALE"}', '{"short answer": "SAFE"}'),
]


@pytest.mark.parametrize("name", [name for name, parser in PARSERS.items() if not parser.ranks])
def test_every_parser_reads_a_wrapped_reply_as_it_reads_the_bare_one(name):
    read = PARSERS[name].read
    found = []
    for asked, thought, answer in QUESTIONS:
        bare = read(Reply(text=answer), asked).answer
        found.append(bare)
        marked = "SAFE" if "SAFE" in answer else answer
        assert read(Reply(text=f"\n\n{answer}", reasoning=thought), asked).answer == bare
        for form in FORMS + ([] if name == "whole" else TAGGED):
            text = form.format(thought=thought, answer=answer)
            reading = read(Reply(text=text), asked)
            assert reading.answer == bare, text
            assert reading.span is None or marked in text[slice(*reading.span)]
    assert any(found)


@pytest.mark.parametrize("opening", [opening for opening, _ in THINKING] + ["analysis"])
def test_a_thought_that_is_cut_off_gives_no_answer(opening):
    reply = Reply(text=f"{opening}The answer is A, or <answer>A</answer>", finish="length")
    for name in ("shared", "raw", "lmms-eval"):
        assert PARSERS[name].read(reply, QUESTIONS[0][0]).rule == "only_thinking"


def test_a_tagged_answer_that_ends_a_thought_counts_inline_and_apart():
    for reply in (
        Reply(text="<think>hm<answer>B</answer>"),
        Reply(reasoning="hm<answer>B</answer>"),
    ):
        assert PARSERS["shared"].read(reply, QUESTIONS[0][0]).answer == "B"


@pytest.mark.parametrize(
    "text", [" a < b > c ", "analysis of variance", "Use <output>x</output> here", "I think so"]
)
def test_ordinary_text_is_left_alone(text):
    assert visible(text).text == text


@given(
    st.lists(st.sampled_from([*sum(THINKING[:2], ()), "</s>", "<answer>", "</answer>", "A", " "]))
)
def test_the_visible_text_is_a_slice_of_the_reply_with_no_thinking_marker(parts):
    text = "".join(parts)
    shown = visible(text)
    assert text[shown.start :].startswith(shown.text)
    assert "<think>" not in shown.text


def score(tmp_path, reply, row, **options):
    data = write_rows(tmp_path / "items.jsonl", [{"question": "What is written?", **row}])
    return snellen.run(data, lambda *_: reply, store=tmp_path / "store", **options).value


def test_a_scorer_that_searches_the_reply_does_not_search_the_thinking(tmp_path):
    reply, how = "<think>It could be SALE.</think>SAFE", {"parser": "raw", "scorer": "contains"}
    assert score(tmp_path, reply, {"answer": "SALE"}, **how) == 0
    assert score(tmp_path, reply, {"answer": "SAFE"}, **how) == 100


def test_a_users_scorer_gets_the_tags_only_if_the_prompt_asks_for_them(tmp_path):
    reply, row = "<think>no</think><answer>7</answer>", {"answer": "7"}
    assert score(tmp_path, reply, row, scorer=lambda answer, gold: answer == "7") == 100
    how = {
        "system": "Use <answer> tags.",
        "scorer": lambda answer, _: answer == "<answer>7</answer>",
    }
    assert score(tmp_path, reply, row, **how) == 100


def test_a_box_in_the_thinking_is_not_the_answer(tmp_path):
    import PIL.Image

    PIL.Image.new("RGB", (100, 100)).save(tmp_path / "a.png")
    rows = [{"image": "a.png", "object": "fox", "box": [0.1, 0.2, 0.5, 0.6]}]
    reply = "<|channel>thought\nbbox: [0.3, 0.3, 0.4, 0.4]<channel|>[0.1, 0.2, 0.5, 0.6]"
    run = snellen.run(write_rows(tmp_path / "b.jsonl", rows), lambda *_: reply, store=tmp_path)
    assert run.items[0]["answer"] == "0.1,0.2,0.5,0.6"
