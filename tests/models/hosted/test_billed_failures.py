"""A failure carries the usage that the server stated, so that the budget can count it."""

import pytest
from aiohttp import web

from snellen.core.call import Usage
from snellen.core.errors import CallFailed, ModelStopped
from tests.support.anthropic_server import AnthropicServer, event_stream
from tests.support.gemini_server import GeminiServer
from tests.support.hosted import answer, asking, hosted
from tests.support.loopback import Fault, Says
from tests.support.openai_server import OpenAIServer

USED = Usage(input_tokens=100, output_tokens=5, cache_read_tokens=40)


def usage_fields(server):
    reply = server.reply({"model": "m"}, Says("A"))
    return {name: value for name, value in reply.items() if name.startswith("usage")}


def usage_of_failure(model, request=None):
    with pytest.raises((CallFailed, ModelStopped)) as failure:
        answer(model, request)
    return failure.value.usage


@pytest.mark.parametrize("status", [200, 400, 402, 500])
def test_an_error_keeps_the_usage_that_it_states(provider, server, status):
    body = server.error(Fault(500)) | usage_fields(server)
    server.respond = lambda _: web.json_response(body, status=status)
    assert usage_of_failure(hosted(provider, server.url)) == USED


def test_a_reply_in_another_form_keeps_its_usage(provider, server):
    body = {"choices": [], "content": [1], "candidates": [1]} | usage_fields(server)
    server.respond = lambda _: body
    assert usage_of_failure(hosted(provider, server.url)) == USED


def test_an_error_without_usage_has_none(provider, server):
    server.respond = lambda _: Fault(500)
    assert usage_of_failure(hosted(provider, server.url)) is None


def test_a_block_that_states_usage_is_not_free(provider, server):
    body = server.error(Fault(400, code="content_policy_violation")) | usage_fields(server)
    server.respond = lambda _: web.json_response(body, status=400)
    assert answer(hosted(provider, server.url)).usage == USED


def test_a_try_with_a_schema_is_counted_in_the_reply_without_it(provider, server):
    body = server.error(Fault(400, "The schema was not met.")) | usage_fields(server)
    outcomes = [web.json_response(body, status=400), "A"]
    server.check, server.respond = lambda _: None, lambda _: outcomes.pop(0)
    reply = answer(hosted(provider, server.url), asking(schema={"type": "object"}))
    assert reply.usage.input_tokens == 200


@pytest.mark.parametrize("overloaded", [False, True])
def test_a_stream_that_breaks_off_keeps_the_usage_so_far(overloaded):
    with AnthropicServer() as server:
        events = list(server.events(server.message({"model": "m"}, Says("Answer: A"))))[:6]
        events += [server.error(Fault(529))] if overloaded else []
        server.respond = lambda _: event_stream(events)
        usage = usage_of_failure(hosted("anthropic", server.url), asking(max_tokens=32_000))
    assert usage.input_tokens == 100


def test_a_continuation_that_fails_for_good_counts_the_earlier_pieces():
    with GeminiServer() as server:
        first = server.reply({}, Says("It is"))
        first["candidates"][0] |= {"finishReason": "CONTINUATION", "continuationToken": "eA"}
        server.respond = lambda body: Fault(400) if "continuationToken" in body else first
        assert usage_of_failure(hosted("gemini", server.url)) == USED


def test_a_server_without_logprobs_is_still_paid():
    with OpenAIServer() as server:
        request = asking(method="letter-probs", continuations=("A",))
        assert usage_of_failure(hosted("openai", server.url), request) == USED
