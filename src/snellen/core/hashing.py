"""Content hashes, and the seeded randomness that is derived from them."""

from hashlib import sha256
from typing import Any

import msgspec


def digest_bytes(data: bytes) -> str:
    """128 bits of SHA-256, in hex."""
    return sha256(data).hexdigest()[:32]


def _by_content(value: Any) -> str:
    return f"{value.tag}:{value.digest}"


_canonical = msgspec.json.Encoder(order="sorted", enc_hook=_by_content)


def digest(*values: object) -> str:
    """A hash of plain data and structs. Key order doesn't count; a medium counts by content."""
    return digest_bytes(_canonical.encode(values))


def uniform(*values: object) -> float:
    """A number in [0, 1) that depends on `values` alone, on every machine and Python version."""
    return int(digest(*values)[:13], 16) / 16**13
