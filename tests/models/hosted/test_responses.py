"""`api=responses`. The official SDK must send what we send, and accept the stand-in's replies."""

import base64
import json

import openai
import pytest
from pydantic import BaseModel

from snellen.core.batch import Submission
from snellen.core.call import Message, Request, Usage
from snellen.core.errors import CallFailed, InputError, ModelStopped
from tests.support.commands import colour_quiz, invoke, right_letter
from tests.support.hosted import NOWHERE, answer, asking, complete, hosted, image
from tests.support.loopback import Fault, Says
from tests.support.openai_server import OpenAIServer
from tests.support.responses_server import ResponsesServer

OUTCOMES = [
    (Says("B", reasoning="Hm."), "B", "stop"),
    (Says("The ans", "length"), "The ans", "length"),
    (Says(None, "length", reasoning="Hm."), "", "length"),
    (Says("I won't.", "refused"), "I won't.", "refused"),
    (Says(None, "blocked"), "", "refused"),
]


@pytest.fixture
def server():
    with ResponsesServer() as running:
        yield running


@pytest.fixture
def client(server):
    strict = {"max_retries": 0, "_strict_response_validation": True}
    with openai.OpenAI(base_url=server.url, api_key="key", **strict) as sdk:
        yield sdk


def model_at(url, name="m", **options):
    return hosted("openai", url, name, api="responses", **options)


@pytest.mark.parametrize(("says", "text", "finish"), OUTCOMES)
def test_requests_and_replies_are_those_of_the_sdk(server, client, says, text, finish):
    server.respond, picture = lambda _: says, image()
    turns = [("system", "Be brief."), ("user", "First?"), ("assistant", "A")]
    messages = (*(Message(role, (said,)) for role, said in turns), Message("user", (picture, "?")))
    model = model_at(server.url, "gpt-5.5-pro", reasoning_effort="high", detail="high")
    ours = answer(model, Request(messages=messages, max_tokens=2000))
    url = f"data:image/png;base64,{base64.b64encode(picture.read()).decode()}"
    parts = [
        {"type": "input_image", "image_url": url, "detail": "high"},
        {"type": "input_text", "text": "?"},
    ]
    theirs = client.responses.create(
        model="gpt-5.5-pro",
        input=[{"role": role, "content": said} for role, said in (*turns, ("user", parts))],
        max_output_tokens=2000,
        reasoning={"effort": "high"},
        store=False,
    )
    assert server.requests[0] == server.requests[1]
    assert (ours.text, ours.finish, ours.reasoning) == (text, finish, says.reasoning)
    assert theirs.output_text == ("" if finish == "refused" else text)
    assert ours.served_by == theirs.model
    assert ours.usage == Usage(
        input_tokens=theirs.usage.input_tokens,
        output_tokens=theirs.usage.output_tokens,
        cache_read_tokens=theirs.usage.input_tokens_details.cached_tokens,
        reasoning_tokens=theirs.usage.output_tokens_details.reasoning_tokens,
    )


def test_a_schema_is_sent_as_the_sdk_sends_it(server, client):
    class reply(BaseModel):
        n: int

    server.respond = lambda _: '{"n": 1}'
    client.responses.parse(model="m", input=[{"role": "user", "content": "?"}], text_format=reply)
    theirs = server.requests[0]["text"]
    answer(model_at(server.url), asking(schema=theirs["format"]["schema"]))
    assert server.requests[1]["text"] == theirs


def test_commentary_is_reasoning_and_not_the_answer(server):
    response = server.reply({"model": "m"}, Says("B"))
    (comment,) = server.reply({"model": "m"}, Says("Perhaps A."))["output"]
    response["output"].insert(0, comment | {"phase": "commentary"})
    server.respond = lambda _: response
    reply = answer(model_at(server.url))
    assert (reply.text, reply.reasoning) == ("B", "Perhaps A.")


@pytest.mark.parametrize(("limit", "finish"), [(5, "length"), (6, "stop")])
def test_a_server_that_never_says_incomplete_is_read_by_its_usage(server, limit, finish):
    response = server.reply({"model": "m"}, Says("The ans"))
    del response["incomplete_details"]
    server.respond = lambda _: response
    assert answer(model_at(server.url), asking(max_tokens=limit)).finish == finish


def failed_with(code):
    return {"status": "failed", "error": {"code": code, "message": f"It says {code}."}}


@pytest.mark.parametrize(
    ("fields", "named", "retry"),
    [
        (failed_with("server_error"), "server_error", True),
        (failed_with("invalid_image"), "invalid_image", False),
        (failed_with("invalid_prompt"), "invalid_prompt", False),
        ({"status": "cancelled"}, "cancelled", True),
        ({"status": "in_progress"}, "in_progress", False),
        ({"status": "incomplete"}, "incomplete", False),
        ({"incomplete_details": {"reason": "reasoning_deadline_exceeded"}}, "deadline", False),
    ],
)
def test_a_response_that_did_not_finish_is_a_failure(server, fields, named, retry):
    server.respond = lambda body: server.reply(body, Says("A")) | fields
    with pytest.raises(CallFailed, match=named) as failure:
        answer(model_at(server.url))
    assert (failure.value.retry, failure.value.usage.input_tokens) == (retry, 100)


def test_a_response_that_failed_on_a_policy_is_a_refusal(server):
    failed = failed_with("image_content_policy_violation")
    server.respond = lambda body: server.reply(body, Says(None)) | failed
    assert answer(model_at(server.url)).finish == "refused"


def test_a_batch_goes_to_the_responses_route(server):
    server.respond = lambda body: OUTCOMES[int(server.text_of(body))][0]
    model, ids = model_at(server.url), tuple(map(str, range(len(OUTCOMES))))
    data = [model.batches.encode(id_, asking(image(), id_)).data for id_ in ids]
    assert json.loads(data[0])["url"] == "/v1/responses"
    job = complete(model, model.batches.submit(Submission(tag="t", ids=ids, at=0), data))
    server.end_jobs()
    got = complete(model, model.batches.fetch(job, ids))
    assert [(got[id_].text, got[id_].finish) for id_ in ids] == [each[1:] for each in OUTCOMES]


def test_the_api_is_part_of_the_identity_unless_it_is_the_default():
    plain = hosted("openai", NOWHERE).card
    assert hosted("openai", NOWHERE, api="chat").card == plain
    card = model_at(NOWHERE, server="vllm").card
    assert card.identity == plain.identity | {"api": "responses"}
    assert (card.label, card.methods) == ("openai:m,api=responses", ("generate",))


def test_extra_body_cannot_set_the_token_limit():
    with pytest.raises(InputError, match="--max-tokens"):
        model_at(NOWHERE, extra_body={"max_output_tokens": 5})


@pytest.mark.parametrize(
    "fault",
    [
        Fault(404, "This model is only supported in v1/responses and not in v1/chat/completions."),
        Fault(400, "This is not a chat model and thus not supported in the v1/chat/completions"),
        Fault(400, "This model needs another endpoint. Please use the Responses API."),
    ],
)
def test_a_model_that_requires_it_gets_advice_that_names_the_option(fault):
    with OpenAIServer(lambda _: fault) as chat, pytest.raises(ModelStopped, match="api=responses"):
        answer(hosted("openai", chat.url))


def test_a_run_is_scored_and_then_reused(server, tmp_path, capsys):
    server.respond = lambda body: right_letter(server.text_of(body))
    command = ("run", colour_quiz(tmp_path, 4), "--store", tmp_path / "store", "--json")
    for _ in range(2):
        outcome = invoke(capsys, *command, "-m", f"openai:m,api=responses,base_url={server.url}")
        assert (outcome.status, outcome.run["counts"]["answered"]) == (0, 4)
    assert len(server.requests) == 4
