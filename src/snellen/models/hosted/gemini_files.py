"""Gemini's Files API, for batches and for videos that are too large for a request."""

import asyncio
import time
from collections import defaultdict
from typing import Any

import msgspec
from yarl import URL

from snellen.core.errors import CallFailed
from snellen.core.video import VideoFile
from snellen.models.hosted.batches.lines import TRANSFER_SECONDS
from snellen.models.hosted.endpoint import JSON_HEADERS, Endpoint, decode, expected_form
from snellen.models.hosted.video import AttachedVideo, attach, read_whole, size_of

INLINE_BYTES = 12_000_000
"""For all of a request's videos. In base64 this leaves a fifth of Google's 20 MB."""
POLL_SECONDS = 2.0

_MOST_PROCESSING_SECONDS = 1200
_REUSE_SECONDS = 40 * 3600
"""Google keeps a file for 48 hours."""


async def upload(api: Endpoint, version: str, name: str, data: bytes, mime: str) -> Any:
    """Return the new file's description."""
    _, headers = await api.exchange(
        api.url(f"upload/{version}/files"),
        msgspec.json.encode({"file": {"displayName": name}}),
        {
            **JSON_HEADERS,
            "x-goog-upload-protocol": "resumable",
            "x-goog-upload-command": "start",
            "x-goog-upload-header-content-length": str(len(data)),
            "x-goog-upload-header-content-type": mime,
        },
    )
    payload, _ = await api.exchange(
        URL(headers["x-goog-upload-url"]),
        data,
        {"x-goog-upload-command": "upload, finalize", "x-goog-upload-offset": "0"},
        seconds=TRANSFER_SECONDS,
    )
    return decode(payload)["file"]


class VideoUploads:
    """Uploads each large video once for all its questions."""

    def __init__(self, api: Endpoint, version: str) -> None:
        self._api, self._version = api, version
        self._uploaded: dict[str, tuple[float, str]] = {}
        self._locks: dict[str, asyncio.Lock] = defaultdict(asyncio.Lock)

    async def prepare(self, files: list[VideoFile]) -> None:
        for file in files:
            if size_of(file) * len(files) > INLINE_BYTES:
                async with self._locks[file.file.digest]:
                    if not self._uri(file):
                        self._uploaded[file.file.digest] = time.time(), await self._upload(file)

    def attach(self, file: VideoFile) -> AttachedVideo:
        if not (uri := self._uri(file)) and size_of(file) > INLINE_BYTES:
            raise CallFailed(f"{file.name}: it is too large for a batch. Leave out --batch.")
        return attach(file, uri)

    def close(self) -> None:
        self._locks.clear()  # They belong to an event loop.

    def _uri(self, file: VideoFile) -> str:
        when, uri = self._uploaded.get(file.file.digest, (0.0, ""))
        return uri if time.time() - when < _REUSE_SECONDS else ""

    async def _upload(self, file: VideoFile) -> str:
        data = await asyncio.to_thread(read_whole, file)
        with expected_form():
            stored = await upload(self._api, self._version, file.file.digest, data, file.mime)
            deadline = time.monotonic() + _MOST_PROCESSING_SECONDS
            while stored["state"] == "PROCESSING" and time.monotonic() < deadline:
                await asyncio.sleep(POLL_SECONDS)
                stored = await self._api.json(self._api.url(f"{self._version}/{stored['name']}"))
            if stored["state"] != "ACTIVE":
                why = (stored.get("error") or {}).get("message") or stored["state"]
                raise CallFailed(f"{file.name}: Gemini didn't accept its upload ({why})")
            return str(stored["uri"])
