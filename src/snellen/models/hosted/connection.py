"""The HTTP session of one endpoint. It is imported late, as a finished run never connects."""

import asyncio
import socket
from collections.abc import Mapping
from io import BytesIO

import aiohttp
from aiohttp.abc import AbstractStreamWriter
from yarl import URL

from snellen.core.errors import CallFailed, ModelStopped
from snellen.models.hosted.access import Access
from snellen.models.hosted.body import LargeBody
from snellen.models.hosted.timeouts import queue_at

MAX_REPLY_BYTES = 64 * 2**20
MAX_RESULT_BYTES = 2 * 2**30
"""For what is fetched, such as all the replies of a batch job."""
_CONNECT_TIMEOUT = aiohttp.ClientTimeout(sock_connect=15.0)
_TURNED_AWAY = (429, 503, 529)
_LARGE_BODY = 2**20


class Connection:
    def __init__(self, access: Access, base: URL) -> None:
        self._access = access
        self._queue = queue_at(base)
        connector = aiohttp.TCPConnector(limit=0, socket_factory=_socket_kept_alive)
        self._session = aiohttp.ClientSession(
            connector=connector, cookie_jar=aiohttp.DummyCookieJar()
        )

    async def send(
        self,
        url: URL,
        data: bytes | LargeBody | aiohttp.Payload | None,
        headers: Mapping[str, str],
        seconds: float,
    ) -> tuple[aiohttp.ClientResponse, bytes]:
        if isinstance(data, LargeBody):
            data = _Pieces(data)
        elif isinstance(data, bytes) and len(data) > _LARGE_BODY:
            data = aiohttp.BytesIOPayload(BytesIO(data))
        try:
            async with (
                self._queue.timeout(seconds) as waiter,
                self._session.request(
                    "GET" if data is None else "POST",
                    url,
                    data=data,
                    headers=headers,
                    proxy=self._access.proxy_for(url),
                    allow_redirects=False,
                    timeout=_CONNECT_TIMEOUT,
                ) as response,
            ):
                body = await _body(response, MAX_REPLY_BYTES if data else MAX_RESULT_BYTES)
                waiter.answered = response.status not in _TURNED_AWAY
                return response, body
        except (aiohttp.ClientError, OSError) as error:
            raise self._unreached(url, error, seconds) from None

    async def close(self) -> None:
        await self._session.close()

    def _unreached(self, url: URL, error: Exception, seconds: float) -> CallFailed | ModelStopped:
        where = f"{url.host}:{url.port}"
        cause = " ".join(self._access.hide(str(error) or type(error).__name__).split())[:300]
        if isinstance(error, aiohttp.ClientSSLError):
            return ModelStopped(
                f"no secure connection to {where} ({cause}). "
                "Check base_url; for a private authority, set SSL_CERT_FILE."
            )
        if isinstance(error, aiohttp.ClientHttpProxyError) and error.status in (403, 407):
            return ModelStopped(f"the proxy refuses {where} ({cause}). Check HTTPS_PROXY.")
        if isinstance(error, aiohttp.ConnectionTimeoutError | aiohttp.ClientConnectorError):
            return CallFailed(f"can't connect to {where}: {cause}", retry=True)
        if isinstance(error, TimeoutError):
            advice = "for a slow server, raise it or lower --concurrency"
            message = f"no reply from {where} within timeout={seconds:g}; {advice}"
            return CallFailed(message, retry=True)
        return CallFailed(f"the connection to {where} broke: {cause}", retry=True)


class _Pieces(aiohttp.Payload):
    _autoclose = True

    def __init__(self, body: LargeBody) -> None:
        super().__init__(body)
        self._size = body.size

    async def write(self, writer: AbstractStreamWriter) -> None:
        for piece in self._value.pieces():
            await writer.write(piece)
            await asyncio.sleep(0)  # On a fast link, writing never waits.

    def decode(self, encoding: str = "utf-8", errors: str = "strict") -> str:
        return b"".join(self._value.pieces()).decode(encoding, errors)


async def _body(response: aiohttp.ClientResponse, most: int) -> bytes:
    """Read the body, up to `most` bytes after decompression."""
    chunks, size = [], 0
    while chunk := await response.content.readany():
        chunks.append(chunk)
        if (size := size + len(chunk)) > most:
            raise CallFailed(f"the server's reply is over the limit of {most >> 20:,} MiB")
    return b"".join(chunks)


def _socket_kept_alive(address: aiohttp.AddrInfoType) -> socket.socket:
    """Return a socket with keep-alive, or routers drop it while a model is thinking."""
    connection = socket.socket(*address[:3])
    connection.setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, True)
    if idle := getattr(socket, "TCP_KEEPIDLE", None) or getattr(socket, "TCP_KEEPALIVE", None):
        connection.setsockopt(socket.IPPROTO_TCP, idle, 60)
    return connection
