"""The shared path: keys and values are computed once and copied to every row that needs them.

A prompt's *head* runs to its last image or video token; prompts with one head differ in text alone.
Cached rows are padded on the left and new tokens on the right, so no sequence has a gap
and sliding windows see what they would see alone.
"""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import torch
from msgspec import Struct
from torch.nn.functional import pad as pad_tensor
from transformers import DynamicCache

from snellen.models.hf.cache import TensorCache
from snellen.models.hf.encoder import Encoder
from snellen.models.hf.prompt import TokenizedPrompt
from snellen.models.hf.writers import ForcedWriter, Writer

Past = list[tuple[Any, Any]]
"""One sequence's keys and values, by layer."""


class Context(Struct, frozen=True):
    """A prompt that the network has read."""

    past: Past
    position: Any
    """The position of its last token. Multimodal positions have several rows."""
    logits: Any


class SharedPath:
    def __init__(self, network: Any, encoder: Encoder, pad: int, context: int) -> None:
        self.heads = TensorCache(megabytes=512)
        self._network = network
        self._encoder = encoder
        self._pad = pad
        self._last_position = context - 1
        names = ("image_token_id", "video_token_id")
        self._media_tokens = {getattr(network.config, name, None) for name in names}

    def read(self, prompts: Sequence[TokenizedPrompt]) -> list[Context]:
        """A prompt with a new head is read whole; the others' text is read in batches.

        A batch is padded to its longest text, so it holds only texts of like length.
        """
        contexts: dict[int, Context] = {}
        batches: dict[tuple[bool, int], dict[int, Past]] = defaultdict(dict)
        for row, prompt in enumerate(prompts):
            length = self._head_length(prompt)
            key = (prompt.images, prompt.tokens[:length])
            head = self.heads.get(key) if prompt.images else []
            if head is not None:
                batches[bool(head), (len(prompt.tokens) - _length(head)).bit_length()][row] = head
            else:
                contexts[row] = self._read_whole(prompt)
                if length:
                    self.heads.put(key, _copy(contexts[row].past, length))
        for group in batches.values():
            found = self._read_text([prompts[row] for row in group], list(group.values()))
            contexts.update(zip(group, found, strict=True))
        return [contexts[row] for row in range(len(prompts))]

    def score(self, context: Context, continuations: Sequence[tuple[int, ...]]) -> list[float]:
        """Each continuation's log-likelihood, from at most one more pass."""
        writers = [ForcedWriter(tokens) for tokens in continuations]
        for writer in writers:
            writer.take(context.logits)
        longer = [row for row, writer in enumerate(writers) if not writer.done]
        if longer:
            ids = self._ids([continuations[row][:-1] for row in longer])
            cache, mask = self._stack([context.past] * len(longer))
            after = torch.cat([context.position + 1] * len(longer), dim=-2)
            for row, logits in zip(longer, self._step(ids, after, cache, mask), strict=True):
                for step in logits[: len(continuations[row]) - 1]:
                    writers[row].take(step)
        return [writer.logprob for writer in writers]

    def write(self, contexts: Sequence[Context], writers: Sequence[Writer]) -> None:
        """Run each writer to its end. One that has finished leaves the batch."""
        cache, mask = self._stack([context.past for context in contexts])
        positions = torch.cat([context.position for context in contexts], dim=-2)
        logits = [context.logits for context in contexts]
        while True:
            tokens = [writer.take(row) for writer, row in zip(writers, logits, strict=True)]
            going = [row for row, writer in enumerate(writers) if not writer.done]
            if not going:
                return
            if len(going) < len(writers):
                cache.batch_select_indices(going)
                mask, positions = mask[going], positions[..., going, :]
                writers = [writers[row] for row in going]
            positions = positions + 1
            ids = self._ids([(tokens[row],) for row in going])
            logits = self._step(ids, positions, cache, mask)[:, -1]
            mask = pad_tensor(mask, (0, 1), value=1)

    def _read_whole(self, prompt: TokenizedPrompt) -> Context:
        cache = DynamicCache()  # without a config it keeps every token, for sliding layers too
        positions = self._positions(prompt)
        logits = self._network(
            **self._token_inputs(prompt),
            **self._encoder.inputs(prompt),
            position_ids=positions,
            cache=cache,
            use_cache=True,
            logits_to_keep=1,
        ).logits
        return Context(_row(cache, 0, 0, len(prompt.tokens)), positions[..., -1:], logits[0, -1])

    def _read_text(self, prompts: list[TokenizedPrompt], heads: list[Past]) -> list[Context]:
        starts = [_length(head) for head in heads]
        tails = [prompt.tokens[start:] for prompt, start in zip(prompts, starts, strict=True)]
        positions = [self._positions(p)[..., at:] for p, at in zip(prompts, starts, strict=True)]
        cache, mask = self._stack(heads)
        ends = sorted({len(tail) - 1 for tail in tails})
        first = torch.cat([row[..., :1] for row in positions], dim=-2)
        logits = self._step(self._ids(tails), first, cache, mask, keep=torch.tensor(ends))
        width = mask.shape[1]
        return [
            Context(
                _row(cache, row, width - starts[row], width + len(tail)),
                positions[row][..., -1:],
                logits[row, ends.index(len(tail) - 1)].clone(),
            )
            for row, tail in enumerate(tails)
        ]

    def _step(self, ids: Any, first: Any, cache: Any, mask: Any, keep: Any = 0) -> Any:
        """The logits of text that follows `cache` and starts at the positions `first`."""
        positions = first + torch.arange(ids.shape[1], device=first.device)
        return self._network(
            input_ids=ids,
            attention_mask=pad_tensor(mask, (0, ids.shape[1]), value=1),
            # Padding beyond the context would rescale every row's dynamic rotary embedding.
            position_ids=positions.clamp(max=self._last_position),
            cache=cache,
            use_cache=True,
            logits_to_keep=keep,
        ).logits

    def _stack(self, pasts: Sequence[Past]) -> tuple[Any, Any]:
        """One cache with a row for each, and the mask of its padding."""
        lengths = [_length(past) for past in pasts]
        width = max(lengths)
        cache = DynamicCache()
        for index, layer in enumerate(zip(*pasts, strict=True)):
            keys, values = (
                torch.cat([pad_tensor(row, (0, 0, width - row.shape[-2], 0)) for row in rows])
                for rows in zip(*layer, strict=True)
            )
            cache.update(keys, values, index)
        mask = torch.arange(width) >= width - torch.tensor(lengths)[:, None]
        return cache, mask.long().to(self._network.device)

    def _ids(self, rows: Sequence[tuple[int, ...]]) -> Any:
        width = max(map(len, rows))
        padded = [row + (self._pad,) * (width - len(row)) for row in rows]
        return torch.tensor(padded, device=self._network.device)

    def _token_inputs(self, prompt: TokenizedPrompt) -> dict[str, Any]:
        ids = self._ids([prompt.tokens])
        marks = {name: mark.to(ids.device) for name, mark in prompt.marks.items()}
        return {"input_ids": ids, "attention_mask": torch.ones_like(ids), **marks}

    def _positions(self, prompt: TokenizedPrompt) -> Any:
        """As `generate` numbers the tokens, which is where each architecture has its own rule."""
        inputs = self._token_inputs(prompt) | self._encoder.sizes(prompt)
        return self._network._prepare_position_ids_for_generation(inputs.pop("input_ids"), inputs)

    def _head_length(self, prompt: TokenizedPrompt) -> int:
        ends = (at for at, token in enumerate(prompt.tokens, 1) if token in self._media_tokens)
        length = max(ends, default=0)
        return length if length < len(prompt.tokens) else 0


def _length(past: Past) -> int:
    return int(past[0][0].shape[-2]) if past else 0


def _row(cache: Any, row: int, start: int, end: int) -> Past:
    at = (slice(row, row + 1), ..., slice(start, end), slice(None))
    return [(layer.keys[at], layer.values[at]) for layer in cache.layers]


def _copy(past: Past, length: int) -> Past:
    """Copy the tensors, since a view would keep the whole prompt in memory."""
    return [
        (keys[..., :length, :].clone(), values[..., :length, :].clone()) for keys, values in past
    ]
