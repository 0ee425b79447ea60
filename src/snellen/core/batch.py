"""The providers' batch APIs: many requests as one job, at half the price, within a day or two."""

import typing
from collections.abc import Collection, Sequence
from typing import Any

from msgspec import Struct

from snellen.core.call import Reply, Request
from snellen.core.errors import CallFailed


class BatchEntry(Struct, frozen=True):
    """One request in a job. Results lack `sent` and `notes`: keep them for the reply."""

    data: bytes
    """Its share of the job's size is `len(data)`."""
    sent: dict[str, Any]
    notes: tuple[str, ...]


class Submission(Struct, frozen=True, kw_only=True):
    """Identifies a job. It is saved before submission, so that the job can be found later."""

    tag: str
    """Never used twice. Up to 64 letters, digits, `-` and `_`, as are the ids."""
    ids: tuple[str, ...]
    at: float
    """Unix time."""


class JobState(Struct, frozen=True, kw_only=True):
    ended: bool
    state: str
    """In the provider's words."""
    done: int = 0
    """Requests that have ended so far."""


class Expired(CallFailed):
    """The job expired or was cancelled before this request ran. It cost nothing."""

    def __init__(self, message: str) -> None:
        super().__init__(message, retry=True)


class QueueFull(CallFailed):
    """The account has no room for a job of this many tokens. It cost nothing."""

    def __init__(self, message: str, limit: int | None) -> None:
        super().__init__(message, retry=True)
        self.limit = limit


class Gone(CallFailed):
    """The provider no longer has the job, or its results. They were probably paid for."""


class Undecided(CallFailed):
    """A running job may belong to the submission, which can't be known until it ends."""

    def __init__(self, message: str) -> None:
        super().__init__(message, retry=True)


class Batches(typing.Protocol):
    """Each call tries once, and raises as `Model.answer` does."""

    max_requests: int
    max_bytes: int

    def encode(self, id: str, request: Request) -> BatchEntry:
        """Serialise a request, without a call. Only `generate` requests can be batched."""

    async def submit(self, submission: Submission, data: Sequence[bytes]) -> str:
        """Return the job's id. After a failure the job may still exist: `find` it first.

        Raises `QueueFull` if a smaller job may pass. `fetch` may give that as an outcome too.
        """

    async def find(self, submission: Submission, known: Collection[str]) -> str | None:
        """Return the submission's job, or None. `known` are other submissions' jobs.

        Where jobs have no tags, one is recognised by its results, so until a likely job has
        ended this raises `Undecided`.
        """

    async def poll(self, job: str) -> JobState:
        """Raises `Gone` if there is no such job."""

    async def fetch(self, job: str, ids: Collection[str]) -> dict[str, Reply | CallFailed]:
        """Return each id's outcome in an ended job. Failures with `retry` may be sent again."""


@typing.runtime_checkable
class Batched(typing.Protocol):
    """A model with a batch API."""

    @property
    def batches(self) -> Batches: ...
