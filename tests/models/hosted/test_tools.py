"""A tool's round trip: we send what the vendor's SDK sends when it continues the same reply."""

import base64
import json

import anthropic
import openai
import pytest
from google import genai
from msgspec.structs import replace
from openai.types.chat.completion_create_params import CompletionCreateParamsNonStreaming
from openai.types.responses.response_input_param import FunctionCallOutput
from pydantic import TypeAdapter

from snellen.core.call import Message
from snellen.core.tools import Tool, ToolResult
from tests.support.anthropic_server import AnthropicServer
from tests.support.gemini_server import GeminiServer, canonical
from tests.support.hosted import answer, asking, hosted, image
from tests.support.loopback import Says
from tests.support.openai_server import OpenAIServer
from tests.support.responses_server import ResponsesServer

PICTURE = image()
BASE64 = base64.b64encode(PICTURE.read()).decode()
URL = f"data:image/png;base64,{BASE64}"
SCHEMA = {"type": "object", "properties": {"bbox": {"type": "array"}}}
ZOOM = {"name": "zoom", "description": "Look closer."}
CALLS = Says(None, reasoning="Hm.", calls=[("zoom", {"bbox": [1]}), ("zoom", {})])
STRICT = {"api_key": "key", "max_retries": 0, "_strict_response_validation": True}
QUESTION = {"role": "user", "content": "Which?"}


def round_trip(server, model, **settings):
    """Answer the first call with a picture and the second with an error. Return what was sent."""
    request = asking(tools=(Tool(**ZOOM, parameters=SCHEMA),), **settings)
    reply = answer(model, request)
    good, bad = reply.tool_calls
    assert (good.name, json.loads(good.arguments), reply.finish) == ("zoom", {"bbox": [1]}, "stop")
    turns = (
        Message("assistant", (reply.text_with_calls,), verbatim=reply.verbatim),
        Message("user", ("Here.", PICTURE), result=ToolResult(good)),
        Message("user", ("Bad.",), result=ToolResult(bad, is_error=True)),
    )
    answer(model, replace(request, messages=request.messages + turns, tool_choice="none"))
    server.issued.clear()  # So that the SDK's first reply has the same ids as ours.
    return server.requests[-1]


def test_chat_completions():
    with OpenAIServer(lambda body: CALLS) as server:
        ours = round_trip(server, hosted("openai", server.url))
        tools = [{"type": "function", "function": ZOOM | {"parameters": SCHEMA}}]
        settings = {"model": "m", "max_tokens": 64, "temperature": 0, "tools": tools}
        create = openai.OpenAI(base_url=server.url, **STRICT).chat.completions.create
        said = create(**settings, messages=[QUESTION]).choices[0].message
        results = [
            {"role": "tool", "tool_call_id": call.id, "content": text}
            for call, text in zip(said.tool_calls, ("Here.", "Bad."), strict=True)
        ]
        picture = {"role": "user", "content": [{"type": "image_url", "image_url": {"url": URL}}]}
        create(**settings, messages=[QUESTION, said, *results, picture], tool_choice="none")
    assert server.requests[-1]["messages"][1].pop("refusal") is None
    assert ours == server.requests[-1]
    assert list(TypeAdapter(CompletionCreateParamsNonStreaming).validate_python(ours))


def test_responses():
    with ResponsesServer(lambda body: CALLS) as server:
        ours = round_trip(server, hosted("openai", server.url, "o3", api="responses"))
        tools = [{"type": "function", **ZOOM, "parameters": SCHEMA, "strict": False}]
        settings = {"model": "o3", "max_output_tokens": 64, "store": False, "tools": tools}
        settings["include"] = ["reasoning.encrypted_content"]
        create = openai.OpenAI(base_url=server.url, **STRICT).responses.create
        output = create(**settings, input=[QUESTION]).output
        picture = {"type": "input_image", "image_url": URL, "detail": "auto"}
        outputs = ([{"type": "input_text", "text": "Here."}, picture], "Bad.")
        results = [
            {"type": "function_call_output", "call_id": call.call_id, "output": each}
            for call, each in zip(output[1:], outputs, strict=True)
        ]
        create(**settings, input=[QUESTION, *output, *results], tool_choice="none")
    assert ours == server.requests[-1]
    assert TypeAdapter(list[FunctionCallOutput]).validate_python(results) == results


@pytest.mark.parametrize("max_tokens", [2000, 32_000])
def test_anthropic_plain_and_streamed(max_tokens):
    with AnthropicServer(lambda body: CALLS) as server:
        ours = round_trip(server, hosted("anthropic", server.url), max_tokens=max_tokens)
        settings = {"model": "m", "max_tokens": max_tokens}
        settings["tools"] = [ZOOM | {"input_schema": SCHEMA}]
        question = {"role": "user", "content": [{"type": "text", "text": "Which?"}]}
        client = anthropic.Anthropic(base_url=server.url, api_key="key", max_retries=0)
        with client.messages.stream(**settings, messages=[question]) as stream:
            said = stream.get_final_message().content
        source = {"type": "base64", "media_type": "image/png", "data": BASE64}
        contents = (
            [{"type": "text", "text": "Here."}, {"type": "image", "source": source}],
            [{"type": "text", "text": "Bad."}],
        )
        results = [
            {"type": "tool_result", "tool_use_id": call.id, "content": each, "is_error": bool(n)}
            for n, (call, each) in enumerate(zip(said[1:], contents, strict=True))
        ]
        turns = [question, {"role": "assistant", "content": said}]
        turns.append({"role": "user", "content": results})
        with client.messages.stream(**settings, messages=turns, tool_choice={"type": "none"}):
            pass
    assert ours | {"stream": True} == server.requests[-1]
    assert ours["messages"][1]["content"][0]["signature"] == "signed"


@pytest.mark.parametrize("name", ["gemini-3-pro", "gemini-2.5-pro"])
def test_gemini(name):
    types = genai.types
    with GeminiServer(lambda body: CALLS) as server:
        ours = round_trip(server, hosted("gemini", server.url, name))
        declared = types.FunctionDeclaration(**ZOOM, parameters_json_schema=SCHEMA)
        config = {"max_output_tokens": 64, "temperature": 0}
        config["tools"] = [types.Tool(function_declarations=[declared])]
        client = genai.Client(api_key="key", http_options={"base_url": server.url})
        first = client.models.generate_content(model=name, contents="Which?", config=config)
        good, bad = (
            types.FunctionResponse(id=call.id, name=call.name, response=each)
            for call, each in zip(
                first.function_calls, ({"output": "Here."}, {"error": "Bad."}), strict=True
            )
        )
        blob = {"data": PICTURE.read(), "mime_type": "image/png"}
        beside = [types.Part.from_bytes(**blob)] if "2.5" in name else []
        good.parts = None if beside else [types.FunctionResponsePart.from_bytes(**blob)]
        parts = [types.Part(function_response=each) for each in (good, bad)] + beside
        contents = ["Which?", first.candidates[0].content, types.UserContent(parts)]
        config["tool_config"] = {"function_calling_config": {"mode": "NONE"}}
        client.models.generate_content(model=name, contents=contents, config=config)
    assert ours == canonical(server.requests[-1])
    assert ours["contents"][1]["parts"][1]["thoughtSignature"]


def test_a_call_that_gemini_calls_malformed_is_a_bad_call_and_no_failure():
    malformed = {"finishReason": "MALFORMED_FUNCTION_CALL", "finishMessage": "zoom(bbox=[1"}
    with GeminiServer(lambda body: {"candidates": [malformed]}) as server:
        reply = answer(hosted("gemini", server.url), asking(tools=(Tool(**ZOOM, parameters={}),)))
    assert (reply.text_with_calls, reply.verbatim) == ("<tool_call>zoom(bbox=[1</tool_call>", "")
