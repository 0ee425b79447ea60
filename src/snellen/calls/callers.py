"""A command's callers: one for each distinct model, whatever its role, under one budget."""

import time

from snellen.calls.budget import Budget
from snellen.calls.caller import Caller
from snellen.calls.memory import MemoryScheduler
from snellen.calls.team_caller import TeamCaller
from snellen.core.model import Model
from snellen.core.naming import Naming
from snellen.core.options import Execution
from snellen.core.team import Team


class Callers:
    def __init__(self, execution: Execution) -> None:
        self.execution = execution
        self.began = time.time()
        self._budget = None if execution.budget is None else Budget(execution.budget)
        self.memory = MemoryScheduler()
        self.not_before: dict[str, float] = {}
        """By key, for `--ask-again`: older replies aren't reused."""
        self.namings: dict[str, Naming] = {}
        """By model id, the names and tags that its runs get."""
        self._by_id: dict[str, Caller] = {}

    def of(self, model: Model) -> Caller:
        if (model_id := model.card.id) not in self._by_id:
            self._by_id[model_id] = self._new(model)
            self._by_id[model_id].not_before = self.not_before
        return self._by_id[model_id]

    async def close(self) -> None:
        for caller in self._by_id.values():
            await caller.close()

    def _new(self, model: Model) -> Caller:
        if not isinstance(model, Team):
            return Caller(model, self.execution, self._budget)
        members = {member.name: self.of(member.model) for member in model.members}
        return TeamCaller(model, members, self.execution, self.memory)
