"""Rate limits and retries for a served model."""

import typing
from collections.abc import Callable
from contextlib import AbstractAsyncContextManager

from msgspec import Struct

from snellen.core.call import Request


class Pace(Struct, frozen=True, kw_only=True):
    rpm: float | None = None
    """The most requests a minute."""
    tpm: float | None = None
    """The most tokens a minute, input and output together."""
    retries: int = 6
    """How often a request is tried again after a fault. Rate limits don't count."""
    timeout: float | None = None
    """Seconds for one try, if the user gave them."""


@typing.runtime_checkable
class Paced(typing.Protocol):
    """A model behind a server, whose concurrency adapts to the server's capacity."""

    @property
    def pace(self) -> Pace: ...


@typing.runtime_checkable
class Preparing(typing.Protocol):
    """A model with work to do before a request is sent, which is no part of its latency."""

    def prepared(
        self, request: Request, check: Callable[[], None]
    ) -> AbstractAsyncContextManager[None]:
        """Surrounds all tries of the request. `check` raises once it is no longer wanted."""
