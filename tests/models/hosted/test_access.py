"""Keys go where the user sent them, and nowhere else."""

import base64

import pytest
from aiohttp import web
from yarl import URL

from snellen.core.errors import CallFailed, InputError, ModelStopped
from snellen.models.hosted.access import Access
from snellen.models.hosted.openai import OPENAI
from snellen.models.hosted.options import HostedOptions
from tests.support.hosted import NOWHERE, SERVERS, answer, complete, hosted
from tests.support.loopback import Fault
from tests.support.openai_server import OpenAIServer

KEY = "sk-test-0123456789abcdef"
VARIABLES = {
    "openai": ("OPENAI_API_KEY", "OPENAI_BASE_URL"),
    "anthropic": ("ANTHROPIC_API_KEY", "ANTHROPIC_BASE_URL"),
    "gemini": ("GEMINI_API_KEY", "GOOGLE_GEMINI_BASE_URL"),
}


def test_the_vendors_own_variables_set_a_host_up(provider, server, monkeypatch):
    monkeypatch.setenv(VARIABLES[provider][0], f"{KEY}\n")
    monkeypatch.setenv(VARIABLES[provider][1], server.url + "/")
    server.key = KEY
    assert answer(hosted(provider, None)).text == "A"


def test_a_base_url_alone_gets_no_vendor_key(provider, server, monkeypatch):
    monkeypatch.setenv(VARIABLES[provider][0], KEY)
    monkeypatch.setenv(VARIABLES[provider][1], NOWHERE)
    monkeypatch.setenv("OPENAI_ORG_ID", "org-ours")
    server.key = KEY
    with pytest.raises(ModelStopped, match="api_key_env=NAME"):
        answer(hosted(provider, server.url))
    assert KEY not in str(server.headers)
    assert "org-ours" not in str(server.headers)
    assert answer(hosted(provider, server.url, api_key_env=VARIABLES[provider][0])).text == "A"


def test_the_vendor_itself_needs_a_key():
    with pytest.raises(InputError, match="set OPENAI_API_KEY"):
        Access(OPENAI, HostedOptions(), URL(OPENAI.base_url))


def test_a_key_given_in_the_wrong_place_is_not_repeated(monkeypatch):
    monkeypatch.setenv("BROKEN", f"{KEY}\nmore")
    for options in ({"api_key": KEY}, {"api_key_env": KEY}, {"api_key_env": "BROKEN"}):
        with pytest.raises(InputError) as error:
            answer(hosted("openai", NOWHERE, **options))
        assert KEY not in str(error.value)


def test_secrets_reach_no_card_reply_or_error(provider, server, monkeypatch):
    monkeypatch.setenv("MY_KEY", KEY)
    monkeypatch.setenv("TEAM", "team-secret")
    url = server.url.replace("//", "//someone:pass%2Fword@") + "?token=query-secret"
    headers = {"X-Team": "Token ${TEAM}", "X-Plain": "plain-secret"}
    model = hosted(provider, url, api_key_env="MY_KEY", headers=headers)
    server.respond = lambda _: f"You sent {KEY}"
    seen = [model.card, answer(model)]
    assert server.headers[0]["X-Team"] == "Token team-secret"
    basic = base64.b64encode(b"someone:pass/word").decode()
    assert server.headers[0]["Authorization"] == f"Basic {basic}"
    secrets = [
        KEY,
        basic,
        "pass/word",
        "pass%2Fword",
        "team-secret",
        "plain-secret",
        "query-secret",
    ]
    for status in (400, 401, 500):
        server.respond = lambda _, status=status: Fault(
            status, " ".join(secrets) + " sk-te****cdef"
        )
        with pytest.raises((CallFailed, ModelStopped)) as error:
            answer(model)
        seen.append(error.value)
    assert not [secret for secret in (*secrets, "someone", "cdef") if secret in repr(seen)]


def test_a_redirect_to_another_host_is_not_followed_with_a_key(provider, server, monkeypatch):
    monkeypatch.setenv("MY_KEY", KEY)
    with SERVERS[provider]() as other:
        server.respond = lambda _: web.Response(status=307, headers={"Location": other.url})
        with pytest.raises(ModelStopped, match="base_url"):
            answer(hosted(provider, server.url, api_key_env="MY_KEY"))
        assert not other.headers


def test_a_download_follows_a_redirect_but_leaves_credentials_behind(monkeypatch):
    monkeypatch.setenv("MY_KEY", KEY)

    class Moved(OpenAIServer):
        async def list(self, request):
            return web.Response(status=302, headers={"Location": f"{other.url}/batches"})

    with OpenAIServer() as other, Moved(key=KEY) as server:
        model = hosted("openai", server.url, api_key_env="MY_KEY", headers={"X-Team": "ours"})
        assert complete(model, model.endpoint.json(model.endpoint.url("batches")))["data"] == []
    assert not {"authorization", "x-team"} & {name.lower() for name in other.headers[0]}


def test_a_redirect_within_the_host_is_followed():
    moved = [web.Response(status=308, headers={"Location": "/v1/chat/completions?new=1"})]
    with OpenAIServer(lambda _: moved.pop() if moved else "B") as server:
        assert answer(hosted("openai", server.url)).text == "B"


def test_proxies_are_taken_from_the_environment(provider, server, monkeypatch):
    monkeypatch.setenv("HTTP_PROXY", server.origin.replace("//", "//me:proxy-secret@"))
    assert answer(hosted(provider, NOWHERE + server.prefix)).text == "A"
    assert server.headers[0]["Host"] == "127.0.0.1:1"
    assert "Proxy-Authorization" in server.headers[0]
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    with pytest.raises(CallFailed, match="can't connect"):
        answer(hosted(provider, NOWHERE + server.prefix))


def test_https_to_a_plain_server_stops_at_once():
    with OpenAIServer() as server, pytest.raises(ModelStopped, match="Check base_url"):
        answer(hosted("openai", server.url.replace("http:", "https:")))
