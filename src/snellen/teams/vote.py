"""The roster votes. In a cascade, a Commander answers wherever the vote isn't unanimous."""

from collections import Counter
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from snellen.core.call import Request
from snellen.core.team import Member, TeamSteps
from snellen.parsing import shared
from snellen.teams.ballots import ballots
from snellen.teams.messages import assign

SAMPLING_TEMPERATURE = 0.7
"""For several samples, where neither the team nor the request names one above 0."""


class Vote(Struct, frozen=True, kw_only=True):
    roster: tuple[Member, ...]
    commander: Member | None = None
    samples: int = 1
    temperature: float | None = None

    @property
    def identity(self) -> dict[str, Any]:
        settings = {"samples": self.samples, "temperature": self.temperature}
        return {"mode": self._mode, **settings, "parser": f"shared@{shared.VERSION}"}

    @property
    def max_later_calls(self) -> int:
        return int(self.commander is not None)

    def steps(self, request: Request) -> TeamSteps:
        temperature, first = self._temperature(request), request.sample * self.samples
        assignments = [
            assign(member, replace(request, temperature=temperature, sample=first + n))
            for member in self.roster
            for n in range(self.samples)
        ]
        replies = yield assignments
        answers = ballots(request, replies)
        votes = [
            {"member": member.name, "reply": reply.text, "answer": answer}
            for (member, _), reply, answer in zip(assignments, replies, answers, strict=True)
        ]
        notes = []
        if temperature != request.temperature:
            notes.append(f"temperature changed: {request.temperature:g} to {temperature:g}")
        if self.commander and (None in answers or len(set(answers)) > 1):
            why = "a reply can't be read" if None in answers else "the members disagree"
            notes.append(f"commander asked: {why}")
            member = self.commander
            (reply,) = yield [assign(member, request)]
        else:
            # Among equal counts, `most_common` keeps the order of the roster.
            counts = Counter(answer for answer in answers if answer is not None).most_common(2)
            if len(counts) == 2 and counts[0][1] == counts[1][1]:
                notes.append("tied vote: it goes to the member listed first")
            winner = answers.index(counts[0][0]) if counts else 0
            member, reply = assignments[winner][0], replies[winner]
        trace = {"mode": self._mode, "member": member.name, "votes": votes}
        return replace(reply, notes=tuple(notes), trace=trace)

    @property
    def _mode(self) -> str:
        return "cascade" if self.commander else "vote"

    def _temperature(self, request: Request) -> float:
        if self.samples == 1:
            return request.temperature
        return self.temperature or request.temperature or SAMPLING_TEMPERATURE
