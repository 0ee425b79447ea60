"""The tool `zoom`: a model asks for regions of the full-size picture before it answers."""

import json
import tomllib
from collections.abc import Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path
from string import Template
from typing import Any

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from snellen.answers.box.asking import coordinate_words
from snellen.asking.strategy import Steps, Strategy, Task
from snellen.core.box import Box
from snellen.core.call import Message, Reply, Request
from snellen.core.convention import Convention, Size
from snellen.core.hashing import digest
from snellen.core.image import Image
from snellen.core.protocol import Protocol
from snellen.core.tools import Tool, ToolCall, ToolResult
from snellen.media.crop import cropped
from snellen.media.picture import Limits, prepare
from snellen.media.sizes import sent_size, upright_size
from snellen.parsing.boxes.conventions import to_box
from snellen.parsing.thinking import visible
from snellen.parsing.tool_calls import RESPONSE_TAGS, offered_as_text, read_calls

NAME = "zoom"

_OVERHANG = 0.05
"""A region may pass an edge by this share of the picture. More is a sign of another scale."""
_SENDABLE = Limits(min_side=16, max_aspect=100)
"""Servers and processors reject slivers."""
_REMEMBERED_SIZES = 100_000
_sizes: dict[str, Size] = {}


class Zoom(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """One tool call and its outcome, as the scored reply's trace holds it."""

    step: int
    """The position of the model's call that asked for it, from 0."""
    picture: str = ""
    """The digest of the picture as the model first got it."""
    region: tuple[float, float, float, float] | None = None
    """From 0 to 1 of that picture: x1, y1, x2, y2."""
    error: str = ""


class BadCall(Exception):
    """Its message goes back to the model."""


def zooms_of(reply: Reply) -> list[Zoom]:
    return msgspec.convert(reply.trace.get("zooms", []), list[Zoom])


def zoomed(original: Image, region: Sequence[float], protocol: Protocol) -> Image:
    """Return the region as the model gets it. It is cut out when it is first read."""
    crop, limits = cropped(original, region), replace(_SENDABLE, max_pixels=protocol.max_pixels)

    def fit() -> bytes:
        picture = prepare(crop, limits)
        # Renamed, so that no note is taken for a change to the whole picture.
        fitted.notes = tuple(note.replace("image ", "zoomed region ", 1) for note in picture.notes)
        return picture.data

    fitted = Image(f"{original.name}, zoomed", fit, digest("fitted", limits, crop))
    return fitted


def _zoom_steps(task: Task) -> Steps:
    if not task.originals:
        (reply,) = yield [task.request]
        return replace(reply, notes=(*reply.notes, "zoom not offered: no picture is sent"))
    zoomer, allowed = _Zoomer(task), task.protocol.max_steps
    request = replace(task.request, tools=(zoomer.tool,))
    if not task.model.calls_tools:
        request = offered_as_text(request)
    zooms: list[Zoom] = []
    for step in range(allowed + 1):
        (reply,) = yield [request]
        calls = reply.tool_calls or read_calls(visible(reply).text, [NAME])[1]
        if not calls or reply.finish != "stop":
            break
        had_any_left, results = len(zooms) < allowed, []
        for call in calls:
            try:
                if len(zooms) >= allowed:
                    raise BadCall(f"the limit of {allowed} calls is reached.")
                zoom, content = zoomer.answer(call, reply, step)
            except BadCall as bad:
                zoom, content = Zoom(step=step, error=str(bad)), (_text("error", problem=bad),)
            zooms.append(zoom)
            results.append(Message("user", content, result=ToolResult(call, bool(zoom.error))))
        if not had_any_left:
            break
        request = _continued(request, reply, results, last=len(zooms) >= allowed)
    if calls:  # The numbers in a call must never be read as the answer.
        reply = replace(reply, text="", notes=(*reply.notes, "no answer: it ended in a tool call"))
    return replace(reply, trace={"zooms": msgspec.to_builtins(zooms)}, tool_calls=(), verbatim="")


ZOOM = Strategy(
    steps=_zoom_steps, max_calls=Protocol().max_steps + 1, uses_boxes=True, is_tool=True
)


class _Zoomer:
    """Describes the tool for one attempt, and answers its calls."""

    def __init__(self, task: Task) -> None:
        self._originals = task.originals
        self._shown = task.request.images[-len(task.originals) :]
        self._examples = len(task.request.images) - len(task.originals)
        self._protocol = task.protocol
        self._convention = _for_regions(task.box or Convention())

    @property
    def tool(self) -> Tool:
        numbers = {"type": "array", "items": {"type": "number"}, "minItems": 4, "maxItems": 4}
        bbox = numbers | {"description": _text("bbox", **coordinate_words(self._convention))}
        properties: dict[str, Any] = {"bbox": bbox}
        if (count := len(self._shown)) > 1:
            words = _text("image_after_examples" if self._examples else "image", count=count)
            properties["image"] = {"type": "integer", "description": words}
        schema = {"type": "object", "properties": properties, "required": ["bbox"]}
        return Tool(NAME, _text("description"), schema)

    def answer(
        self, call: ToolCall, reply: Reply, step: int
    ) -> tuple[Zoom, tuple[str | Image, ...]]:
        """Return the record and the result of a call. Raises `BadCall`."""
        arguments, count = _arguments(call), len(self._shown)
        number = arguments.get("image") if count > 1 else None
        number = 1 if number is None else number
        if number not in range(1, count + 1):
            raise BadCall(f"image must be a number from 1 to {count}.")
        shown, original = self._shown[int(number) - 1], self._originals[int(number) - 1]
        numbers = arguments.get("bbox", arguments.get(self._convention.key))
        region = self._region(numbers, shown, reply).corners
        picture = f"picture {int(number)}" if count > 1 else "the picture"
        words = _text("result", bbox=json.dumps(numbers), picture=picture)
        crop = zoomed(original, region, self._protocol)
        return Zoom(step=step, picture=shown.digest, region=region), (words, crop)

    def _region(self, numbers: Any, shown: Image, reply: Reply) -> Box:
        convention = self._convention
        form = "[{names}], {scale}".format(**coordinate_words(convention))
        if not (isinstance(numbers, list) and len(numbers) == 4 and all(map(_is_number, numbers))):
            raise BadCall(f"bbox must be four numbers: {form}.")
        size = None if convention.scale else sent_size(_size_of(shown), reply.notes)
        box = to_box(numbers, convention, size)
        if min(box.corners) < -_OVERHANG or max(box.corners) > 1 + _OVERHANG:
            pixels = " It has {} x {} pixels.".format(*convention.seen(size)) if size else ""
            raise BadCall(f"bbox reaches outside the picture.{pixels} Write it as {form}.")
        box = Box(*(round(min(max(value, 0.0), 1.0), 9) for value in box.corners))
        if box.x1 >= box.x2 or box.y1 >= box.y2:
            raise BadCall(f"bbox has no area. Write it as {form}.")
        return box


def _arguments(call: ToolCall) -> dict[str, Any]:
    if call.name != NAME:
        problem = "there is no such tool" if call.name else "the call can't be read"
        raise BadCall(f"{problem}. Call {NAME} with the argument bbox.")
    with suppress(ValueError, RecursionError):
        if isinstance(arguments := json.loads(call.arguments), dict):
            return arguments
    raise BadCall("the arguments must be a JSON object with the key bbox.")


def _continued(
    request: Request, reply: Reply, results: Sequence[Message], *, last: bool
) -> Request:
    """Return the request with the reply and its results, in the form that the calls came in."""
    said = Message("assistant", (reply.text_with_calls,), verbatim=reply.verbatim)
    closing = f"\n{_text('last')}" if last else ""
    asked_at = len(request.messages) - 1 if request.context_from is None else request.context_from
    if reply.verbatim:
        text, *pictures = results[-1].content
        turns = [*results[:-1], replace(results[-1], content=(f"{text}{closing}", *pictures))]
    else:
        opens, closes = RESPONSE_TAGS
        parts = [
            part
            for text, *pictures in (result.content for result in results)
            for part in (f"{opens}{text}", *pictures, f"{closes}\n")
        ]
        turns = [Message("user", (*parts, _text("last" if last else "next")))]
    return replace(
        request,
        messages=(*request.messages, said, *turns),
        context_from=asked_at,
        tool_choice="none" if last and request.tools else "auto",
    )


def _for_regions(convention: Convention) -> Convention:
    """A model that points writes two points as the corners."""
    if not convention.points:
        return convention
    return replace(convention, order="xyxy" if convention.order == "xy" else "yxyx", key="bbox")


def _is_number(value: Any) -> bool:
    return type(value) in (int, float) and abs(value) < 1e12


def _size_of(image: Image) -> Size:
    """Remembered, since an attempt is replayed often and a drawn picture is slow to make."""
    if image.digest not in _sizes:
        if len(_sizes) >= _REMEMBERED_SIZES:
            _sizes.clear()
        _sizes[image.digest] = upright_size(image)
    return _sizes[image.digest]


def _text(name: str, **values: object) -> str:
    return Template(_wording()[name]).substitute(values)


@cache
def _wording() -> dict[str, str]:
    return tomllib.loads(Path(__file__).with_name("zoom.toml").read_text(encoding="utf-8"))
