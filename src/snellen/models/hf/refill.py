"""Replies that are written together, one token a step. Rows join and leave between steps.

Rows are padded on the left to one length, so a very long one would make all the others as costly
as itself. They are therefore grouped by length, and each group has a pass of its own.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import torch
from transformers import DynamicCache, DynamicLayer

from snellen.core.errors import CallFailed
from snellen.models.hf.memory import SPARE_TOKENS, TokenBudget
from snellen.models.hf.shared import Context, Past, SharedPath
from snellen.models.hf.writers import Likeliest, Writer


@dataclass(eq=False)
class Row:
    """A reply in progress. A pass that fails leaves it as it was."""

    writer: Writer
    past: Past
    """Valid for the first `length` tokens."""
    length: int
    offset: Any
    """The next token's position minus `length`."""
    token: int = 0
    """The token that was chosen last, which the network has yet to read."""
    failure: CallFailed | None = None

    @classmethod
    def after(cls, context: Context, writer: Writer) -> "Row":
        """Return a row that has chosen its first token."""
        row = cls(writer, list(context.past), context.length, context.position + 1 - context.length)
        row.choose(context.logits)
        return row

    @property
    def done(self) -> bool:
        return self.writer.done or self.failure is not None

    def choose(self, logits: Any, likeliest: Likeliest | None = None) -> None:
        try:
            self.token = self.writer.take(logits, likeliest)
        except CallFailed as failure:
            self.failure = failure.with_traceback(None)


class RunningBatch:
    """Keeps each group's keys and values in place for as long as its rows stay the same."""

    def __init__(self, shared: SharedPath, budget: TokenBudget) -> None:
        self._shared = shared
        self._budget = budget
        self._groups: dict[frozenset[Row], _Group] = {}

    def step(self, rows: Sequence[Row]) -> None:
        """Add a token to each row."""
        ordered = sorted(rows, key=lambda row: -row.length)
        spans = self._budget.groups([row.length for row in ordered])
        wanted = {frozenset(ordered[span]): ordered[span] for span in spans}
        # The old groups go first, so that their memory is freed while the new ones are filled.
        kept = {key: old for key, old in self._groups.items() if key in wanted and old.has_room}
        self._groups = {}
        for key, members in wanted.items():
            group = kept.get(key) or _Group(members)
            group.step(self._shared)
            self._groups[key] = group

    def finish(self, rows: Sequence[Row]) -> None:
        """Run each row to its end."""
        while going := [row for row in rows if not row.done]:
            self.step(going)
        for row in rows:
            if row.failure:
                raise row.failure

    def clear(self) -> None:
        self._groups = {}


class _Group:
    """Rows in one cache that has room for `SPARE_TOKENS` steps."""

    def __init__(self, rows: list[Row]) -> None:
        self._rows = rows
        self._width = max(row.length for row in rows)
        self._positions = torch.cat([row.offset + row.length for row in rows], dim=-2)
        starts = torch.tensor([self._width - row.length for row in rows])
        columns = torch.arange(self._width + SPARE_TOKENS)
        self._mask = (columns >= starts[:, None]).long().to(self._positions.device)
        self._cache = DynamicCache()
        self._cache.layers = [self._layer(index) for index in range(len(rows[0].past))]

    @property
    def has_room(self) -> bool:
        return bool(self._width < self._mask.shape[1])

    def step(self, shared: SharedPath) -> None:
        ids = torch.tensor([[row.token] for row in self._rows], device=self._mask.device)
        logits = shared.step(ids, self._positions, self._cache, self._mask[:, : self._width])[:, -1]
        # One transfer from the device serves every greedy row.
        values, tokens = (each.tolist() for each in logits.max(-1))
        self._width += 1
        self._positions = self._positions + 1
        for row, own, value, token in zip(self._rows, logits, values, tokens, strict=True):
            row.choose(own, (value, token))
            row.length += 1

    def _layer(self, index: int) -> "_PreallocatedLayer":
        """Move one layer of every row into common tensors, of which the rows keep views."""
        keys, values = (
            own.new_zeros(len(self._rows), *own.shape[1:-2], self._mask.shape[1], own.shape[-1])
            for own in self._rows[0].past[index]
        )
        for at, row in enumerate(self._rows):
            place = (slice(at, at + 1), ..., slice(self._width - row.length, None), slice(None))
            views = keys[place], values[place]
            for view, own in zip(views, row.past[index], strict=True):
                view[..., : row.length, :] = own[..., : row.length, :]
            row.past[index] = views
        return _PreallocatedLayer(keys, values, self._width)


class _PreallocatedLayer(DynamicLayer):  # type: ignore[misc]
    """Writes new tokens in place. `DynamicLayer` copies the whole cache at every step."""

    def __init__(self, keys: Any, values: Any, length: int) -> None:
        super().__init__()
        self.dtype, self.device, self.is_initialized = keys.dtype, keys.device, True
        self._room = keys, values
        self.keys, self.values = keys[..., :length, :], values[..., :length, :]

    def update(self, key_states: Any, value_states: Any, *_: Any, **__: Any) -> tuple[Any, Any]:
        start = self.get_seq_length()
        keys, values = (room[..., : start + key_states.shape[-2], :] for room in self._room)
        keys[..., start:, :], values[..., start:, :] = key_states, value_states
        self.keys, self.values = keys, values
        return keys, values
