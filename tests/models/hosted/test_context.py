"""A token limit that doesn't fit the server is lowered to what fits, and the reply says so."""

import random

import pytest

from snellen.core.errors import CallFailed, ModelStopped
from tests.support.commands import colour_quiz, invoke, right_letter
from tests.support.hosted import answer, asking, hosted
from tests.support.loopback import Fault, Says
from tests.support.openai_server import OpenAIServer


def maximum(window):
    return f"This model's maximum context length is {window} tokens."


def old_vllm(window, prompt, limit):
    if prompt + limit > window:
        parts = f"{prompt} in the messages, {limit} in the completion"
        return f"{maximum(window)} However, you requested {prompt + limit} tokens ({parts})."
    return None


def vllm_with_count(window, prompt, limit):
    if prompt + limit > window:
        return (
            f"'max_tokens' or 'max_completion_tokens' is too large: {limit}. "
            f"{maximum(window)[:-1]} and your request has {prompt} input tokens "
            f"({limit} > {window} - {prompt})."
        )
    return None


def vllm_with_lower_bound(window, prompt, limit):
    if limit > window:
        return f"max_tokens={limit} cannot be greater than max_model_len=max_total_tokens={window}."
    if limit == window:
        return (
            f"{maximum(window)} However, you requested {limit} output tokens and your prompt "
            "contains 90 characters (more than 0 characters, which is the upper bound for 0 "
            "input tokens)."
        )
    if prompt + limit > window:
        return (
            f"{maximum(window)} However, you requested {limit} output tokens and your prompt "
            f"contains at least {window - limit + 1} input tokens, for a total of at least "
            f"{window + 1} tokens."
        )
    return None


def new_vllm(window, prompt, limit):
    if limit > window:
        return f"max_tokens={limit} cannot be greater than max_model_len={window}."
    return None


def sglang(window, prompt, limit):
    if limit > window:
        return (
            f"max_completion_tokens is too large: {limit}."
            f"This model supports at most {window} completion tokens."
        )
    if prompt + limit >= window:
        return (
            f"Requested token count exceeds the model's maximum context length. {maximum(window)} "
            f"You requested a total of {prompt + limit} tokens: {prompt} tokens from the input "
            f"messages and {limit} tokens for the completion."
        )
    return None


def anthropic(window, prompt, limit):
    if prompt + limit > window:
        return f"input length and `max_tokens` exceed context limit: {prompt} + {limit} > {window}"
    return None


def openrouter(window, prompt, limit):
    if prompt + limit > window:
        return (
            f"This endpoint's maximum context length is {window} tokens. However, you requested "
            f"about {prompt + limit} tokens (9 of text input, {prompt - 9} of image input, "
            f"{limit} in the output)."
        )
    return None


def tgi(window, prompt, limit):
    if prompt + limit > window:
        return (
            f"Input validation error: `inputs` tokens + `max_new_tokens` must be <= {window}. "
            f"Given: {prompt} `inputs` tokens and {limit} `max_new_tokens`"
        )
    return None


WORDINGS = [
    *(old_vllm, vllm_with_count, vllm_with_lower_bound, new_vllm),
    *(sglang, anthropic, openrouter, tgi),
]


@pytest.fixture
def provider():
    return "openai"


def serve(server, wording, window, prompt, says):
    def respond(body):
        if message := wording(window, prompt, body["max_tokens"]):
            return Fault(400, message)
        reply = server.reply(body, says)
        return reply | {"usage": {"prompt_tokens": prompt, "completion_tokens": 5}}

    server.respond = respond


@pytest.mark.parametrize("wording", WORDINGS)
def test_a_reply_that_is_cut_off_had_all_the_room_that_there_is(server, wording):
    draw, model = random.Random(0), hosted("openai", server.url)
    for window in (2048, 4096, 8191, 8192, 8200)[: 3 if wording is new_vllm else None]:
        prompt = draw.randrange(10, window - 40)
        serve(server, wording, window, prompt, Says("It is", "length"))
        reply = answer(model, asking(max_tokens=8192))
        limit = reply.sent["max_tokens"]
        assert window - prompt - 1 <= limit <= window
        assert reply.notes == (f"token limit lowered to fit: 8192 to {limit}",)


@pytest.mark.parametrize("wording", WORDINGS)
def test_a_reply_that_ends_is_asked_for_only_once(server, wording):
    serve(server, wording, 4096, 300, Says("B"))
    reply = answer(hosted("openai", server.url), asking(max_tokens=8192))
    assert (reply.text, reply.usage.output_tokens) == ("B", 5)
    assert len(server.requests) <= 4


@pytest.mark.parametrize("wording", [each for each in WORDINGS if each is not new_vllm])
@pytest.mark.parametrize("prompt", [4090, 9000])
def test_a_prompt_that_leaves_no_room_fails_its_item(server, wording, prompt):
    serve(server, wording, 4096, prompt, Says("B"))
    with pytest.raises(CallFailed, match="longer context") as failure:
        answer(hosted("openai", server.url), asking(max_tokens=8192))
    assert not failure.value.retry


@pytest.mark.parametrize(
    "message",
    [
        "request (9000 tokens) exceeds the available context size (4096 tokens), try increasing it",
        "The input (9000 tokens) is longer than the model's context length (4096 tokens).",
        "The decoder prompt (length 9000) is longer than the maximum model length of 4096.",
        f"{maximum(4096)} However, your messages resulted in 9000 tokens.",
        f"{maximum(4096)} However, your prompt contains at least 4097 input tokens.",
        "prompt is too long: 210000 tokens > 200000 maximum",
    ],
)
def test_a_prompt_that_is_too_long_by_itself_is_sent_once(server, message):
    server.respond = lambda _: Fault(400, message)
    with pytest.raises(CallFailed):
        answer(hosted("openai", server.url), asking(max_tokens=8192))
    assert len(server.requests) == 1


@pytest.mark.parametrize("provider", ["openai", "anthropic"])
@pytest.mark.parametrize(
    "message",
    [
        "max_tokens is too large: 8192. This model supports at most 4096 completion tokens.",
        "max_tokens: 8192 > 4096, which is the maximum allowed number of output tokens for m",
        "`max_tokens` must be less than or equal to `4096`",
        "Invalid max_tokens value, the valid range of max_tokens is [1, 4096]",
    ],
)
def test_a_model_with_a_shorter_longest_reply_gets_that_limit(provider, server, message):
    server.respond = lambda body: Fault(400, message) if body["max_tokens"] > 4096 else "B"
    assert answer(hosted(provider, server.url), asking(max_tokens=8192)).sent["max_tokens"] == 4096


def test_an_error_that_says_the_limit_was_reached_is_a_reply_that_is_cut_off(server):
    server.respond = lambda _: Fault(
        400, "Could not finish the message because max_tokens or model output limit was reached."
    )
    model = hosted("openai", server.url)
    reply = answer(model)
    assert (reply.text, reply.finish, reply.usage) == ("", "length", None)
    with pytest.raises(ModelStopped, match="--method generate"):
        answer(model, asking(method="letter-probs", continuations=("A", "B")))


def test_a_run_with_the_default_limit_completes_on_a_small_server(tmp_path, capsys):
    def respond(body):
        message = vllm_with_count(4096, 300, body["max_tokens"])
        return Fault(400, message) if message else right_letter(server.text_of(body))

    with OpenAIServer(respond) as server:
        model = f"openai:m,base_url={server.url}"
        command = ("run", colour_quiz(tmp_path, 4), "-m", model, "--store", tmp_path / "store")
        outcome = invoke(capsys, *command)
        assert (outcome.status, "token limit lowered" in outcome.out) == (0, True)
        assert invoke(capsys, *command, "--json").run["counts"]["answered"] == 4
        assert len(server.requests) == 8
