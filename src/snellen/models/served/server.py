"""One server process on loopback: start it, wait for it, read its log, and stop it."""

import asyncio
import os
import re
import signal
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Mapping, Sequence
from contextlib import closing, suppress
from http.client import HTTPConnection, HTTPException
from pathlib import Path

from snellen.core.errors import InputError
from snellen.models.served import supervisor

HOST = "127.0.0.1"
NAME_PREFIX = "snellen-"

_PRIVATE = re.compile(r"(^|_)(KEY|KEY_ID|TOKEN|SECRET|PASSWORD|CREDENTIALS|PROXY)$", re.IGNORECASE)
_LOG_LINES = 30
_LOG_BYTES = 2**16
_FAULT = re.compile(r"\w(Error|Exception): |out of memory")
_POLL_SECONDS = 0.05


class Server:
    """Starts `command` with `--host` and `--port`. Keys and proxies in `env` aren't passed on."""

    def __init__(self, command: Sequence[str], env: Mapping[str, str]) -> None:
        with socket.create_server((HOST, 0)) as probe:
            self.port: int = probe.getsockname()[1]
        self.url = f"http://{HOST}:{self.port}"
        with tempfile.NamedTemporaryFile(prefix="snellen-", suffix=".log", delete=False) as log:
            self.log = Path(log.name)
            script = [sys.executable, "-I", "-S", supervisor.__file__, log.name]
            self._process = subprocess.Popen(
                [*script, *command, "--host", HOST, "--port", str(self.port)],
                stdin=subprocess.PIPE,
                stdout=log,
                stderr=log,
                env={name: value for name, value in env.items() if not _PRIVATE.search(name)},
                start_new_session=True,
            )

    async def wait_until_ready(self, name: str, seconds: float) -> None:
        """Raises `InputError`. `name` is the one that the server was told to give its model."""
        deadline = time.monotonic() + seconds
        while await asyncio.to_thread(self._get, "/health") is None:
            if await self.has_died(_POLL_SECONDS):
                raise InputError(f"the server ended before it was ready. {self.log_end()}")
            if time.monotonic() > deadline:
                raise InputError(
                    f"the server wasn't ready within start_timeout={seconds:g} seconds. "
                    f"Its log ends:\n{self._last_lines()}"
                )
        # Between our choice of the port and the server's start, another command may have taken it.
        served = await asyncio.to_thread(self._get, "/v1/models") or ""
        if NAME_PREFIX in served and name not in served:
            raise InputError(f"another server took port {self.port}. Run the command again.")

    async def has_died(self, within: float) -> bool:
        deadline = time.monotonic() + within
        while self._process.poll() is None and time.monotonic() < deadline:
            await asyncio.sleep(_POLL_SECONDS)
        return self._process.poll() is not None

    def log_end(self) -> str:
        return f"Its log, {self.log}, ends:\n{self._last_lines()}"

    async def stop(self) -> None:
        assert self._process.stdin is not None
        self._process.stdin.close()
        await self.has_died(within=supervisor.GRACE_SECONDS + 5)
        with suppress(OSError):  # In case the supervisor itself was killed.
            os.killpg(self._process.pid, signal.SIGKILL)

    def _last_lines(self) -> str:
        try:
            with self.log.open("rb") as file:
                file.seek(max(0, self.log.stat().st_size - _LOG_BYTES))
                lines = file.read().decode(errors="replace").splitlines()
        except OSError:
            return "  (the log is gone)"
        # A worker's error is often followed by a long traceback of the process that waited for it.
        cause = [line for line in lines[:-_LOG_LINES] if _FAULT.search(line)][-3:]
        shown = [*cause, *(["..."] if cause else []), *lines[-_LOG_LINES:]]
        return "\n".join(f"  {line[:300]}" for line in shown)

    def _get(self, path: str) -> str | None:
        """Return the body of a successful response. `http.client` uses no proxy."""
        try:
            with closing(HTTPConnection(HOST, self.port, timeout=10)) as connection:
                connection.request("GET", path)
                response = connection.getresponse()
                return response.read().decode(errors="replace") if response.status == 200 else None
        except (OSError, HTTPException):
            return None
