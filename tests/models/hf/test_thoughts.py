"""Thinking is kept apart from the answer, by the markers that the model's own files give."""

import pytest
import torch

from snellen.models.hf import from_loaded
from tests.support import plain_passes
from tests.support import tiny_models as tiny
from tests.support.tiny_families import published
from tests.support.tiny_models import answers, asking

MARKED = tiny.template().replace(
    "{{ m.role }}: ",
    "{{ m.role }}: {% if m.reasoning_content %}<boi>{{ m.reasoning_content }}<eoi>{% endif %}",
)
OPENED = tiny.template().replace("assistant:{% endif %}", "assistant:<muse>{% endif %}")
OPENED += "{% set past = ''.split('</muse>') %}"
DECLARED = {"fields": {"thinking": {"open": "<boi>", "close_pattern": r"<eoi>\s*"}}}


def reply_to(template, writes, declared=None, **variables):
    """The reply of a model that is made to write this, up to the token limit."""
    network, tokenizer = tiny.build(tiny.llama)
    network.config.max_position_embeddings = 4000
    tokenizer.chat_template, tokenizer.response_template = template, declared
    tokens = tokenizer.encode(writes)
    left = iter(tokens)
    network.lm_head.register_forward_hook(
        lambda _, __, out: out.index_fill(-1, torch.tensor(next(left)), 1e4)
    )
    model = from_loaded(network, tokenizer, options={"chat_template_kwargs": variables})
    (reply,) = answers(model, [asking("?", max_tokens=len(tokens))])
    return reply.reasoning, reply.text, reply.finish


@pytest.mark.parametrize(
    ("name", "variables", "opens", "closes"),
    [
        ("qwen3", {}, "<think>\n", "\n</think>\n\n"),
        ("qwen3_5_think", {}, "", "\n</think>\n\n"),
        ("deepseek_r1_distill", {}, "", "</think>"),
        ("glm5", {}, "", "</think>"),
        ("gemma4_v10", {"enable_thinking": True}, "<|channel>thought\n", "<channel|>"),
        ("mistral_medium_3_5", {}, "[THINK]", "[/THINK]"),
        ("inkling", {}, "<|content_thinking|>", "<|end_message|><|message_model|><|content_text|>"),
        ("muse_glimmer", {}, " to=self<|message|>", "<|eom|><|start|>assistant to=user<|message|>"),
        (
            "gptoss",
            {},
            "<|channel|>analysis<|message|>",
            "<|end|><|start|>assistant<|channel|>final<|message|>",
        ),
    ],
)
def test_published_templates_give_thinking_and_answer_apart(name, variables, opens, closes):
    reasoning, *answer = reply_to(published(name), f"{opens}A?{closes}B<end>", **variables)
    assert ("A?" in reasoning, answer) == (True, ["B", "stop"])
    reasoning, *answer = reply_to(published(name), f"{opens}A?", **variables)
    assert ("A?" in reasoning, answer) == (True, ["", "length"])


@pytest.mark.parametrize("name", ["qwen3_5_nothink", "gemma4_v10", "gemma4", "qwen2_5"])
def test_a_reply_after_a_closed_thought_or_none_is_all_answer(name):
    assert reply_to(published(name), "A, or") == ("", "A, or", "length")


def test_what_a_template_puts_before_every_answer_is_not_part_of_it():
    assert reply_to(published("muse_glimmer"), " to=user<|message|>B<end>") == ("", "B", "stop")


@pytest.mark.parametrize(
    ("template", "declared", "opens", "closes"),
    [
        (MARKED, None, "<boi>", "<eoi>"),
        (tiny.template(), DECLARED, "<boi>", "<eoi>"),
        (OPENED, None, "", "</muse>"),
    ],
    ids=["rendered", "declared", "opened"],
)
def test_markers_that_no_parser_knows_come_from_the_model(template, declared, opens, closes):
    assert reply_to(template, f"{opens}A?{closes}B<end>", declared) == ("A?", "B", "stop")
    assert reply_to(template, f"{opens}A?", declared) == ("A?", "", "length")


@pytest.mark.parametrize("method", ["rank", "letter-probs"])
@pytest.mark.parametrize("name", ["gemma4_v6", "gemma4_v10", "gemma4", "qwen3_5_nothink"])
def test_options_are_scored_after_the_empty_thought_that_opens_a_reply(name, method):
    network, tokenizer = tiny.build(tiny.llama)
    tokenizer.chat_template = published(name)
    request = asking("Which?", method=method, continuations=("A", "B"))
    (reply,) = answers(from_loaded(network, tokenizer), [request])
    expected = [plain_passes.likelihood(network, tokenizer, request, label)[0] for label in "AB"]
    assert [each.logprob for each in reply.likelihoods] == pytest.approx(expected, abs=1e-4)
