"""Restyling by an image editor. Each edit is a recorded call, made once, before any model's."""

import asyncio
import time
from collections.abc import AsyncIterator, Callable, Mapping, Sequence
from contextlib import asynccontextmanager
from pathlib import Path

from snellen.calls.callers import Callers
from snellen.calls.tally import Tally
from snellen.core.call import Message, Reply, Request, Usage
from snellen.core.errors import BadImage, ModelStopped
from snellen.core.hashing import digest
from snellen.core.image import Image
from snellen.core.model import Model, ModelSpec
from snellen.core.protocol import Protocol
from snellen.core.result import Attempt
from snellen.media.picture import Picture, decode, encode_png, prepare
from snellen.models.hosted.preparing import PictureRecipe, Prepared, shared_queue
from snellen.planning.plan import Plan
from snellen.running.job import Job
from snellen.running.stages import Stage, run_stages
from snellen.store.edits import edit_path, write_edit

_MOST_TOKENS = Usage(input_tokens=10_000, output_tokens=10_000)
"""What `--budget` sets aside for an edit until its usage is known."""


class Editor:
    """A model that is given an image and an instruction. Its reply names the picture it kept."""

    def __init__(self, spec: ModelSpec, store: Path) -> None:
        from snellen.models.hosted.image_edits import ImageEdits

        self._api, self._store = ImageEdits(spec), store
        self.card, self.pace = self._api.card, self._api.pace
        self.name = f"{self.card.label} ({self.card.id})"
        self._pictures: dict[int, Picture] = {}
        """By the `id` of each request that is being sent."""

    @asynccontextmanager
    async def prepared(self, request: Request, check: Callable[[], None]) -> AsyncIterator[None]:
        (image,), limits = request.images, self._api.limits
        recipe = PictureRecipe((image.digest, limits), lambda: Prepared(prepare(image, limits)))
        async with shared_queue().holding([recipe], check) as (ready,):
            self._pictures[id(request)] = ready.picture
            try:
                yield
            finally:
                del self._pictures[id(request)]

    async def answer(self, request: Request) -> Reply:
        image, instruction = request.messages[0].content
        assert isinstance(image, Image)
        assert isinstance(instruction, str)
        picture = self._pictures[id(request)]
        data, usage = await self._api.edit(picture, instruction)
        recipe = _recipe(self.name, instruction, image)
        notes = await asyncio.to_thread(self._keep, recipe, data, image)
        return Reply(text=f"edits/{recipe}.png", usage=usage, notes=picture.notes + notes)

    def _keep(self, recipe: str, data: bytes, original: Image) -> tuple[str, ...]:
        """Store the edit at the original's size, so that coordinates stay valid."""
        pixels, notes = decode(Image("the editor's picture", lambda: data))
        size = decode(original)[0].size
        if size != pixels.size:
            notes += (f"edit resized: {pixels.width}x{pixels.height} to {size[0]}x{size[1]}",)
        write_edit(self._store, recipe, encode_png(pixels.resize(size)))
        return notes

    def price(self, usage: Usage, *, batch: bool = False) -> float | None:
        return self._api.prices.price(usage, batch=False)

    def estimate(self, request: Request) -> Usage:
        return _MOST_TOKENS

    async def close(self) -> None:
        await self._api.endpoint.close()


class EditedJob(Job):
    """Its requests hold the editor's pictures. Its items keep the originals, and so pair up."""

    def __init__(self, plan: Plan, model: Model, callers: Callers) -> None:
        self.failed_edits: dict[str, str] = {}
        super().__init__(plan, model, callers)

    def requests(self, index: int) -> list[Request]:
        protocol, store = self.plan.protocol, self.callers.execution.store
        return [
            with_edits(request, protocol, store, self.failed_edits)
            for request in super().requests(index)
        ]

    def edits_needed(self) -> dict[str, Request]:
        """Return, by recipe, the edits that pending calls need and the store lacks."""
        protocol, needed = self.plan.protocol, {}
        for index, repeat in self.pending():
            if self.attempts[index][repeat].call is None:
                for image in super().requests(index)[repeat].images:
                    recipe = _recipe(protocol.editor, protocol.edit_instruction, image)
                    if not edit_path(self.callers.execution.store, recipe).is_file():
                        turn = Message("user", (image, protocol.edit_instruction))
                        needed[recipe] = Request(messages=(turn,))
        return needed


def with_edits(
    request: Request, protocol: Protocol, store: Path, failures: Mapping[str, str]
) -> Request:
    def edited(image: Image) -> Image:
        recipe = _recipe(protocol.editor, protocol.edit_instruction, image)

        def read() -> bytes:
            if (path := edit_path(store, recipe)).is_file():
                return path.read_bytes()
            why = failures.get(recipe, "its picture is not in the store")
            raise BadImage(f"the edit of {image.name} failed: {why}")

        return Image(image.name, read, recipe)

    return request.with_images(edited)


def edits_needed(jobs: Sequence[Job]) -> dict[str, Request]:
    each = (job.edits_needed() for job in jobs if isinstance(job, EditedJob))
    return {recipe: request for needed in each for recipe, request in needed.items()}


def make_edits(editor: Editor, jobs: Sequence[Job]) -> None:
    """Make the missing edits, and tell the jobs which failed, so that they fail those items."""
    if not (wanted := edits_needed(jobs)):
        return
    caller, failures = jobs[0].callers.of(editor), {}

    async def edit(recipe: str) -> Attempt:
        try:
            # An earlier call is of no use, since its picture is gone.
            error = (await Tally(since=time.time()).ask(caller, wanted[recipe])).error
        except ModelStopped as stop:
            error = str(stop)
        if error:
            failures[recipe] = error
        return Attempt(key=recipe, status="failed" if error else "unscored")

    # Lazy, since another command may make some while this one waits for its claim.
    missing = (each for each in wanted if not edit_path(caller.execution.store, each).is_file())
    run_stages(Stage(caller, missing, edit, f"edits by {caller.card.label}"), claims=wanted)
    for job in jobs:
        if isinstance(job, EditedJob):
            job.failed_edits |= failures


def _recipe(editor: str | None, instruction: str, image: Image) -> str:
    return digest("edit", editor, instruction, image)
