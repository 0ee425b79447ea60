"""Tool calls in a reply's text, and the text form that offers tools to any model."""

import json
import re
from collections.abc import Collection
from contextlib import suppress
from typing import Any

from msgspec.structs import asdict, replace

from snellen.core.call import Message, Request
from snellen.core.tools import ToolCall

RESPONSE_TAGS = ("<tool_response>", "</tool_response>")

_OFFER = (
    "You can call these tools before you answer:\n{tools}\n"
    "To call one, reply with only "
    '<tool_call>{{"name": "NAME", "arguments": {{...}}}}</tool_call> and wait for the result. '
    "A reply without a call is your final answer.\n\n"
)
_OPENS = r"<\|?tool_call>|<\|tool_call_start\|>|\[TOOL_CALLS\]"
_BLOCK = re.compile(rf"(?:{_OPENS})(.*?)(?:</tool_call>|<tool_call\|>|(?={_OPENS})|\Z)", re.DOTALL)
_NAME = re.compile(r"\s*(?:<function=|call:)?([\w.-]+)")
_TAGGED_ARGUMENT = re.compile(
    r"<(?:parameter=|arg_key>)(\w+)(?:>|</arg_key>\s*<arg_value>)([^<]*)</(?:parameter|arg_value)>"
)
_AS_PYTHON = re.compile(r"\b(\w+)\(([^()]*)\)")
_KEYWORD = re.compile(r"\b(\w+)\s*=")
_BARE_KEY = re.compile(r"([{,]\s*)(\w+)\s*:")


def offered_as_text(request: Request) -> Request:
    """Return the request with its tools described before the question's text."""
    messages = list(request.messages)
    at = max((n for n, turn in enumerate(messages) if _is_question(turn)), default=0)
    offer = _OFFER.format(tools="\n".join(json.dumps(asdict(tool)) for tool in request.tools))
    content = list(messages[at].content)
    first = next((n for n, part in enumerate(content) if isinstance(part, str)), len(content))
    content[first : first + 1] = [offer + "".join(map(str, content[first : first + 1]))]
    messages[at] = replace(messages[at], content=tuple(content))
    return replace(request, messages=tuple(messages), tools=(), tool_choice="auto")


def read_calls(text: str, names: Collection[str]) -> tuple[str, list[ToolCall]]:
    """Return the text before the first call, and the calls.

    It reads the text form, which is also Qwen's, and the forms of Qwen3.5, GLM, Gemma 4,
    Mistral and LFM2. A JSON object without tags is a call if it names one of the tools.
    """
    if blocks := list(_BLOCK.finditer(text)):
        return text[: blocks[0].start()], [call for each in blocks for call in _calls(each[1])]
    for name in names:
        if bare := re.search(rf'\{{\s*"name"\s*:\s*"{re.escape(name)}"', text):
            return text[: bare.start()], _calls(text[bare.start() :])
    return text, []


def _is_question(turn: Message) -> bool:
    answers = any(isinstance(p, str) and p.startswith(RESPONSE_TAGS[0]) for p in turn.content[:1])
    return turn.role == "user" and not answers


def _calls(block: str) -> list[ToolCall]:
    found = _leading_json(block)
    listed = found if isinstance(found, list) else [found]
    if listed and all(isinstance(each, dict) and "name" in each for each in listed):
        return [
            ToolCall(str(each["name"]), _dumped(each.get("arguments", each.get("parameters"))))
            for each in listed
        ]
    if name := _NAME.match(block):
        rest = block[name.end() :].removeprefix("[ARGS]")
        tagged = {key: _value(text) for key, text in _TAGGED_ARGUMENT.findall(rest)}
        arguments = tagged or _leading_json(rest) or _leading_json(_BARE_KEY.sub(r'\1"\2":', rest))
        if isinstance(arguments, dict):
            return [ToolCall(name[1], _dumped(arguments))]
    if written := _AS_PYTHON.findall(block):
        return [ToolCall(name, "{" + _KEYWORD.sub(r'"\1": ', rest) + "}") for name, rest in written]
    return [ToolCall("", block.strip())]


def _leading_json(text: str) -> Any:
    with suppress(ValueError, RecursionError):
        return json.JSONDecoder().raw_decode(text.strip())[0]
    return None


def _value(text: str) -> Any:
    found = _leading_json(text)
    return text.strip() if found is None else found


def _dumped(arguments: Any) -> str:
    # Some models write the arguments as a string of JSON, as OpenAI's API has them.
    return json.dumps(_value(arguments) if isinstance(arguments, str) else arguments)
