"""How many of a run's calls were made, and how many were on record."""

from dataclasses import dataclass

from msgspec.structs import replace

from snellen.calls.caller import Caller
from snellen.core.call import Call, Request
from snellen.core.result import RunHead


@dataclass
class Tally:
    since: float | None = None
    """Replies older than this aren't reused."""
    made: int = 0
    reused: int = 0
    oldest_reused: float | None = None

    async def ask(self, caller: Caller, request: Request) -> Call:
        """Make or reuse a call, and count it."""
        call, made = await caller.ask(request, request.key(caller.model_id), self.since)
        self.count(call, made)
        return call

    def count(self, call: Call, made: bool) -> None:
        """Count each inner call of a team or a strategy separately."""
        parts = [(each.at, made and each.made) for each in call.inner] or [(call.at, made)]
        for at, made_now in parts:
            if made_now:
                self.made += 1
            elif call.reply is not None:
                self.reused += 1
                self.oldest_reused = min(at, self.oldest_reused or at)

    def onto(self, head: RunHead) -> RunHead:
        return replace(
            head,
            fresh_since=self.since,
            made=self.made,
            reused=self.reused,
            oldest_reused=self.oldest_reused,
        )
