"""The annotator's routes. Pictures are named by their index, never by a path."""

import asyncio
from collections.abc import Awaitable
from pathlib import Path

from aiohttp import web
from msgspec import Struct

from snellen.core.errors import CallFailed, InputError
from snellen.web.annotate.drafter import Drafter
from snellen.web.annotate.entry import Annotation, missing, to_case
from snellen.web.annotate.work import Conflict, Work
from snellen.web.pictures import as_seen, thumbnail
from snellen.web.server import LOOPBACK, json_reply, new_app, read_json

_PAGE = Path(__file__).with_name("page") / "annotator.html"
_THUMBNAIL_SIDE = 320


class _Change(Struct, forbid_unknown_fields=True):
    revision: str
    id: str
    entry: Annotation | None


class _DraftRequest(Struct, forbid_unknown_fields=True):
    index: int


def annotator_app(
    work: Work, drafter: Drafter | None = None, host: str = LOOPBACK
) -> web.Application:
    app, routes = new_app(_PAGE, host), _Routes(work, drafter)
    app.router.add_get("/api/work", routes.state)
    app.router.add_post("/api/save", routes.save)
    app.router.add_get("/{size:pictures|thumbnails}/{index:[0-9]{1,9}}", routes.picture)
    if drafter:
        app.router.add_post("/api/draft", routes.draft)
        app.router.add_post("/api/blind", routes.blind)
        app.on_cleanup.append(lambda _: drafter.close())
    return app


class _Routes:
    """`state` and `save` have no `await` between reading and writing, so they can't overlap."""

    def __init__(self, work: Work, drafter: Drafter | None) -> None:
        self._work, self._folder, self._drafter = work, work.folder, drafter
        self._thumbnails = asyncio.Semaphore(2)

    async def state(self, _: web.Request) -> web.Response:
        work, folder = self._work, self._folder
        work.load()
        entries = [entry for entry in work.entries if entry.image in folder.indices]
        pictures = [
            {"index": n, "image": cell, "name": folder.paths[n].relative_to(folder.root).as_posix()}
            for cell, n in folder.indices.items()
        ]
        return json_reply(
            {
                "folder": folder.root.name,
                "command": work.command,
                "drafter": self._drafter and self._drafter.label,
                "notices": work.notices,
                "pictures": pictures,
                "revision": work.revision,
                "entries": entries,
                "save_states": {entry.id: work.save_state(entry.id) for entry in entries},
            }
        )

    async def save(self, request: web.Request) -> web.Response:
        change, work = await read_json(request, _Change), self._work
        try:
            work.save(change.revision, change.id, change.entry)
        except Conflict as conflict:
            raise web.HTTPConflict(text=str(conflict)) from None
        except OSError as error:
            cause = f"Can't write {work.data_file}: {error.strerror or error}."
            raise web.HTTPInsufficientStorage(text=cause) from None
        save_state = work.save_state(change.id) if change.entry else None
        return json_reply({"revision": work.revision, "save_state": save_state})

    async def picture(self, request: web.Request) -> web.Response:
        image = self._folder.image(int(request.match_info["index"]))
        if request.match_info["size"] == "pictures":
            picture = await asyncio.to_thread(as_seen, image)
        else:
            async with self._thumbnails:
                picture = await asyncio.to_thread(thumbnail, image, _THUMBNAIL_SIDE)
        return web.Response(body=picture.data, content_type=picture.mime)

    async def draft(self, request: web.Request) -> web.Response:
        assert self._drafter is not None
        index, folder = (await read_json(request, _DraftRequest)).index, self._folder
        image, cell = folder.image(index), folder.cell(folder.paths[index])
        return await _from_model(self._drafter.propose(image, cell, self._work.entries))

    async def blind(self, request: web.Request) -> web.Response:
        assert self._drafter is not None
        entry = await read_json(request, Annotation)
        if entry.kind == "object":
            raise InputError("Only a question can be asked blind.")
        if cause := missing(entry):
            raise InputError(cause)
        return await _from_model(self._drafter.blind(to_case(entry)))


async def _from_model(outcome: Awaitable[object]) -> web.Response:
    try:
        return json_reply(await outcome)
    except CallFailed as failure:
        raise web.HTTPBadGateway(text=str(failure)) from None
