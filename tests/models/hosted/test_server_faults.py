"""A fault of the server is never scored, and a real block is never retried for ever."""

import json

import pytest
from aiohttp import web

from snellen.core.batch import Submission
from snellen.core.call import Reply
from snellen.core.errors import CallFailed, ModelStopped
from tests.support.commands import colour_quiz, invoke
from tests.support.hosted import answer, asking, complete, hosted
from tests.support.loopback import Fault, Says
from tests.support.openai_server import OpenAIServer

BLOCKS = [
    Fault(400, "The response was filtered. Please modify your prompt and retry.", "content_filter"),
    Fault(400, "Rejected.", "PROHIBITED_CONTENT"),
    Fault(400, "Request blocked: PROHIBITED_CONTENT"),
    Fault(400, "Input data may contain inappropriate content.", "data_inspection_failed"),
    Fault(400, "Request contains an invalid argument. Block reason: PROHIBITED_CONTENT"),
    Fault(400, "No.", "DataInspectionFailed"),
    Fault(400, "No.", "InputImageSensitiveContentDetected"),
    Fault(400, "Your prompt was flagged as violating our usage policy.", "invalid_prompt"),
    Fault(400, "Output blocked by content filtering policy"),
    Fault(400, "Your request was rejected as a result of our safety system."),
    Fault(400, "Content Exists Risk"),
    Fault(400, "More of this may lead to your account being suspended.", "moderation_blocked"),
    Fault(400, "Blocked: what is the credit balance?", "content_policy_violation"),
    Fault(403, 'm requires moderation on OpenAI. Your input was flagged for "violence".'),
    Fault(403, "Content violates usage guidelines."),
]
OF_ITEM = [
    Fault(400, "moderation service timed out"),
    Fault(400, "The moderation service timed out.", "content_filter"),
    Fault(400, "The contents are not filtered", "content_filter_error"),
    Fault(400, "The input was rejected because the safety classifier is unavailable."),
    Fault(400, "The prompt was rejected: content moderation failed."),
    Fault(400, "Invalid prompt: a message is empty.", "invalid_prompt"),
    Fault(400, "The prompt is too long: Which input is flagged by the content policy?"),
    Fault(400, "Too long: was the image blocked for safety?", "context_length_exceeded"),
    Fault(400, "Maximum context length exceeded by: what is the credit balance?"),
    Fault(400, "Bad text: 'Which image was flagged by the content policy?'"),
    Fault(400, 'Bad text: "What is the temperature of the invalid API key?"'),
    Fault(400, "Cannot read the text: The message was flagged by the moderation team"),
    Fault(400, "Request rejected: moderation backend returned 502"),
    Fault(400, "The image was rejected: the safety checker crashed"),
    Fault(400, "Invalid image: expected a PNG, got PROHIBITED_CONTENT.txt"),
    Fault(429, "Too many requests. Slow down, or raise your spend limit."),
    Fault(400, "Could not decode flagged.png"),
    Fault(400, "This model does not support images smaller than 28 pixels."),
    Fault(400, "At most 1 image(s) may be provided in one prompt."),
    Fault(429, "The moderation endpoint is rate limited. See your billing page."),
    Fault(500, "The prompt was blocked by a crash in the content filter."),
    Fault(503, "Filtering is down.", "content_filter"),
]
OF_MODEL = [
    (Fault(403, "account flagged and suspended"), "access denied"),
    (Fault(403, "Your account has been suspended.", "content_policy_violation"), "access denied"),
    (Fault(403, "Request blocked by the content filter"), "access denied"),
    (Fault(403, "Your content violated our usage policies, so this API key is shut."), "denied"),
    (Fault(403, "Team suspended for content_policy_violation"), "access denied"),
    (Fault(403, "Key is locked: too many prompts were flagged by moderation"), "access denied"),
    (Fault(400, "This organization has been disabled."), "access denied"),
    (Fault(429, "Goodbye.", "access_terminated"), "access denied"),
    (Fault(404, "The model `omni-moderation-x` does not exist"), "no such model"),
    (Fault(400, "The model `content-filter-flagged` does not exist"), "no such model"),
    (Fault(400, "You have reached your specified API usage limits."), "Add credit"),
    (Fault(400, "You have reached your specified workspace API usage limits."), "Add credit"),
    (Fault(429, "Your prepayment credits are depleted."), "Add credit"),
    (Fault(429, "Your project has exceeded its monthly spending cap."), "Add credit"),
    (Fault(429, "Quota exceeded for metric: free_tier_requests, limit: 0"), "Add credit"),
    (Fault(400, "Access denied.", "Arrearage"), "Add credit"),
    (Fault(500, "image input is not supported - hint: provide the mmproj"), "--mmproj"),
    (Fault(500, "this model is missing data required for image input"), "vision model"),
    (Fault(404, "No endpoints found that support image input"), "vision model"),
    (Fault(400, "At most 0 image(s) may be provided in one prompt."), "vision model"),
]


def outcomes(provider, server, responses):
    """What each response becomes: a reply, or the error that is raised."""
    model = hosted(provider, server.url)
    server.respond = lambda body: responses[int(server.text_of(body))]

    async def ask_all():
        found = []
        for n in range(len(responses)):
            try:
                found.append(await model.answer(asking(str(n))))
            except (CallFailed, ModelStopped) as error:
                found.append(error)
        return found

    return complete(model, ask_all())


def kind(outcome):
    if isinstance(outcome, Reply):
        return outcome.finish
    return "failed" if isinstance(outcome, CallFailed) else "stopped"


def ended(provider, server, reason, text):
    reply = server.reply({"model": "m"}, Says(text))
    if provider == "anthropic":
        return reply | {"stop_reason": reason}
    if provider == "gemini":
        reply["candidates"][0]["finishReason"] = reason and reason.upper()
    else:
        reply["choices"][0]["finish_reason"] = reason
    return reply


def test_a_real_block_is_a_refusal(provider, server):
    found = zip(BLOCKS, outcomes(provider, server, BLOCKS), strict=True)
    assert [fault for fault, outcome in found if kind(outcome) != "refused"] == []


def test_an_error_that_only_sounds_like_a_block_fails_its_item(provider, server):
    found = zip(OF_ITEM, outcomes(provider, server, OF_ITEM), strict=True)
    assert [fault for fault, outcome in found if kind(outcome) != "failed"] == []


def test_a_fault_of_the_account_or_the_model_stops_it(provider, server):
    found = outcomes(provider, server, [fault for fault, _ in OF_MODEL])
    for (fault, advice), outcome in zip(OF_MODEL, found, strict=True):
        assert (kind(outcome), advice in str(outcome)) == ("stopped", True), fault


def test_a_batch_reads_errors_as_a_plain_call_does(provider, server):
    limit = Fault(400, "Could not finish because max_tokens or model output limit was reached.")
    expected = [
        *((fault, "refused") for fault in BLOCKS if provider != "gemini" or not fault.code),
        *((fault, "failed") for fault in OF_ITEM if provider != "gemini" or not fault.code),
        *((fault, "failed") for fault, _ in OF_MODEL),
        (limit, "length"),
    ]
    server.respond = lambda body: expected[int(server.text_of(body))][0]
    model, ids = hosted(provider, server.url), tuple(map(str, range(len(expected))))
    data = [model.batches.encode(id_, asking(id_)).data for id_ in ids]
    job = complete(model, model.batches.submit(Submission(tag="t", ids=ids, at=0), data))
    server.end_jobs()
    got = complete(model, model.batches.fetch(job, ids))
    assert [(fault, kind(got[str(n)])) for n, (fault, _) in enumerate(expected)] == expected


def test_only_a_known_ending_is_a_reply(provider, server):
    expected = [
        ("eos_token", "A", "stop"),
        (None, "A", "stop"),
        ("tool_calls", "A", "stop"),
        ("model_length", "A", "length"),
        ("model_context_window_exceeded", "", "length"),
        ("max_tokens", "A", "length"),
        ("repetition", "A A A", "length"),
        ("sensitive", "", "refused"),
        ("content_filter: PROHIBITED_CONTENT", None, "refused"),
        ("guardrail_intervened", "Sorry.", "refused"),
        ("network_error", "A", "failed"),
        ("insufficient_system_resource", "A", "failed"),
        ("server_interrupted", "A", "failed"),
        ("content_filter_error", "", "failed"),
        ("malformed_response", "A", "failed"),
        ("other", "", "failed"),
        ("pause_turn", "A", "failed"),
        ("tool_use", None, "failed"),
        ("never_seen_before", "A", "failed"),
        (None, None, "failed"),
        ("", " \n", "failed"),
    ]
    replies = [ended(provider, server, reason, text) for reason, text, _ in expected]
    for (reason, _, wanted), got in zip(expected, outcomes(provider, server, replies), strict=True):
        assert kind(got) == wanted, reason
        if wanted == "failed":
            assert (reason or "neither text nor") in str(got).lower()
            assert got.usage.input_tokens == 100


def test_only_an_ending_that_may_pass_is_paid_for_again(provider, server):
    replies = [ended(provider, server, reason, "A") for reason in ("network_error", "pause_turn")]
    assert [each.retry for each in outcomes(provider, server, replies)] == [True, False]


def test_the_forms_of_gateways_are_read():
    def error(status, message, **metadata):
        body = {"error": {"code": status, "message": message, "metadata": metadata}}
        return web.json_response(body, status=status)

    def choice(**fields):
        return {"choices": [{"message": {"content": "A"}, "finish_reason": "stop"} | fields]}

    flagged = {"reasons": ["x"], "flagged_input": "account suspended", "provider_name": "p"}
    upstream = json.dumps({"error": {"code": "data_inspection_failed", "message": "No."}})
    expected = [
        (error(403, "It is flagged.", **flagged), "refused"),
        (error(400, "Provider returned error", raw=upstream), "refused"),
        ({"error": {"code": "content_filter", "message": "No."}}, "refused"),
        ({"error": {"code": "insufficient_quota", "message": "No."}}, "stopped"),
        ({"choices": None, "base_resp": {"status_msg": "insufficient balance"}}, "stopped"),
        (choice(native_finish_reason="network_error"), "failed"),
        (choice(native_finish_reason="MAX_TOKENS"), "length"),
        (choice(native_finish_reason="SAFETY"), "refused"),
        (choice(native_finish_reason="its_own_name"), "stop"),
        (choice(matched_stop="NaN happened"), "failed"),
        (choice(message={"content": [{"type": "refusal", "refusal": "No."}]}), "refused"),
        (choice(message=None), "failed"),
    ]
    with OpenAIServer() as server:
        found = outcomes("openai", server, [response for response, _ in expected])
    assert list(map(kind, found)) == [wanted for _, wanted in expected]


def test_a_log_probability_that_is_no_number_fails_its_item():
    top = [{"token": "A", "logprob": float("nan")}]
    choice = {"message": {"content": "A"}, "logprobs": {"content": [{"top_logprobs": top}]}}
    request = asking(method="letter-probs", continuations=("A", "B"))
    server = OpenAIServer(lambda _: {"choices": [choice]})
    with server, pytest.raises(CallFailed, match="NaN"):
        answer(hosted("openai", server.url), request)


@pytest.mark.parametrize("fault", [OF_MODEL[0][0], OF_ITEM[0]])
def test_a_run_after_the_fault_has_passed_asks_again(tmp_path, capsys, fault):
    with OpenAIServer(lambda _: fault) as server:
        model = f"openai:m,base_url={server.url}"
        command = ("run", colour_quiz(tmp_path, 4), "-m", model, "--store", tmp_path / "store")
        assert invoke(capsys, *command).status == 3
        server.respond = lambda _: "A"
        assert invoke(capsys, *command, "--json").run["counts"]["answered"] == 4
