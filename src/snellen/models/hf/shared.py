"""The shared path: keys and values are computed once and copied to every row that needs them.

A prompt's *head* runs to its last image or video token; prompts with one head differ in text alone.
Its *prefix* is the system text and the few-shot examples, which all items have in common.
Cached rows are padded on the left and new tokens on the right, so no sequence has a gap
and sliding windows see what they would see alone.
"""

from collections import defaultdict
from collections.abc import Hashable, Sequence
from concurrent.futures import CancelledError
from typing import Any

import torch
from msgspec import Struct
from torch.nn.functional import pad as pad_tensor
from transformers import DynamicCache

from snellen.models.hf.cache import TensorCache
from snellen.models.hf.encoder import Encoder
from snellen.models.hf.families import reads_examples_anew
from snellen.models.hf.memory import out_of_memory
from snellen.models.hf.precision import rounds_coarsely
from snellen.models.hf.prompt import TokenizedPrompt
from snellen.models.hf.writers import ForcedWriter

Past = list[tuple[Any, Any]]
"""One sequence's keys and values, by layer."""

# Reading after a prefix needs an explicit mask, which is slower. A short one isn't worth that.
_LEAST_PREFIX_SHARE = 0.2


class Context(Struct, frozen=True):
    """A prompt that the network has read."""

    past: Past
    position: Any
    """The position of its last token. Multimodal positions have several rows."""
    logits: Any

    @property
    def length(self) -> int:
        return _length(self.past)


class SharedPath:
    def __init__(self, network: Any, encoder: Encoder, pad: int, context: int) -> None:
        self._heads = TensorCache(megabytes=512)
        self._prefixes = TensorCache(megabytes=1024, entries=16)
        self._exact: dict[tuple[bool, str], bool] = {}
        """Whether reading after a prefix equals reading whole, by what the two parts show."""
        if reads_examples_anew(network.config.model_type):  # 16-bit rounding could hide it.
            self._exact[True, "images"] = False
        self._network = network
        self._encoder = encoder
        self._pad = pad
        self._last_position = context - 1
        names = ("image_token_id", "video_token_id")
        self._media_tokens = {getattr(network.config, name, None) for name in names}

    def clear(self) -> None:
        self._heads.clear()
        self._prefixes.clear()

    def read(self, prompts: Sequence[TokenizedPrompt]) -> list[Context]:
        """A prompt with a new head is read alone; the others' text is read in batches.

        A batch is padded to its longest text, so it holds only texts of like length.
        """
        contexts: dict[int, Context] = {}
        batches: dict[tuple[bool, int], dict[int, Past]] = defaultdict(dict)
        for row, prompt in enumerate(prompts):
            head = self._known_head(prompt)
            if head is not None:
                batches[bool(head), (len(prompt.tokens) - _length(head)).bit_length()][row] = head
            else:
                contexts[row] = self._read_alone(prompt)
                if length := self._head_length(prompt):
                    self._heads.put(self._head_key(prompt), _copy(contexts[row].past, length))
        for group in batches.values():
            found = self._read_text([prompts[row] for row in group], list(group.values()))
            contexts.update(zip(group, found, strict=True))
        return [contexts[row] for row in range(len(prompts))]

    def extend(self, context: Context, tokens: Sequence[int]) -> Context:
        """Read the tokens that a reply had when it was paused."""
        if not tokens:
            return context
        cache, mask = self._stack([context.past])
        logits = self.step(self._ids([tuple(tokens)]), context.position + 1, cache, mask, keep=1)
        past = _row(cache, 0, 0, context.length + len(tokens))
        return Context(past, context.position + len(tokens), logits[0, -1])

    def score(
        self, context: Context, continuations: Sequence[tuple[int, ...]], most_tokens: int
    ) -> list[float]:
        """Each continuation's log-likelihood, from one more pass if `most_tokens` allows it."""
        writers = [ForcedWriter(tokens) for tokens in continuations]
        for writer in writers:
            writer.take(context.logits)
        longer = [row for row, writer in enumerate(writers) if not writer.done]
        at_once = max(1, most_tokens // (context.length + max(map(len, continuations), default=0)))
        for start in range(0, len(longer), at_once):
            rows = longer[start : start + at_once]
            ids = self._ids([continuations[row][:-1] for row in rows])
            cache, mask = self._stack([context.past] * len(rows))
            after = torch.cat([context.position + 1] * len(rows), dim=-2)
            for row, logits in zip(rows, self.step(ids, after, cache, mask), strict=True):
                for step in logits[: len(continuations[row]) - 1]:
                    writers[row].take(step)
        return [writer.logprob for writer in writers]

    def _known_head(self, prompt: TokenizedPrompt) -> Past | None:
        """Return what is already read of a prompt, if only text remains."""
        known: Past | None = self._heads.get(self._head_key(prompt))
        return known if prompt.images else self._prefix(prompt)

    def _read_alone(self, prompt: TokenizedPrompt) -> Context:
        case = (prompt.prefix_images > 0, prompt.shows)
        if self._exact.get(case) is False or not self._prefix_key(prompt):
            return self._read_whole(prompt)
        if case in self._exact:
            return self._read_after_prefix(prompt)
        whole = self._read_whole(prompt)
        self._exact[case] = self._reads_alike(prompt, whole)
        return whole

    def _prefix(self, prompt: TokenizedPrompt) -> Past:
        """Return the prefix's keys and values, or none if it can't be read apart."""
        if not (key := self._prefix_key(prompt)):
            return []
        past: Past | None = self._prefixes.get(key)
        if past is None:
            images = self._encoder.inputs_of(prompt.singles[: prompt.prefix_images])
            past = self._read_span(prompt, [], prompt.prefix_tokens, images).past
            self._prefixes.put(key, past)
        return past

    def _prefix_key(self, prompt: TokenizedPrompt) -> Hashable:
        """Return what identifies the prompt's prefix, or None if it can't be read apart."""
        length, total = prompt.prefix_tokens, len(prompt.tokens)
        if not _LEAST_PREFIX_SHARE * total <= length < total:
            return None
        examples = prompt.singles[: prompt.prefix_images]
        has_own = prompt.prefix_images < len(prompt.singles)
        if prompt.prefix_images and not (has_own and self._encoder.reads_singly(prompt)):
            return None
        tokens = prompt.tokens[:length]
        # The prefix must end between the examples' images and the item's own.
        if self._media_count(tokens) != sum(self._media_count(each.tokens) for each in examples):
            return None
        if prompt.images and self._head_length(prompt) <= length:
            return None
        return tuple(each.images for each in examples), tokens

    def _read_after_prefix(self, prompt: TokenizedPrompt) -> Context:
        images = self._encoder.inputs_after_prefix(prompt)
        return self._read_span(prompt, self._prefix(prompt), len(prompt.tokens), images)

    def _reads_alike(self, prompt: TokenizedPrompt, whole: Context) -> bool:
        """Some networks ignore images once they have a cache, or mask them differently."""
        rounding = 0.05 if rounds_coarsely(self._network) else 1e-4
        try:
            parts = self._read_after_prefix(prompt)
        except Exception as error:
            if isinstance(error, CancelledError) or out_of_memory(error):
                raise
            return False
        values = (
            each.past[-1][1].tensor_split([prompt.prefix_tokens], -2) for each in (parts, whole)
        )
        pairs = [(parts.logits, whole.logits), *zip(*values, strict=True)]
        return all((a - b).float().norm() <= rounding * b.float().norm() for a, b in pairs)

    def _read_whole(self, prompt: TokenizedPrompt) -> Context:
        return self._read_span(prompt, [], len(prompt.tokens), self._encoder.inputs(prompt))

    def _read_span(
        self, prompt: TokenizedPrompt, past: Past, end: int, images: dict[str, Any]
    ) -> Context:
        """Read the tokens between `past` and `end`, with the inputs of the images among them."""
        start = _length(past)
        cache, _ = self._stack([past])
        positions = self._positions(prompt)[..., start:end]
        inputs = self._token_inputs(prompt.cut(end))  # Masks are made for the cached tokens too.
        logits = self._network(
            input_ids=inputs.pop("input_ids")[:, start:],
            **inputs,
            **images,
            position_ids=positions,
            cache=cache,
            use_cache=True,
            logits_to_keep=1,
        ).logits
        return Context(_row(cache, 0, 0, end), positions[..., -1:], logits[0, -1])

    def _read_text(self, prompts: list[TokenizedPrompt], heads: list[Past]) -> list[Context]:
        starts = [_length(head) for head in heads]
        tails = [prompt.tokens[start:] for prompt, start in zip(prompts, starts, strict=True)]
        positions = [self._positions(p)[..., at:] for p, at in zip(prompts, starts, strict=True)]
        cache, mask = self._stack(heads)
        ends = sorted({len(tail) - 1 for tail in tails})
        first = torch.cat([row[..., :1] for row in positions], dim=-2)
        logits = self.step(self._ids(tails), first, cache, mask, keep=torch.tensor(ends))
        width = mask.shape[1]
        return [
            Context(
                _row(cache, row, width - starts[row], width + len(tail)),
                positions[row][..., -1:],
                logits[row, ends.index(len(tail) - 1)].clone(),
            )
            for row, tail in enumerate(tails)
        ]

    def step(self, ids: Any, first: Any, cache: Any, mask: Any, keep: Any = 0) -> Any:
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
        cache = DynamicCache()  # without a config it keeps every token, for sliding layers too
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

    def _media_count(self, tokens: Sequence[int]) -> int:
        return sum(token in self._media_tokens for token in tokens)

    def _head_key(self, prompt: TokenizedPrompt) -> Hashable:
        return prompt.images, prompt.tokens[: self._head_length(prompt)]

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
