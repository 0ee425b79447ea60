"""A team is a model that asks other models. The engine makes those calls, as it does all others."""

import typing
from collections.abc import Generator, Sequence

from msgspec import Struct

from snellen.core.call import Reply, Request
from snellen.core.model import Model


class Member(Struct, frozen=True):
    name: str
    model: Model
    skills: str = ""


Assignment = tuple[Member, Request]
TeamSteps = Generator[Sequence[Assignment], list[Reply], Reply]
"""Like a strategy's steps, but each request names the member to ask."""


@typing.runtime_checkable
class Team(Model, typing.Protocol):
    @property
    def members(self) -> Sequence[Member]:
        """The models that it may call."""

    @property
    def take_turns(self) -> bool:
        """Its local members don't fit in memory together."""

    @property
    def max_calls(self) -> int:
        """How many calls one request can take, inner teams' included."""

    def steps(self, request: Request) -> TeamSteps:
        """Ask the members, and return the team's reply. The same replies lead to the same calls."""
