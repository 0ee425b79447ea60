"""Rate limits and retries for a served model."""

import typing

from msgspec import Struct


class Pace(Struct, frozen=True, kw_only=True):
    rpm: float | None = None
    """The most requests a minute."""
    tpm: float | None = None
    """The most tokens a minute, input and output together."""
    retries: int = 6
    """How often a request is tried again after a fault. Rate limits don't count."""


@typing.runtime_checkable
class Paced(typing.Protocol):
    """A model behind a server, whose concurrency adapts to the server's capacity."""

    @property
    def pace(self) -> Pace: ...
