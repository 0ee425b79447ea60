"""Chat messages and model outputs, in the form that Inspect and EvalScope share."""

import re
from collections.abc import Sequence
from typing import Any

from msgspec import Struct

from snellen.core.call import Finish, Reply
from snellen.core.hashing import digest
from snellen.core.item import LETTERS
from snellen.datasets.cells import as_text
from snellen.datasets.row import BadRow, column_key

_FINISHES: dict[str, Finish] = {
    "max_tokens": "length",
    "model_length": "length",
    "content_filter": "refused",
}
_NOT_METADATA = {
    *("question", "options", "choices", "answer", "answers", "image", "image id"),
    *LETTERS.lower(),
}
_SEVERAL_LETTERS = re.compile(r"[A-Z](?:,? ?[A-Z])+")
FAILED = "the log records an error"
"""In place of the error's own text, which may quote an API key."""


class ContentPart(Struct):
    type: str = "text"
    text: str = ""
    reasoning: str = ""
    image: Any = ""
    video: Any = ""
    """A path, or encoded content, which a table loads lazily."""


class LoggedMessage(Struct):
    role: str = "user"
    content: str | list[ContentPart] = ""

    @property
    def parts(self) -> list[ContentPart]:
        return [ContentPart(text=self.content)] if isinstance(self.content, str) else self.content

    @property
    def text(self) -> str:
        return as_text("\n".join(part.text for part in self.parts if part.type == "text"))


class Completion(Struct):
    message: LoggedMessage
    stop_reason: str | None = None


class ModelOutput(Struct):
    choices: list[Completion] = []
    error: str | None = None

    def outcome(self) -> Reply | str:
        """Return the reply, or the error of a failed call."""
        if not self.choices:
            return FAILED
        first = self.choices[0]
        finish = _FINISHES.get(first.stop_reason or "", "stop")
        # A prompt that was too long gets the server's message as its "reply".
        if self.error and finish != "refused":
            return FAILED
        reasoning = "\n".join(filter(None, (part.reasoning for part in first.message.parts)))
        return Reply(text=first.message.text, reasoning=as_text(reasoning), finish=finish)


def last_question(messages: Sequence[LoggedMessage]) -> LoggedMessage:
    return next((each for each in reversed(messages) if each.role == "user"), LoggedMessage())


def item_cells(
    asked: LoggedMessage,
    question: str,
    options: Sequence[str],
    targets: Sequence[str],
    metadata: dict[str, Any] | None,
) -> dict[str, Any]:
    """Return an item in VLMEvalKit's columns, which every benchmark reads."""
    if len(options) > len(LETTERS):
        raise BadRow(f"it has {len(options)} options, over the limit of {len(LETTERS)}")
    letters = ",".join(targets)
    if options and letters not in options and _SEVERAL_LETTERS.fullmatch(letters):
        raise BadRow(f"its answer is a set of options ({letters[:60]}), which isn't imported")
    cells = {k: v for k, v in (metadata or {}).items() if column_key(k) not in _NOT_METADATA}
    cells |= {"question": question, **dict(zip(LETTERS, options, strict=False))}
    cells["answer"] = targets[0] if len(targets) == 1 else list(targets) or None
    if media := [part.image or part.video for part in asked.parts if part.image or part.video]:
        cells["image_id"] = digest([*map(as_text, media)])
    return cells


def stated_settings(config: Any) -> dict[str, Any]:
    """Return the protocol's fields among a tool's generation settings."""
    stated = config if isinstance(config, dict) else {}
    return {
        name: kind(stated[name])
        for name, kind in (("max_tokens", int), ("temperature", float))
        if type(stated.get(name)) in (int, float) and 0 <= stated[name] < 10**9
    }
