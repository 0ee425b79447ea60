"""How a model marks its thinking, as its tokenizer and chat template show it."""

import re
from collections.abc import Callable
from typing import Any

import jinja2
from msgspec import Struct
from msgspec.structs import replace

from snellen.core.call import Reply
from snellen.models.hf.prompt import common_length
from snellen.parsing.thinking import THINKING, Pair, visible

Render = Callable[[dict[str, str] | None], str]
"""Gives what a template puts after a user's text: an assistant's turn with these fields, or
with None the generation prompt."""

_FIELDS = ("reasoning_content", "reasoning", "thinking")
_THOUGHT, _ANSWER = "THOUGHT TEXT", "ANSWER TEXT"
_LAST_TAG = re.compile(r"([<\[])([^<>\[\]\s]+[>\]])\s*$")


class Thoughts(Struct, frozen=True):
    markers: tuple[Pair, ...]
    """The model's own, beside those that every parser knows."""
    opening: str
    """The marker of a thought that the generation prompt opens and leaves open."""
    empty: str
    """The end of the generation prompt, if it holds a closed thought that finished turns lack."""
    header: str
    """What the model writes before an answer without thinking, such as whom it addresses."""

    def separate(self, reply: Reply) -> Reply:
        """Move the thinking to `reasoning`. A stray marker that parsers know stays in the text."""
        if self.header and reply.text.lstrip().startswith(self.header):
            return replace(reply, text=reply.text.lstrip().removeprefix(self.header).lstrip())
        whole = self.opening + reply.text
        opened = whole.lstrip().startswith(tuple(opens for opens, _ in THINKING))
        if not (opened or any(marker in whole for pair in self.markers for marker in pair)):
            return reply
        seen = visible(replace(reply, text=whole), self.markers)
        if not seen.thought or seen.start is None:
            return reply
        reasoning = whole[: seen.start] + whole[seen.start + len(seen.text) :]
        markers = [marker for pair in self.markers + THINKING for marker in pair]
        for marker in sorted(markers, key=len, reverse=True):
            reasoning = reasoning.replace(marker, "\n")
        return replace(reply, text=seen.text, reasoning=reasoning.strip())


def find_thoughts(template: str, tokenizer: Any, render: Render) -> Thoughts:
    prompt, turn = render(None), _try(render, {"content": _ANSWER})
    found = _declared(tokenizer) or _rendered(render, prompt, turn) or _last_tag(prompt, template)
    markers = (found,) if found else ()
    pairs = markers + THINKING
    at, opening = max((prompt.rfind(opens), opens) for opens, _ in pairs)
    closed = max(prompt.rfind(closes) for _, closes in pairs)
    if at > closed:
        return Thoughts(markers, opening, empty="", header="")
    lacking = closed >= 0 and not turn.startswith(prompt.rstrip())
    header = turn[len(prompt) :].partition(_ANSWER)[0] if turn.startswith(prompt) else ""
    return Thoughts(markers, "", prompt if lacking else "", header.strip() if found else "")


def _declared(tokenizer: Any) -> Pair | None:
    """Return the markers in the tokenizer's response template, if they are fixed text."""
    fields = (getattr(tokenizer, "response_template", None) or {}).get("fields", {})
    field: dict[str, Any] = next((fields[name] for name in _FIELDS if name in fields), {})
    opens, closes = (_literal(field, side) for side in ("open", "close"))
    return (opens, closes) if opens and closes else None


def _literal(field: dict[str, Any], side: str) -> str:
    if isinstance(field.get(side), str):
        return str(field[side]).strip()
    pattern = re.sub(r"\\[sn][*+?]?", "", str(field.get(f"{side}_pattern", "")))
    if re.search(r"[()\[\]{}|*+?^$]|\\\w", re.sub(r"\\\W", "", pattern)):
        return ""
    return re.sub(r"\\(\W)", r"\1", pattern).strip()


def _rendered(render: Render, prompt: str, turn: str) -> Pair | None:
    """Return what the template puts around a turn's reasoning, unless that is a known marker."""
    thinking = _try(render, {"content": _ANSWER, **dict.fromkeys(_FIELDS, _THOUGHT)})
    parts = re.match(f"(.*?){_THOUGHT}(.*?){_ANSWER}", thinking, re.DOTALL)
    if not parts or any(opens in parts[1] for opens, _ in THINKING):
        return None
    differs = common_length(parts[1], turn)
    start = max(parts[1].rfind(bracket, 0, differs + 1) for bracket in "<[")
    if start >= 0 and parts[1].startswith(prompt) and parts[1][len(prompt) :].strip():
        start = max(start, len(prompt))  # the model writes only what follows the prompt
    opens, closes = parts[1][start:].strip(), parts[2].strip()
    # A closing marker that also starts every plain answer is fine; one that ends it is not.
    ends_turn = closes in turn.partition(_ANSWER)[2]
    return (opens, closes) if start >= 0 and closes and not ends_turn else None


def _last_tag(prompt: str, template: str) -> Pair | None:
    """Return a tag that ends the generation prompt, if the template strips it from past turns."""
    tag = _LAST_TAG.search(prompt)
    if tag and re.search(rf"split\(.{re.escape(closes := f'{tag[1]}/{tag[2]}')}", template):
        return tag[1] + tag[2], closes
    return None


def _try(render: Render, turn: dict[str, str]) -> str:
    try:
        return render(turn)
    except (jinja2.TemplateError, TypeError, ValueError):
        return ""
