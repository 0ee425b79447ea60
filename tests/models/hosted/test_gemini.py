import pytest
from aiohttp import web

from snellen.core.errors import CallFailed, ModelStopped
from tests.support.hosted import answer, asking, hosted
from tests.support.loopback import Fault, Says


@pytest.fixture
def provider():
    return "gemini"


def ending(server, text, **fields):
    reply = server.reply({}, Says(text))
    reply["candidates"][0] |= fields
    return reply


def test_a_continuation_is_joined_and_survives_a_retry(server):
    outcomes = [
        ending(server, "The ans", finishReason="CONTINUATION", continuationToken="b25l"),
        Fault(503),
        "wer is B",
    ]
    server.respond = lambda _: outcomes.pop(0)
    model = hosted("gemini", server.url)
    with pytest.raises(CallFailed):
        answer(model)
    reply = answer(model)
    assert [body.get("continuationToken") for body in server.requests] == [None, "b25l", "b25l"]
    assert (reply.text, reply.finish, reply.usage.output_tokens) == ("The answer is B", "stop", 10)


def test_continuations_end_at_the_token_limit(server):
    server.respond = lambda _: ending(
        server, "x", finishReason="CONTINUATION", continuationToken="eA"
    )
    reply = answer(hosted("gemini", server.url), asking(max_tokens=15))
    assert (reply.text, reply.finish) == ("xxx", "length")


def test_the_wait_is_read_from_the_body(server):
    error = server.error(Fault(429, "You exceeded your current quota, check your billing details."))
    error["error"]["details"] = [{"@type": "google.rpc.RetryInfo", "retryDelay": "36s"}]
    server.respond = lambda _: web.json_response(error, status=429)
    with pytest.raises(CallFailed) as failure:
        answer(hosted("gemini", server.url))
    assert (failure.value.rate_limited, failure.value.retry_after) == (True, 36)


def test_a_restricted_account_stops_the_model(server):
    server.respond = lambda _: ending(server, "", finishReason="PUP_LIMITED_DISABLED")
    with pytest.raises(ModelStopped, match="restricted"):
        answer(hosted("gemini", server.url))


def test_extra_body_merges_into_the_generation_config(server):
    extra = {"generationConfig": {"thinkingConfig": {"includeThoughts": True}}}
    sent = answer(hosted("gemini", server.url, thinking="disabled", extra_body=extra)).sent
    thinking = {"thinkingBudget": 0, "includeThoughts": True}
    assert sent["generationConfig"] == {
        "maxOutputTokens": 64,
        "temperature": 0,
        "thinkingConfig": thinking,
    }


@pytest.mark.parametrize(
    ("name", "variable", "options", "version"),
    [
        ("gemini-3.5-flash", "", {}, "v1"),
        ("gemini-flash-latest", "", {}, "v1beta"),
        ("gemini-3-pro-preview", "", {}, "v1beta"),
        ("models/gemini-2.5-flash-preview-05-20", "", {}, "v1beta"),
        ("gemini-exp-1206", "", {}, "v1beta"),
        ("gemini-3.5-flash", "beta", {}, "v1beta"),
        ("gemini-3-pro-preview", "beta", {"api_version": "v1"}, "v1"),
    ],
)
def test_the_version_follows_the_name_unless_it_is_given(
    server, monkeypatch, name, variable, options, version
):
    monkeypatch.setenv("GOOGLE_GENAI_API_VERSION", variable)
    model = hosted("gemini", server.url, name, **options)
    answer(model)
    assert server.paths[0].startswith(f"/{version}/models/gemini-")
    assert model.card.identity.get("api_version") == options.get("api_version")


def test_a_model_that_v1_lacks_gets_advice_on_the_version(server):
    server.respond = lambda _: Fault(404, "models/m is not found for API version v1, or is not...")
    with pytest.raises(ModelStopped, match="api_version=v1beta"):
        answer(hosted("gemini", server.url))


@pytest.mark.parametrize(
    ("name", "options", "noted"),
    [
        ("gemini-3.5-flash", {}, True),
        ("gemini-3.5-flash", {"temperature": 1}, False),
        ("gemini-3.5-flash", {"temperature": "none"}, False),
        ("gemini-2.5-flash", {}, False),
        ("gemma-4-27b-it", {}, False),
    ],
)
def test_googles_advice_against_a_low_temperature_is_noted(server, name, options, noted):
    reply = answer(hosted("gemini", server.url, name, **options))
    assert any("Google advises" in note for note in reply.notes) == noted


def test_the_default_block_reason_is_no_block(server):
    feedback = {"promptFeedback": {"blockReason": "BLOCKED_REASON_UNSPECIFIED"}}
    server.respond = lambda _: ending(server, "B") | feedback
    assert answer(hosted("gemini", server.url)).finish == "stop"
