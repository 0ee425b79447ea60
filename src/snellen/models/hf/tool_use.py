"""Tools through a chat template that has them, and otherwise in the text form."""

import json
import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any

import jinja2
from msgspec.structs import asdict, replace

from snellen.core.call import Message, Reply, Request
from snellen.core.tools import Tool, ToolCall
from snellen.parsing.tool_calls import read_calls

Turn = dict[str, Any]

_PROBE = Tool("probe", "TOOL TEXT", {"type": "object", "properties": {"box": {"type": "array"}}})
_PROBE_CALL = ToolCall(_PROBE.name, '{"box": [1, 2]}', "call00000")
_PRINTED_PART = re.compile(r"text.: .RESULT TEXT")


class TemplateTools:
    """What a template does with tools, found by rendering a call and reading it back."""

    def __init__(self, render: Callable[..., str], turn: Callable[[str, list[Any]], Turn]) -> None:
        """`turn` makes a template's turn from a role and parts, which are text or pictures."""
        self._render, self._turn = render, turn
        as_parts = self._rendered(turn("tool", ["RESULT TEXT"]))
        # A template that expects text prints a list of parts as Python or JSON would.
        self._takes_parts = "RESULT TEXT" in as_parts and not _PRINTED_PART.search(as_parts)
        whole = as_parts if self._takes_parts else self._rendered({"content": "RESULT TEXT"})
        _, calls = read_calls(whole.rpartition("USER TEXT")[2], [_PROBE.name])
        self.native = (
            _PROBE.description in whole
            and "RESULT TEXT" in whole
            and calls == [replace(_PROBE_CALL, id="")]
        )
        self._takes_pictures = False
        if self.native and self._takes_parts and isinstance(turn("tool", [])["content"], list):
            pictured = self._rendered(turn("tool", ["RESULT TEXT", None]))
            self._takes_pictures = pictured not in ("", as_parts)

    def turns(self, messages: Sequence[Message], parts: Sequence[list[Any]]) -> list[Turn]:
        """Return the template's turns. `parts` has each message's text and decoded pictures."""
        turns: list[Turn] = []
        waiting: list[Any] = []
        for at, (message, own) in enumerate(zip(messages, parts, strict=True)):
            if message.verbatim:
                said = json.loads(message.verbatim)
                turns.append(said | self._turn("assistant", [said["content"]]))
            elif message.result:
                text = "".join(part for part in own if isinstance(part, str))
                kept = own if self._takes_pictures else [text]
                waiting += [] if self._takes_pictures else own[1:]
                content = self._turn("tool", kept) if self._takes_parts else {"content": text}
                turns.append(_result(message.result.call) | content)
            else:
                turns.append(self._turn(message.role, own))
            if waiting and not any(each.result for each in messages[at + 1 : at + 2]):
                turns.append(self._turn("user", waiting))
                waiting = []
        return turns

    def with_calls(self, reply: Reply, request: Request) -> Reply:
        """Move the calls out of the text. If one is malformed, they all stay there."""
        if not (self.native and request.tools):
            return reply
        text, found = read_calls(reply.text, [tool.name for tool in request.tools])
        if not found or not all(map(_is_well_formed, found)):
            return reply
        earlier = sum(message.result is not None for message in request.messages)
        # Mistral's templates demand ids of nine letters or digits.
        calls = tuple(replace(call, id=f"call{n:05}") for n, call in enumerate(found, earlier))
        turn = _assistant(text.strip(), calls)
        turn |= {"reasoning_content": reply.reasoning} if reply.reasoning else {}
        return replace(reply, text=text.strip(), tool_calls=calls, verbatim=json.dumps(turn))

    def _rendered(self, result: Turn) -> str:
        turns = [
            self._turn("user", ["USER TEXT"]),
            _assistant("", [_PROBE_CALL]) | self._turn("assistant", [""]),
            _result(_PROBE_CALL) | result,
        ]
        with suppress(jinja2.TemplateError, TypeError, ValueError):
            return self._render(turns, **tool_variables([_PROBE]))
        return ""


def tool_variables(tools: Sequence[Tool]) -> dict[str, Any]:
    declared = [{"type": "function", "function": asdict(tool)} for tool in tools]
    return {"tools": declared} if declared else {}


def _assistant(text: str, calls: Sequence[ToolCall]) -> Turn:
    listed = [
        {
            "id": call.id,
            "type": "function",
            "function": {"name": call.name, "arguments": json.loads(call.arguments)},
        }
        for call in calls
    ]
    return {"role": "assistant", "content": text, "tool_calls": listed}


def _is_well_formed(call: ToolCall) -> bool:
    with suppress(ValueError, RecursionError):
        return bool(call.name) and isinstance(json.loads(call.arguments), dict)
    return False


def _result(call: ToolCall) -> Turn:
    return {"role": "tool", "name": call.name, "tool_call_id": call.id}
