"""A request's JSON. Large files in it become base64 piece by piece, while they are sent."""

import secrets
from collections.abc import Iterator
from typing import Any

import msgspec
from pybase64 import b64encode

_MOST_ENCODED_AT_ONCE = 2**20
_PIECE_BYTES = 3 * 2**16
"""A multiple of 3, so that only a file's last piece is padded."""
_PLACEHOLDER = secrets.token_hex(16)


class Base64:
    """Stands in a body for the string of `prefix` and `data` in base64."""

    def __init__(self, data: bytes, prefix: str = "") -> None:
        self.data, self.prefix = data, prefix

    def as_json(self) -> msgspec.Raw:
        return msgspec.Raw(b"".join((b'"', self.prefix.encode(), b64encode(self.data), b'"')))

    def __len__(self) -> int:
        return len(self.prefix) + 4 * ((len(self.data) + 2) // 3)

    def pieces(self) -> Iterator[bytes]:
        yield self.prefix.encode()
        data = memoryview(self.data)
        for start in range(0, len(data), _PIECE_BYTES):
            yield b64encode(data[start : start + _PIECE_BYTES])


class LargeBody:
    """JSON that is never in memory as a whole. It can be sent more than once."""

    def __init__(self, texts: list[bytes], files: list[Base64]) -> None:
        """A file goes between each text and the next."""
        self._texts, self._files = texts, files
        self.size = sum(map(len, texts)) + sum(map(len, files))

    def pieces(self) -> Iterator[bytes]:
        yield self._texts[0]
        for file, text in zip(self._files, self._texts[1:], strict=True):
            yield from file.pieces()
            yield text


def encode_whole(body: Any) -> bytes:
    return msgspec.json.encode(body, enc_hook=Base64.as_json)


def encode(body: Any) -> bytes | LargeBody:
    """Return the JSON itself, unless its files are large."""
    left_out: list[Base64] = []
    room = _MOST_ENCODED_AT_ONCE

    def encode_file(file: Base64) -> msgspec.Raw | str:
        nonlocal room
        if (room := room - len(file.data)) >= 0:
            return file.as_json()
        left_out.append(file)
        return _PLACEHOLDER

    text = msgspec.json.encode(body, enc_hook=encode_file)
    return LargeBody(text.split(_PLACEHOLDER.encode()), left_out) if left_out else text
