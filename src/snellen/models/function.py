"""`py:module:name`: a Python callable as a model."""

import asyncio
import importlib
import inspect
import math
import runpy
import secrets
import sys
from collections.abc import Callable
from difflib import get_close_matches
from functools import partial
from pathlib import Path
from typing import Any

from msgspec import Struct

from snellen.core.call import Likelihood, Reply, Request
from snellen.core.errors import CallFailed, InputError, unknown_name
from snellen.core.image import Image
from snellen.core.model import ModelCard, ModelSpec
from snellen.media.picture import decode
from snellen.models.background import in_background

EARLIER_TURNS_DROPPED = "system message and examples not passed"
NAMES_MODEL_FAMILY = False


class Query(Struct, frozen=True, kw_only=True):
    """What a callable with one parameter receives. Images are PIL images in RGB."""

    prompt: str
    """The last user turn, after the item's own earlier ones. `<image N>` marks an image in it."""
    images: list[Any]
    """That turn's images."""
    messages: list[dict[str, Any]]
    """Every turn, as `{"role": ..., "content": [text or image, ...]}`."""
    options: list[str]
    continuations: list[str]
    max_tokens: int | None
    temperature: float


class FunctionModel:
    """`function(prompt, images)` or `function(query)` returns the reply's text.

    If it has a `rank` attribute, `rank(query)` returns a log-likelihood for each continuation,
    alone or with its token count.
    """

    def __init__(self, function: Callable[..., Any], name: str, given_id: str | None) -> None:
        self._function = function
        self._takes_query = _takes_query(function, name)
        self.ignores = {"batch_size": "a callable gets one request at a time"}
        """The options that never reach it, each with the reason."""
        if not self._takes_query:
            why = "it takes only (prompt, images). Give it one parameter, for the whole query"
            self.ignores |= dict.fromkeys(("system", "shots", "max_tokens", "temperature"), why)
        # Nothing tells whether a callable has changed, so only a given id allows reuse.
        identity = {"id": given_id} if given_id else {"once": secrets.token_hex(8)}
        self.card = ModelCard(
            label=f"py:{name}" + (f",id={given_id}" if given_id else ""),
            identity={"provider": "py", "name": name, **identity},
            methods=("generate", "rank") if hasattr(function, "rank") else ("generate",),
            local=True,
        )

    async def answer(self, request: Request) -> Reply:
        query, notes = await asyncio.to_thread(_to_query, request)
        if request.method == "rank":
            values = await _call(getattr(self._function, "rank"), query)  # noqa: B009
            return Reply(likelihoods=_likelihoods(values, len(query.continuations)), notes=notes)
        arguments = (query,) if self._takes_query else (query.prompt, query.images)
        if not self._takes_query and (len(request.messages) > 1 and request.context_from != 0):
            notes += (f"{EARLIER_TURNS_DROPPED}: the function takes only (prompt, images)",)
        if not self._takes_query and request.temperature:
            notes += ("temperature not passed: the function takes only (prompt, images)",)
        text = await _call(self._function, *arguments)
        if not isinstance(text, str):
            raise CallFailed(f"the function returned {type(text).__name__}, not text")
        return Reply(text=text.encode(errors="replace").decode(), notes=notes)

    async def close(self) -> None:
        """The callable's owner frees what it holds."""


def from_spec(spec: ModelSpec) -> FunctionModel:
    for option in spec.options:
        if option not in ("id", "batch_size"):
            raise unknown_name("option of py:", option, ["id"])
    return FunctionModel(import_callable(spec.name), spec.name, spec.options.get("id"))


def worker_recipe(spec: ModelSpec, card: ModelCard) -> Any:
    from snellen.models.pool.recipes import FunctionRecipe

    return FunctionRecipe.of(spec.name)


def import_callable(name: str) -> Callable[..., Any]:
    """`package.module:name`, also from the current folder, or `path/to/file.py:name`."""
    module, _, attribute = name.rpartition(":")
    if not module:
        raise InputError(f'py:{name}: write py:module:name, as in "py:my_model:answer"')
    if str(Path.cwd()) not in sys.path:
        sys.path.append(str(Path.cwd()))
    try:
        if module.endswith(".py"):
            members = runpy.run_path(module)
        else:
            members = vars(importlib.import_module(module))
    except (Exception, SystemExit) as error:
        raise InputError(f"py:{name}: {type(error).__name__}: {error}") from error
    function = members.get(attribute)
    if not callable(function):
        known = [each for each, member in members.items() if callable(member)]
        near = "".join(f'. Did you mean "{it}"?' for it in get_close_matches(attribute, known, 1))
        raise InputError(f'py:{name}: {module} has no callable "{attribute}"{near}')
    found: Callable[..., Any] = function
    return found


def _takes_query(function: Callable[..., Any], name: str) -> bool:
    try:
        signature = inspect.signature(function)
    except ValueError:
        return False
    for count in (2, 1):
        try:
            signature.bind(*[None] * count)
        except TypeError:
            continue
        return count == 1
    raise InputError(f"py:{name} must take (prompt, images), or one parameter for the whole query")


async def _call(function: Callable[..., Any], *arguments: Any) -> Any:
    try:
        returned = await asyncio.wrap_future(in_background(partial(function, *arguments)))
        return await returned if inspect.isawaitable(returned) else returned
    except (Exception, SystemExit) as error:
        raise CallFailed(f"{type(error).__name__}: {error}") from error


def _to_query(request: Request) -> tuple[Query, tuple[str, ...]]:
    decoded = {id(image): decode(image) for image in request.images}
    messages: list[dict[str, Any]] = [
        {
            "role": turn.role,
            "content": [decoded[id(p)][0] if isinstance(p, Image) else p for p in turn.content],
        }
        for turn in request.messages
    ]
    last = [decoded[id(p)][0] if isinstance(p, Image) else p for p in request.question]
    in_text = any(not isinstance(part, str) for part in last[-1:]) or (
        sum(isinstance(part, str) for part in last) > 1
    )
    prompt, images = "", []
    for part in last:
        if isinstance(part, str):
            prompt += part
        else:
            images.append(part)
            prompt += f"<image {len(images)}>" if in_text else ""
    query = Query(
        prompt=prompt,
        images=images,
        messages=messages,
        options=list(request.options),
        continuations=list(request.continuations),
        max_tokens=request.max_tokens,
        temperature=request.temperature,
    )
    return query, tuple(note for _, notes in decoded.values() for note in notes)


def _likelihoods(values: Any, count: int) -> tuple[Likelihood, ...]:
    try:
        pairs = [value if isinstance(value, tuple | list) else (value, 1) for value in values]
        likelihoods = tuple(Likelihood(float(logprob), int(tokens)) for logprob, tokens in pairs)
    except (TypeError, ValueError):
        likelihoods = ()
    if len(likelihoods) != count:
        raise CallFailed(f"rank must return {count} log-likelihoods, one for each continuation")
    if not all((each.logprob or 0) < math.inf for each in likelihoods):
        raise CallFailed("rank returned NaN or infinity, so no option is known to be likeliest")
    return likelihoods
