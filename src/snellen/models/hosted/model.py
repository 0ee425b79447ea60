"""What the hosted models share. An adapter adds its API's form of request and reply."""

import math
import re
from abc import ABC, abstractmethod
from collections.abc import AsyncIterator, Callable
from contextlib import AsyncExitStack, asynccontextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from functools import partial
from pathlib import PurePath
from typing import Any, NamedTuple

import msgspec
from msgspec.structs import replace

from snellen.core.call import Message, Method, Reply, Request, Usage, total_usage
from snellen.core.errors import BadImage, CallFailed, InputError, ModelStopped
from snellen.core.image import Image
from snellen.core.medium import Medium
from snellen.core.model import ModelCard, ModelSpec
from snellen.core.pace import Pace
from snellen.core.tools import ToolResult
from snellen.core.video import VideoFile
from snellen.media.opening import open_header
from snellen.media.picture import Picture
from snellen.models.hosted.access import shown
from snellen.models.hosted.billing import add_usage, billed
from snellen.models.hosted.context import Overflow
from snellen.models.hosted.endings import BadEnding
from snellen.models.hosted.endpoint import Endpoint, expected_form
from snellen.models.hosted.faults import ErrorReply, TooLarge, TooLong
from snellen.models.hosted.fitting import Fitter, ImageLimits
from snellen.models.hosted.options import HostedOptions
from snellen.models.hosted.preparing import PictureQueue, PictureRecipe, Prepared, shared_queue
from snellen.models.hosted.prices import Prices
from snellen.models.hosted.video import attach, files_in

Json = dict[str, Any]

FIRST_CONCURRENCY = 16
ASSUMED_MAX_TOKENS = 16_384
"""For a request without a limit, where an API or an estimate needs one."""
_SLOWEST_TOKENS_A_SECOND = 20
_MOST_TOKENS = 10**9
_BYTES_A_TOKEN = 2.5
_TOKENS_A_MESSAGE = 10
_TOKENS_A_FRAME = 300
"""Google's figure, with a second of sound."""
_TOKENS_FOR_TOOLS = 600
"""What providers add to the prompt to explain tool calls."""
_OF_TOOLS = re.compile(r"\btools?\b|tool.?(choice|call)|function.?call", re.IGNORECASE)
_OF_SCHEMAS = re.compile("response_format|schema|grammar", re.IGNORECASE)


class PreparedTurn(NamedTuple):
    """A `Message` with each image ready to send."""

    role: str
    parts: list[str | Picture]
    verbatim: Any = None
    result: ToolResult | None = None

    @property
    def text(self) -> str:
        return "".join(part for part in self.parts if isinstance(part, str))

    @property
    def media(self) -> list[str | Picture]:
        return [part for part in self.parts if not isinstance(part, str)]


@dataclass(slots=True)
class _Ready:
    """A request's media, ready to send at each of its tries."""

    messages: tuple[Message, ...]
    images: list[Prepared]
    notes: tuple[str, ...]
    videos: list[Prepared]
    held: AsyncExitStack | None = None

    @property
    def pictures(self) -> list[Picture]:
        return [each.picture for each in self.images]


_ready: ContextVar[_Ready | None] = ContextVar("ready", default=None)


class HostedModel(ABC):
    sends_schema = True

    def __init__(
        self,
        spec: ModelSpec,
        options: HostedOptions,
        endpoint: Endpoint,
        *,
        image_limits: ImageLimits,
        priced_as: str | None,
        takes_temperature: bool = True,
        methods: tuple[Method, ...] = ("generate",),
        accepts: tuple[str, ...] = (),
    ) -> None:
        self.name = spec.name
        self.endpoint = endpoint
        self.pace = Pace(
            rpm=options.rpm, tpm=options.tpm, retries=options.retries, timeout=options.timeout
        )
        self.max_images = options.max_images or image_limits.max_images
        self._extra_body = options.extra_body
        self._takes_schema = True
        self._fitter = Fitter(image_limits, options)
        self._queue: PictureQueue | None = None
        self._prices = Prices(spec.name, options, shown(endpoint.base), priced_as)
        self._temperature = options.temperature
        if options.temperature is None and not takes_temperature:
            self._temperature = "none"

        settings = options.reply_changing()
        label = f"{spec.provider}:{spec.name}"
        label += "".join(f",{name}={as_json(value)}" for name, value in settings.items())
        identity = {"provider": spec.provider, "name": spec.name, **settings}
        if self._temperature is not None:
            identity["temperature"] = self._temperature
        if options.id is None:
            identity["base_url"] = shown(endpoint.base)
        self.card = ModelCard(
            label=label,
            identity=identity,
            methods=methods,
            accepts=accepts,
            calls_tools=options.tools != "text",
            concurrency=FIRST_CONCURRENCY,
        )

    @abstractmethod
    def parameters(self, request: Request, temperature: float | None) -> Json:
        """The body's fields, but for the messages."""

    @abstractmethod
    def messages(self, turns: list[PreparedTurn]) -> Json:
        """The body's fields that hold the messages."""

    @abstractmethod
    async def ask(self, request: Request, body: Json, sent: Json) -> Reply:
        """Send `body`, whose parameters are `sent`."""

    @abstractmethod
    def reply_in(self, response: Json, sent: Json) -> Reply:
        """The reply, without its usage. Raises if the response holds an error."""

    @abstractmethod
    def image_tokens(self, width: int, height: int) -> int:
        """Return an upper bound on the image's tokens."""

    def attach_video(self, file: VideoFile) -> Picture:
        """For a model that accepts video files."""
        return attach(file)

    def files_to_hold(self, request: Request) -> list[VideoFile]:
        """Return the video files that are read once, along with the pictures."""
        return files_in(request)

    def video_tokens(self, file: VideoFile) -> int:
        """Return a likely upper bound on the tokens of a file that is sent whole."""
        seconds = (file.end or file.duration) - (file.start or 0)
        return math.ceil(seconds * max(1, file.fps or 1)) * _TOKENS_A_FRAME

    def advice_on(self, sent: Json) -> tuple[str, ...]:
        """Notes on parameters that the API takes, but that its vendor advises against."""
        return ()

    def read(self, response: Json, sent: Json) -> Reply:
        """The reply in a response that came as a success. A failure carries its usage."""
        usage = self.endpoint.usage_in(response)
        with billed(usage), expected_form():
            return replace(self.reply_in(response, sent), usage=usage)

    @asynccontextmanager
    async def prepared(
        self, request: Request, check: Callable[[], None] = lambda: None
    ) -> AsyncIterator[None]:
        """Keep the request's media ready for every `answer` that this task calls meanwhile."""
        images, files = request.images, self.files_to_hold(request)
        held, found = None, None if files else self._fitter.quickly(images)
        if found is None:
            videos = [PictureRecipe(file.digest, partial(self._read_video, file)) for file in files]
            held, self._queue = AsyncExitStack(), shared_queue()
            holding = self._queue.holding(self._fitter.recipes(images) + videos, check)
            found = await held.enter_async_context(holding)
        ready = self._as_ready(request, images, found)
        ready.held, token = held, _ready.set(ready)
        try:
            yield
        finally:
            _ready.reset(token)
            # A copy of this context, or an error's traceback, may keep these lists for long.
            for each in (found, ready.images, ready.videos):
                each.clear()
            if ready.held:
                await ready.held.aclose()

    def _read_video(self, file: VideoFile) -> Prepared:
        return Prepared(self.attach_video(file))

    def _as_ready(self, request: Request, images: list[Image], found: list[Prepared]) -> _Ready:
        for image, each in zip(images, found, strict=False):
            image.notes = each.notes  # Another request's copy may be the one that was read.
        own, videos = found[: len(images)], found[len(images) :]
        notes = self._fitter.notes(images, [each.picture for each in own])
        return _Ready(request.messages, own, notes, videos)

    async def _refit(self, images: list[Image], ready: _Ready) -> None:
        ready.held = ready.held or AsyncExitStack()
        holding = shared_queue().holding(
            self._fitter.recipes(images), lambda: None, ignore_limit=True
        )
        ready.images = await ready.held.enter_async_context(holding)
        ready.notes = self._fitter.notes(images, ready.pictures)

    async def answer(self, request: Request) -> Reply:
        if request.method not in self.card.methods:
            raise InputError(
                f"{self.card.label} can't take the method {request.method}: use --method generate"
            )
        if not _ready_for(request):
            async with self.prepared(request):
                return await self.answer(request)
        if request.tools:
            return await self._answer_with_tools(request)
        if request.schema is None:
            return await self._answer(request)
        spent = None
        if self._takes_schema:
            try:
                return await self._answer(request)
            except (CallFailed, ModelStopped) as error:
                # Servers reject a schema in words of their own: only a try without it tells.
                passing = isinstance(error, CallFailed) and error.retry
                unrelated = passing or error.usage or isinstance(error, BadEnding | TooLong)
                if unrelated and not _OF_SCHEMAS.search(str(error)):
                    raise
                spent = error.usage
        reply = await self._answer(replace(request, schema=None), spent)
        self._takes_schema = False
        return replace(reply, notes=(*reply.notes, "no structured output: the server rejects it"))

    async def _answer_with_tools(self, request: Request) -> Reply:
        try:
            return await self._answer(request)
        except (CallFailed, ModelStopped) as error:
            if _OF_TOOLS.search(str(error)):
                error.args = (f"{error} (if this server takes no tools, add ,tools=text)",)
            raise

    async def _answer(self, request: Request, spent: Usage | None = None) -> Reply:
        """Asks again with smaller images or a lower token limit, if the server needs that.

        `spent` is the usage of earlier tries. It is added to the reply, or to the failure.
        """
        images, asked = request.images, request.max_tokens or ASSUMED_MAX_TOKENS
        ready = _ready_for(request)
        assert ready
        limit = rejected = asked
        overflow: Overflow | None = None
        while True:
            fitted = request if limit == asked else replace(request, max_tokens=limit)
            try:
                reply = await self._ask_once(fitted, ready)
            except (CallFailed, ModelStopped) as fault:
                add_usage(fault, [spent])
                spent = fault.usage
                if isinstance(fault, TooLarge) and self._fitter.tighten(
                    images, ready.pictures, fault
                ):
                    await self._refit(images, ready)
                elif (
                    isinstance(fault, TooLong)
                    and request.method == "generate"
                    and (lower := fault.overflow.next_limit(limit))
                ):
                    overflow, rejected, limit = fault.overflow, limit, lower
                else:
                    raise
                continue
            spent = reply.usage and total_usage((reply.usage, spent))
            if overflow and (exact := overflow.unused_limit(reply, limit, rejected)):
                limit = exact
                continue
            lowered = (f"token limit lowered to fit: {asked} to {limit}",) if overflow else ()
            return replace(reply, usage=spent, notes=reply.notes + lowered)

    async def _ask_once(self, request: Request, ready: _Ready) -> Reply:
        body, sent, notes = self._compose(request, ready)
        try:
            with expected_form():
                reply = await self.ask(request, body, sent)
        except ErrorReply as error:
            if error.finish == "length" and request.method != "generate":
                raise ModelStopped(
                    f"it can't reply in one token ({error}): use --method generate.",
                    usage=error.usage,
                ) from None
            reply = error.reply
        return replace(reply, sent=sent, notes=notes + reply.notes)

    def compose(self, request: Request) -> tuple[Json, Json, tuple[str, ...]]:
        """The body, its parameters alone, and a note for each change to the request."""
        found = [recipe.make() for recipe in self._fitter.recipes(request.images)]
        return self._compose(request, self._as_ready(request, request.images, found))

    def _compose(self, request: Request, ready: _Ready) -> tuple[Json, Json, tuple[str, ...]]:
        notes = ready.notes
        temperature = request.temperature if self._temperature is None else self._temperature
        if temperature == "none":
            notes += (f"temperature not sent: {request.temperature:g} was asked for",)
        elif temperature != request.temperature:
            notes += (f"temperature changed: {request.temperature:g} to {temperature:g}",)
        sent = self.parameters(request, None if isinstance(temperature, str) else temperature)
        if request.tools and "tools" in self._extra_body:
            raise InputError(f'{self.name}: remove "tools" from extra_body, or leave out --tools')
        sent = _merged(sent, self._extra_body)
        notes += self.advice_on(sent)
        notes += tuple(f"video sent whole: {PurePath(f.name).name}" for f in files_in(request))
        pictures, videos = iter(ready.images), iter(ready.videos)

        def to_send(part: str | Medium) -> str | Picture:
            if isinstance(part, VideoFile):
                return next(videos).picture if ready.videos else self.attach_video(part)
            return part if isinstance(part, str) else next(pictures).picture

        turns = [
            PreparedTurn(
                turn.role,
                list(map(to_send, turn.content)),
                msgspec.json.decode(turn.verbatim) if turn.verbatim else None,
                turn.result,
            )
            for turn in request.messages
        ]
        return {**sent, **self.messages(turns)}, sent, notes

    def check_access(self) -> None:
        self.endpoint.check_access()

    async def close(self) -> None:
        self._queue = None
        await self.endpoint.close()

    def price(self, usage: Usage, *, batch: bool = False) -> float | None:
        return self._prices.price(usage, batch=batch)

    def estimate(self, request: Request) -> Usage:
        texts = [
            part for turn in request.messages for part in turn.content if isinstance(part, str)
        ]
        texts += [*(turn.verbatim for turn in request.messages), *map(as_json, request.tools)]
        size = len("".join((*texts, *request.continuations)).encode(errors="replace"))
        tokens = math.ceil(size / _BYTES_A_TOKEN) + _TOKENS_A_MESSAGE * len(request.messages)
        tokens += _TOKENS_FOR_TOOLS if request.tools else 0
        if ready := _ready_for(request):
            tokens += sum(self.image_tokens(*each.stored_size) for each in ready.images)
        else:
            tokens += sum(map(self._tokens_of, request.images))
        tokens += sum(map(self.video_tokens, files_in(request)))
        if request.method == "generate":
            most = request.max_tokens or ASSUMED_MAX_TOKENS
            return Usage(input_tokens=tokens, output_tokens=most)
        calls = len(request.continuations) + 1 if request.method == "rank" else 1
        return Usage(input_tokens=tokens * calls, output_tokens=calls)

    def _tokens_of(self, image: Image) -> int:
        try:
            return self.image_tokens(*open_header(image.read()).size)
        except (BadImage, OSError, ValueError):
            return 0  # It will never be sent.


def _ready_for(request: Request) -> _Ready | None:
    ready = _ready.get()
    return ready if ready and ready.messages is request.messages else None


def may_call_tools(sent: Json) -> bool:
    """A batch's results are read without their parameters."""
    return not sent or "tools" in sent


def with_results_together(turns: list[PreparedTurn]) -> list[list[PreparedTurn]]:
    """Group turns into messages, for APIs that want all results of one reply in one message."""
    groups: list[list[PreparedTurn]] = []
    for turn in turns:
        if turn.result and groups[-1][-1].result:
            groups[-1].append(turn)
        else:
            groups.append([turn])
    return groups


def seconds_for(request: Request) -> float:
    """How long the longest reply that `request` allows may take."""
    return (request.max_tokens or 0) / _SLOWEST_TOKENS_A_SECOND


def without_none(**fields: Any) -> Json:
    return {name: value for name, value in fields.items() if value is not None}


def count(fields: Json | None, name: str) -> int:
    """A token count. One that is missing or absurd mustn't lose a reply that is paid for."""
    try:
        tokens = int(fields[name]) if fields and name in fields else 0
    except (TypeError, ValueError, OverflowError):
        return 0
    return tokens if 0 <= tokens < _MOST_TOKENS else 0


def total(usages: list[Usage | None]) -> Usage | None:
    """Sum the usage of a reply that took several calls."""
    return None if None in usages else total_usage(usages)


def _merged(ours: Json, extra: Json) -> Json:
    merged = dict(ours)
    for name, value in extra.items():
        nested = isinstance(value, dict) and isinstance(ours.get(name), dict)
        merged[name] = _merged(ours[name], value) if nested else value
    return merged


def as_json(value: Any) -> str:
    """Return the value as JSON, or as it is if it is text already."""
    return value if isinstance(value, str) else msgspec.json.encode(value).decode()
