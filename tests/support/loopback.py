"""An HTTP server on loopback, in a thread, whose outcomes a test scripts."""

import asyncio
import inspect
import json
import threading
import time
from dataclasses import dataclass, field

from aiohttp import web


@dataclass
class Fault:
    """An error in the vendor's own form."""

    status: int
    message: str = "Something went wrong."
    code: str | None = None
    headers: dict = field(default_factory=dict)


@dataclass
class Says:
    """A reply that is more than its text. `finish` is stop, length, refused or blocked."""

    text: str | None
    finish: str = "stop"
    reasoning: str = ""
    calls: tuple = ()
    """A name and the arguments for each tool call."""


@dataclass
class StoredJob:
    """A batch: its bodies by id and, once it has ended, the outcomes of those that ran."""

    id: str
    tag: str | None
    bodies: dict
    created: float = field(default_factory=time.time)
    outcomes: dict | None = None

    @property
    def expired(self):
        return self.bodies.keys() - self.outcomes.keys()


DROP = object()
"""Close the connection without a reply."""
HANG = object()
"""Never reply."""


class Loopback:
    """`respond(body)`, plain or async, returns a text, `Says`, `Fault`, `DROP`, `HANG`, a dict
    (the whole JSON reply) or an aiohttp response.

    `requests` has the body of each call to the model, and `headers` the headers of every request.
    With a `key`, any other gets 401. Subclasses give `routes`, `check`, `reply` and `error`.
    """

    prefix = ""

    def __init__(self, respond=lambda body: "A", *, key=None):
        self.respond = respond
        self.key = key
        self.requests = []
        self.headers = []
        self.paths = []
        self.issued = []
        """The turns with tool calls that it wrote. They must come back unchanged."""
        self.files = {}
        self.jobs = {}
        self.in_flight = self.peak_in_flight = 0

    def __enter__(self):
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)
        self._thread.start()
        asyncio.run_coroutine_threadsafe(self._start(), self._loop).result()
        return self

    def __exit__(self, *error):
        self._loop.call_soon_threadsafe(self._closing.set)
        asyncio.run_coroutine_threadsafe(self._runner.cleanup(), self._loop).result()
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()

    async def _start(self):
        @web.middleware
        async def guard(request, handler):
            self.headers.append(request.headers)
            self.paths.append(request.path)
            given = self.key_in(request.headers)
            if self.key and given != self.key and "upload_id" not in request.query:
                return self.refuse(Fault(401, f"Incorrect API key provided: {given}"))
            return await handler(request)

        app = web.Application(client_max_size=2**28, middlewares=[guard])
        app.add_routes(self.routes())
        self._closing = asyncio.Event()
        self._runner = web.AppRunner(app, access_log=None, shutdown_timeout=0.1)
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", 0, backlog=1024).start()
        self.origin = f"http://127.0.0.1:{self._runner.addresses[0][1]}"
        self.url = self.origin + self.prefix

    def key_in(self, headers):
        return headers.get("Authorization", "").removeprefix("Bearer ")

    def refuse(self, fault):
        return web.json_response(self.error(fault), status=fault.status, headers=fault.headers)

    async def outcome(self, body):
        """What `respond` makes of a body that is well formed, with a text as `Says`."""
        self.requests.append(body)
        try:
            self.check(body)
        except (AssertionError, KeyError, ValueError) as problem:
            return Fault(400, str(problem).splitlines()[0] if str(problem) else "Malformed.")
        outcome = self.respond(body)
        if inspect.isawaitable(outcome):
            outcome = await outcome
        return Says(outcome) if outcome is None or isinstance(outcome, str) else outcome

    def call_id(self, n):
        return f"call_{len(self.issued)}_{n}"

    def add_job(self, tag, bodies):
        job = StoredJob(f"b{len(self.jobs)}", tag, dict(bodies))
        assert len(job.bodies) == len(bodies), "ids must be unique"
        self.jobs[job.id] = job
        return job

    def end_jobs(self, expire=()):
        """Runs every open batch in reverse order, but for the ids in `expire`."""

        async def run(job):
            ids = [id_ for id_ in reversed(job.bodies) if id_ not in expire]
            job.outcomes = {id_: await self.outcome(job.bodies[id_]) for id_ in ids}

        for job in list(self.jobs.values()):
            if job.outcomes is None:
                asyncio.run_coroutine_threadsafe(run(job), self._loop).result()

    def page_of_jobs(self, after):
        """Two jobs, the newest first, and whether more follow."""
        ids = list(reversed(self.jobs))
        rest = ids[ids.index(after) + 1 :] if after else ids
        return [self.jobs[id_] for id_ in rest[:2]], len(rest) > 2

    async def call(self, request):
        body = json.loads(await request.read())
        self.in_flight += 1
        self.peak_in_flight = max(self.peak_in_flight, self.in_flight)
        try:
            outcome = await self.outcome(body)
        finally:
            self.in_flight -= 1
        if outcome is HANG:
            await self._closing.wait()
        if outcome is HANG or outcome is DROP:
            if request.transport:
                request.transport.abort()
            return web.Response()
        if isinstance(outcome, Fault):
            return self.refuse(outcome)
        if isinstance(outcome, Says):
            outcome = self.reply(body, outcome)
        return web.json_response(outcome) if isinstance(outcome, dict) else outcome


def only(fields, *names):
    for name in fields.keys() - set(names):
        raise ValueError(f"Unrecognized request argument supplied: {name}")


def json_lines(values):
    return web.Response(text="".join(json.dumps(value) + "\n" for value in values))
